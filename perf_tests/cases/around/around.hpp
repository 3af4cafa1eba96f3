// What the cases of the calls around a scan share. Peers named kokkos_* are plain Kokkos.
#pragma once

#include <ksscan/algorithms.hpp>

#include <cmath>
#include <random>

#include "harness/data.hpp"
#include "harness/race.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include "peers/vendor.hpp"
#endif

namespace bench {

using Ints = Kokkos::View<int*, Exec>;

template <class T = int>
Kokkos::View<T*, Exec> uninitialised(Index n) {
  return Kokkos::View<T*, Exec>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bench::input"), n);
}

// Draws the sizes and skews from the seed.
class Draws {
 public:
  static constexpr int cases = 10;

  explicit Draws(int stream) : random_(settings.seed * 16 + stream) {}

  Index between(double least, double most) {
    return static_cast<Index>(least *
                              std::pow(most / least, std::uniform_real_distribution<>()(random_)));
  }

  // From the kth of `cases` equal steps, on a log scale, between 1,000 and `most`.
  Index size(int k, Index most) {
    const double step = std::pow(static_cast<double>(most) / 1e3, 1.0 / cases);
    return between(1e3 * std::pow(step, k), 1e3 * std::pow(step, k + 1));
  }

 private:
  std::mt19937 random_;
};

}  // namespace bench
