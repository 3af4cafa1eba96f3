#include "cache.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include "../base/kokkos_internals.hpp"

namespace ksscan::impl {

struct CachedBuffer {
  std::string purpose;
  QueueId queue;
  Allocator allocate = nullptr;
  int exceptions_when_leased = 0;
  std::shared_ptr<void> memory{};
  std::size_t bytes = 0;
  std::uint32_t epochs = 0;
};

namespace {

// Keeps the shared library that holds `code` loaded past any dlclose, as freeing a buffer runs it.
void keep_loaded(void* code) {
  Dl_info library;
  if (dladdr(code, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

// The buffers that no call is using. Freeing one fences, so that is done outside the lock.
class Cache {
 public:
  using Buffer = std::unique_ptr<CachedBuffer>;

  Buffer take(const char* purpose, QueueId queue, Allocator allocate) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Buffer& buffer) {
      return buffer->queue == queue && buffer->allocate == allocate && buffer->purpose == purpose;
    });
    if (found == idle_.rend())
      return std::make_unique<CachedBuffer>(CachedBuffer{purpose, queue, allocate});
    return remove(std::prev(found.base()));
  }

  void give_back(Buffer buffer) {
    std::vector<Buffer> evicted;
    const std::scoped_lock lock(mutex_);
    if (closed_ || buffer->bytes > max_cached_bytes) return;
    bytes_ += buffer->bytes;
    idle_.push_back(std::move(buffer));
    while (bytes_ > max_cached_bytes || idle_.size() > max_cached_buffers) {
      evicted.push_back(remove(idle_.begin()));
    }
  }

  // Once closed, it keeps nothing, as a finalize hook that runs later may still scan.
  void clear(bool close) {
    std::vector<Buffer> evicted;
    const std::scoped_lock lock(mutex_);
    evicted.swap(idle_);
    bytes_ = 0;
    closed_ |= close;
  }

 private:
  Buffer remove(std::vector<Buffer>::iterator place) {
    Buffer buffer = std::move(*place);
    idle_.erase(place);
    bytes_ -= buffer->bytes;
    return buffer;
  }

  std::mutex mutex_;
  std::vector<Buffer> idle_;  // the most recently used last
  std::size_t bytes_ = 0;
  bool closed_ = false;
};

Cache& cache() {
  // Never destroyed: a program may finalize Kokkos from a static destructor or `atexit`.
  static auto* const instance = new Cache;
  return *instance;
}

void close_cache() { cache().clear(true); }

// Registers the hook when the library is loaded. The first scan would be too late: it may run
// inside a finalize hook, and Kokkos runs a hook twice if it pushes another.
[[maybe_unused]] const bool hooked = [] {
  keep_loaded(reinterpret_cast<void*>(close_cache));
  at_finalize(close_cache);
  return true;
}();

}  // namespace

Lease::Lease(const Call& call, const char* purpose, QueueId queue, Allocator allocate,
             const void* exec, std::size_t bytes)
    : buffer_(cache().take(purpose, queue, allocate).release()) {
  CachedBuffer& buffer = *buffer_;
  buffer.exceptions_when_leased = std::uncaught_exceptions();
  if (buffer.bytes >= bytes) return;

  // Growing by half keeps allocations rare when sizes creep up.
  const std::size_t grown =
      std::max(bytes, std::min(buffer.bytes + buffer.bytes / 2, max_cached_bytes / 2));
  buffer.memory.reset();
  buffer.bytes = 0;
  buffer.epochs = 0;
  keep_loaded(reinterpret_cast<void*>(allocate));
  try {
    buffer.memory = allocate(exec, grown + scratch_alignment);
  } catch (const std::exception& error) {
    call.fail("cannot allocate " + std::to_string(grown) + " bytes of scratch: " + error.what());
  }
  buffer.bytes = grown;
}

Scratch Lease::next_epoch() {
  buffer_->epochs = buffer_->epochs % max_epoch + 1;
  return {align_scratch(buffer_->memory.get()), buffer_->bytes, buffer_->epochs};
}

void Lease::Release::operator()(CachedBuffer* buffer) const {
  // After an exception the contents are unknown, so the next use starts at epoch 1.
  if (std::uncaught_exceptions() > buffer->exceptions_when_leased) buffer->epochs = 0;
  cache().give_back(Cache::Buffer(buffer));
}

void empty_cache() { cache().clear(false); }

}  // namespace ksscan::impl
