#include "thread_buffer.hpp"

#include <new>
#include <utility>

namespace ksscan::impl::host {
namespace {

constexpr std::align_val_t alignment{thread_buffer_alignment};

struct IdleBuffer {
  IdleBuffer* next;
};

// The thread's free list. It has no destructor of its own, so static destructors, which run after
// thread-local ones, can still scan.
thread_local IdleBuffer* idle = nullptr;

struct FreeIdleBuffers {
  ~FreeIdleBuffers() {
    while (idle != nullptr) ::operator delete(std::exchange(idle, idle->next), alignment);
  }
};

}  // namespace

void* take_thread_buffer() {
  if (idle != nullptr) return std::exchange(idle, idle->next);
  thread_local const FreeIdleBuffers at_thread_exit;
  return ::operator new(thread_buffer_bytes, alignment);
}

void return_thread_buffer(void* buffer) { idle = new (buffer) IdleBuffer{idle}; }

}  // namespace ksscan::impl::host
