// Chooses the SIMD kernels for a scan, and the TileKernel that feeds them.
#include "../simd.hpp"

#include <limits>

#include "../plan.hpp"
#include "column_kernel.hpp"
#include "row_kernel.hpp"

namespace ksscan::impl::host {
namespace {

constexpr Index tile_bytes = 128 << 10;  // a thread keeps two in its L2 cache

Index element_size(const SimdScan& scan) {
  return std::max(size_of(scan.in_type), size_of(scan.out_type));
}

// The type that the kernels load and store.
Element scanned_type(const SimdScan& scan) {
  const bool narrow_floats = scan.lane == Element::f32 && scan.in_type == scan.out_type;
  return narrow_floats ? scan.in_type : scan.lane;
}

}  // namespace

void plan_simd(const SimdScan& scan, HostPlan& plan) {
  const Shape& shape = scan.shape;
  const Layout& in = scan.in_layout;
  const Layout& out = scan.out_layout;
  if (scan.segmented && shape.lines > 1) return;
  const bool across = shape.batch_rank > 0 && in.stride[0] == 1 && out.stride[0] == 1;
  if (!across && (in.step != out.step || std::abs(in.step) != 1)) return;

  // Scalar loops are faster for small panels and short runs, where the set-up costs dominate.
  const Index run = across ? shape.extent[0] : shape.length;
  const bool dense = across ? std::abs(in.step) == run && in.step == out.step
                            : in.stride[0] == run && out.stride[0] == run;
  if (shape.extent[0] * shape.length < (shape.batch_rank > 1 ? 1024 : 64) || (!dense && run < 128))
    return;
  // Lockstep is faster for rows with ends of their own. But asking for totals must change no bit.
  const bool real = scan.lane == Element::f32 || scan.lane == Element::f64;
  const bool exact = !real || scan.operation != Operation::sum;
  if (!across && run < 1024 && shape.lines >= 16 &&
      (!scan.common_seed || (scan.wants_total && exact)))
    return;

  const Element scanned = scanned_type(scan);
  const SimdKernels kernels{
      find_scans(scanned, scan.operation),
      find_conversions(scan.in_type, scanned, scan.out_type, Panels::descends(scan, across)),
      size_of(scanned)};
  if (!kernels.scans || !kernels.conversions.widen || !kernels.conversions.narrow) return;

  const Index size = element_size(scan);
  plan.limits = {.across = across,
                 .tile_elements = tile_bytes / size,
                 .max_panel = across ? panel_bytes / std::max(size, kernels.size)
                                     : std::numeric_limits<Index>::max() / (1 << 20),
                 .min_panel = page / size,
                 .carry_size = sizeof(double)};
  plan.kernels = kernels;
}

void run_simd(const SimdScan& scan, const HostPlan& plan, const Workers& workers,
              Streaming streaming, std::byte* scratch) {
  const Tiling& tiling = plan.tiling;
  const TileLimits& limits = plan.limits;
  SimdKernels kernels = *plan.kernels;
  kernels.streams = streams(streaming, scan.in == scan.out,
                            scan.shape.length * scan.shape.lines * size_of(scan.out_type));
  const auto run = [&]<class Lane>(Lane) {
    if (limits.across)
      run_tiles(tiling, ColumnTileKernel<Lane>(scan, limits, kernels), workers, scratch);
    else run_tiles(tiling, RowTileKernel<Lane>(scan, limits, kernels), workers, scratch);
  };
  if (scan.lane == Element::f32) return run(float{});
  if (scan.lane == Element::f64) return run(double{});
  size_of(scan.lane) == 4 ? run(std::uint32_t{}) : run(std::uint64_t{});
}

}  // namespace ksscan::impl::host
