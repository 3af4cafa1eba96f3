// The kernels with the tuning values that ship.
#include <ksscan/dispatch.hpp>

#include "hip_path.hpp"

namespace ksscan::test {

// These lead to the library's own object file.
#define KSSCAN_BRIDGE_SUM(T, tiles) template struct HipPath<tiles, impl::ArrayProblem<T, Plus>>;
KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_BRIDGE_SUM, Tiles::shipped)

// One problem for each way in which a kernel can differ from a plain sum.
template struct HipPath<Tiles::shipped, PlainProblem<Sum<std::uint8_t, std::uint64_t>>>;
template struct HipPath<Tiles::shipped, PlainProblem<Kind<Minimum, Half>>>;
template struct HipPath<Tiles::shipped, PlainProblem<Kind<ComposeSealed, SixBytes>>>;
template struct HipPath<Tiles::shipped, PlainProblem<Kind<ComposeSealed, SixtyFourBytes>>>;
template struct HipPath<Tiles::shipped, SegmentedProblem<Sum<float>>>;
template struct HipPath<Tiles::shipped, TransformProblem<Sum<double>>>;
template struct HipPath<Tiles::shipped, CheckedProblem>;

}  // namespace ksscan::test
