// A bit for each index, with the number of set bits before each group of them.
#pragma once

#include <bit>
#include <cstdint>

#include "passes.hpp"

namespace ksscan::impl {

struct RankedBits {
  static constexpr int group = 256;  // bits

  Index length;
  std::uint32_t* words = nullptr;  // the bits from `length` on are 0
  std::uint64_t* before = nullptr;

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
  KOKKOS_FORCEINLINE_FUNCTION Index total() const { return static_cast<Index>(before[groups()]); }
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
    passes.plan_sum(groups());
  }
};

// Sets the bits for which `test` holds, and those from `tested` on, and counts each group's.
template <class Test, class Owner = ThisFile>
struct MarkBits {
  RankedBits bits;
  Test test;
  Index tested;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    constexpr int group = RankedBits::group;
    constexpr int items = lanes.is_wave ? 8 : group;
    const Range own = lanes.share(bits.groups() * group, group);
    for (Index base = own.begin; base < own.end; base += items * lanes.size()) {
      const Index first = base + items * lanes.lane();
      // A loop that only fills an array is vectorised, and a GPU starts all its loads together.
      std::uint8_t flags[items] = {};
      if (first + items <= Kokkos::min(tested, own.end)) {
        for (int j = 0; j < items; ++j) flags[j] = convert<bool>(test(first + j));
      } else {
        for (int j = 0; j < items; ++j) {
          if (first + j < Kokkos::min(bits.length, own.end))
            flags[j] = first + j >= tested || convert<bool>(test(first + j));
        }
      }
      int set = 0;
      for (int j = 0; j < items && first < own.end; j += 8)
        set += pack(flags + j, (first + j) >> 3);
      if constexpr (lanes.is_wave) set = lanes.scan(Plus{}, set, lanes.lane() % (group / items));
      if (first < own.end && (first + items) % group == 0) bits.before[first / group] = set;
    }
  }

  // Stores eight flags as a byte, and counts them. Products gather them in their top bytes.
  KOKKOS_FORCEINLINE_FUNCTION int pack(const std::uint8_t* flags, Index byte) const {
    constexpr bool little = std::endian::native == std::endian::little;
    std::uint64_t eight = 0;
    __builtin_memcpy(&eight, flags, 8);
    const std::uint64_t packed = eight * (little ? 0x0102040810204080U : 0x8040201008040201U) >> 56;
    reinterpret_cast<std::uint8_t*>(bits.words)[little ? byte : byte ^ 3] = packed & 0xff;
    return static_cast<int>(eight * 0x0101010101010101U >> 56);
  }
};

// Calls test(i) once for each index below `tested`. That takes one launch, and a sum.
template <class Test>
void mark_bits(auto& passes, const RankedBits& bits, const Test& test, Index tested) {
  passes.run(passes.parts_for(bits.length), MarkBits<Test>{bits, test, tested});
  passes.sum(bits.groups(), {bits.before});
}

}  // namespace ksscan::impl
