// What the GPU kernels need from HIP and rocPRIM. impl_cuda/vendor.hpp has the same names.
#pragma once

#include <hip/hip_runtime.h>
#include <Kokkos_Core.hpp>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/intrinsics/warp_shuffle.hpp>

#include <atomic>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <string>

#include "../base/bits.hpp"
#include "../problem/path_plan.hpp"
#include "tuning.hpp"

#define KSSCAN_IMPL_KERNEL_ARGUMENT const
// Clang would vectorise a sum of bytes, which only costs registers.
#define KSSCAN_IMPL_SCALAR_LOOP _Pragma("clang loop unroll(disable) vectorize(disable)")

namespace ksscan::impl::vendor {

inline constexpr const char* name = "hip";
inline constexpr const char* block_scan_name = "rocprim::block_scan";

// The host side.

using Stream = hipStream_t;

inline void check(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // the exception reports it; the next call should not
  throw LaunchError(std::string(action) + " failed: " + hipGetErrorString(status));
}

inline bool is_per_thread(Stream stream) { return stream == hipStreamPerThread; }

inline bool capturing(Stream stream) {
  auto status = hipStreamCaptureStatusNone;
  return hipStreamIsCapturing(stream, &status) == hipSuccess &&
         status != hipStreamCaptureStatusNone;
}

inline int current_device() {
  int device = 0;
  check(hipGetDevice(&device), "asking for the device");
  return device;
}

inline void use_device(int device) {
  if (current_device() != device) check(hipSetDevice(device), "selecting the device");
}

inline constexpr std::size_t max_argument_bytes = 4096;

// Kokkos's atomics on types over 8 bytes take locks, from arrays whose addresses each source file
// must copy to the device for its own kernels. Hence this is static.
[[maybe_unused]] static void prepare_atomics(Stream stream) {
  static std::atomic<bool> done = false;
  if (done) return;
  if (!capturing(stream)) {
    desul::ensure_hip_lock_arrays_on_device();
    done = true;
    return;
  }
  // desul's own copy would invalidate the capture, so the graph gets one.
  const auto copy = [&](std::int32_t*& symbol, std::int32_t*& address) {
    check(
        hipMemcpyToSymbolAsync(symbol, &address, sizeof address, 0, hipMemcpyHostToDevice, stream),
        "setting up atomics");
  };
  using namespace desul::Impl;
  copy(HIP_SPACE_ATOMIC_LOCKS_DEVICE, HIP_SPACE_ATOMIC_LOCKS_DEVICE_h);
  copy(HIP_SPACE_ATOMIC_LOCKS_NODE, HIP_SPACE_ATOMIC_LOCKS_NODE_h);
}

inline void clear(void* data, std::size_t bytes, Stream stream) {
  check(hipMemsetAsync(data, 0, bytes, stream), "clearing scratch");
}

// A kernel may have all the LDS without asking.
inline int default_shared_bytes(const void* /*kernel*/) { return INT_MAX; }
inline void allow_shared(const void* /*kernel*/, int /*bytes*/) {}

// Returns how many blocks of the kernel can be resident, with that much LDS each.
//
// On RDNA, whose waves have 32 lanes, HIP counts work-group processors as multiprocessors, but its
// occupancy query divides the LDS of only one of a processor's two compute units. So the answer is
// doubled. That is too many if registers are the limit, and the surplus blocks then find no tile.
inline int prepare(const void* kernel, int device, int threads, int shared_bytes) {
  int per_processor = 0;
  int processors = 0;
  int lanes = 0;
  check(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel, threads,
                                                     static_cast<std::size_t>(shared_bytes)),
        "asking for the occupancy");
  check(hipDeviceGetAttribute(&processors, hipDeviceAttributeMultiprocessorCount, device),
        "counting multiprocessors");
  check(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, device),
        "asking for the wave size");
  return per_processor * processors * (lanes == 32 ? 2 : 1);
}

// No kernel starts before the one ahead of it in the stream has finished.
inline bool starts_early(const void* /*kernel*/) { return false; }

inline void launch(const void* kernel, unsigned blocks, int threads, int shared_bytes,
                   bool /*early*/, Stream stream, void* argument) {
  check(hipLaunchKernel(kernel, dim3(blocks), dim3(static_cast<unsigned>(threads)), &argument,
                        static_cast<std::size_t>(shared_bytes), stream),
        "the launch");
}

__device__ __forceinline__ void await_earlier_work() {}

// A kernel's only argument, to be read afresh from where the launch put it. Otherwise the compiler
// loads all of it ahead of the main loop, and spills the scalar registers. Only a kernel knows that
// place, so the caller must be the kernel or be forced inline.
template <class T>
__device__ __forceinline__ const T& reread([[maybe_unused]] const T& argument) {
#if defined(__OPTIMIZE__) && !defined(__NO_INLINE__)
  auto* address = __builtin_amdgcn_kernarg_segment_ptr();
  asm volatile("" : "+s"(address));
  return *static_cast<const T*>((const void*)address);  // only this cast leaves an address space
#else
  return argument;  // nothing is hoisted, and no variable is in a scalar register
#endif
}

