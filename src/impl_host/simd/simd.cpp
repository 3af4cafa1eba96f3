// Chooses the SIMD kernels for a scan, and the TileKernel that feeds them.
#include "../simd.hpp"

#include <limits>
#include <optional>

#include "../plan.hpp"
#include "column_kernel.hpp"
#include "row_kernel.hpp"
#include "swept_kernel.hpp"

namespace ksscan::impl::host {
namespace {

constexpr Index tile_bytes = 128 << 10;  // a thread keeps two in its L2 cache

Index element_size(const SimdScan& scan) {
  return std::max(size_of(scan.in_type), size_of(scan.out_type));
}

bool has_real_lanes(const SimdScan& scan) {
  return scan.lane == Element::f32 || scan.lane == Element::f64;
}

bool lie_side_by_side(const SimdScan& scan) {
  return scan.shape.batch_rank > 0 && scan.in_layout.stride[0] == 1 &&
         scan.out_layout.stride[0] == 1;
}

// Whether SmallSums takes the scan.
bool is_small_sum(const SimdScan& scan) {
  return scan.operation == Operation::sum && !has_real_lanes(scan) && size_of(scan.lane) == 4 &&
         size_of(scan.in_type) < 4 && size_of(scan.in_type) == size_of(scan.out_type) &&
         scan.shape.length >= 256 && scan.in_layout.step == 1 && scan.out_layout.step == 1 &&
         scan.common_seed && !scan.wants_total && !scan.segmented && !lie_side_by_side(scan);
}

// The type that the kernels load and store.
Element scanned_type(const SimdScan& scan) {
  const bool narrow_floats = scan.lane == Element::f32 && scan.in_type == scan.out_type;
  return narrow_floats || is_small_sum(scan) ? scan.in_type : scan.lane;
}

// Calls `visit` with a value of the type that stands for the scan's lanes.
template <class Visit>
auto with_lane(const SimdScan& scan, Visit visit) {
  if (scan.lane == Element::f32) return visit(float{});
  if (scan.lane == Element::f64) return visit(double{});
  return size_of(scan.lane) == 4 ? visit(std::uint32_t{}) : visit(std::uint64_t{});
}

Index step_of(const SimdScan& scan, const void* scans) {
  return with_lane(
      scan, [&]<class Lane>(Lane) { return 2 * static_cast<const Scans<Lane>*>(scans)->lanes; });
}

Sweep sweep_of(const SimdScan& scan, const SimdKernels& kernels) {
  return {.shape = scan.shape,
          .in = {scan.in, size_of(scan.in_type), scan.in_layout},
          .factors = {},
          .out = {scan.out, size_of(scan.out_type), scan.out_layout},
          .max_groups = SimdPass<double>::max_slots / group_lanes,
          .step_lanes = step_of(scan, kernels.scans),
          .folds_fast = true,
          .streams = kernels.streams};
}

std::optional<SimdKernels> find_kernels(const SimdScan& scan, bool reverse) {
  const Element scanned = scanned_type(scan);
  const SimdKernels kernels{find_scans(scanned, scan.operation),
                            find_conversions(scan.in_type, scanned, scan.out_type, reverse),
                            size_of(scanned)};
  if (!kernels.scans || !kernels.conversions.widen || !kernels.conversions.narrow) return {};
  return kernels;
}

// Whether a panel is worth the set-up. Lockstep is faster for many panels of under `min_elements`.
bool large_panels(const Shape& shape, Index min_elements) {
  return shape.extent[0] * shape.length >= (shape.batch_rank > 1 ? min_elements : 64);
}

void plan_panels(const SimdScan& scan, bool across, HostPlan& plan) {
  plan.kernels = find_kernels(scan, Panels::descends(scan));
  if (!plan.kernels) return;
  plan.limits = {.across = across,
                 .tile_elements = tile_bytes / element_size(scan),
                 .max_panel = std::numeric_limits<Index>::max() / (1 << 20),
                 .min_panel = max_step,
                 .carry_size = sizeof(double)};
}

// For lines that are neighbours in memory.
void plan_columns(const SimdScan& scan, int threads, HostPlan& plan) {
  const Shape& shape = scan.shape;
  const std::optional<SimdKernels> kernels = find_kernels(scan, false);
  if (!kernels) return;
  const Sweep sweep = sweep_of(scan, *kernels);
  const Index run = shape.extent[0], step = scan.in_layout.step;
  const bool dense = std::abs(step) == run && step == scan.out_layout.step;
  // The sweep packs narrow runs a row at a time, so even a small panel pays if it has many rows.
  const Index min_elements = std::min(768 / element_size(scan), 64 * run);
  if (dense && run < sweep.step_lanes && large_panels(shape, min_elements)) {
    return plan_panels(scan, true, plan);
  }
  // Lockstep widens integers in its registers or not at all, where these kernels would copy them.
  if (!has_real_lanes(scan) && std::min(sweep.in.size, sweep.out.size) < kernels->size) return;
  plan.lockstep = plan_lockstep(sweep, sizeof(double), true, threads);
  if (plan.lockstep) plan.kernels = kernels;
}

// For contiguous lines.
void plan_rows(const SimdScan& scan, HostPlan& plan) {
  const Shape& shape = scan.shape;
  const Layout& in = scan.in_layout;
  const Layout& out = scan.out_layout;
  if (in.step != out.step || std::abs(in.step) != 1) return;
  const bool dense = in.stride[0] == shape.length && out.stride[0] == shape.length;
  // Other kernels convert 16-bit floats slowly, so the SIMD ones pay from a single step on.
  const bool narrow_floats = has_real_lanes(scan) && size_of(scanned_type(scan)) == 2;
  const Index shortest = narrow_floats ? max_step : min_streamed_row_bytes / size_of(scan.lane);
  if (!large_panels(shape, 1024) || (!dense && shape.length < shortest)) return;
  // Lockstep is faster for rows with ends of their own. But asking for totals must change no bit.
  const bool exact = !has_real_lanes(scan) || scan.operation != Operation::sum;
  if (shape.length < 1024 && shape.lines >= 16 &&
      (!scan.common_seed || (scan.wants_total && exact)))
    return;
  plan_panels(scan, false, plan);
}

}  // namespace

void plan_simd(const SimdScan& scan, int threads, HostPlan& plan) {
  if (scan.segmented && scan.shape.lines > 1) return;
  if (lie_side_by_side(scan)) plan_columns(scan, threads, plan);
  else plan_rows(scan, plan);
}

void run_simd(const SimdScan& scan, const HostPlan& plan, const Workers& workers,
              Streaming streaming, std::byte* scratch) {
  const Tiling& tiling = plan.tiling;
  const TileLimits& limits = plan.limits;
  SimdKernels kernels = *plan.kernels;
  kernels.streams = streams(streaming, scan.in == scan.out,
                            scan.shape.length * scan.shape.lines * size_of(scan.out_type));
  with_lane(scan, [&]<class Lane>(Lane) {
    const auto run = [&](const TileKernel& kernel) { run_tiles(tiling, kernel, workers, scratch); };
    if (plan.lockstep) run(SweptTileKernel<Lane>(scan, sweep_of(scan, kernels), kernels));
    else if (limits.across) run(ColumnTileKernel<Lane>(scan, limits, kernels));
    else run(RowTileKernel<Lane>(scan, limits, kernels));
  });
}

}  // namespace ksscan::impl::host
