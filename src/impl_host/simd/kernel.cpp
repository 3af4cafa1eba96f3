#include "kernel.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "../../problem/bracketing.hpp"
#include "tile_scan.hpp"

namespace ksscan::impl::host {
namespace {

// A part's total is a lane for each line. So is a prefix, unless the scan is a real sum. That keeps
// two, whose sum is exact, or under `reproducible` the seed and a carry for each level.
template <class Lane>
class SimdKernel final : public TileKernel {
 public:
  SimdKernel(const SimdProblem& problem, const BlockScans<Lane>& scans, const Launch& launch)
      : call_{problem,
              scans,
              {problem.facts, scans.lanes},
              launch.traffic,
              launch.traits.max_width,
              scans.exact ? 1 : 2},
        piece_(problem.facts.reproducible ? launch.tiling.height : 0) {
    if (piece_ == 0) return;
    call_.prefix_depth = 1;
    for (Index last = (launch.tiling.length - 1) / piece_; last > 0; last /= bracketing::radix)
      ++call_.prefix_depth;
  }

  void reduce(const Tile& tile, void* total) const override {
    TileScan<Lane>(call_).reduce(call_.geometry.renumbered(tile), static_cast<Lane*>(total));
  }

  void advance(const Tile& tile, const void* erased_total, void* erased_prefix) const override {
    const auto* const total = static_cast<const Lane*>(erased_total);
    auto* const prefix = static_cast<Lane*>(erased_prefix);
    const Index step = call_.prefix_step(tile.lines);
    if (tile.starts) {
      Lane* const seeds = std::fill_n(prefix, (call_.prefix_depth - 1) * step, call_.scans.neutral);
      call_.problem.load_seeds(call_.lines_of(call_.geometry.renumbered(tile)), seeds);
    }
    call_.scans.join(prefix, total, tile.lines);
    if (piece_ > 0) carry_levels(tile.begin / piece_, prefix, step, tile.lines);
    else if (!call_.scans.exact) renormalise(prefix, prefix + step, tile.lines);
  }

  void scan(const Tile& tile, const TileInputs& inputs) const override {
    TileScan<Lane>(call_).scan(call_.geometry.renumbered(tile), inputs);
  }

 private:
  // The last piece of a group moves the group's sum up a level.
  void carry_levels(Index piece, Lane* level, Index step, Index count) const {
    for (; piece % bracketing::radix == bracketing::radix - 1;
         piece /= bracketing::radix, level += step) {
      call_.scans.join(level + step, level, count);
      std::fill_n(level, count, call_.scans.neutral);
    }
  }

  // Knuth's two-sum: `high` becomes the rounded sum, which was the last result, and `low` the rest.
  static void renormalise([[maybe_unused]] Lane* low, [[maybe_unused]] Lane* high,
                          [[maybe_unused]] Index count) {
    if constexpr (std::is_floating_point_v<Lane>) {
      for (Index k = 0; k < count; ++k) {
        const Lane sum = high[k] + low[k];
        const Lane from_low = sum - high[k];
        const Lane rest = (high[k] - (sum - from_low)) + (low[k] - from_low);
        high[k] = sum;
        low[k] = std::abs(rest) > 0 ? rest : Lane(-0.0);  // NaN beside an infinity
      }
    }
  }

  SimdCall<Lane> call_;
  Index piece_;  // the rows of a part, under `reproducible`
};

template <class Lane>
void run_on_lanes(const SimdProblem& problem, const Launch& launch) {
  const void* const scans = best_target().block_scans(problem.facts.lane, problem.facts.operation);
  const SimdKernel<Lane> kernel(problem, *static_cast<const BlockScans<Lane>*>(scans), launch);
  run_tiles(launch, kernel);
}

}  // namespace

// A line that cannot share a vector with the next pays for a whole one, and for its carries.
bool is_too_short(const SimdProblem::Facts& facts) {
  if (facts.has_columns) return false;
  const auto is_dense = [&](const Layout& layout) {
    return std::abs(layout.step) == 1 && layout.stride[0] == facts.shape.length;
  };
  const bool dense = is_dense(facts.in.layout) && is_dense(facts.out.layout);
  const Index length = facts.shape.length;
  const bool fills_vectors =
      size_of(facts.lane) == 4 ? length <= 4 || length % 16 == 0 : length <= 2;
  return length <= 64 && !(dense && fills_vectors);
}

KernelTraits simd_traits(const SimdProblem::Facts& facts) {
  const bool real = facts.lane == Element::f32 || facts.lane == Element::f64;
  const double without_heads = facts.shape.length < 16 ? 0.3 : 0.1;
  return {.max_width = Geometry::max_width(facts),
          .in_bytes = facts.in.item_bytes,
          .out_bytes = facts.out.item_bytes,
          .nanoseconds = facts.heads != nullptr ? 0.6 : without_heads,
          .cut_cost = 1.4,
          .total_bytes = static_cast<std::size_t>(size_of(facts.lane)),
          .cuts = facts.reproducible ? Cuts::at_pieces : Cuts::anywhere,
          .descends = facts.shape.lines == 1 && facts.in.layout.step < 0,
          .exact = !real || facts.operation != Operation::sum || facts.reproducible};
}

void run_simd(const SimdProblem& problem, const Launch& launch) {
  const Element lane = problem.facts.lane;
  const auto run = lane == Element::f32   ? run_on_lanes<float>
                   : lane == Element::f64 ? run_on_lanes<double>
                   : size_of(lane) == 4   ? run_on_lanes<std::uint32_t>
                                          : run_on_lanes<std::uint64_t>;
  run(problem, launch);
}

}  // namespace ksscan::impl::host
