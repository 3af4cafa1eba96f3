// `fill_holes`: marks the survivors, counts them, and moves those past the count into the holes.
#pragma once

#include "bits.hpp"

namespace ksscan::impl {

template <class Move, class Total, class Owner = ThisFile>
struct MoveSurvivors {
  RankedBits alive;
  Move move;
  Index first;
  CountWriter<Total> count;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    const auto survivors = static_cast<Index>(alive.before[alive.groups()]);
    if (!count(lanes.leads(), survivors)) return;
    const Index staying = alive.rank(survivors);
    const Range own = lanes.share(alive.length - survivors, lanes.size());
    const Index end = survivors + own.end;
    Index to = -1;
    for (Index from = survivors + own.begin + lanes.lane(); from < end; from += lanes.size()) {
      if (!lanes.is_wave) from = alive.next(true, from, end - 1);
      if (!alive.test(from)) continue;
      if (lanes.is_wave || to < 0) to = alive.find_clear(alive.rank(from) - staying);
      else to = alive.next(false, to + 1, survivors);
      move(first + to, first + from);
    }
  }
};

template <RangeLike N, class Keep, Takes<Index, Index> Move, class... Args>
  requires Converts<result_t<Keep>, bool>
void fill_holes(const Call& call, const N& n, const Keep& keep, const Move& move,
                const Args&... args) {
  const Range range = range_from(n);
  Passes passes(call, args...);
  passes.check(check_input(call, "keep", keep, range), {});
  require_parameter<parameter_t<Move, Place::first>>(call, "move", range);
  require_parameter<parameter_t<Move, Place::second>>(call, "move", range);

  RankedBits alive{range.length()};
  alive.reserve(passes);
  if (!passes.start("marks the survivors, ranks them, and moves the last", 2)) return;
  mark_bits(passes, alive, for_kernel(keep, range), alive.length);
  using Kernel = MoveSurvivors<std::decay_t<Move>, typename decltype(passes)::Total>;
  const Kernel kernel{alive, for_kernel(move), range.begin, passes.count_writer()};
  passes.run(passes.parts_for(alive.length), kernel);
  passes.finish();
}

}  // namespace ksscan::impl
