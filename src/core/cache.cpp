#include "cache.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <atomic>
#include <exception>
#include <list>
#include <mutex>
#include <string_view>

namespace ksscan::impl {

struct CachedBuffer {
  std::string_view purpose;
  QueueId queue;
  Allocator allocate = nullptr;
  std::atomic<bool> leased = true;
  int exceptions_when_leased = 0;
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
  std::uint32_t rounds = 0;
};

namespace {

// Paths keep the round in a tag of at least this range.
constexpr std::uint32_t rounds_between_clears = 1U << 30;

class Cache {
 public:
  Cache() {
    Kokkos::push_finalize_hook([this] { buffers_.clear(); });
  }

  CachedBuffer& take(std::string_view purpose, QueueId queue, Allocator allocate) {
    const std::scoped_lock lock(mutex_);
    for (CachedBuffer& buffer : buffers_) {
      const bool fits =
          buffer.queue == queue && buffer.allocate == allocate && buffer.purpose == purpose;
      if (fits && !buffer.leased.exchange(true)) return buffer;
    }
    CachedBuffer& buffer = buffers_.emplace_front();
    buffer.purpose = purpose;
    buffer.queue = queue;
    buffer.allocate = allocate;
    return buffer;
  }

 private:
  std::mutex mutex_;
  std::list<CachedBuffer> buffers_;
};

Cache& cache() {
  // Never destroyed: a program may finalize Kokkos from a static destructor or `atexit`.
  static auto* const instance = new Cache;
  return *instance;
}

}  // namespace

Lease::Lease(const char* purpose, QueueId queue, Allocator allocate, const void* exec,
             std::size_t bytes)
    : buffer_(&cache().take(purpose, queue, allocate)) {
  CachedBuffer& buffer = *buffer_;
  buffer.exceptions_when_leased = std::uncaught_exceptions();
  if (buffer.bytes >= bytes) return;

  // Growing by half keeps allocations rare when sizes creep up.
  const std::size_t grown = std::max(bytes, buffer.bytes + buffer.bytes / 2);
  buffer.memory.reset();
  buffer.bytes = 0;
  buffer.rounds = 0;
  buffer.memory = allocate(exec, grown + scratch_alignment);
  buffer.bytes = grown;
}

Scratch Lease::next_round() {
  buffer_->rounds = buffer_->rounds % rounds_between_clears + 1;
  return {align_scratch(buffer_->memory.get()), buffer_->bytes, buffer_->rounds};
}

void Lease::Release::operator()(CachedBuffer* buffer) const {
  // A call that threw may not have left the contents in order.
  if (std::uncaught_exceptions() > buffer->exceptions_when_leased) buffer->rounds = 0;
  buffer->leased = false;
}

}  // namespace ksscan::impl
