// The TileKernel of `reproducible` sums of many whole lines, with one line in each lane of a sweep.
#pragma once

#include <algorithm>

#include "../../problem/level_carries.hpp"
#include "../lockstep/plan.hpp"
#include "../lockstep/swept_problem.hpp"
#include "../lockstep/vectorised.hpp"
#include "../streaming.hpp"

namespace ksscan::impl::host {

// P goes from one array to another.
template <class P>
class ReproducibleBlocks final : public BlockKernel {
  using T = typename P::Acc;
  using Row = T[group_lanes];

 public:
  // A carry for each level of the tree, as in LevelCarries, and the seed.
  struct alignas(64) Group {
    Row offsets[bracketing::max_levels];
    Row seed;
  };

  ReproducibleBlocks(const P& problem, VectorIsa isa)
      : problem_(problem), isa_(isa), levels_(bracketing::carried_levels(problem.shape.length)) {}

  void run(const LaneBlock& block) const override { run_vectorised<true>(isa_, *this, &block); }

  // The loop for run_vectorised.
  [[gnu::always_inline]] void operator()(const LaneBlock* given) const {
    const LaneBlock block = *given;
    for (Index g = 0; g < block.groups(); ++g) {
      Group& group = groups_[block.group + g];
      if (block.begin == 0) start(block, g, group);
      for (Index row = 0; row < block.rows; row += leaf) scan_leaf(block, g, row, group);
    }
  }

 private:
  static constexpr Index leaf = bracketing::leaf;
  static constexpr Index radix = bracketing::radix;
  static constexpr T negative_zero = -0.0F;

  [[gnu::always_inline]] static void add(const T* __restrict earlier, T* __restrict later) {
    KSSCAN_IMPL_EACH_LANE
    for (int k = 0; k < group_lanes; ++k) later[k] = earlier[k] + later[k];
  }

  [[gnu::always_inline]] static void fill(T* row, T value) {
    KSSCAN_IMPL_EACH_LANE
    for (int k = 0; k < group_lanes; ++k) row[k] = value;
  }

  [[gnu::always_inline]] void start(const LaneBlock& block, Index g, Group& group) const {
    for (int level = 0; level < levels_; ++level) fill(group.offsets[level], negative_zero);
    fill(group.seed, problem_.source.common_seed);
    if (problem_.source.seeds_vary()) load_seeds(block, g, group.seed);
  }

  [[gnu::noinline]] void load_seeds(const LaneBlock& block, Index g, T* seeds) const {
    for (int k = 0; k < group_lanes; ++k) seeds[k] = problem_.seed(block.line_of(g, k));
  }

  [[gnu::noinline]] void finish(const LaneBlock& block, Index g, const T* totals) const {
    for (int k = 0; k < group_lanes; ++k) problem_.finish(block.line_of(g, k), totals[k]);
  }

  // Sklansky's network on rows [first, first + size).
  template <int size, int first = 0>
  [[gnu::always_inline]] static void network(Row* x) {
    if constexpr (size > 1) {
      network<size / 2, first>(x);
      network<size / 2, first + size / 2>(x);
      for (int j = size / 2; j < size; ++j) add(x[first + size / 2 - 1], x[first + j]);
    }
  }

  [[gnu::always_inline]] void scan_leaf(const LaneBlock& block, Index g, Index first,
                                        Group& group) const {
    const Index lane = block.first_lane(g), rows = std::min(leaf, block.rows - first);
    // Row 0 becomes the result before the leaf.
    alignas(64) Row results[1 + leaf];
    Row* const x = results + 1;
    fill(results[0], negative_zero);
    for (Index row = 0; row < rows; ++row) {
      const auto* const in =
          reinterpret_cast<const typename P::In*>(block.in.at(first + row, lane));
      block.next_in.issue<group_lanes * sizeof(*in)>(first + row, g);
      KSSCAN_IMPL_EACH_LANE
      for (int k = 0; k < group_lanes; ++k) x[row][k] = convert<T>(in[k]);
    }
    for (Index row = rows; row < leaf; ++row) fill(x[row], negative_zero);
    network<leaf>(x);
    alignas(64) Row total;
    std::copy_n(x[leaf - 1], group_lanes, total);

    const bool exclusive = problem_.sink.exclusive;
    const Index number = (block.begin + first) / leaf;
    for (Index level = 0, rest = number; rest > 0; ++level, rest /= radix) {
      for (Index row = 0; row <= rows; ++row) add(group.offsets[level], results[row]);
    }
    for (Index row = 0; row < rows; ++row) {
      auto* const out = reinterpret_cast<typename P::Out*>(block.out.at(first + row, lane));
      block.next_out.issue<group_lanes * sizeof(*out)>(first + row, g);
      const T* const shown = results[exclusive ? row : row + 1];
      KSSCAN_IMPL_EACH_LANE
      for (int k = 0; k < group_lanes; ++k)
        out[k] = convert<typename P::Out>(group.seed[k] + shown[k]);
    }

    if (block.begin + first + rows < problem_.shape.length) {
      advance(group, number, total);
    } else if (problem_.sink.wants_total()) {
      add(group.seed, results[rows]);
      finish(block, g, results[rows]);
    }
  }

  // The last piece of a group of pieces moves their sum up a level.
  [[gnu::always_inline]] static void advance(Group& group, Index number, T* total) {
    int level = 0;
    for (; number % radix == radix - 1; number /= radix, ++level) {
      add(group.offsets[level], total);
      fill(group.offsets[level], negative_zero);
    }
    add(total, group.offsets[level]);
  }

  const P& problem_;
  VectorIsa isa_;
  int levels_;
  ThreadBuffer<Group, thread_buffer_bytes / sizeof(Group)> groups_;
};

template <class P>
class ReproducibleLockstep final : public TileKernel {
 public:
  ReproducibleLockstep(const P& problem, VectorIsa isa, Streaming streaming)
      : problem_(problem), isa_(isa), sweep_(describe(problem)) {
    choose_streaming(sweep_, streaming);
  }

  static Sweep describe(const P& problem) {
    Sweep sweep = sweep_of(problem, sizeof(typename ReproducibleBlocks<P>::Group));
    sweep.row_multiple = bracketing::leaf;
    return sweep;
  }

  // Its tiles are never chained.
  void total(const Tile& /*tile*/, void* /*carries*/) const override {}
  void exchange_carries(const Tile& /*tile*/, void* /*carries*/, void* /*chain*/) const override {}

  void scan(const Tile& tile, void* /*carries*/, const Tile& /*next*/) const override {
    run_sweep(sweep_, tile, ReproducibleBlocks<P>(problem_, isa_));
  }

 private:
  const P& problem_;
  VectorIsa isa_;
  Sweep sweep_;
};

}  // namespace ksscan::impl::host
