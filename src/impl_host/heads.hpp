// Fills a HeadMask on a CPU, where a thread takes a long stretch of it. Each of these wraps the
// kernel that does the same on any back end, and leaves to it the cases that are rare.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "../problem/heads.hpp"
#include "lockstep/vectorised.hpp"

namespace ksscan::impl::host {

// Only the first and last words of a stretch of segments are shared with other threads, and so need
// atomic operations.
template <class MarkSegments>
struct MarkManySegments {
  static constexpr Index stretch = 1024;

  MarkSegments one;

  Index count() const { return divide_up(one.segments.count, stretch); }

  void operator()(Index work) const {
    const auto segments = one.segments;
    const SegmentRanks ranks = one.ranks;
    std::uint32_t* const words = one.heads.words;
    const Index first = work * stretch, last = std::min(first + stretch, segments.count);
    const Index low = std::max<Index>(segments.begin(first), 0) | 31;
    const Index high =
        last <= ranks.most ? (std::min(segments.begin(last), segments.length) & -32) - 32 : 0;
    Index end = segments.begin(first);
    Index latest = -1;  // the word that `bits` belongs to
    std::uint32_t bits = 0;
    for (Index rank = first; rank < last; ++rank) {
      const Index begin = std::exchange(end, segments.begin(rank + 1));
      if (low < begin && begin < end && end <= high) {
        bits = (bits & (begin >> 5 == latest ? ~0U : 0U)) | 1U << (begin & 31);
        words[latest = begin >> 5] = bits;
        if (ranks.words == nullptr) continue;
        // If the segment does not reach that word, a later one overwrites this. A branch would be
        // mispredicted.
        ranks.at((begin + 31) >> 5) = static_cast<std::uint32_t>(rank);
        ranks.at(std::max(begin + 31, end - 1) >> 5) = static_cast<std::uint32_t>(rank);
      } else {
        const Index lines = begin == end ? one.lines : 1;
        for (Index line = 0; line < lines; ++line) one.mark(rank, line, begin, end);
      }
    }
  }
};

// Compares contiguous keys a word of the mask at a time, in a loop that is vectorised.
template <class MarkKeys>
struct MarkManyKeys {
  static constexpr Index stretch = 128;

  MarkKeys one;
  VectorIsa isa = sweep_isa().value_or(VectorIsa::baseline);

  bool contiguous() const {
    return one.contiguous() && (one.lines == 1 || one.keys.layout.stride[0] != 0);
  }
  Index line_words() const { return HeadMask::words_for(one.shape.length); }
  Index stretches() const { return divide_up(line_words(), stretch); }
  Index count() const { return one.lines * stretches(); }

  void operator()(Index work) const {
    if (!contiguous()) {
      const Index bytes = 4 * one.lines * line_words();
      return by_bytes(4 * stretch * work, std::min(4 * stretch * (work + 1), bytes));
    }
    const Index line = work / stretches(), first = work % stretches() * stretch;
    const Index end = std::min(first + stretch, line_words());
    const Index whole_begin = std::max<Index>(first, 1);
    const Index whole_end = std::clamp(one.shape.length / 32, whole_begin, end);
    const Index origin = line * line_words();
    by_bytes(4 * (origin + first), 4 * (origin + whole_begin));
    run_on_any_cpu(isa, *this, line, whole_begin, whole_end);
    by_bytes(4 * (origin + whole_end), 4 * (origin + end));
  }

  [[gnu::noinline]] void by_bytes(Index begin, Index end) const {
    for (Index byte = begin; byte < end; ++byte) one(byte);
  }

  [[gnu::always_inline]] void operator()(Index line, Index begin, Index end) const {
    const Layout& layout = one.keys.layout;
    const Index origin = one.lines > 1 ? offset_of(one.shape, layout, line) : layout.origin;
    std::uint32_t* const words = one.heads.of(line);
    for (Index word = begin; word < end; ++word)
      words[word] = one.template inner_flags<32>(origin, 32 * word);
  }
};

}  // namespace ksscan::impl::host
