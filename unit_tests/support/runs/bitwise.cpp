#include "../invoke.hpp"

namespace ksscan::test {

template Plan run<Kind<BitAnd, std::uint64_t>>(Trial&, Path);
template Plan run<Kind<BitOr, std::int64_t>>(Trial&, Path);
template Plan run<Kind<BitXor, std::uint8_t>>(Trial&, Path);

}  // namespace ksscan::test
