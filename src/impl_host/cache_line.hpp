// The unit in which memory is prefetched and streamed.
#pragma once

#include <cstdint>

#include "../base/sizes.hpp"

namespace ksscan::impl::host {

inline constexpr Index cache_line = 64;

// The address may lie outside any array.
[[gnu::always_inline]] inline void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

}  // namespace ksscan::impl::host
