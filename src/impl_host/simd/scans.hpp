// What the -inl.hpp files need outside a target's namespace.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "../../problem/bracketing.hpp"
#include "../memory/streaming.hpp"
#include "blocks.hpp"
#include "permutations.hpp"

#define KSSCAN_IMPL_INLINE __attribute__((always_inline)) inline

namespace ksscan::impl::host {

// An operation's lane type and neutral value. Unlike problem/algebra.hpp, this needs no Kokkos.
template <class Number, Operation operation>
struct Algebra {
  static constexpr bool real = std::is_floating_point_v<Number>;
  static constexpr bool exact = !real || operation != Operation::sum;
  static constexpr bool wraps = !real && operation == Operation::sum;

  using Lane = typename std::conditional_t<real, std::type_identity<Number>,
                                           std::make_unsigned<Number>>::type;
  using Limits = std::numeric_limits<Number>;

  // Adding -0.0 changes no bit.
  static constexpr auto neutral = static_cast<Lane>(
      operation == Operation::sum   ? -Number(0)
      : operation == Operation::min ? (real ? Limits::infinity() : Limits::max())
                                    : (real ? -Limits::infinity() : Limits::min()));
};

}  // namespace ksscan::impl::host
