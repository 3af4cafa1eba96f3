#include "../invoke.hpp"

namespace ksscan::test {

template Plan run<Sum<Half>>(Trial&, Path);
template Plan run<Sum<BFloat16>>(Trial&, Path);
template Plan run<Sum<float>>(Trial&, Path);
template Plan run<Sum<double>>(Trial&, Path);

}  // namespace ksscan::test
