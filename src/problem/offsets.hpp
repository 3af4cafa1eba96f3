// The test that integer `offsets` fit their type. The sum wraps as any other does, and each step is
// tested. That is exact up to the first overflow, and needs no wider accumulator.
#pragma once

#include <Kokkos_Core.hpp>

#include "checked.hpp"
#include "data_error.hpp"
#include "line.hpp"

namespace ksscan::impl {

// The values that an offset may have, in the bits of an accumulator of that unsigned type.
template <class Word>
struct OffsetRange {
  static constexpr Word top = Word{1} << (8 * sizeof(Word) - 1);

  Word least;
  Word span;  // the greatest, less `least`
  bool signed_counts;

  template <class Offset, class Count>
  KOKKOS_FORCEINLINE_FUNCTION static OffsetRange of() {
    return {static_cast<Word>(lowest<Offset>()), static_cast<unsigned_t<sizeof(Offset)>>(-1),
            may_wrap<UInt128, Count>};
  }

  KOKKOS_FORCEINLINE_FUNCTION Word above_least(Word offset) const {
    return static_cast<Word>(offset - least);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool contains(Word offset) const {
    return above_least(offset) <= span;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool falls(Word before, Word after) const {
    return signed_counts && static_cast<Word>(after - before) >= top;
  }

  // Whether the step from an offset in the range leaves it.
  KOKKOS_FORCEINLINE_FUNCTION bool leaves(Word before, Word after) const {
    return !contains(after) || (above_least(after) < above_least(before)) != falls(before, after);
  }

  // For messages. An unsigned number from 2^63 on becomes negative.
  KOKKOS_FORCEINLINE_FUNCTION Index offset(Word word) const { return extended(word, least != 0); }
  KOKKOS_FORCEINLINE_FUNCTION Index count(Word word) const { return extended(word, signed_counts); }

  KOKKOS_FORCEINLINE_FUNCTION static Index extended(Word word, bool with_sign) {
    const std::uint64_t sign = with_sign && word >= top ? ~static_cast<std::uint64_t>(top - 1) : 0;
    return static_cast<Index>(static_cast<std::uint64_t>(word) | sign);
  }
};

template <class Base, class Acc>
struct OffsetsSink : Base {
  using Word = unsigned_t<sizeof(Acc)>;

  OffsetRange<Word> range;
  Word most_total;  // all ones, unless the total's type lacks half of the range
  Index length;
  ErrorSignal signal{};
  OverflowFlag total_overflow{};

  KOKKOS_FORCEINLINE_FUNCTION auto encode(const Acc& before, const Acc& after, Index i) const {
    const auto from = static_cast<Word>(before);
    const auto to = static_cast<Word>(after);
    if (doubts(from, to) != 0 && range.leaves(from, to)) {
      signal(" cannot hold offset #, which is # + #", this->exclusive ? i + 1 : length - 1 - i,
             range.offset(from), range.count(static_cast<Word>(to - from)));
    }
    return Base::encode(before, after, i);
  }

  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, const Acc& seed,
                                     const Acc& result) const {
    if (!range.contains(static_cast<Word>(seed))) {
      signal(" cannot hold offset #, which is #", this->exclusive ? 0 : length,
             static_cast<Index>(seed));
    }
    if ((this->totals.data != nullptr || this->total != nullptr) &&
        static_cast<Word>(result) > most_total) {
      total_overflow();
      signal(" ends at #, which the total cannot hold", range.offset(static_cast<Word>(result)), 0);
    }
    Base::finish(shape, line, seed, result);
  }

  // No step overflows if no count and no offset has any of these bits. A kernel may test just that
  // for many steps at once, and call `encode`, or on a CPU `suspect`, only otherwise.
  KOKKOS_FORCEINLINE_FUNCTION Word doubtful_bits() const { return ~(range.span >> 1); }
  KOKKOS_FORCEINLINE_FUNCTION Word doubts(Word before, Word after) const {
    return (before | after | static_cast<Word>(after - before)) & doubtful_bits();
  }
  template <int count, class Values>
  KOKKOS_FORCEINLINE_FUNCTION void test_steps(Values& before, Values& after, Index first) const {
    Word doubted = 0;
    for (int k = 0; k < count; ++k) doubted |= doubts(before[k], after[k]);
    if (doubted == 0) return;
    int bad = 0;  // the first, which moves to place 0: a variable index would need local memory
    for (int k = 1; k < count; ++k) {
      if (!range.leaves(before[0], after[0])) before[0] = before[k], after[0] = after[k], bad = k;
    }
    encode(before[0], after[0], first + bad);
  }
  void suspect() const { signal("", 0, 0); }
};

template <class P>
concept TestsOffsets = requires(const P& problem) { problem.sink.range; };

// The same problem, which in a dry run stores nothing.
template <class Source, class Acc, class Memory, class Total>
auto with_dry_run(const Problem<Source, OffsetsSink<Sink<Acc, Memory, Total>, Acc>, Plus>& problem,
                  bool dry_run) {
  const auto& sink = problem.sink;
  OffsetsSink<Sink<Acc, DryRunMemory<Memory>, Total>, Acc> dry{
      {{sink.memory, sink.memory.layout, dry_run},
       sink.exclusive,
       sink.totals,
       sink.total,
       sink.ends},
      sink.range,
      sink.most_total,
      sink.length,
      sink.signal,
      sink.total_overflow};
  if (dry_run) {
    dry.totals.data = nullptr;
    dry.total = nullptr;
    dry.ends.data = nullptr;
  }
  return make_problem(problem.shape, problem.source, dry, Plus{});
}

// The count that lay at that place of `out`, as the difference of two wrapped offsets.
template <class P>
KOKKOS_FORCEINLINE_FUNCTION auto count_between(const P& problem, Index place) {
  using Word = unsigned_t<sizeof(typename P::Out)>;
  const auto& out = impl::destination(problem.sink.memory);
  const bool forward = problem.sink.exclusive;
  const auto own = static_cast<Word>(out.load(place));
  const auto next =
      static_cast<Word>(out.load(place + (forward ? out.layout.step : -out.layout.step)));
  return static_cast<Word>(forward ? next - own : own - next);
}

// Turns a line that was scanned in place back into its counts, and a 0 after them.
template <class P>
struct RestoreCounts {
  P problem;

