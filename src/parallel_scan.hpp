// A replacement for Kokkos::parallel_scan, which takes the same arguments.
#pragma once

#include <Kokkos_Core.hpp>

#include <string>
#include <type_traits>

#include "options.hpp"
#include "run/body_call.hpp"

namespace ksscan {
namespace impl {
namespace {  // so that each file's calls follow its own floating-point flags

struct ParallelScan {
  template <class Indices, class Functor, class... Rest>
  void operator()(const std::string& label, const Indices& indices, const Functor& body,
                  Rest&&... rest) const {
    using S = BodySignature<Indices, std::decay_t<Functor>, Rest...>;
    KSSCAN_IMPL_UNLESS_FAULTY("parallel_scan", S::find_fault(),
                              impl::scan_body<S>(label.c_str(), indices, body, rest...))
  }

  template <class Indices, class Functor, class... Rest>
    requires(!std::is_convertible_v<const Indices&, std::string> && !NestedRange<Indices>)
  void operator()(const Indices& indices, const Functor& body, Rest&&... rest) const {
    (*this)(std::string(), indices, body, static_cast<Rest&&>(rest)...);
  }

  template <NestedRange Indices, class Functor, class... Result>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Indices& indices, const Functor& body,
                                              Result&&... result) const {
    Kokkos::parallel_scan(indices, body, static_cast<Result&&>(result)...);
  }
};

}  // namespace
}  // namespace impl

/// parallel_scan([label,] count or RangePolicy, body [, result], options...)
///
/// Calls `body(i, value, true)` once for each index, with `value` the result over all earlier ones.
/// Before that it may call `body(i, value, false)` any number of times. The options are `explain`,
/// `generic` and `scratch`. Kokkos runs the forms for a TeamThreadRange or ThreadVectorRange.
///
/// It is an object, since after `using ksscan::parallel_scan` a function would lose to Kokkos's,
/// which argument-dependent lookup finds through a RangePolicy.
[[maybe_unused]] KSSCAN_IMPL_CONSTANT impl::ParallelScan parallel_scan{};

}  // namespace ksscan
