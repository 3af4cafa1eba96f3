// `runs`: marks the last index of each run of equal keys, ranks the marks, and visits the runs.
#pragma once

#include "bits.hpp"
#include "rows.hpp"

namespace ksscan::impl {

template <class F>
concept LoadsKeys = requires(const widened_t<result_t<F>>& key) { key == key; };

template <class Keys>
struct EndsRun : Keys {
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index i) const {
    using Key = widened_t<result_t<Keys>>;
    return !(convert<Key>(Keys::operator()(i)) == convert<Key>(Keys::operator()(i + 1)));
  }
};

// The runs, with the `each` of OffsetRows.
template <class Total>
struct RunRows {
  RankedBits lasts;  // of the runs
  CountWriter<Total> count{};

  // Each part adds up a few groups' counts sooner than a sum could be launched.
  RunRows(Index length) : lasts{.length = length, .summed = length > 1 << 18} {}

  // The number of runs that end before that group of bits.
  KOKKOS_FORCEINLINE_FUNCTION Index rank(auto lanes, Index group) const {
    if (lasts.summed) return static_cast<Index>(lasts.before[group]);
    int sum = 0;
    for (int k = lanes.lane(); k < group; k += lanes.size())
      sum += static_cast<int>(lasts.before[k]);
    return lanes.fold(Plus{}, sum);
  }

  // Returns the number of runs.
  KOKKOS_FORCEINLINE_FUNCTION Index each(auto lanes, const auto& visit) const {
    const Range own = lanes.share(lasts.length, RankedBits::group);
    const Index total = rank(lanes, lasts.groups());
    if (lanes.count(total <= count.most && own.begin < own.end) > 0)
      each(lanes, visit, own, rank(lanes, own.begin / RankedBits::group), lasts.length < 5 * total);
    count(lanes.leads(), total);
    return total;
  }

  // Visits the runs in `own`, of which the first has the number `run`.
  KOKKOS_FORCEINLINE_FUNCTION void each(auto lanes, const auto& visit, Range own, Index run,
                                        bool brief) const {
    const bool leaves = !lasts.test(own.end - 1);
    const auto piece = [&](Index number, Index from, Index to) {
      const bool closed = to < own.end || !leaves;
      return RowPiece{number, Kokkos::max(from, own.begin), to, from, closed, lasts.length, brief};
    };
    const auto word_at = [&](Index i) { return i < own.end ? lasts.words[i >> 5] : 0; };
    Index first = own.begin > 0 && !lasts.test(own.begin - 1) ? -1 : own.begin;
    std::uint32_t ahead = word_at(own.begin + 32 * lanes.lane());
    for (Index base = own.begin; base < own.end; base += 32 * lanes.size()) {
      std::uint32_t word = ahead | (base + 32 * (lanes.lane() + 1) == own.end ? 1U << 31 : 0);
      ahead = word_at(base + 32 * (lanes.size() + lanes.lane()));
      if constexpr (lanes.is_wave) {
        // Each lane lists the ends in its word, and then they take turns in the list.
        auto* const ends = lanes.template shared<std::uint16_t, 32>();
        int k = lanes.scan(Plus{}, lasts.count(word));
        const int listed = lanes.from(lanes.size() - 1, k);
        if (listed == 0) continue;
        for (int bit = 0; word != 0; word ^= 1U << bit) {
          bit = 31 - Kokkos::Experimental::countl_zero_builtin(word);
          ends[--k] = static_cast<std::uint16_t>(32 * lanes.lane() + bit + 1);
        }
        lanes.sync();
        for (int done = 0; done < listed; done += lanes.size()) {
          k = done + lanes.lane();
          visit(piece(k < listed ? run + k : -1,
                      k > 0 ? base + ends[Kokkos::min(k, listed) - 1] : first,
                      base + ends[Kokkos::min(k, listed - 1)]));
        }
        first = base + ends[listed - 1];
        run += listed;
        lanes.sync();
      } else {
        for (Index to = 0; word != 0; word &= word - 1, first = to) {
          to = base + Kokkos::Experimental::countr_zero_builtin(word) + 1;
          visit(piece(run++, first, to));
        }
      }
    }
  }
};

template <class Total, class Emit, class Owner = ThisFile>
struct EmitStarts {
  RunRows<Total> rows;
  Emit emit;
  Index begin;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    const Index count = rows.each(lanes, [&](const RowPiece& own) {
      if (own.row >= 0 && own.first >= 0) emit(own.row, begin + own.first);
    });
    if (is_strided<Emit> && lanes.leads() && count <= rows.count.most)
      emit(count, begin + rows.lasts.length);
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
  passes.check(loaded, {}, starts);

  using Kernel = EmitStarts<typename decltype(passes)::Total, decltype(for_kernel(out))>;
  using Ends = EndsRun<decltype(for_kernel(key, range))>;
  Kernel kernel{{range.length()}, for_kernel(out), range.begin};
  kernel.rows.lasts.reserve(passes);
  if (!passes.start("marks the runs, ranks them, and emits their starts", 2)) return;
  kernel.rows.count = passes.count_writer(starts, starts ? starts->extent[0] - 1 : range.length());
  mark_bits(passes, kernel.rows.lasts, Ends{for_kernel(key, range)}, range.length() - 1);
  passes.run(passes.parts_for(range.length(), pass_rounds), kernel);
  passes.finish(starts, 1);
}

}  // namespace ksscan::impl
