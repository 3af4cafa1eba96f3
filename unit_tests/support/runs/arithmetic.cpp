#include "../invoke.hpp"

namespace ksscan::test {

template Plan run<Kind<Maximum, float>>(Trial&, Path);
template Plan run<Kind<Minimum, Half>>(Trial&, Path);
template Plan run<Kind<Minimum, std::int16_t>>(Trial&, Path);
template Plan run<Kind<Multiplies, std::int32_t>>(Trial&, Path);
template Plan run<Kind<LogAddExp, double>>(Trial&, Path);

}  // namespace ksscan::test
