// Races a call against the plain Kokkos code that it replaces, at the sizes that applications have.
#pragma once

#include <ksscan/ksscan.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>

#include "harness/race.hpp"

namespace bench::plain {

// A case has about `lines * length` elements.
struct Size {
  Index lines;
  Index length;

  Index elements() const { return lines * length; }
};

// Registers cases of one kind. The logarithms of their sizes are drawn one from each of equal
// ranges, from 10^3 up to `most`. Lengths are log-uniform from 2 to 2,000, unless there is one
// line.
inline void add_kind(const std::string& kind, bool one_line, void (*prepare)(Race&, Size),
                     double most = 1e8) {
  std::seed_seq name(kind.begin(), kind.end());
  std::mt19937_64 random(name);
  random.seed(random() + settings.seed);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  most = std::min(most, static_cast<double>(default_elements()));
  const int count = std::max(settings.shapes / (on_host ? 8 : 30), 1);
  for (int k = 0; k < count; ++k) {
    const Index n = std::llround(1e3 * std::pow(most / 1e3, (k + uniform()) / count));
    const Index length =
        one_line ? n : std::min<Index>(std::llround(2 * std::pow(1e3, uniform())), n);
    const Size size{n / length, length};
    add_case("plain/" + kind + '/' + std::to_string(size.lines) + 'x' + std::to_string(length),
             [=](Race& race) { prepare(race, size); });
  }
}

// Inputs whose scans are exact in every type and order.
struct SmallIntegers {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(random_bits(i) & 6) - 3; }
};
struct Counts {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(random_bits(i) & 7); }
};
struct Signs {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(random_bits(i) & 2) - 1; }
};

template <class T, class Values>
void write(T* data, Index count, Values values) {
  Kokkos::parallel_for(
      "bench::write", Range(0, count), KOKKOS_LAMBDA(Index i) { data[i] = T(values(i)); });
}

// Begins a case whose `arrays` inputs of `count` elements follow each other in `race.in`.
template <class T, class Values = SmallIntegers>
void begin(Race& race, Index count, int arrays = 1) {
  const auto write_input = [&race, count, arrays] {
    for (int k = 0; k < arrays; ++k) write(race.in<T>() + k * count, count, Values());
  };
  race.follows(write_input, count, arrays * count * sizeof(T), count * sizeof(T));
}

// A sum of the results with random weights.
template <class T>
double weighted_sum(const T* results, Index count) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "bench::check", Range(0, count),
      KOKKOS_LAMBDA(Index i, double& part) {
        const auto value = static_cast<double>(results[i]);
        if (Kokkos::abs(value) < 1e12) part += value * (random_bits(i) % 64 + 1);  // so not poison
      },
      sum);
  return sum;
}

// Enters both. ksscan must write what the plain code does to the first `count` elements of `out`.
template <class T>
void enter(Race& race, Index count, const Race::Action& ours, const Race::Action& plain,
           double tolerance = 0) {
  race.add("ksscan", ours);
  race.add("plain", plain);
  race.poison();
  race.restore();
  plain();
  const T* const out = race.out<T>();
  race.check = [=, wanted = weighted_sum(out, count)] {
    return std::abs(weighted_sum(out, count) - wanted) <= tolerance * std::abs(wanted);
  };
}

// An operator that no library has built in.
struct FillForward {
  KOKKOS_FUNCTION float operator()(float earlier, float later) const {
    return later > 0 ? later : earlier;
  }
};

}  // namespace bench::plain
