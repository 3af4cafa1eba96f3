// Working arrays that are too large for the stack, which may have only 64 KiB.
#pragma once

#include <cstddef>
#include <memory>

namespace ksscan::impl::host {

inline constexpr std::size_t thread_buffer_bytes = 65536;
inline constexpr std::size_t thread_buffer_alignment = 128;

template <class T>
inline constexpr bool fits_the_buffer =  // a few times
    sizeof(T) <= thread_buffer_bytes / 4 && alignof(T) <= thread_buffer_alignment;

// A thread keeps the buffers that it has used until it ends, so a warm call allocates nothing.
void* take_thread_buffer();
void return_thread_buffer(void* buffer);

// Stands for a local array of that many bytes without an initialiser.
template <class T>
class ThreadBuffer {
 public:
  operator T*() const { return static_cast<T*>(data_.get()); }

 private:
  std::unique_ptr<void, void (*)(void*)> data_{take_thread_buffer(), return_thread_buffer};
};

}  // namespace ksscan::impl::host
