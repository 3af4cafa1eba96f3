// How a kernel reports a mistake that only the data show.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "problem.hpp"

namespace ksscan::impl {

// For the host, in a call that waits or runs on a CPU. A scan only sets `suspected`. The first
// mistake and its values are then found by a pass of their own, so they are the same in every run.
struct DataError {
  int suspected = 0;
  bool found = false;
  Index place = 0;
  Index value = 0;
  Index count = 0;  // that was added to `value`, which is an offset
};

// The start of a message, such as: ksscan::offsets: out "row_map"
// It is held in words, since a kernel would keep each char in a register of its own.
struct Subject {
  std::uint64_t words[10];
};

// Aborts with the subject and then `format`, in which each # stands for the next number. It takes
// the subject by value, as its address would make a kernel copy all its arguments to the stack.
template <class Owner = ThisFile>
KOKKOS_FUNCTION __attribute__((noinline)) void abort_with(Subject subject, const char* format,
                                                          Index first, Index second, Index third) {
  char message[256];
  __builtin_memcpy(message, subject.words, sizeof subject);
  int size = 0;
  while (message[size] != '\0') ++size;
  for (; *format != '\0'; ++format) {
    if (*format != '#') {
      message[size++] = *format;
      continue;
    }
    if (first < 0) message[size++] = '-';
    const auto bits = static_cast<std::uint64_t>(first);
    const std::uint64_t magnitude = first < 0 ? 0 - bits : bits;
    std::uint64_t unit = 1;
    while (magnitude / unit >= 10) unit *= 10;
    for (; unit > 0; unit /= 10) message[size++] = static_cast<char>('0' + magnitude / unit % 10);
    first = second;
    second = third;
  }
  message[size] = '\0';
  // Never true. If the compiler knew that this function does not return, the wave's other lanes
  // might wait for this one after the kernel's loop, or lose registers that they share with it.
  if (subject.words[0] == 0) return;
  Kokkos::abort(message);
}

// Tells the host of a mistake, or stops the kernel if the host does not wait.
struct ErrorSignal {
  DataError* error = nullptr;
  Subject subject{};  // only without `error`

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const char* format, Index first, Index second,
                                              Index third = 0) const {
    if (error != nullptr) Kokkos::atomic_store(&error->suspected, 1);
    else abort_with(subject, format, first, second, third);
  }
};

}  // namespace ksscan::impl
