// When outputs should go past the caches.
#pragma once

#include <cstdint>

namespace ksscan::impl::host {

// Streaming stores spare the reading of an output that is too large to stay in cache. That pays on
// AMD's cores, while Intel's servers stream more slowly than they store.
bool streaming_pays(std::int64_t output_bytes);

}  // namespace ksscan::impl::host
