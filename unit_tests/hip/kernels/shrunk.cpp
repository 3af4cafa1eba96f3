// Small tiles, with rocPRIM's block scan and with the guarded one. The mutants are of this file.
#include "hip_path.hpp"

namespace ksscan::test {

template struct HipPath<Tiles::shrunk, PlainProblem<Sum<float>>>;
template struct HipPath<Tiles::shrunk, PlainProblem<Kind<Compose, Affine>>>;

}  // namespace ksscan::test
