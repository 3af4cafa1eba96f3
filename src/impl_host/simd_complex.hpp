// A sum of contiguous complex numbers, as the vector kernels take it: their real and imaginary
// parts are two lines side by side.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "simd_problem.hpp"

namespace ksscan::impl::host {

template <class P>
inline constexpr bool is_complex_sum = false;
template <OneOf<float, double> T, class Seed, class Total, class Owner>
inline constexpr bool is_complex_sum<
    Problem<Source<Kokkos::complex<T>, Array<const Kokkos::complex<T>>, Seed>,
            Sink<Kokkos::complex<T>, Array<Kokkos::complex<T>>, Total>, Plus, Owner>> = true;

template <class P>
class SimdComplexSum final : public LineAccess {
 public:
  explicit SimdComplexSum(const P& problem)
      : problem_(problem),
        shape_(of_parts(problem.shape)),
        in_(of_parts(problem.source.memory.layout)),
        out_(of_parts(problem.sink.memory.layout)) {}

  // Both parts of a long line are always in one panel, and so are started and finished together.
  bool suits() const {
    return shape_.length >= 256 && std::abs(in_.step) == 2 && in_.step == out_.step;
  }

  SimdScan scan() const {
    return {.operation = Operation::sum,
            .in_type = element_for<Part>(),
            .lane = element_for<Part>(),
            .out_type = element_for<Part>(),
            .shape = shape_,
            .in = problem_.source.memory.data,
            .in_layout = in_,
            .out = problem_.sink.memory.data,
            .out_layout = out_,
            .exclusive = problem_.sink.exclusive,
            .common_seed = false,
            .wants_total = problem_.sink.wants_total(),
            .segmented = false,
            .heads = nullptr,
            .lines = *this};
  }

  Index offset(const Layout& layout, Index line) const override {
    return offset_of(shape_, layout, line);
  }

  Index segment_of(Index /*element*/) const override { return 0; }

  void load_seeds(Index first, Index /*direction*/, Index /*count*/, void* seeds) const override {
    const Acc seed = problem_.source.seeded ? problem_.seed(first / 2) : Acc(-Part(0), -Part(0));
    static_cast<Part*>(seeds)[first % 2] = seed.real();
    static_cast<Part*>(seeds)[1 - first % 2] = seed.imag();
  }

  void finish(Index first, Index /*direction*/, Index /*count*/,
              const void* totals) const override {
    const auto* const parts = static_cast<const Part*>(totals);
    problem_.finish(first / 2, Acc(parts[first % 2], parts[1 - first % 2]));
  }

 private:
  using Acc = typename P::Acc;
  using Part = typename Acc::value_type;

  // The part is the first batch axis.
  static Shape of_parts(const Shape& whole) {
    Shape shape{whole.length, 2 * whole.lines, whole.batch_rank + 1, {2}};
    std::copy_n(whole.extent, max_rank - 1, shape.extent + 1);
    return shape;
  }

  static Layout of_parts(const Layout& whole) {
    Layout layout{2 * whole.origin, 2 * whole.step, {1}};
    for (int axis = 1; axis < max_rank; ++axis) layout.stride[axis] = 2 * whole.stride[axis - 1];
    return layout;
  }

  const P& problem_;
  Shape shape_;
  Layout in_;
  Layout out_;
};

}  // namespace ksscan::impl::host
