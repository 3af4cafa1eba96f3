// Working arrays that are too large for the stack, which may have only 64 KiB.
#pragma once

#include <cstddef>

namespace ksscan::impl::host {

inline constexpr std::size_t thread_buffer_bytes = 65536;
inline constexpr std::size_t thread_buffer_alignment = 128;

// A thread keeps the buffers that it has used until it ends, so a warm call allocates nothing.
void* take_thread_buffer();
void return_thread_buffer(void* buffer);

// Stands for a local `T[count]` without an initialiser.
template <class T, std::size_t count>
class ThreadBuffer {
  static_assert(count * sizeof(T) <= thread_buffer_bytes);

 public:
  ThreadBuffer() = default;
  ThreadBuffer(const ThreadBuffer&) = delete;
  ThreadBuffer& operator=(const ThreadBuffer&) = delete;
  ~ThreadBuffer() { return_thread_buffer(data_); }

  operator T*() const { return data_; }

 private:
  T* data_ = static_cast<T*>(take_thread_buffer());
};

}  // namespace ksscan::impl::host
