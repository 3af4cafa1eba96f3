// `runs`: marks the last index of each run of equal keys, ranks the marks, and visits the runs.
#pragma once

#include "bits.hpp"
#include "rows.hpp"

namespace ksscan::impl {

template <class F>
concept LoadsKeys = requires(const widened_t<result_t<F>>& key) { key == key; };

template <class Keys>
struct EndsRun {
  using Key = widened_t<result_t<Keys>>;

  Keys keys;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index i) const {
    return !(convert<Key>(keys(i)) == convert<Key>(keys(i + 1)));
  }
};

// The runs, with the `each` of OffsetRows.
template <class Total>
struct RunRows {
  RankedBits lasts;  // of the runs
  CountWriter<Total> count{};

  void mark(auto& passes, auto keys) const {
    mark_bits(passes, lasts, EndsRun<decltype(keys)>{keys}, lasts.length - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void each(auto lanes, const auto& visit) const {
    if (!count(lanes.leads(), lasts.total())) return;
    const Range own = lanes.share(lasts.length, RankedBits::group);
    if (own.begin == own.end) return;
    const bool enters = own.begin > 0 && !lasts.test(own.begin - 1);
    const bool leaves = !lasts.test(own.end - 1);
    const auto piece = [&](Index run, Index from, Index to) {
      const Index first = from == own.begin && enters ? -1 : from;
      return RowPiece{run, from, to, first, to < own.end || !leaves, lasts.length};
    };
    Index run = lasts.rank(own.begin);
    Index from = own.begin;
    if constexpr (lanes.is_wave) {
      // Each lane takes a word, and the runs that end in those are spread over the lanes.
      for (Index base = own.begin; base < own.end; base += 32 * lanes.size()) {
        const Index first = base + 32 * lanes.lane();
        std::uint32_t word = first < own.end ? lasts.words[first >> 5] : 0;
        if (first + 32 == own.end) word |= 1U << 31;
        const int end = lanes.scan(Plus{}, lasts.count(word));
        lanes.spread(0, end, [&](int k, int owner, bool exists) {
          const int rank = k - lanes.from(owner, end - lasts.count(word));
          const int to = 32 * owner + lasts.find(lanes.from(owner, word), rank) + 1;
          const int earlier = lanes.from(Kokkos::max(lanes.lane() - 1, 0), to);
          const Index begin = lanes.lane() > 0 ? base + earlier : from;
          visit(piece(exists ? run + k : -1, begin, exists ? base + to : begin));
          from = base + lanes.from(lanes.count(exists) - 1, to);
        });
        run += lanes.from(lanes.size() - 1, end);
      }
    } else {
      for (Index to = 0; from < own.end; from = to) {
        to = lasts.next(true, from, own.end - 1) + 1;
        visit(piece(run++, from, to));
      }
    }
  }
};

template <class Total, class Emit, bool closes, class Owner = ThisFile>
struct EmitStarts {
  RunRows<Total> rows;
  Emit emit;
  Index begin;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    const Index count = rows.lasts.total();
    if (closes && lanes.leads() && count <= rows.count.most) emit(count, begin + rows.lasts.length);
    rows.each(lanes, [&](const RowPiece& own) {
      if (own.row >= 0 && own.first >= 0) emit(own.row, begin + own.first);
    });
  }
};

template <RangeLike N, LoadsKeys Key, OutputOrTakes<Index, Index> Out, class... Args>
void runs(const Call& call, const N& n, const Key& key, const Out& out, const Args&... args) {
  const Range range = range_from(n);
  const MaybeOperand loaded = check_input(call, "key", key, range);
  const MaybeOperand starts = check_view(call, "starts", out, {range.begin, range.end + 1}, 1);
  require_parameter<parameter_t<Out, Place::first>>(call, "emit for runs", {0, range.length()});
  require_parameter<parameter_t<Out, Place::second>>(call, "emit", range);
  Passes passes(call, args...);
  passes.check({loaded}, starts);

  using Kernel =
      EmitStarts<typename decltype(passes)::Total, decltype(for_kernel(out)), ViewLike<Out>>;
  Kernel kernel{{{range.length()}}, for_kernel(out), range.begin};
  kernel.rows.lasts.reserve(passes);
  if (!passes.start("marks the runs, ranks them, and emits their starts", 2)) return;
  kernel.rows.count = passes.count_writer(starts, starts ? starts->extent[0] - 1 : range.length());
  kernel.rows.mark(passes, for_kernel(key, range));
  passes.run(passes.parts_for(range.length()), kernel);
  passes.finish(starts, 1);
}

}  // namespace ksscan::impl
