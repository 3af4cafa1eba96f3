// The rows of CSR offsets, cut into shares of equal work. The work is a merge path: a step for the
// start of each row, and one for each slot. So one huge row costs no more than many short ones.
//
// A GPU takes longer to find a share than to fold a few rows. So most of its parts take a group of
// whole rows each, and only a group with more work than a share is cut where shares begin.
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
  Index shares = 1;    // parts from 1 up to this start at a share, and the others at a group
  Index group = std::max<Index>(count, 1);  // rows

  // Divides the work for about so many slots, and returns the number of parts. Many long rows are
  // worth the search, and need no groups.
  Index plan(const auto& passes, bool in_waves, Index slots, int share_rounds) {
    const Index work = count + slots;
    const Index bound = passes.on_cpu ? work : count + most;
    shares = passes.parts_for(bound, share_rounds);
    if (!in_waves || (work > 1 << 24 && slots / group > 9 + (1 << 28) / work)) return shares;
    shares = std::min(std::max(std::min<Index>(bound / 2048, 768), bound / 8192) + 1,
                      passes.parts_for(bound));
    group = divide_up(group, passes.parts_for(work, pass_rounds));
    group = round_up<Index>(group, group > 16 ? 32 : 1);
    return round_up<Index>(shares + count / group, block_parts);
  }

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
      constexpr auto format = " must start at 0, never fall, and fit # slots, but offset # is #";
      if (reports) signal(format, most, k, (*this)[k]);
    };
    const Index total = (*this)[count];
    const Index bad_end = mistake(0).found ? 0 : mistake(count).found ? count : -1;
    if (bad_end >= 0) return reject(bad_end, lanes.leads());

    const auto [rows, slots] = stretch_of(lanes, total);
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
      visit(piece);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index share_steps(auto lanes) const {
    return Kokkos::max<Index>((count + (*this)[count]) / shares + 1, lanes.is_wave ? 2048 : 256);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index share_of(auto lanes, Index row, Index slot) const {
    return (row + 1 + slot) / share_steps(lanes);
  }

  // A part's rows and slots. In a group with more work than a share, they end with the share.
  KOKKOS_FORCEINLINE_FUNCTION Kokkos::pair<Range, Range> stretch_of(auto lanes, Index total) const {
    const auto slot = [&](Index row) { return Kokkos::clamp<Index>((*this)[row], 0, total); };
    const Index steps = share_steps(lanes);
    Index cut = lanes.part < shares ? lanes.part * steps : 0;
    if (cut >= count + total && cut > 0) return {};
    const Index started = rows_within(lanes, cut, total);
    const Index number = cut > 0 ? (started - 1) / group : lanes.part - shares + 1;
    const Index first = Kokkos::clamp<Index>(number * group, 0, count);
    Range rows{first, Kokkos::min(first + group, count)};
    Range slots{slot(rows.begin), slot(rows.end)};
    if (rows.length() + slots.length() <= steps) return {cut > 0 ? Range{} : rows, slots};

    if (cut > 0) slots.begin = cut - started;
    if (cut > 0) rows.begin = started - (started > 0 && slot(started) > slots.begin ? 1 : 0);
    else cut = (rows.begin + slots.begin) / steps * steps;
    cut = Kokkos::min(cut + steps, count + total);
    const Index end = rows_within(lanes, cut, total);
    return {{rows.begin, Kokkos::min(rows.end, end)},
            {slots.begin, Kokkos::min(slots.end, cut - end)}};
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

}  // namespace ksscan::impl
