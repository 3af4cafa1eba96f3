// The rows of CSR offsets, cut into parts of equal work. The work is a merge path: a step for the
// start of each row, and one for each slot. So one huge row costs no more than many short ones.
#pragma once

#include "passes.hpp"

namespace ksscan::impl {

// What a part has of a row. A lane without one has row -1, and no slots.
struct RowPiece {
  Index row;
  Index from;
  Index to;
  Index first;  // the row's first slot; for a run that began in an earlier part, -1
  bool ends;
  Index limit;  // of the slots that the part may touch
  bool brief;   // whether rows have under 5 slots on average
};

template <class Offsets>
struct OffsetRows {
  Offsets offsets;
  Index count;
  Index most;  // slots
  ErrorSignal signal{};
  bool exact = false;  // whether there must be just that many
  bool cuts = true;    // if not, each part takes as many whole rows, and needs no search
  bool dry_run = false;

  KOKKOS_FORCEINLINE_FUNCTION Index operator[](Index k) const {
    return static_cast<Index>(offsets(k));
  }

  KOKKOS_INLINE_FUNCTION DataError mistake(Index k) const {
    const Index offset = (*this)[k];
    const bool falls = k == 0 ? offset != 0 : offset < 0 || offset < (*this)[k - 1];
    return {1, falls || offset > most || (exact && k == count && offset != most), k, offset};
  }

  // Calls visit(RowPiece) on all lanes together, for consecutive rows. It stops at a bad offset.
  KOKKOS_FORCEINLINE_FUNCTION void each(auto lanes, const auto& visit) const {
    const auto reject = [&](Index k, bool reports) {
      if (reports)
        signal(" must start at 0, never fall, and fit # slots, but offset # is #", most, k,
               (*this)[k]);
    };
    const Index total = (*this)[count];
    const Index bad_end = mistake(0).found ? 0 : mistake(count).found ? count : -1;
    if (bad_end >= 0) return reject(bad_end, lanes.leads());

    Range rows = lanes.share(count);
    Range slots{0, total};
    if (cuts) {
      const Range steps = lanes.share(count + total, 256);
      if (steps.begin == steps.end) return;
      rows = {rows_within(lanes, steps.begin, total), rows_within(lanes, steps.end, total)};
      slots = {steps.begin - rows.begin, steps.end - rows.end};
      if (rows.begin > 0 && (*this)[rows.begin] > slots.begin) --rows.begin;
    }
    using Offset = typename Offsets::Item;
    for (Index base = rows.begin; base < rows.end; base += lanes.size()) {
      const int left =
          lanes.is_wave ? static_cast<int>(Kokkos::min<Index>(rows.end - base, lanes.size())) : 1;
      const Index row = base + Kokkos::min(lanes.lane(), left);
      const Index next = base + Kokkos::min(lanes.lane() + 1, left);
      const Offset low = offsets(row);
      const Offset high = offsets(next);
      if (lanes.is_wave) lanes.prefetch(offsets, row, rows.end);
      const auto begin = static_cast<Index>(low);
      const auto end = static_cast<Index>(high);
      RowPiece piece{
          lanes.lane() < left ? row : -1, begin, end, begin, true, slots.end, total < 5 * count};
      if (lanes.count(low < static_cast<Offset>(slots.begin) || high < low ||
                      high > static_cast<Offset>(slots.end)) > 0) [[unlikely]] {
        const bool bad = end < begin || end > total;
        if (lanes.count(bad) > 0) return reject(next, bad);
        piece.to = Kokkos::max(Kokkos::min(end, slots.end), slots.begin);
        piece.from = Kokkos::min(Kokkos::max(begin, slots.begin), piece.to);
        piece.ends = piece.to == end;
      }
      if (!dry_run) visit(piece);
    }
  }

  // The number of rows that start within so many steps. Each lane tries one row at a time. The
  // first bounds keep a part within the slots, whatever the offsets hold.
  KOKKOS_FORCEINLINE_FUNCTION Index rows_within(auto lanes, Index steps, Index total) const {
    Index low = Kokkos::max<Index>(steps - total, 0);
    for (Index high = Kokkos::min(steps, count); low < high;) {
      const Index gap = (high - low) / (lanes.size() + 1) + 1;
      const Index row = low + lanes.lane() * gap + gap - 1;
      low += lanes.count(row < high && (*this)[row] < steps - row) * gap;
      high = Kokkos::min(high, low + gap - 1);
    }
    return low;
  }
};

// Runs a kernel on its OffsetRows, and returns the first bad offset. A `checked` call tests them
// all before it writes.
template <class Kernel>
DataError run_on_offsets(const auto& passes, Index parts, Kernel kernel) {
  for (kernel.rows.dry_run = passes.checked;; kernel.rows.dry_run = false) {
    passes.run(parts, kernel);
    const DataError error = passes.first_mistake(kernel.rows, kernel.rows.count + 1);
    if (error.found || !kernel.rows.dry_run) return error;
  }
}

}  // namespace ksscan::impl
