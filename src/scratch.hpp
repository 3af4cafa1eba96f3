// Control over the temporary memory that ksscan keeps between calls.
#pragma once

#include "scratch/cache.hpp"

namespace ksscan {

/// Frees the cached scratch of all instances, once the work that may use it is done. Later calls
/// allocate again.
inline void release_scratch() { impl::empty_cache(); }

}  // namespace ksscan
