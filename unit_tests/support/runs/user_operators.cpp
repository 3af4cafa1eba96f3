#include "../invoke.hpp"

namespace ksscan::test {

template Plan run<Kind<Compose, Affine>>(Trial&, Path);
template Plan run<Kind<ComposeSealed, SixBytes>>(Trial&, Path);
template Plan run<Kind<ComposeSealed, SixtyFourBytes>>(Trial&, Path);
template Plan run<Kind<LastNonZero, std::int16_t>>(Trial&, Path);

}  // namespace ksscan::test
