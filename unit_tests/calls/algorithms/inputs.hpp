// Seeded sizes, keys and row lengths, with the edge cases among them.
#pragma once

#include <cmath>
#include <random>

#include "support/views.hpp"

namespace ksscan::test {

using Random = std::mt19937_64;

inline constexpr int trials = emulated ? 15 : 60;
inline constexpr Index largest = emulated ? 30'000 : on_gpu ? 2'500'000 : 100'000;

// From 1 to `most`, evenly on a log scale.
inline Index log_uniform(Random& random, Index most) {
  return static_cast<Index>(
      std::exp(std::uniform_real_distribution<>(0, std::log(most + 1.0))(random)));
}

// The first trials are empty, whole tiles, and large in each of five kinds.
inline Index draw_size(Random& random, int trial) {
  if (trial < 3) return trial * trial * 4096 / 2;
  return trial < 8 ? largest / 2 + log_uniform(random, largest / 2) : log_uniform(random, largest);
}

// CSR offsets of n slots: short rows, long ones, one huge row among short ones, mostly empty rows,
// or a power law.
inline std::vector<int> draw_offsets(Random& random, Index n, int trial) {
  std::vector<int> offsets{0};
  const Index mean = log_uniform(random, 3000);
  const auto huge = static_cast<Index>(random() % (n / 8 + 1));
  for (Index end = 0; end < n || random() % 2 == 0;) {
    const Index lengths[] = {
        static_cast<Index>(random() % 8), static_cast<Index>(random() % (2 * mean)),
        end >= huge && end < huge + 4 ? n / 4 * 3 + 1 : static_cast<Index>(random() % 4),
        random() % 40 == 0 ? 20 * log_uniform(random, 50) : 0,
        trial % 5 == 4 ? n / (1 + static_cast<Index>(random() % (n / 2 + 1))) : 0};
    end = std::min(n, end + lengths[trial % 5]);
    offsets.push_back(static_cast<int>(end));
  }
  return offsets;
}

// The row of each slot.
inline std::vector<int> rows_of_slots(const std::vector<int>& offsets) {
  std::vector<int> rows;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row)
    rows.resize(offsets[row + 1], static_cast<int>(row));
  return rows;
}

inline constexpr int junk = -77;

// The values, and then `count` guard cells.
template <class T>
std::vector<T> guarded(std::vector<T> values, Index count = 20) {
  values.resize(values.size() + count, static_cast<T>(junk));
  return values;
}

// values(i), which counts its calls.
struct Counted {
  Kokkos::View<int*> values;
  Kokkos::View<int*> calls;

  explicit Counted(const std::vector<int>& given)
      : values(to_device(given)), calls("calls", given.size()) {}

  KOKKOS_FUNCTION int operator()(Index i) const {
    Kokkos::atomic_add(&calls(i), 1);
    return values(i);
  }
};

// Adds its second argument at its first, so that a repeated call shows.
struct AddAt {
  Kokkos::View<int*> out;

  KOKKOS_FUNCTION void operator()(Index place, Index value) const {
    Kokkos::atomic_add(&out(place), static_cast<int>(value));
  }
};

}  // namespace ksscan::test
