// A bit for each index, with the number of set bits before each group of them.
#pragma once

#include <cstdint>

#include "../base/flags.hpp"
#include "passes.hpp"

namespace ksscan::impl {

struct RankedBits {
  static constexpr int group = 256;  // bits

  Index length;
  std::uint32_t* words = nullptr;  // the bits from `length` on are 0
  std::uint64_t* before = nullptr;
  bool summed = true;  // if not, `before` holds each group's own count

  KOKKOS_FORCEINLINE_FUNCTION static int count(std::uint32_t word) {
    return Kokkos::Experimental::popcount_builtin(word);
  }

  // The place of the set bit that has k others below it.
  KOKKOS_FORCEINLINE_FUNCTION static int find(std::uint32_t word, int k) {
    int place = 0;
    for (int step = 16; step > 0; step /= 2)
      place += count(word << (32 - place - step)) <= k ? step : 0;
    return place;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index groups() const { return length / group + 1; }
  KOKKOS_FORCEINLINE_FUNCTION bool test(Index i) const {
    return (words[i >> 5] >> (i & 31) & 1) != 0;
  }

  // The number of set bits before bit i.
  KOKKOS_INLINE_FUNCTION Index rank(Index i) const {
    int own = count(words[i >> 5] & ((1U << (i & 31)) - 1));
    for (Index k = i / group * (group / 32); k < i >> 5; ++k) own += count(words[k]);
    return static_cast<Index>(before[i / group]) + own;
  }

  // The first bit with that value from `i` up to `end`, or else `end`.
  KOKKOS_FORCEINLINE_FUNCTION Index next(bool value, Index i, Index end) const {
    for (; i < end; i = (i | 31) + 1) {
      const std::uint32_t rest = (value ? words[i >> 5] : ~words[i >> 5]) >> (i & 31);
      if (rest != 0) return Kokkos::min(i + Kokkos::Experimental::countr_zero_builtin(rest), end);
    }
    return end;
  }

  // The place of the clear bit that has k others before it.
  KOKKOS_INLINE_FUNCTION Index find_clear(Index k) const {
    const auto clear_before = [&](Index g) { return g * group - static_cast<Index>(before[g]); };
    Index low = 0;
    for (Index high = groups(); high - low > 1;) {
      const Index middle = (low + high) / 2;
      (clear_before(middle) <= k ? low : high) = middle;
    }
    int left = static_cast<int>(k - clear_before(low));
    Index word = low * (group / 32);
    for (; count(~words[word]) <= left; ++word) left -= count(~words[word]);
    return word * 32 + find(~words[word], left);
  }

  void reserve(auto& passes) {
    passes.reserve(words, groups() * (group / 32));
    passes.reserve(before, groups() + 1);
    if (summed) passes.plan(offsets_of(groups(), {}));
  }
};

// Sets the bits for which `test` holds, and those from `tested` on, and counts each group's.
template <class Test, class Owner = ThisFile>
struct MarkBits {
  static constexpr int group = RankedBits::group;

  RankedBits bits;
  Test test;
  Index tested;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    // Waves take turns, which keeps their accesses close together.
    const Index all = bits.groups() * group;
    const int step = lanes.is_wave ? 32 * lanes.size() : group;
    const Range own = lanes.is_wave ? Range{lanes.part * step, all} : lanes.share(all, group);
    for (Index base = own.begin; base < own.end;
         base += lanes.is_wave ? lanes.parts * step : step) {
      if (base + step <= tested) mark(lanes, base, [&](Index i) { return convert<bool>(test(i)); });
      else
        mark(lanes, base,
             [&](Index i) { return i < tested ? convert<bool>(test(i)) : i < bits.length; });
    }
  }

  // A loop that only fills an array is vectorised.
  KOKKOS_FORCEINLINE_FUNCTION void mark(Thread thread, Index base, const auto& holds) const {
    for (int j = 0; j < group; j += 16) thread.prefetch(test, base + j, tested);
    std::uint8_t flags[group];
    std::uint16_t set = 0;
    for (int j = 0; j < group; ++j) flags[j] = holds(base + j);
    for (int j = 0; j < group; ++j) set += flags[j];
    for (int j = 0; j < group; j += 32)
      bits.words[(base + j) >> 5] = pack_flags<std::uint32_t>(flags + j);
    bits.before[base / group] = set;
  }

  // A wave starts eight loads together. Each lane keeps a word of the ballots.
  KOKKOS_FORCEINLINE_FUNCTION void mark(auto lanes, Index base, const auto& holds) const {
    const int first = 32 * lanes.lane();
    std::uint32_t word = 0;
    for (int done = 0; done < 32; done += 8) {
      bool flags[8];
      for (int j = 0; j < 8; ++j) flags[j] = holds(base + lanes.lane() + (done + j) * lanes.size());
      for (int j = 0; j < 8; ++j) {
        const auto votes = lanes.ballot(flags[j]) >> first % lanes.size();
        if (first / lanes.size() - done == j) word = static_cast<std::uint32_t>(votes);
      }
    }
    const int set = lanes.scan(Plus{}, bits.count(word), lanes.lane() % (group / 32));
    if (base + first >= bits.groups() * group) return;
    bits.words[(base + first) >> 5] = word;
    if ((first + 32) % group == 0) bits.before[(base + first) / group] = set;
  }
};

// Calls test(i) once for each index below `tested`. That takes one launch, and any sum.
template <class Test>
void mark_bits(auto& passes, const RankedBits& bits, const Test& test, Index tested) {
  passes.run(passes.parts_for(bits.length, pass_rounds), MarkBits<Test>{bits, test, tested});
  if (bits.summed) passes.scan(offsets_of(bits.groups(), {bits.before}));
}

}  // namespace ksscan::impl
