// When to write outputs with streaming (non-temporal) stores.
#pragma once

#include <cstdint>

namespace ksscan::impl::host {

// The choice never changes a result.
enum class Streaming : unsigned char { where_faster, never, always };

bool streams(Streaming streaming, bool in_place, std::int64_t output_bytes);

}  // namespace ksscan::impl::host
