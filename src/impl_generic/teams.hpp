// The two passes over the elements, with a team for each chunk. It serves sums only, as Kokkos's
// team_scan takes no operator.
#pragma once

#include <Kokkos_Core.hpp>

#include "chunks.hpp"

namespace ksscan::impl::generic_path {

template <class P>
concept TeamsScan = OneOf<typename P::Op, Plus> && KokkosScans<Plus, CarryOf<P>>;

inline constexpr int elements_per_member = 4;

template <class P>
struct TeamChunk {
  using Acc = typename P::Acc;
  using Carry = CarryOf<P>;

  P problem;
  Chunks chunks;
  Totals<Plus, Carry> totals;
  Pass pass;

  KOKKOS_INLINE_FUNCTION Index work() const { return totals.lines * chunks.visited_in(pass); }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for (Index k = team.league_rank(); k < work(); k += team.league_size()) {
      visit(team, k % totals.lines, k / totals.lines);
    }
  }

  template <class Team>
  KOKKOS_INLINE_FUNCTION void visit(const Team& team, Index line, Index chunk) const {
    const Line<P> elements(problem, line);
    const Index begin = chunk * chunks.length;
    const Index end = Kokkos::min(begin + chunks.length, problem.shape.length);
    const bool scans = pass == Pass::scan;
    Carry carry = scans ? carry_into(problem, totals, line, chunk) : neutral<Plus, Carry>();

    for (Index tile = begin; tile < end; tile += team.team_size() * elements_per_member) {
      const Index first = tile + team.team_rank() * elements_per_member;
      Carry sums[elements_per_member];
      Carry sum = neutral<Plus, Carry>();
      for (int j = 0; j < elements_per_member; ++j) {
        if (first + j < end) sum = Plus{}(sum, convert<Carry>(elements.read(first + j)));
        sums[j] = sum;
      }
      const Carry offset = add_earlier_members(team, carry, sum);
      carry = offset;
      for (int j = 0; j < elements_per_member; ++j) {
        const Acc before = convert<Acc>(carry);
        carry = Plus{}(offset, sums[j]);
        if (!scans || first + j >= end) continue;
        elements.write(first + j, before, convert<Acc>(carry));
        if (first + j + 1 == problem.shape.length && problem.sink.wants_total())
          problem.finish(line, convert<Acc>(carry));
      }
      team.team_broadcast(carry, team.team_size() - 1);
    }
    if (!scans && team.team_rank() == 0) totals.at(line, chunk) = carry;
  }

  // Returns `carry` plus the `sum` of each earlier member. All members pass the same `carry`.
  template <class Team>
  KOKKOS_INLINE_FUNCTION static Carry add_earlier_members(const Team& team, Carry carry,
                                                          Carry sum) {
    if constexpr (Real<Carry>) {
      const Carry earlier = team.team_scan(sum);
      // Kokkos starts at +0.0, which would end a run of -0.0.
      if (is_neutral(carry) && team.team_scan(is_neutral(sum) ? 0 : 1) == 0) return carry;
      return carry + earlier;
    } else {
      const auto earlier = team.team_scan(static_cast<unsigned_t<sizeof(Carry)>>(sum));
      return Plus{}(carry, static_cast<Carry>(earlier));
    }
  }

  KOKKOS_INLINE_FUNCTION static bool is_neutral(Carry x) { return x == 0 && Kokkos::signbit(x); }
};

// The team size must be a power of two.
template <class Exec, class P>
void visit_in_teams(const char* label, const Exec& exec, int team_size, const TeamChunk<P>& chunk) {
  constexpr Index most_teams = 1 << 20;
  const auto teams = static_cast<int>(Kokkos::min(chunk.work(), most_teams));
  Kokkos::TeamPolicy<Exec> policy(exec, teams, team_size);
  // Requests scratch that is never used. Without that, Kokkos's pool of level-1 scratch stays
  // empty, and it allocates at every launch.
  policy.set_scratch_size(1, Kokkos::PerTeam(8));
  launch_light(label, policy, chunk);
}

}  // namespace ksscan::impl::generic_path
