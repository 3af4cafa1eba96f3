// What the cases named everyday/ share: sizes that are drawn from the seed, arrays of any layout,
// and a check that each output follows from the one before it.
#pragma once

#include <ksscan/ksscan.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "harness/data.hpp"

namespace bench {

// A scan along one axis of the interior of a rank-4 array. Cells are numbered in row-major order.
struct Mesh {
  static constexpr int rank = 4;

  // Where an array holds the cells, in elements.
  struct Placement {
    Index origin = 0;
    Index stride[rank] = {};
    Index span = 1;
  };

  Index extent[rank] = {1, 1, 1, 1};
  int axis = rank - 1;
  Index ghosts = 0;
  Placement in, out;

  // Row-major arrays, with `halo` ghost cells on each side of their last three axes.
  Mesh(const std::vector<Index>& extents, int along, Index halo = 0) : ghosts(halo) {
    std::copy(extents.rbegin(), extents.rend(), std::rbegin(extent));
    axis = along + rank - static_cast<int>(extents.size());
    for (int k = rank - 1; k >= 0; --k) {
      in.stride[k] = in.span;
      in.origin += k > 0 ? ghosts * in.span : 0;
      in.span *= extent[k] + (k > 0 ? 2 * ghosts : 0);
    }
    out = in;
  }

  Mesh with_column_major_input() const {
    Mesh mesh = *this;
    for (int k = 0; k < rank; ++k) {
      mesh.in.stride[k] = k == 0 ? 1 : mesh.in.stride[k - 1] * extent[k - 1];
    }
    return mesh;
  }

  KOKKOS_FUNCTION Index cells() const { return extent[0] * extent[1] * extent[2] * extent[3]; }
  KOKKOS_FUNCTION Index length() const { return extent[axis]; }
  KOKKOS_FUNCTION Index lines() const { return cells() / length(); }

  // Ghost cells inside a row share its cache lines, and so count as moved.
  Index moved() const { return cells() / extent[3] * (extent[3] + 2 * ghosts); }

  // The difference in number between a cell and the one before it in its line.
  KOKKOS_FUNCTION Index step() const {
    Index product = 1;
    for (int k = axis + 1; k < rank; ++k) product *= extent[k];
    return product;
  }

  KOKKOS_FUNCTION Index position(Index cell) const {
    return static_cast<std::uint32_t>(cell) / static_cast<std::uint32_t>(step()) %
           static_cast<std::uint32_t>(length());
  }

  KOKKOS_FUNCTION Index offset(const Placement& array, Index cell) const {
    Index result = array.origin;
    auto rest = static_cast<std::uint32_t>(cell);
    for (int k = rank - 1; k >= 0 && rest > 0; --k) {
      result += rest % static_cast<std::uint32_t>(extent[k]) * array.stride[k];
      rest /= static_cast<std::uint32_t>(extent[k]);
    }
    return result;
  }

  template <class T>
  auto view(const Placement& array, T* data) const {
    const Index* const s = array.stride;
    const Kokkos::LayoutStride layout(extent[0], s[0], extent[1], s[1], extent[2], s[2], extent[3],
                                      s[3]);
    return Kokkos::View<T****, Kokkos::LayoutStride, Exec>(data + array.origin, layout);
  }

  std::string name() const {
    std::string text;
    for (const Index count : extent) {
      if (count > 1) text += (text.empty() ? "" : "x") + std::to_string(count);
    }
    return text;
  }
};

// Each file draws its own sizes, so they do not depend on the order of linking.
class Sizes {
 public:
  explicit Sizes(int file) : random_(settings.seed * 16 + file) {}

  // Uniform on a log scale.
  Index between(double low, double high) {
    return std::llround(low * std::pow(high / low, static_cast<double>(random_() >> 11) * 0x1p-53));
  }

  Index elements() {
    const double mean = std::ldexp(on_host ? 5e7 : 1e8, settings.size - Settings().size);
    return std::max<Index>(between(0.8 * mean, 1.25 * mean), 100);
  }

  Mesh line() { return {{elements()}, 0}; }
  Mesh rows(double shortest, double longest) {
    const auto [length, count] = factors(shortest, longest);
    return {{count, length}, 1};
  }
  Mesh columns(double shortest, double longest) {
    const auto [length, count] = factors(shortest, longest);
    return {{length, count}, 0};
  }

