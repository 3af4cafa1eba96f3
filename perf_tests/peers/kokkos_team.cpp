// Kokkos with a team, a set of vector lanes or a thread for each line.
#include <algorithm>
#include <bit>

#include "peers/peer.hpp"

namespace bench {
namespace {

using Teams = Kokkos::TeamPolicy<Exec, Kokkos::IndexType<Index>>;
using Member = Teams::member_type;

template <class T, class Op>
KOKKOS_FORCEINLINE_FUNCTION Step<T, Op> step_of(const Lines<T, Op>& job, Index line) {
  return {job, line};
}
KOKKOS_FORCEINLINE_FUNCTION auto step_of(const Segments& job, Index s) { return segment(job, s); }

template <class Job>
struct ThreadPerLine {
  KOKKOS_FUNCTION void operator()(Index line) const { step_of(job, line).scan_serially(); }
  Job job;
};

template <class Job>
struct TeamPerLine {
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const auto step = step_of(job, team.league_rank());
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, step.walk.length), step);
  }
  Job job;
};

template <class Job>
struct LanesPerLine {
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const Index line = Index{team.league_rank()} * team.team_size() + team.team_rank();
    if (line >= job.shape.lines()) return;
    const auto step = step_of(job, line);
    Kokkos::parallel_scan(Kokkos::ThreadVectorRange(team, step.walk.length), step);
  }
  Job job;
};

template <class Policy, class Body>
void enter_kernel(Race& race, const char* name, const Policy& policy, const Body& body) {
  race.add(name, [=] { Kokkos::parallel_for("bench::lines", policy, body); });
}

// On a GPU the best team size depends on the shape, so the likely ones are all entered.
template <class Job>
void enter_teams(Race& race, const Job& job) {
  const Index lines = job.shape.lines(), length = job.shape.length;
  if constexpr (on_host) {
    enter_kernel(race, "kokkos_team", Teams(lines, 1), TeamPerLine<Job>{job});
  } else {
    if (length <= 4096) {
      const int lanes = std::min<int>(std::bit_ceil<std::uint32_t>(length), 32);
      const int threads = 256 / lanes;
      enter_kernel(race, "kokkos_team", Teams((lines + threads - 1) / threads, threads, lanes),
                   LanesPerLine<Job>{job});
    }
    if (length >= 128) {
      enter_kernel(race, "kokkos_team", Teams(lines, lines < 1024 ? 512 : 128),
                   TeamPerLine<Job>{job});
    }
  }
}

struct KokkosTeam {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (suits_a_thread_per_line(job.shape)) {
      enter_kernel(race, "kokkos_for", Range(0, job.shape.lines()),
                   ThreadPerLine<Lines<T, Op>>{job});
    }
    if constexpr (Lines<T, Op>::is_sum) {  // a team's scan only adds
      if (suits_a_team_per_line(job.shape)) enter_teams(race, job);
    }
  }

  static void enter(Race& race, const Segments& job) {
    if constexpr (on_host) {
      enter_kernel(race, "kokkos_for", Range(0, job.count), ThreadPerLine<Segments>{job});
    } else {
      enter_kernel(race, "kokkos_team", Teams(job.count, 128), TeamPerLine<Segments>{job});
    }
  }
};

const Entrant<KokkosTeam> entrant;

}  // namespace
}  // namespace bench
