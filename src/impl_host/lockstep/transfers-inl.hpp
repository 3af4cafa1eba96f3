// Copies, prefetches and streaming stores. Highway includes this once for each target.
#if defined(KSSCAN_IMPL_TRANSFERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_TRANSFERS_INL
#undef KSSCAN_IMPL_TRANSFERS_INL
#else
#define KSSCAN_IMPL_TRANSFERS_INL
#endif

#include "../simd/targets.hpp"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstring>

#include "movers.hpp"

#if KSSCAN_IMPL_SWEEP_VECTORS
HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <Index bytes, bool streams = false>
HWY_INLINE void copy_exactly(const std::byte* from, std::byte* to) {
  if constexpr (bytes < 16) {
    std::memcpy(to, from, bytes);
  } else {
    constexpr hn::CappedTag<std::uint8_t, bytes> d;
    HWY_UNROLL(4)
    for (Index k = 0; k < bytes; k += hn::MaxLanes(d)) {
      const auto v = hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + k));
      if constexpr (streams) hn::Stream(v, d, reinterpret_cast<std::uint8_t*>(to + k));
      else hn::StoreU(v, d, reinterpret_cast<std::uint8_t*>(to + k));
    }
  }
}

// Copies rows of `bytes`, in moves of one size of which the last overlaps.
template <Index unit = cache_line>
HWY_INLINE void copy_rows(const std::byte* from, Index from_pitch, std::byte* to, Index to_pitch,
                          Index bytes, Index rows) {
  if (bytes >= unit) {
    for (Index row = 0; row < rows; ++row) {
      const std::byte* const source = from + row * from_pitch;
      std::byte* const target = to + row * to_pitch;
      copy_exactly<unit>(source, target);
      if constexpr (unit == cache_line) {
        for (Index k = unit; k + unit < bytes; k += unit)
          copy_exactly<unit>(source + k, target + k);
      }
      copy_exactly<unit>(source + bytes - unit, target + bytes - unit);
    }
  } else if constexpr (unit > 1) {
    copy_rows<unit / 2>(from, from_pitch, to, to_pitch, bytes, rows);
  }
}

HWY_NOINLINE void copy_bytes(const std::byte* from, std::byte* to, Index bytes) {
  copy_rows(from, 0, to, 0, bytes, 1);
}

template <class Issue>
HWY_INLINE void take_quota(LineQueue& queue, Issue issue) {
  LineSpan* span = queue.next;
  for (Index quota = queue.quota; quota > 0 && span != queue.end;) {
    const auto [address, lines, from] = *span;
    const Index count = std::min(quota, lines);
    Index k = 0;
    for (; k + 4 * cache_line <= count * cache_line; k += 4 * cache_line) {
      HWY_UNROLL(4)
      for (Index j = 0; j < 4 * cache_line; j += cache_line) issue(address + k + j, from, k + j);
    }
    for (; k < count * cache_line; k += cache_line) issue(address + k, from, k);
    quota -= count;
    if (count == lines) {
      ++span;
    } else {
      const Index bytes = count * cache_line;
      *span = {address + bytes, lines - count, from != nullptr ? from + bytes : nullptr};
    }
  }
  queue.next = span;
}

HWY_INLINE void take_step(Transfers& transfers) {
  for (LineQueue& fetches : transfers.fetches) {
    take_quota(fetches, [](std::uintptr_t address, const std::byte* /*from*/, Index /*k*/)
                            KSSCAN_IMPL_INLINE_LAMBDA { prefetch(address); });
  }
  take_quota(transfers.stores,
             [](std::uintptr_t address, const std::byte* from, Index k) KSSCAN_IMPL_INLINE_LAMBDA {
               copy_exactly<cache_line, true>(from + k, reinterpret_cast<std::byte*>(address));
             });
}

void step(Transfers& transfers) { take_step(transfers); }

HWY_INLINE void store_held(const HeldLine& held) {
  if (held.bytes > 0) copy_bytes(held.image + held.skip, held.to, held.bytes);
}

template <bool forward>
HWY_INLINE Index enqueue_towards(const Stretches stretches, HeldLine* all_held, LineQueue& stores) {
  LineSpan* queued = stores.end;
  Index lines = 0;
  for (Index k = 0; k < stretches.count; ++k) {
    HeldLine& held = all_held[k];
    std::byte* from = stretches.from + k * stretches.from_pitch;
    std::byte* to = stretches.to + k * stretches.to_pitch;
    Index bytes = stretches.bytes;
    if (held.bytes > 0 && (forward ? held.to + held.bytes == to : held.to == to + bytes)) {
      copy_exactly<cache_line>(held.image, forward ? from - cache_line : from + bytes);
      bytes += held.bytes;
      from -= forward ? held.bytes : 0;
      to -= forward ? held.bytes : 0;
    } else {
      store_held(held);
    }

    const auto address = reinterpret_cast<std::uintptr_t>(to);
    const Index head = std::min(bytes, static_cast<Index>(-address % cache_line));
    const Index tail = (bytes - head) & (cache_line - 1);
    const Index whole = (bytes - head) / cache_line;
    if (forward && head > 0) copy_bytes(from, to, head);
    if (!forward && tail > 0) copy_bytes(from + bytes - tail, to + bytes - tail, tail);
    copy_exactly<cache_line>(forward ? from + bytes - cache_line : from, held.image);
    held.to = forward ? to + bytes - tail : to;
    held.skip = forward ? cache_line - tail : 0;
    held.bytes = forward ? tail : head;
    *queued++ = {address + head, whole, from + head};
    lines += whole;
  }
  stores.end = queued;
  return lines;
}

Index enqueue(const Stretches& stretches, HeldLine* held, LineQueue& stores) {
  return stretches.forward ? enqueue_towards<true>(stretches, held, stores)
                           : enqueue_towards<false>(stretches, held, stores);
}

void end_streams(HeldLine* held, Index count) {
  for (Index k = 0; k < count; ++k) store_held(held[k]);
  hwy::FlushStream();
}

}  // namespace
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
