// An optional partial result. Idle lanes and the end of a partial tile hold "none", so the scans
// can be written as if every operator had an identity, and no operator is called on padding.
#pragma once

#include <Kokkos_Macros.hpp>

#include "../arguments/roles.hpp"
#include "../problem/algebra.hpp"

namespace ksscan::impl {

namespace {  // internal linkage, for the reason given at ThisFile

template <class T, bool has_neutral>
struct Partial {
  T value;
  bool present;
};

// With BuiltInNumeric the neutral value serves as "none", so no flag is stored.
template <class T>
struct Partial<T, true> {
  T value;
  static constexpr bool present = true;
};

}  // namespace

template <class Op, class T>
using partial_t = Partial<T, BuiltInNumeric<Op, T>>;

template <class Op, class T>
KOKKOS_FORCEINLINE_FUNCTION partial_t<Op, T> none() {
  if constexpr (BuiltInNumeric<Op, T>) return {seed_value<Op, T, false>()};
  else return {seed_value<Op, T, false>(), false};
}

template <class Op, class T>
KOKKOS_FORCEINLINE_FUNCTION partial_t<Op, T> some(const T& value) {
  if constexpr (BuiltInNumeric<Op, T>) return {value};
  else return {value, true};
}

template <class Op, class T, bool has_neutral>
KOKKOS_FORCEINLINE_FUNCTION Partial<T, has_neutral> join(const Op& op,
                                                         const Partial<T, has_neutral>& earlier,
                                                         const Partial<T, has_neutral>& later) {
  if constexpr (!has_neutral) {
    if (!earlier.present) return later;
    if (!later.present) return earlier;
  }
  return some<Op>(combine(op, earlier.value, later.value));
}

template <class To, class From, bool has_neutral>
KOKKOS_FORCEINLINE_FUNCTION Partial<To, has_neutral> recast(
    const Partial<From, has_neutral>& from) {
  if constexpr (has_neutral) return {convert<To>(from.value)};
  else return {convert<To>(from.value), from.present};
}

// A thread's results from a scan of one value per thread.
template <class P>
struct Scanned {
  P before;   // the exclusive prefix
  P through;  // the inclusive prefix
  P total;
};

// The first operand of a call with Signature S.
template <class S, class... Args>
KOKKOS_FORCEINLINE_FUNCTION auto seed_of([[maybe_unused]] const Args&... args) {
  using Acc = typename S::Acc;
  using Op = typename S::Op;
  const Absent no_init{};
  const auto& init = value_or<Role::init>(no_init, args...);
  if constexpr (S::init_view)
    return some<Op>(narrow<Acc, Extremum<Op>>(value_of(*impl::data_of(init))));
  else if constexpr (S::seeded) return some<Op>(seed_value<Op, Acc, S::needs_seed>(init));
  else return none<Op, Acc>();
}

// Writes the `total` option. Every thread writes its own scalar, but only the leader writes a View.
template <class S, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void report_total([[maybe_unused]] const typename S::Acc& total,
                                              [[maybe_unused]] bool leader,
                                              [[maybe_unused]] const Args&... args) {
  using Total = element_t<typename S::template Option<Role::total>>;
  if constexpr (S::total_view) {
    if (leader)
      *impl::data_of(pick<Role::total>(args...).value) =
          narrow<Total, Extremum<typename S::Op>>(total);
  } else if constexpr (S::total_scalar) {
    *pick<Role::total>(args...).value = narrow<Total, Extremum<typename S::Op>>(total);
  }
}

}  // namespace ksscan::impl
