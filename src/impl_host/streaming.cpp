#include "streaming.hpp"

namespace ksscan::impl::host {

bool streaming_pays([[maybe_unused]] std::int64_t output_bytes) {
#if defined(__x86_64__)
  return output_bytes >= 32 << 20 && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace ksscan::impl::host
