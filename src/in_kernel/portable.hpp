// Scans by a team or its vector lanes, from Kokkos's own collectives. They are right on every back
// end and suit CPUs, where teams are small and one thread's lanes are a plain loop.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "handles.hpp"
#include "partial.hpp"
#include "team_line.hpp"

namespace ksscan::impl {

// Broadcasts a value one word at a time, as Kokkos's buffer for a broadcast is small.
template <class Team, class T>
KOKKOS_INLINE_FUNCTION T broadcast_from(const Team& team, int rank, const T& value) {
  std::uint64_t words[(sizeof(T) + 7) / 8] = {};
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
  for (std::uint64_t& word : words) team.team_broadcast(word, rank);
  T result = value;
  __builtin_memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

// Scans one Partial per thread, by a broadcast from each, as Kokkos's team_scan takes no operator.
template <class Team, class Op, class T, bool has_neutral>
KOKKOS_INLINE_FUNCTION Scanned<Partial<T, has_neutral>> scan_threads(
    const Team& team, const Op& op, const Partial<T, has_neutral>& own, bool reverse) {
  Scanned<Partial<T, has_neutral>> scanned{none<Op, T>(), own, none<Op, T>()};
  for (int turn = 0; turn < team.team_size(); ++turn) {
    const int rank = reverse ? team.team_size() - 1 - turn : turn;
    if (rank == team.team_rank()) scanned.before = scanned.total;
    scanned.total = join(op, scanned.total, broadcast_from(team, rank, own));
    if (rank == team.team_rank()) scanned.through = scanned.total;
  }
  return scanned;
}

// Continues `running` over elements [begin, end) from left to right, on one lane of this thread.
template <bool stores, class Team, class Line, class Op, class Carry, bool has_neutral>
KOKKOS_INLINE_FUNCTION Partial<Carry, has_neutral> scan_serially(
    const Team& team, const Line& line, const Op& op, Index begin, Index end,
    Partial<Carry, has_neutral> running) {
  using Acc = decltype(line.load(0));
  const auto loop = [&](Partial<Carry, has_neutral>& result) {
    Partial<Carry, has_neutral> before = result;
    for (Index i = begin; i < end; ++i) {
      const Partial<Carry, has_neutral> after =
          join(op, before, some<Op>(convert<Carry>(line.load(i))));
      if constexpr (stores) line.store(i, convert<Acc>(before.value), convert<Acc>(after.value));
      before = after;
    }
    result = before;
  };
  Kokkos::single(Kokkos::PerThread(team), loop, running);
  return running;
}

// This and `scan_portably` give the line's total to all who call it.
template <class Handle, class Line, class Op, class P>
KOKKOS_INLINE_FUNCTION P scan_in_order(const Handle& handle, const Line& line, const Op& op,
                                       const P& seed) {
  if constexpr (TeamHandle<Handle>) {
    const Index end = handle.team_rank() == 0 ? line.length : 0;
    return broadcast_from(handle, 0, scan_serially<true>(handle, line, op, 0, end, seed));
  } else {
    return scan_serially<true>(handle.team, line, op, 0, line.length, seed);
  }
}

// Each thread totals its share of the line, and then scans it.
template <TeamHandle Team, class Line, class Op, class Carry, bool has_neutral>
KOKKOS_INLINE_FUNCTION Partial<Carry, has_neutral> scan_portably(
    const Team& team, const Line& line, const Op& op, const Partial<Carry, has_neutral>& seed) {
  const Index share = divide_up<Index>(line.length, team.team_size());
  if (team.team_size() == 1 || share < Line::min_share) {
    return scan_in_order(team, line, op, seed);
  }
  const Index begin = share * team.team_rank();
  const Index end = Kokkos::min(begin + share, line.length);
  const auto own = scan_serially<false>(team, line, op, begin, end, none<Op, Carry>());
  const auto scanned = scan_threads(team, op, own, false);
  scan_serially<true>(team, line, op, begin, end, join(op, seed, scanned.before));
  return join(op, seed, scanned.total);
}

// A selection's predicate runs once for each index. So the line is taken in parts, of which each
// thread can keep the results for its share.
template <TeamHandle Team, class Predicate, Emits Out>
KOKKOS_INLINE_FUNCTION Partial<Index, true> scan_portably(
    const Team& team, const TeamLine<Index, Predicate, Out>& line, const Plus& op,
    Partial<Index, true> count) {
  if (team.team_size() == 1) return scan_in_order(team, line, op, count);
  constexpr Index most = 2048;
  const Index share = Kokkos::min(divide_up<Index>(line.length, team.team_size()), Index{most});
  for (Index part = 0; part < line.length; part += share * team.team_size()) {
    const Index begin = part + share * team.team_rank();
    const Index size = Kokkos::min(share, line.length - begin);
    bool selected[most];
    Index own = 0;
    const auto test = [&](Index& sum) {
      for (Index i = 0; i < size; ++i) sum += selected[i] = line.load(begin + i) != 0;
    };
    Kokkos::single(Kokkos::PerThread(team), test, own);
    const auto scanned = scan_threads(team, op, some<Plus>(own), false);
    Kokkos::single(Kokkos::PerThread(team), [&] {
      Index slot = join(op, count, scanned.before).value;
      for (Index i = 0; i < size; ++i) {
        const Index before = slot;
        slot = op(slot, Index{selected[i]});
        line.store(begin + i, before, slot);
      }
    });
    count = join(op, count, scanned.total);
  }
  return count;
}

// The threads of a team as the group of a scan in registers; registers.hpp describes groups.
template <class Team>
struct PortableBlock {
  const Team& team;

  template <bool inclusive, bool totals, class T, class Op>
  KOKKOS_INLINE_FUNCTION auto scan(const T& value, const Op& op, bool reverse) const {
    return scan_threads(team, op, some<Op>(value), reverse);
  }

  template <class Function, class T>
  KOKKOS_INLINE_FUNCTION T call_prefix(Function& callback, const T& total) const {
    return broadcast_from(team, 0, team.team_rank() == 0 ? convert<T>(callback(total)) : total);
  }

  KOKKOS_INLINE_FUNCTION void acquire() const {}
};

}  // namespace ksscan::impl
