// Control over the temporary memory that ksscan keeps between calls.
#pragma once

namespace ksscan {

/// Frees the cached scratch of all instances, once the work that may use it is done. Later calls
/// allocate again.
void release_scratch();

}  // namespace ksscan
