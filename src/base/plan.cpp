#include "../plan.hpp"

#include <ostream>

namespace ksscan {

std::ostream& operator<<(std::ostream& stream, const Plan& plan) {
  return stream << plan.path << " path: " << plan.kernel << "; " << plan.launches
                << (plan.launches == 1 ? " launch, " : " launches, ") << plan.scratch_bytes
                << " bytes of scratch";
}

}  // namespace ksscan
