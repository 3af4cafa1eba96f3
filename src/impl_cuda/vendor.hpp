// What the GPU kernels need from CUDA and CUB. impl_hip/vendor.hpp has the same names.
#pragma once

#include <cuda_runtime.h>
#include <Kokkos_Core.hpp>
#include <cub/block/block_scan.cuh>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "../base/bits.hpp"
#include "../problem/path_plan.hpp"
#include "tuning.hpp"

#define KSSCAN_IMPL_KERNEL_ARGUMENT const __grid_constant__
#define KSSCAN_IMPL_SCALAR_LOOP _Pragma("unroll 1")

namespace ksscan::impl::vendor {

inline constexpr const char* name = "cuda";
inline constexpr const char* block_scan_name = "cub::BlockScan";

// The host side.

using Stream = cudaStream_t;

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // the exception reports it; the next call should not
  throw LaunchError(std::string(action) + " failed: " + cudaGetErrorString(status));
}

inline bool is_per_thread(Stream stream) { return stream == cudaStreamPerThread; }

inline bool capturing(Stream stream) {
  auto status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &status) == cudaSuccess &&
         status != cudaStreamCaptureStatusNone;
}

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "asking for the device");
  return device;
}

// cudaSetDevice would also replace a context of the caller's own with the device's primary one.
inline void use_device(int device) {
  if (current_device() != device) check(cudaSetDevice(device), "selecting the device");
}

inline constexpr std::size_t max_argument_bytes = CUDART_VERSION >= 12010 ? 32764 : 4096;

// Kokkos's atomics on types over 8 bytes take locks, from arrays whose addresses each source file
// must copy to the device for its own kernels. Hence this is static.
[[maybe_unused]] static void prepare_atomics(Stream stream) {
  static std::atomic<bool> done = false;
  if (done) return;
  if (!capturing(stream)) {
    desul::ensure_cuda_lock_arrays_on_device();
    done = true;
    return;
  }
  // desul's own copy would invalidate the capture, so the graph gets one.
  const auto copy = [&](std::int32_t*& symbol, std::int32_t*& address) {
    check(cudaMemcpyToSymbolAsync(symbol, &address, sizeof address, 0, cudaMemcpyHostToDevice,
                                  stream),
          "setting up atomics");
  };
  using namespace desul::Impl;
  copy(CUDA_SPACE_ATOMIC_LOCKS_DEVICE, CUDA_SPACE_ATOMIC_LOCKS_DEVICE_h);
  copy(CUDA_SPACE_ATOMIC_LOCKS_NODE, CUDA_SPACE_ATOMIC_LOCKS_NODE_h);
}

inline void clear(void* data, std::size_t bytes, Stream stream) {
  check(cudaMemsetAsync(data, 0, bytes, stream), "clearing scratch");
}

// The dynamic shared memory that the kernel may have without `allow_shared`.
inline int default_shared_bytes(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "asking about the kernel");
  return (48 << 10) - static_cast<int>(attributes.sharedSizeBytes);
}

// This holds for the current context only.
inline void allow_shared(const void* kernel, int bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserving shared memory");
}

// Returns how many blocks of the kernel can be resident, with that much dynamic shared memory each.
inline int prepare(const void* kernel, int device, int threads, int shared_bytes) {
  int per_processor = 0;
  int processors = 0;
  allow_shared(kernel, shared_bytes);
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel, threads,
                                                      static_cast<std::size_t>(shared_bytes)),
        "asking for the occupancy");
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device),
        "counting multiprocessors");
  return per_processor * processors;
}

// Whether the kernel was compiled to call `await_earlier_work`, and so may start while the one
// before it in the stream is finishing. That hides most of the gap between the two.
inline bool starts_early(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "asking about the kernel");
  return attributes.ptxVersion >= 90 &&
         CUDART_VERSION >= 12030;  // earlier graphs cannot capture it
}

inline void launch(const void* kernel, unsigned blocks, int threads, int shared_bytes, bool early,
                   Stream stream, void* argument) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks),
                                  dim3(static_cast<unsigned>(threads)),
                                  static_cast<std::size_t>(shared_bytes),
                                  stream,
                                  &overlap,
                                  early ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, kernel, &argument), "the launch");
}

// Waves and blocks.

// The loads of a word or less that a thread starts before it waits.
inline constexpr int small_loads_in_flight = 9;

// Whether a loop of unknown length may be told to unroll, whatever it calls.
inline constexpr bool unrolls_any_loop = true;

#if __CUDA_ARCH__ == 750
inline constexpr int max_resident_threads = 1024;
#elif (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1100
inline constexpr int max_resident_threads = 1536;
#else
inline constexpr int max_resident_threads = 2048;
#endif

// The second argument of __launch_bounds__. ptxas warns if a multiprocessor cannot hold as many.
template <int threads, int wanted>
inline constexpr int min_blocks_bound = std::min(wanted, max_resident_threads / threads);

