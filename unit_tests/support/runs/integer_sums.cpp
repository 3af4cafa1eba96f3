#include "../invoke.hpp"

namespace ksscan::test {

template Plan run<Sum<std::int8_t>>(Trial&, Path);
template Plan run<Sum<std::int16_t>>(Trial&, Path);
template Plan run<Sum<std::int32_t>>(Trial&, Path);
template Plan run<Sum<std::int64_t>>(Trial&, Path);
template Plan run<Sum<std::uint8_t>>(Trial&, Path);
template Plan run<Sum<std::uint16_t>>(Trial&, Path);
template Plan run<Sum<std::uint32_t>>(Trial&, Path);
template Plan run<Sum<std::uint64_t>>(Trial&, Path);

}  // namespace ksscan::test
