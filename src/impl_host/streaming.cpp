#include "streaming.hpp"

namespace ksscan::impl::host {

// Streaming stores spare the reading of an output that is too large to stay in cache. That pays on
// AMD's cores, and on Intel's from Ice Lake on. Earlier Xeons stream more slowly than they store.
bool streams(Streaming streaming, [[maybe_unused]] bool in_place,
             [[maybe_unused]] std::int64_t output_bytes) {
  if (streaming != Streaming::where_faster) return streaming == Streaming::always;
#if defined(__x86_64__)
  // No Intel core before Ice Lake has GFNI, and all since have.
  const bool pays = __builtin_cpu_is("amd") || __builtin_cpu_supports("gfni");
  return !in_place && output_bytes >= 32 << 20 && pays;
#else
  return false;
#endif
}

}  // namespace ksscan::impl::host
