// The first operand of a line.
#pragma once

#include <Kokkos_Macros.hpp>

#include "algebra.hpp"

namespace ksscan::impl {

// The user's `init`; else the identity, if an output shows the seed, as in an exclusive scan; else
// the neutral value. An operator without one gets a placeholder, which it must never be given.
template <class Op, class Acc, bool is_output, class Init = Absent>
KOKKOS_FORCEINLINE_FUNCTION Acc seed_value([[maybe_unused]] const Init& init = {}) {
  if constexpr (!OneOf<Init, Absent>) return narrow<Acc, Extremum<Op>>(init);
  else if constexpr (is_output) return identity<Op, Acc>();
  else if constexpr (BuiltInNumeric<Op, Acc>) return neutral<Op, Acc>();
  else return placeholder<Acc>();
}

}  // namespace ksscan::impl
