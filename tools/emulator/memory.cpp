// Device, pinned and managed memory, all of which are pages of the host's.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <span>

#include "machine.hpp"
#include "runtime.hpp"

namespace {

using emulator::enqueue;
using emulator::fail;
using emulator::runtime_mutex;

constexpr std::size_t largest_allocation = std::size_t{64} << 30;
constexpr std::size_t most_junk = 64 << 20;  // Beyond it, untouched pages cost nothing.

std::map<const void*, std::span<std::byte>> mappings;  // by the address that the caller got

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

bool is_pageable(const void* address) {
  const auto next = mappings.upper_bound(address);
  return next == mappings.begin() || address >= &std::prev(next)->second.back();
}

hipError_t unmap(void* pointer) {
  const auto node = mappings.extract(pointer);
  if (!node) return pointer != nullptr ? fail(hipErrorInvalidValue) : hipSuccess;
  munmap(node.mapped().data(), node.mapped().size());
  return hipSuccess;
}

}  // namespace

extern "C" {

// Full of junk and aligned to 16 bytes, with a page behind it on which any access faults.
hipError_t hipMalloc(void** pointer, size_t bytes) {
  if (bytes > largest_allocation) return fail(hipErrorOutOfMemory);
  const std::size_t page = getpagesize(), usable = round_up(bytes, page);
  void* const mapped =
      mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED || mprotect(mapped, usable, PROT_READ | PROT_WRITE) != 0) {
    return fail(hipErrorOutOfMemory);
  }
  const std::span mapping(static_cast<std::byte*>(mapped), usable + page);
  emulator::fill_with_junk(mapping.first(std::min(usable, most_junk)));
  *pointer = &mapping[usable - round_up(bytes, 16)];
  const std::scoped_lock lock(runtime_mutex);
  mappings[*pointer] = mapping;
  return hipSuccess;
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned) {
  return hipMalloc(pointer, bytes);
}

hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned) {
  return hipMalloc(pointer, bytes);
}

hipError_t hipFree(void* pointer) {
  const std::scoped_lock lock(runtime_mutex);
  const hipError_t error = hipDeviceSynchronize();
  return error != hipSuccess ? error : unmap(pointer);
}

hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipFreeAsync(void* pointer, hipStream_t stream) {
  return enqueue(stream, [=] { static_cast<void>(unmap(pointer)); });
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return enqueue(stream, [=] { std::memset(to, value, bytes); });
}

hipError_t hipMemset(void* to, int value, size_t bytes) {
  return hipMemsetAsync(to, value, bytes, nullptr);
}

// As in HIP, a copy from or to pageable memory is done when the call returns.
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind,
                          hipStream_t stream) {
  const std::scoped_lock lock(runtime_mutex);
  if (const hipError_t error = enqueue(stream, [=] { std::memmove(to, from, bytes); })) {
    return error;
  }
  hipStreamCaptureStatus capture{};
  static_cast<void>(hipStreamIsCapturing(stream, &capture));
  const bool waits =
      capture == hipStreamCaptureStatusNone && (is_pageable(to) || is_pageable(from));
  return waits ? hipStreamSynchronize(stream) : hipSuccess;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return hipMemcpyAsync(to, from, bytes, kind, nullptr);
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                  hipMemcpyKind, hipStream_t stream) {
  void* address = nullptr;
  if (const hipError_t error = hipGetSymbolAddress(&address, symbol)) return error;
  return enqueue(stream, [=] { std::memcpy(static_cast<char*>(address) + offset, from, bytes); });
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             hipMemcpyKind kind) {
  return hipMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr);
}

}  // extern "C"
