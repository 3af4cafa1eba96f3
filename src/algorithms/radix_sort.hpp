// The sort of `group_by`: from the lowest digit up, on only the bits that the bins need. For each
// digit, parts count their entries, the counts are summed, and the parts scatter their entries.
// The vendors' sorts would need a pass before, for the keys, and one after, for starts and `emit`.
// With those, CUB's has 0.7 of this one's speed on an H200, in the mean over five inputs.
#pragma once

#include "passes.hpp"

namespace ksscan::impl {

// The bits of the numbers below `count`.
inline int bits_for(Index count) {
  return 64 - Kokkos::countl_zero(static_cast<std::uint64_t>(std::max<Index>(count, 1) - 1));
}

inline constexpr int radix_tile = 4096;
inline constexpr int radix_blocks = 3;  // to a multiprocessor; on an H200, 1.12 times as fast as 2

// One pass. This is its kernel for threads, and radix_blocks.hpp has that for a GPU's blocks.
template <class Keys, class Start, class Emit, class Total, class Owner = ThisFile>
struct RadixPass {
  using Entry = Index;  // an index above a key; negative if the item is dropped

  Keys keys;
  Strided<Start> starts;
  Emit emit;
  Range range;
  Index bins;
  int key_bits = 0;
  int low_bits = 0;  // of a key, which earlier passes have sorted
  int bits = 0;      // of the digit
  int mask = 0;      // of those among them that belong to the key
  bool scatters = false;
  Entry* from = nullptr;             // null in the first pass
  Entry* to = nullptr;               // null in the last
  std::uint64_t* counts = nullptr;   // for each value of the digit, by part; then their total
  std::uint64_t* cursors = nullptr;  // for each thread, padded to share no cache line
  unsigned* earlier = nullptr;  // for each tile of a GPU and value, the count in its part so far
  Index parts = 0;
  int tiles = 0;  // in a part
  int tile = radix_tile;
  bool summed = true;  // if not, a part is one tile, and `earlier` has its own count
  Index* kept = nullptr;
  CountWriter<Total> count{};
  ErrorSignal signal{};

  KOKKOS_FORCEINLINE_FUNCTION Index length() const {
    return from != nullptr ? *kept : range.length();
  }
  KOKKOS_FORCEINLINE_FUNCTION Index key(Index i) const { return narrow<Index, true>(keys(i)); }
  KOKKOS_FORCEINLINE_FUNCTION Index key_of(Entry entry) const {
    return entry & ((Index{1} << key_bits) - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION int digit(Entry entry) const {
    return static_cast<int>(entry >> low_bits) & mask;
  }

  KOKKOS_FORCEINLINE_FUNCTION void check(Index i, Index bin) const {
    if (bin >= bins) signal(" has # bins, but key # is #", bins, range.begin + i, bin);
  }
  KOKKOS_INLINE_FUNCTION DataError mistake(Index i) const {
    const Index bin = key(i);
    return {1, bin >= bins, range.begin + i, bin};
  }

  // Begins a scatter. Returns whether the entries have room.
  KOKKOS_FORCEINLINE_FUNCTION bool begin_scatter(bool leads, Index total) const {
    if (leads && from == nullptr) *kept = total;
    if (leads && to == nullptr) starts[bins] = static_cast<Start>(total);
    return to != nullptr || count(leads, total);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Index slot, Entry entry) const {
    if (to != nullptr) to[slot] = entry;
    else emit(slot, range.begin + (entry >> key_bits));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Thread thread) const {
    const Range own = thread.share(length());
    std::uint64_t* const table = counts + thread.part;
    std::uint64_t* const next = cursors + thread.part * ((1 << bits) + 16);
    for (int k = 0; k < 1 << bits; ++k) next[k] = scatters ? table[k * parts] : 0;
    if (!scatters) {
      each(own, [&](Entry /*entry*/, Index value) { ++next[value]; });
      for (int k = 0; k < 1 << bits; ++k) table[k * parts] = next[k];
      return;
    }
    if (!begin_scatter(thread.leads(), static_cast<Index>(counts[parts << bits]))) return;

    // The last pass meets the low bits in rising order. At each value of them, the bins with that
    // value start at the next slots of their digits.
    const Index lows = Index{1} << low_bits;
    Index low =
        from != nullptr && own.begin > 0 ? from[own.begin - 1] & (lows - 1) : -thread.leads();
    const auto start_bins = [&](Index last) {
      while (low < last && to == nullptr) {
        for (Index bin = ++low; bin < bins; bin += lows) starts(bin, next[bin >> low_bits]);
      }
    };
    start_bins(0);
    each(own, [&](Entry entry, Index value) {
      if (from != nullptr) start_bins(entry & (lows - 1));
      write(static_cast<Index>(next[value]++), entry);
    });
    if (thread.part + 1 == parts) start_bins(lows - 1);
  }

  // Calls visit(entry, its digit).
  KOKKOS_FORCEINLINE_FUNCTION void each(Range own, const auto& visit) const {
    for (Index i = own.begin; i < own.end && from != nullptr; ++i) visit(from[i], digit(from[i]));
    for (Index i = own.begin; i < own.end && from == nullptr; ++i) {
      const Index bin = key(i);
      if (bin >= 0 && bin < bins) visit(i << key_bits | bin, bin & mask);
      else check(i, bin);
    }
  }
};

template <class Pass>
struct RadixBlocks;  // in a build for CUDA or HIP

}  // namespace ksscan::impl