// Returns the kernel's argument. Only HIP needs to read it again in each iteration.
template <class T>
__device__ __forceinline__ const T& reread(const T& argument) {
  return argument;
}

// The same address, marked as one in global memory. nvcc knows that of a kernel's argument anyway.
template <class T>
__device__ __forceinline__ T* in_global(T* address) {
  return address;
}

// Waits for the previous kernel in the stream. Must precede any access to global memory.
__device__ __forceinline__ void await_earlier_work() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

__device__ __forceinline__ int wave_size() { return 32; }

using LaneMask = std::uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

__device__ __forceinline__ int count_lanes(LaneMask lanes) { return __popc(lanes); }

// All of `lanes` call these two together.
__device__ __forceinline__ void sync_lanes(LaneMask lanes) { __syncwarp(lanes); }

__device__ __forceinline__ LaneMask ballot(LaneMask lanes, bool vote) {
  return __ballot_sync(lanes, vote) & lanes;
}

// All of `lanes` call a shuffle together. A value from any other lane is unspecified.
template <class T>
__device__ __forceinline__ T shuffle_up(LaneMask lanes, const T& value, int distance) {
  return cub::ShuffleUp<32>(Words<T>::of(value), distance, 0, lanes).value();
}

template <class T>
__device__ __forceinline__ T shuffle_down(LaneMask lanes, const T& value, int distance) {
  return cub::ShuffleDown<32>(Words<T>::of(value), distance, 31, lanes).value();
}

template <class T>
__device__ __forceinline__ T shuffle_from(LaneMask lanes, const T& value, int source) {
  return cub::ShuffleIndex<32>(Words<T>::of(value), source, lanes).value();
}

// A barrier must separate two scans.
template <int threads, class T, class Op>
__device__ __forceinline__ T block_inclusive_scan(T value, Op op) {
  using Scan = cub::BlockScan<T, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).InclusiveScan(value, value, op);
  return value;
}

// Words that blocks share. All accesses are relaxed, at the scope of the device.

using Word = unsigned long long;

// These are PTX, as cuda::atomic_ref allows for any address space and so is slower.
__device__ __forceinline__ Word load_word(Word* address) {
  Word word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address));
  return word;
}

__device__ __forceinline__ void store_word(Word* address, Word word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word));
}

// Returns the count so far and adds one, modulo `period`.
__device__ __forceinline__ int count_up_to(unsigned* counter, int period) {
  return static_cast<int>(atomicInc(counter, static_cast<unsigned>(period - 1)));
}

// Called between two polls of a word.
__device__ __forceinline__ void pause() {}

// Moving 16-byte packets between global and shared memory.

using Packet = uint4;

// Whether `stage` returns before the packet arrives, which `await_staged` waits for.
inline constexpr bool stages_asynchronously = true;

// This is PTX for its L2 prefetch, which helps strided lines and __pipeline_memcpy_async lacks.
// With a branch around it in place of `wanted`, nvcc would compute each address afresh.
__device__ __forceinline__ void stage(Packet* shared, const Packet* global, bool wanted = true) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
      "  @p cp.async.cg.shared.global.L2::128B [%0], [%1], 16; }" ::"r"(address),
      "l"(global), "r"(int{wanted})
      : "memory");
#else
  if (wanted) *shared = *global;
#endif
}

// The same for a number of 4 or 8 bytes.
template <class T>
__device__ __forceinline__ void stage(T* shared, const T* global) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global),
               "n"(sizeof(T))
               : "memory");
#else
  *shared = *global;
#endif
}

__device__ __forceinline__ void await_staged() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// nvcc may split an ordinary store of a packet that was put together from smaller values.
__device__ __forceinline__ void store_packet(Packet* global, const Packet& packet) {
  __stwb(global, packet);
}

// A store to part of a sector is slow, unless L2 holds the rest already.
inline constexpr int sector_bytes = 32;

__device__ __forceinline__ void prefetch_sector(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// The block moves `count` consecutive packets, at most `most` for each thread.
template <int threads, int most, bool nontemporal>
__device__ __forceinline__ void stage_run(Packet* shared, const Packet* global, int count) {
  static_assert(!nontemporal, "the loads for CUDA take no cache hint");
  shared += threadIdx.x;
  global += threadIdx.x;
  count -= static_cast<int>(threadIdx.x);
#pragma unroll
  for (int k = 0; k < most * threads; k += threads) stage(shared + k, global + k, k < count);
}

template <int threads, int most>
__device__ __forceinline__ void unstage_run(Packet* global, const Packet* shared, int count) {
  shared += threadIdx.x;
  global += threadIdx.x;
  count -= static_cast<int>(threadIdx.x);
#pragma unroll
  for (int k = 0; k < most * threads; k += threads) {
    if (k < count) global[k] = shared[k];
  }
}

}  // namespace ksscan::impl::vendor
