#include "cases/entries/lines.hpp"

namespace bench {

const Entrant<KsscanLines<LargerMagnitude>> ksscan_user_op;

}  // namespace bench
