#include "selection.hpp"

#include "../base/flags.hpp"

namespace ksscan::impl::host {

Index ErasedPredicate::mark(Index first, Index step, Index count, std::uint64_t* bits) const {
  constexpr Index batch = 512;
  Index hits = 0;
  for (Index done = 0; done < count; done += batch) {
    const Index size = std::min(batch, count - done);
    const Index begin = step > 0 ? first + done : first - done - size + 1;
    std::uint8_t flags[batch];
    loop_(predicate_, begin, begin + size, flags);
    if (step < 0) std::reverse(flags, flags + size);
    std::fill(flags + size, flags + round_up<Index>(size, 64), 0);
    for (Index k = 0; k < size; k += 64) {
      *bits = pack_flags(flags + k);
      hits += std::popcount(*bits++);
    }
  }
  return hits;
}

}  // namespace ksscan::impl::host
