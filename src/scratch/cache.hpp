// Temporary memory that is kept between calls, so that a warm call allocates nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>

#include "../arguments/call.hpp"
#include "../problem/path_plan.hpp"

namespace ksscan::impl {

// Identifies a stream. Its work runs in order, so the next call on it may reuse a buffer as soon as
// the previous call has launched its kernels.
struct QueueId {
  int device = 0;
  std::uintptr_t handle = 0;
  std::thread::id thread;  // only where the handle means another queue in each thread

  bool operator==(const QueueId&) const = default;
};

// Allocates for an execution space instance, whose type it knows.
using Allocator = std::shared_ptr<void> (*)(const void* exec, std::size_t bytes);

// The most that the cache keeps between calls. Beyond it, the least recently used buffers go.
inline constexpr std::size_t max_cached_bytes = std::size_t{128} << 20;
inline constexpr std::size_t max_cached_buffers = 128;

struct CachedBuffer;

// Exclusive use of a cached buffer. Concurrent calls get a buffer each, and so never wait for each
// other. Buffers are freed at Kokkos::finalize at the latest.
class Lease {
 public:
  Lease() = default;
  // A buffer is reused only for the same `purpose`, as Scratch::epoch requires.
  Lease(const Call& call, const char* purpose, QueueId queue, Allocator allocate, const void* exec,
        std::size_t bytes);

  Scratch next_epoch();

 private:
  struct Release {
    void operator()(CachedBuffer* buffer) const;
  };
  std::unique_ptr<CachedBuffer, Release> buffer_;
};

// Frees all buffers that no call is using.
void empty_cache();

// The first address from `data` on that suits a Scratch.
inline std::byte* align_scratch(void* data) {
  const std::size_t padding = -reinterpret_cast<std::uintptr_t>(data) % scratch_alignment;
  return static_cast<std::byte*>(data) + padding;
}

}  // namespace ksscan::impl
