#include "tiling.hpp"

#include <algorithm>

#include "../../problem/bracketing.hpp"

namespace ksscan::impl::host {
namespace {

// The thresholds were measured on 16 cores of a Xeon.

constexpr double nanoseconds_per_byte = 0.08;  // from the caches of other cores
constexpr Index cached_bytes = 4 << 20;  // a thread reads this much twice faster than in one pass
constexpr Index single_pass_bytes = 128 << 10;  // the input of a part; three of them stay in L2
constexpr Index line_multiple = 16;             // cuts between neighbours keep vectors whole
constexpr Index row_multiple = 64;              // likewise along a line

// Where thread `rank` of `size` starts, as in OpenMP's static schedule.
Index share(Index count, Index rank, Index size) {
  return count / size * rank + std::min(rank, count % size);
}

// The rows of a part in a single pass. Its total stays under a hundredth of its input.
Index single_pass_height(const Tiling& tiling, const KernelTraits& traits) {
  const Index cached = single_pass_bytes / (tiling.width * traits.in_bytes);
  const auto least = static_cast<Index>(128 * traits.total_bytes) / traits.in_bytes;
  return round_up(std::max(cached, least), row_multiple);
}

// The largest piece that stays in cache and leaves each thread several, or else the smallest one
// that is worth a part.
Index piece_height(const Tiling& tiling, const KernelTraits& traits, int threads) {
  Index height = tiling.width < line_multiple ? bracketing::piece<2> : bracketing::piece<1>;
  const Index most = std::min(4 * single_pass_bytes / (tiling.width * traits.in_bytes),
                              tiling.panels * tiling.length / (8 * threads));
  while (height * bracketing::radix <= most) height *= bracketing::radix;
  return height;
}

void cut_lines(Tiling& tiling, const KernelTraits& traits, const Heads* heads, int threads) {
  const Index rows = tiling.panels * tiling.length;
  tiling.cuts_lines = true;
  tiling.parts = std::min<Index>(threads, rows);
  Index height = divide_up(rows, tiling.parts);
  // Segments are taken to be short, so that little is read twice.
  tiling.single_pass = heads == nullptr && height * tiling.width * traits.in_bytes > cached_bytes;
  if (traits.cuts == Cuts::at_pieces) tiling.height = piece_height(tiling, traits, threads);
  else if (tiling.single_pass) tiling.height = single_pass_height(tiling, traits);
  if (tiling.height > 0) {
    height = tiling.height;
    tiling.parts = tiling.panels * divide_up(tiling.length, height);
  }

  if (traits.cuts == Cuts::at_heads) {
    tiling.slack = tiling.length;
    return;
  }
  // Less than the distance between cuts, so that they stay in order.
  tiling.slack = std::min(rows / tiling.parts - 1, std::max<Index>(height / 8, 1024));
  const auto notes = static_cast<std::size_t>(height / 64 + 3);
  tiling.total_bytes = round_up<std::size_t>(
      static_cast<std::size_t>(tiling.width) * traits.total_bytes + notes * traits.note_bytes, 8);
  tiling.part_bytes = round_up(tiling.total_bytes + part_status_bytes, thread_buffer_alignment);
}

}  // namespace

double launch_nanoseconds(int threads) { return 2400 + 200 * std::min(threads, 32); }

Tiling make_tiling(const Shape& shape, const KernelTraits& traits, const Heads* heads,
                   int threads) {
  Tiling tiling{.length = shape.length, .lines = shape.lines, .panels = shape.lines};
  const auto elements = static_cast<double>(shape.length * shape.lines);
  const auto bytes = static_cast<double>(traits.in_bytes + traits.out_bytes);
  const double nanoseconds = elements * (traits.nanoseconds + bytes * nanoseconds_per_byte);
  tiling.small = nanoseconds * (threads - 1) < launch_nanoseconds(threads) * threads;
  if (threads == 1 || elements < 2) return tiling;
  if (tiling.small && traits.measured_nanoseconds == nullptr) return tiling;

  const bool large = elements * bytes > static_cast<double>(cached_bytes * threads);
  if (traits.max_width > 1) {
    tiling.group = shape.extent[0];
    // Cutting across the lines costs each thread a row of totals from each other one.
    const bool few_rows = shape.length * shape.lines < tiling.group * threads * threads;
    // Threads that share rows need longer runs of them from memory than from the caches.
    const Index run_bytes = large ? 512 : 256;
    const Index least =
        std::min(std::max(run_bytes / traits.out_bytes, 2 * line_multiple), traits.max_width);
    const bool wide =
        std::min(tiling.group, shape.lines / threads) >= (few_rows ? line_multiple : least);
    const Index cuts = divide_up(tiling.group, traits.max_width);
    const Index even = round_up(divide_up(tiling.group, cuts), line_multiple);
    tiling.width = wide ? line_multiple : std::min(tiling.group, even);
    tiling.panels = shape.lines / tiling.group * divide_up(tiling.group, tiling.width);
  }
  // The time of the longest share of whole panels, over that of an even one.
  const auto imbalance = static_cast<double>(round_up<Index>(tiling.panels, threads)) /
                         static_cast<double>(tiling.panels);
  const bool cuts = heads != nullptr ? imbalance > 1.1
                                     : imbalance > traits.cut_cost && traits.cuts != Cuts::at_heads;
  if (cuts) cut_lines(tiling, traits, heads, threads);
  else tiling.parts = std::min<Index>(threads, tiling.panels);
  if (!cuts && large) tiling.chunks = std::min<Index>(shape.lines / threads / traits.max_width, 32);
  return tiling;
}

Cut Tiling::cut(Index part, const Heads* heads) const {
  if (!cuts_lines) return {share(panels, part, parts), 0, true};
  if (height > 0) {
    const Index in_panel = divide_up(length, height);
    return {part / in_panel, part % in_panel * height, part % in_panel == 0};
  }
  const Index place = share(panels * length, part, parts);
  Cut cut{place / length, place % length, false};
  if (panels * length >= 32 * row_multiple * parts) cut.row -= cut.row % row_multiple;
  cut.is_head = cut.row == 0;
  if (heads == nullptr || cut.is_head) return cut;
  const Index earliest = std::max<Index>(cut.row - slack, 0);
  const Index head = heads->last(first_line(cut.panel), earliest, cut.row + 1).row;
  // Only invalid offsets have no head from the line's start on.
  return head >= 0 || earliest == 0 ? Cut{cut.panel, std::max<Index>(head, 0), true} : cut;
}

Index Tiling::first_line(Index panel) const {
  if (width == group) return panel * width;
  const Index in_group = divide_up(group, width);
  return panel / in_group * group + panel % in_group * width;
}

}  // namespace ksscan::impl::host
