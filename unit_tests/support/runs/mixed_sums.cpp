#include "../invoke.hpp"

namespace ksscan::test {

template Plan run<Sum<std::uint8_t, std::uint64_t>>(Trial&, Path);
template Plan run<Sum<bool, int>>(Trial&, Path);
template Plan run<Sum<std::int32_t, std::int64_t>>(Trial&, Path);
template Plan run<Sum<BFloat16, float>>(Trial&, Path);
template Plan run<Sum<Kokkos::complex<double>>>(Trial&, Path);

}  // namespace ksscan::test