 private:
  std::pair<Index, Index> factors(double low, double high) {
    const Index n = elements();
    const Index length = std::min(between(low, high), n / 2);
    return {length, n / length};
  }

  std::mt19937_64 random_;
};

// Inputs are functions of a cell's number, and of that of the cell before it in its line.

// Every run of these has a small sum, which is exact in any type and bracketing.
struct Differences {
  KOKKOS_FUNCTION int operator()(Index cell, Index before) const {
    return random_sum(cell) - random_sum(before);
  }
};

// Where lines restart: nowhere, or at random places `mean` apart.
struct NoHeads {
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index /*position*/) const { return false; }
};
struct RandomHeads {
  std::uint32_t mean;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index position) const {
    return position == 0 || random_bits(~position) % mean == 0;
  }
};

// The CSR offsets of the segments that `heads` start among n positions.
inline Kokkos::View<int*, Exec> offsets_of(RandomHeads heads, Index n) {
  const Kokkos::View<int*, Exec> offsets("bench::offsets", count_if(n, heads) + 1);
  Kokkos::parallel_scan(
      "bench::offsets", Range(0, n + 1), KOKKOS_LAMBDA(Index i, int& slot, bool final) {
        if (i < n && !heads(i)) return;
        if (final) offsets(slot) = static_cast<int>(i);
        ++slot;
      });
  return offsets;
}

// An inclusive scan that accumulates in Acc.
template <class In, class Out, class Op, class Acc = Wide<Out>>
struct MeshScan {
  Mesh mesh;
  In* in;
  Out* out;

  auto in_view() const { return mesh.view<const In>(mesh.in, in); }
  auto out_view() const { return mesh.view<Out>(mesh.out, out); }
};

template <class In, class Out, class Op, class Acc, class Heads>
struct BreaksTheScan {
  MeshScan<In, Out, Op, Acc> job;
  Heads heads;

  KOKKOS_FUNCTION bool operator()(Index cell) const {
    const Mesh& mesh = job.mesh;
    const Out* const out = job.out + mesh.offset(mesh.out, cell);
    auto wanted = static_cast<Acc>(job.in[mesh.offset(mesh.in, cell)]);
    if (const Index position = mesh.position(cell); position > 0 && !heads(position)) {
      wanted = Op{}(static_cast<Acc>(out[-mesh.out.stride[mesh.axis]]), wanted);
    }
    if constexpr (std::is_same_v<Op, ksscan::LogAddExp>) {
      return !(Kokkos::abs(*out - wanted) < 1e-4F);
    } else {
      return !(static_cast<Acc>(*out) == wanted);
    }
  }
};

template <class In, class Input>
struct FillCell {
  Mesh mesh;
  In* in;
  Input input;

  KOKKOS_FUNCTION void operator()(Index cell) const {
    in[mesh.offset(mesh.in, cell)] = static_cast<In>(input(cell, cell - mesh.step()));
  }
};

// With nvcc, a lambda here would crash if several files instantiated it alike.
template <class In, class Input>
void fill_mesh(const Mesh& mesh, In* in, Input input) {
  Kokkos::parallel_for("bench::fill", Range(0, mesh.cells()), FillCell<In, Input>{mesh, in, input});
}

// Sizes the race, fills the input and sets the check. `extra` counts the bytes of other arrays.
template <class In, class Out, class Op, class Acc = Wide<Out>, class Input, class Heads = NoHeads>
MeshScan<In, Out, Op, Acc> prepare_scan(Race& race, const Mesh& mesh, Input input, Heads heads = {},
                                        Index extra = 0) {
  race.moves(mesh.cells(), mesh.moved() * sizeof(In) + extra, mesh.moved() * sizeof(Out),
             mesh.in.span * std::max(sizeof(In), sizeof(Out)));
  const MeshScan<In, Out, Op, Acc> job{mesh, race.in<In>(), race.out<Out>()};
  fill_mesh(mesh, job.in, input);
  race.check = [=] {
    return count_if(mesh.cells(), BreaksTheScan<In, Out, Op, Acc, Heads>{job, heads}) == 0;
  };
  return job;
}

}  // namespace bench
