#include "../problem/compiled.hpp"
#include "path.hpp"

namespace ksscan::impl {

KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_COMPILED_SUM, template, HostPath)

}  // namespace ksscan::impl