// The same address, marked as one in global memory. Clang 18 and 19 cannot tell that of a pointer
// in a `reread` argument, and use flat instructions, which every wait for LDS also waits for. The
// cast to an integer keeps the optimiser from cancelling the other two.
template <class T>
__device__ __forceinline__ T* in_global(T* address) {
  using Global = __attribute__((address_space(1))) T;
  return (T*)reinterpret_cast<Global*>(reinterpret_cast<std::uintptr_t>(address));
}

// Waves and blocks.

// The loads of a word or less that a thread starts before it waits. Each takes two scalar registers
// for its mask.
inline constexpr int small_loads_in_flight = 6;

// Whether a loop of unknown length may be told to unroll, whatever it calls. Clang warns that it
// cannot if a user's function has a ballot, as Kokkos's atomics with locks do.
inline constexpr bool unrolls_any_loop = false;

// The second argument of __launch_bounds__.
template <int threads, int wanted>
inline constexpr int min_blocks_bound = wanted;

// This is HIP's warpSize, as rocPRIM's calls for it differ between releases and Clang 18 has no
// built-in.
__device__ __forceinline__ int wave_size() { return warpSize; }

using LaneMask = std::uint64_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

__device__ __forceinline__ int count_lanes(LaneMask lanes) { return __builtin_popcountll(lanes); }

// All of `lanes` call these two together. A wave runs in lockstep, so nothing waits for them.
__device__ __forceinline__ void sync_lanes(LaneMask /*lanes*/) { rocprim::wave_barrier(); }

__device__ __forceinline__ LaneMask ballot(LaneMask lanes, bool vote) {
#if __clang_major__ < 19  // which may lack the 64-bit ballot for waves of 32
  constexpr int not_equal = 33;
  return __builtin_amdgcn_uicmp(vote ? 1U : 0U, 0U, not_equal) & lanes;
#else
  return __ballot(vote) & lanes;
#endif
}

// All of `lanes` call a shuffle together. A value from any other lane is unspecified.
template <class T>
__device__ __forceinline__ T shuffle_up(LaneMask /*lanes*/, const T& value, int distance) {
  return rocprim::warp_shuffle_up(Words<T>::of(value), distance, wave_size()).value();
}

template <class T>
__device__ __forceinline__ T shuffle_down(LaneMask /*lanes*/, const T& value, int distance) {
  return rocprim::warp_shuffle_down(Words<T>::of(value), distance, wave_size()).value();
}

template <class T>
__device__ __forceinline__ T shuffle_from(LaneMask /*lanes*/, const T& value, int source) {
  return rocprim::warp_shuffle(Words<T>::of(value), source, wave_size()).value();
}

// A barrier must separate two scans. The operator also sees junk, whose results are dropped.
template <int threads, class T, class Op>
__device__ __forceinline__ T block_inclusive_scan(T value, Op op) {
  using Scan = rocprim::block_scan<T, threads, rocprim::block_scan_algorithm::using_warp_scan>;
  Scan().inclusive_scan(value, value, op);
  return value;
}

// Words that blocks share. All accesses are relaxed, at agent scope, and so flush no cache.

using Word = unsigned long long;

__device__ __forceinline__ Word load_word(Word* address) {
  return __hip_atomic_load(in_global(address), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

__device__ __forceinline__ void store_word(Word* address, Word word) {
  __hip_atomic_store(in_global(address), word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// Returns the count so far and adds one. After `period` calls, and no more, the counter is zero.
__device__ __forceinline__ int count_up_to(unsigned* counter, int period) {
  const auto count = static_cast<int>(
      __hip_atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT));
  if (count == period - 1)
    __hip_atomic_store(counter, 0U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  return count;
}

// Called between two polls of a word.
__device__ __forceinline__ void pause() { __builtin_amdgcn_s_sleep(1); }

// Moving 16-byte packets between global memory and LDS.

using Packet = std::uint32_t __attribute__((ext_vector_type(4)));

// Whether `stage` returns before the packet arrives, which `await_staged` waits for.
inline constexpr bool stages_asynchronously = false;

template <class T>
__device__ __forceinline__ void stage(T* shared, const T* global) {
  *shared = *global;
}

__device__ __forceinline__ void await_staged() {}

__device__ __forceinline__ void store_packet(Packet* global, const Packet& packet) {
  *global = packet;
}

// Turns off the prefetch of partly written sectors, which is not known to help on AMD.
inline constexpr int sector_bytes = 1;

__device__ __forceinline__ void prefetch_sector(const void* /*global*/) {}

// The block moves `count` consecutive packets, at most `most` for each thread. `nontemporal` tells
// the caches that they will not be read again.
//
// All loads start before the first store. The recursion gives each packet a variable of its own:
// Clang 22 makes one vector of an array, copies it at each branch, and runs out of registers.
template <int threads, int most, bool nontemporal>
__device__ __forceinline__ void stage_run(Packet* to, const Packet* from, int count) {
  if constexpr (most > 0) {
    const int index = static_cast<int>(threadIdx.x);
    Packet packet;
    if (index < count)
      packet = nontemporal ? __builtin_nontemporal_load(from + index) : from[index];
    stage_run<threads, most - 1, nontemporal>(to + threads, from + threads, count - threads);
    if (index < count) to[index] = packet;
  }
}

template <int threads, int most>
__device__ __forceinline__ void unstage_run(Packet* global, const Packet* shared, int count) {
  stage_run<threads, most, false>(global, shared, count);
}

}  // namespace ksscan::impl::vendor
