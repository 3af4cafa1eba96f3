// The options that may follow a call's other arguments, in any order.
#pragma once

#include <Kokkos_Core.hpp>

#include <string>
#include <string_view>
#include <type_traits>

#include "base/views.hpp"
#include "plan.hpp"

namespace ksscan {
namespace impl {

// The kind of a call's argument. Each option has its own.
enum class Role : unsigned char {
  skipped,  // in place of an argument that a call does not pass on
  instance,
  view,
  other,
  positional,  // either of the last two, when looking for an argument
  axis,
  reverse,
  init,
  total,
  segments,
  keys,
  accumulate_in,
  checked,
  reproducible,
  sequential,
  scratch,
  explain,
  label,
  generic,
  across,
  user_operator,  // marks the calls whose operator the user names
};

template <Role kind, class Value>
struct Option {
  static constexpr Role role = kind;
  Value value;
};

template <Role kind, class T = void>
struct Flag {
  static constexpr Role role = kind;
  using type = T;
};

using UserOperator = Flag<Role::user_operator>;

struct Reverse : Option<Role::reverse, bool> {
  KOKKOS_INLINE_FUNCTION constexpr Reverse operator()(bool enabled) const { return {{enabled}}; }
};

}  // namespace impl

// nvcc lets device code refer to a constant only if that is a device variable.
#if defined(__CUDA_ARCH__)
#define KSSCAN_IMPL_CONSTANT static __device__ constexpr
#else
#define KSSCAN_IMPL_CONSTANT inline constexpr
#endif

/// The axis to scan; negative counts from the end. The default is the last, in every layout.
KOKKOS_INLINE_FUNCTION constexpr impl::Option<impl::Role::axis, int> axis(int k) { return {k}; }

/// Scans from the end of each line or segment. `reverse(flag)` decides at run time.
KSSCAN_IMPL_CONSTANT impl::Reverse reverse{{true}};

/// The first operand: one value for all lines or segments, or a View with one for each.
template <class T>
KOKKOS_INLINE_FUNCTION impl::Option<impl::Role::init, T> init(const T& value) {
  return {value};
}

/// Receives the result over each line or segment.
template <impl::ViewLike View>
KOKKOS_INLINE_FUNCTION impl::Option<impl::Role::total, View> total(const View& view) {
  return {view};
}

/// Receives the result over the only line. A host call waits for it.
template <class T>
  requires(!impl::ViewLike<std::remove_const_t<T>>)
KOKKOS_INLINE_FUNCTION impl::Option<impl::Role::total, T*> total(T& scalar) {
  return {&scalar};
}

/// Restarts at each of the CSR offsets, which run from 0 to the length of the line.
template <class View>
impl::Option<impl::Role::segments, View> segments(const View& offsets) {
  return {offsets};
}

/// Restarts wherever neighbouring keys differ.
template <class View>
impl::Option<impl::Role::keys, View> keys(const View& view) {
  return {view};
}

/// Accumulates in T, whatever the input and output types are.
template <class T>
KSSCAN_IMPL_CONSTANT impl::Flag<impl::Role::accumulate_in, T> accumulate_in{};

/// Throws OverflowError if an integer sum does not fit, and validates `segments`. Waits.
KSSCAN_IMPL_CONSTANT impl::Flag<impl::Role::checked> checked{};

/// The same bits on every back end, thread count, layout and batch size.
KSSCAN_IMPL_CONSTANT impl::Flag<impl::Role::reproducible> reproducible{};

/// Folds strictly from left to right, `init` first.
KSSCAN_IMPL_CONSTANT impl::Flag<impl::Role::sequential> sequential{};

/// Uses only portable Kokkos, in place of the tuned path.
KSSCAN_IMPL_CONSTANT impl::Flag<impl::Role::generic> generic{};

/// Temporary memory to use in place of ksscan's cache. `explain` gives the size.
template <class View>
impl::Option<impl::Role::scratch, View> scratch(const View& bytes) {
  return {bytes};
}

/// Runs nothing, and describes the call in `plan`.
inline impl::Option<impl::Role::explain, Plan*> explain(Plan& plan) { return {&plan}; }

/// The name that Kokkos Tools show for the call.
inline impl::Option<impl::Role::label, std::string> label(std::string_view name) {
  return {std::string(name)};
}

}  // namespace ksscan
