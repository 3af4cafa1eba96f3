// Launches of plain Kokkos kernels.
#pragma once

#include <Kokkos_Core.hpp>

#include "sizes.hpp"

namespace ksscan::impl {

// Kokkos::parallel_for, with the functor passed as a kernel argument. Without the hint, Kokkos
// passes a functor as large as a Problem through constant memory, and the launch waits for the last
// kernel that did so.
template <class Policy, class Functor>
void launch_light(const char* label, const Policy& policy, const Functor& functor) {
  namespace hints = Kokkos::Experimental;
  Kokkos::parallel_for(label, hints::require(policy, hints::WorkItemProperty::HintLightWeight),
                       functor);
}

template <class Exec, class Functor>
void for_each_index(const char* label, const Exec& exec, Index count, const Functor& functor) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
  constexpr Index most = (Index{1} << 31) - (1 << 20);  // HIP and SYCL count threads in 32 bits
  for (Index begin = 0; begin < count; begin += most) {
    launch_light(label, Policy(exec, begin, Kokkos::min(begin + most, count)), functor);
  }
}

}  // namespace ksscan::impl
