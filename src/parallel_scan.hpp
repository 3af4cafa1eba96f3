// A replacement for Kokkos::parallel_scan, which takes the same arguments.
#pragma once

#include <Kokkos_Core.hpp>

#include <string>
#include <type_traits>

#include "options.hpp"
#include "run/body_call.hpp"

namespace ksscan {

/// parallel_scan([label,] count or RangePolicy, body [, result], options...)
///
/// Calls `body(i, value, true)` once for each index, with `value` the result over all earlier ones.
/// Before that it may call `body(i, value, false)` any number of times. The options are `explain`,
/// `generic` and `scratch`.
template <class Indices, class Functor, class... Rest>
static void parallel_scan(const std::string& label, const Indices& indices, const Functor& body,
                          Rest&&... rest) {
  using S = impl::BodySignature<Indices, std::decay_t<Functor>, Rest...>;
  KSSCAN_IMPL_UNLESS_FAULTY("parallel_scan", S::find_fault(),
                            impl::scan_body<S>(label.c_str(), indices, body, rest...))
}

template <class Indices, class Functor, class... Rest>
  requires(!std::is_convertible_v<const Indices&, std::string> && !impl::NestedRange<Indices>)
static void parallel_scan(const Indices& indices, const Functor& body, Rest&&... rest) {
  ksscan::parallel_scan(std::string(), indices, body, static_cast<Rest&&>(rest)...);
}

/// The forms for a TeamThreadRange or ThreadVectorRange, which Kokkos runs.
template <impl::NestedRange Indices, class Functor, class... Result>
KOKKOS_FORCEINLINE_FUNCTION void parallel_scan(const Indices& indices, const Functor& body,
                                               Result&&... result) {
  Kokkos::parallel_scan(indices, body, static_cast<Result&&>(result)...);
}

}  // namespace ksscan
