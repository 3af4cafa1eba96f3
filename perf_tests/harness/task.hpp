// The jobs of the grid, as plain pointers and extents that any library can be given.
#pragma once

#include <ksscan/half.hpp>
#include <ksscan/operators.hpp>

#include <type_traits>
#include <variant>
#include <vector>

#include "harness/race.hpp"

namespace bench {

// A row-major outer x length x inner array, scanned along its middle axis.
struct Shape {
  Index outer, length, inner;

  KOKKOS_FUNCTION Index lines() const { return outer * inner; }
  KOKKOS_FUNCTION Index elements() const { return outer * length * inner; }
};

// The user's operator: no library knows it, or its identity.
struct LargerMagnitude {
  KOKKOS_FORCEINLINE_FUNCTION float operator()(float a, float b) const {
    return Kokkos::abs(b) > Kokkos::abs(a) ? b : a;
  }
};

// What every entry accumulates T in.
template <class T>
using Wide = std::conditional_t<sizeof(T) == 2, float, T>;

// The elements of one line, in the order of the scan.
struct Walk {
  Index first, step, length;

  KOKKOS_FORCEINLINE_FUNCTION Index operator[](Index k) const { return first + k * step; }
};

template <class T, class Op = ksscan::Plus>
struct Lines {
  static constexpr bool is_sum = std::is_same_v<Op, ksscan::Plus>;
  // Whether the grid ever sets `exclusive` or `reverse`, which it never does together.
  static constexpr bool has_variants =
      is_sum && (std::is_same_v<T, float> || std::is_same_v<T, ksscan::BFloat16>);

  const T* in;
  T* out;
  Shape shape;
  bool exclusive = false;
  bool reverse = false;

  KOKKOS_FORCEINLINE_FUNCTION Walk walk(Index line) const {
    const auto [outer, length, inner] = shape;
    const Index column = inner == 1 ? 0 : outer == 1 ? line : line % inner;
    const Index first = (line - column) * length + column;
    if (reverse) return {first + (length - 1) * inner, -inner, length};
    return {first, inner, length};
  }
};

// out[i] is the sum of the first i counts, for i from 0 to n.
struct Offsets {
  const std::int32_t* counts;
  Index* out;
  Index n;
};

struct IsPositive {
  const float* values;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index i) const { return values[i] > 0; }
};

// Each i below n that satisfies `keep`, and their number.
struct Selection {
  IsPositive keep;
  Index* out;
  Index* count;
  Index n, room;
};

// An inclusive sum that restarts at each of `count` + 1 offsets.
struct Segments {
  const float* in;
  float* out;
  const Index* offsets;
  Index n, count;
};

using Task =
    std::variant<Lines<float>, Lines<ksscan::BFloat16>, Lines<ksscan::Half>, Lines<std::int32_t>,
                 Lines<double>, Lines<std::int64_t>, Lines<float, ksscan::Maximum>,
                 Lines<ksscan::BFloat16, ksscan::Maximum>, Lines<float, LargerMagnitude>,
                 Lines<ksscan::BFloat16, LargerMagnitude>, Offsets, Selection, Segments>;

inline std::vector<void (*)(Race&, const Task&)> entrants;

// A constant of this type at file scope offers every task to the overloads of `Library::enter`.
// They add to the race what they can do, so a peer is present exactly when its file is linked.
template <class Library>
struct Entrant {
  Entrant() { entrants.push_back(offer); }

  static void offer(Race& race, const Task& task) {
    std::visit([&](const auto& job) { enter(race, job); }, task);
  }

  template <class Job>
  static void enter([[maybe_unused]] Race& race, [[maybe_unused]] const Job& job) {
    if constexpr (requires { Library::enter(race, job); }) Library::enter(race, job);
  }
};

inline void invite(Race& race, const Task& task) {
  for (const auto offer : entrants) offer(race, task);
}

}  // namespace bench
