// Arrays of rank 3 in random layouts, with guard cells, for tests that compare with a serial loop.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "views.hpp"

namespace ksscan::test {

using Extents = std::array<Index, 3>;

// From 1 to `most`, evenly on a log scale.
inline Index log_uniform(std::mt19937& random, Index most) {
  return std::llround(std::pow(most, static_cast<double>(random() % 1024) / 1023));
}

// Extents whose product is at most `most`. A third of them are 1, which gives the lower ranks.
inline Extents random_extents(std::mt19937& random, Index most) {
  Extents extents{};
  for (Index& extent : extents) {
    extent = random() % 3 == 0 ? 1 : log_uniform(random, most);
    most /= extent;
  }
  std::ranges::shuffle(extents, random);
  return extents;
}

// Offsets from 0 to `length`. Some sets have empty segments.
inline std::vector<int> random_offsets(std::mt19937& random, Index length) {
  const Index longest = log_uniform(random, length + 1);
  const Index shortest = random() % 2;
  std::vector<int> offsets{0};
  while (offsets.back() < length || (shortest == 0 && random() % 2 == 0)) {
    const Index next = offsets.back() + shortest + static_cast<Index>(random() % (longest + 1));
    offsets.push_back(static_cast<int>(std::min(next, length)));
  }
  return offsets;
}

// The order of the axes in memory, and the unused cells after each.
struct TensorLayout {
  std::array<int, 3> order{0, 1, 2};
  Index gap = 0;
  Index origin = 0;

  explicit TensorLayout(std::mt19937& random)
      : gap(random() % 3 == 0 ? 1 + random() % 4 : 0), origin(random() % 2 * (random() % 9)) {
    std::ranges::shuffle(order, random);
  }

  // The same as this one, most of the time.
  TensorLayout or_another(std::mt19937& random) const {
    return random() % 4 == 0 ? TensorLayout(random) : *this;
  }
};

// It holds its values on the host, and copies them to a View on request.
template <class T>
class Tensor {
 public:
  using View = Kokkos::View<T***, Kokkos::LayoutStride>;

  // Every cell, guards too, gets a value from `draw`.
  template <class Draw>
  Tensor(const Extents& extents, const TensorLayout& layout, Draw draw)
      : extents_(extents), origin_(layout.origin) {
    Index span = 1;
    for (const int axis : layout.order) {
      strides_[axis] = span;
      span *= extents[axis] + (extents[axis] > 1 ? layout.gap : extents[axis] == 0);
    }
    cells_ = tabulate<T>(origin_ + span + 16, [&](Index) { return draw(); });
  }

  // An axis of extent 1 is broadcast.
  T& operator[](const Extents& at) {
    Index offset = origin_;
    for (int axis = 0; axis < 3; ++axis)
      offset += extents_[axis] > 1 ? at[axis] * strides_[axis] : 0;
    return cells_[offset];
  }

  // A View of the values as they were at the first call.
  View view() {
    if (memory_.data() == nullptr) memory_ = to_device(cells_);
    const auto &e = extents_, &s = strides_;
    return View(memory_.data() + origin_, Kokkos::LayoutStride(e[0], s[0], e[1], s[1], e[2], s[2]));
  }

  // The same without an axis of extent 1.
  Kokkos::View<T**, Kokkos::LayoutStride> view_without(int axis) {
    const int p = axis == 0 ? 1 : 0, q = axis == 2 ? 1 : 2;
    return Kokkos::View<T**, Kokkos::LayoutStride>(
        view().data(), Kokkos::LayoutStride(extents_[p], strides_[p], extents_[q], strides_[q]));
  }

  // Whether the View's memory now equals the values on the host, guards included.
  testing::AssertionResult agrees() const { return holds(memory_, cells_); }

 private:
  Extents extents_;
  Extents strides_{};
  Index origin_;
  std::vector<T> cells_;
  Kokkos::View<T*> memory_;
};

// The random choices that any scan of a Tensor has.
struct TensorScan {
  Extents extents;
  int axis;
  bool reverse;
  TensorLayout layout;
  std::vector<int> offsets;

  TensorScan(std::mt19937& random, Index most, bool segmented)
      : extents(random_extents(random, most)),
        axis(static_cast<int>(random() % 3)),
        reverse(random() % 3 == 0),
        layout(random),
        offsets(segmented ? random_offsets(random, length())
                          : std::vector{0, static_cast<int>(length())}) {}

  Index length() const { return extents[axis]; }

  // The extents of `init` and `total`.
  Extents ends() const { return along(extents, std::ssize(offsets) - 1); }

  Extents along(Extents at, Index i) const {
    at[axis] = i;
    return at;
  }

  // Calls visit(index in `ends`, indices of the segment's elements in the order of the scan).
  template <class Visit>
  void for_each_segment(Visit visit) const {
    const Extents all = ends();
    std::vector<Extents> elements;
    for (Index k = 0; k < all[0] * all[1] * all[2]; ++k) {
      const Extents end{k % all[0], k / all[0] % all[1], k / all[0] / all[1]};
      elements.clear();
      for (Index i = offsets[end[axis]]; i < offsets[end[axis] + 1]; ++i) {
        elements.push_back(along(end, i));
      }
      if (reverse) std::ranges::reverse(elements);
      visit(end, elements);
    }
  }

  friend std::ostream& operator<<(std::ostream& stream, const TensorScan& scan) {
    return stream << testing::PrintToString(scan.extents) << ", axis " << scan.axis << ", reverse "
                  << scan.reverse << ", order " << testing::PrintToString(scan.layout.order)
                  << ", gap " << scan.layout.gap << ", segments " << scan.offsets.size() - 1;
  }
};

// Calls check(scan, random) for seeded random scans, until one fails.
template <class Check>
void for_random_scans(bool segmented, Check check) {
  for (unsigned seed = 0; seed < (emulated ? 30 : 150) && !testing::Test::HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const TensorScan scan(random, sized(seed % 10 == 0 ? 1'000'000 : 100'000), segmented);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << scan);
    check(scan, random);
  }
}

}  // namespace ksscan::test
