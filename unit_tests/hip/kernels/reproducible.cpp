// The tile that awaits its carry is in LDS for bf16, and in registers for the others.
#include "../reproducible.hpp"

#include <ksscan/impl_gpu/reproducible.hpp>

namespace ksscan::test {

template <class P>
bool HipReproduciblePath<P>::takes(const P& problem) {
  return impl::GpuReproduciblePath::takes(problem);
}

template <class P>
impl::Route HipReproduciblePath<P>::plan(const P& problem) {
  return impl::GpuReproduciblePath{}.plan(problem);
}

template <class P>
void HipReproduciblePath<P>::run(const P& problem, impl::Scratch scratch) {
  impl::GpuReproduciblePath{}.run(problem, scratch);
}

template struct HipReproduciblePath<PlainProblem<Sum<BFloat16>>>;
template struct HipReproduciblePath<PlainProblem<Sum<float>>>;
template struct HipReproduciblePath<PlainProblem<Sum<Half, double>>>;

}  // namespace ksscan::test
