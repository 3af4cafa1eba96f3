#include "streaming.hpp"

#include <unistd.h>

#include <algorithm>

namespace ksscan::impl::host {
namespace {

struct Caches {
  Index own = 1 << 20;  // of a core
  Index shared = 32 << 20;
  bool streaming_pays = false;

  Caches() {
#if defined(_SC_LEVEL3_CACHE_SIZE)
    if (const Index bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) own = bytes;
    // A larger one serves so many cores that a call seldom has it to itself.
    if (const Index bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0)
      shared = std::min<Index>(bytes, 64 << 20);
#endif
#if defined(__x86_64__)
    // Intel's cores before Ice Lake, the first with GFNI, stream more slowly than they store.
    streaming_pays = __builtin_cpu_is("amd") || __builtin_cpu_supports("gfni");
#endif
  }
};

}  // namespace

Traffic choose_traffic(Streaming streaming, Index bytes, bool in_place, int threads) {
  const bool always = streaming == Streaming::always;
  if (streaming != Streaming::beyond_caches) return {always, always};
  static const Caches caches;
  // In place, a result's cache line has been read already.
  return {2 * bytes > threads * caches.own,
          bytes > threads * caches.own + caches.shared && !in_place && caches.streaming_pays};
}

void prefetch(const Runs& runs, Index ahead) {
  for (Index k = 0; k < runs.count; ++k, ahead += runs.pitch) {
    for (Index byte = 0; byte < runs.bytes; byte += cache_line) prefetch(runs.first, ahead + byte);
    prefetch(runs.first, ahead + runs.bytes - 1);
  }
}

void prefetch_ends(const Runs& runs) {
  const auto first = reinterpret_cast<std::uintptr_t>(runs.first);
  for (Index k = 0; k < runs.count; ++k) {
    for (const Index end : {k * runs.pitch, k * runs.pitch + runs.bytes}) {
      if ((first + end) % cache_line != 0) prefetch(runs.first, end);
    }
  }
}

void end_streams() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

}  // namespace ksscan::impl::host