  KOKKOS_FUNCTION void operator()(Index line) const {
    const auto& out = problem.sink.memory;
    const Index step = problem.sink.exclusive ? out.layout.step : -out.layout.step;
    const Index last = offset_of(problem.shape, problem.sink.ends.layout, line);
    for (Index place = last - problem.shape.length * step; place != last; place += step)
      out.store(place, static_cast<typename P::Out>(count_between(problem, place)));
    out.store(last, {});
  }
};

// Finds the first offset that does not fit, after the scan. Its place counts elements of `out`.
template <class P>
struct FindOverflow {
  P problem;
  bool overwritten;  // whether the offsets have taken the place of the counts

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    using Word = unsigned_t<sizeof(typename P::Acc)>;
    const auto& sink = problem.sink;
    const Index step = sink.memory.layout.step;
    for (Index line = 0; line < problem.shape.lines; ++line) {
      const Index first = offset_of(problem.shape, sink.memory.layout, line);
      const Index seed_place =
          sink.exclusive ? first : offset_of(problem.shape, sink.ends.layout, line);
      auto before = static_cast<Word>(problem.seed(line));
      if (!sink.range.contains(before)) {
        *sink.signal.error = {1, true, seed_place, static_cast<Index>(problem.seed(line))};
        return;
      }
      for (Index i = 0; i < problem.shape.length; ++i) {
        const auto count =
            static_cast<Word>(overwritten ? convert<typename P::Acc>(convert<typename P::In>(
                                                count_between(problem, first + i * step)))
                                          : Line<P>(problem, line).read(i));
        const auto after = static_cast<Word>(before + count);
        if (sink.range.leaves(before, after)) {
          *sink.signal.error = {1, true, seed_place + (i + 1) * step, sink.range.offset(before),
                                sink.range.count(count)};
          return;
        }
        before = after;
      }
    }
  }
};

}  // namespace ksscan::impl
