// What the GPU kernels need from CUDA and CUB. impl_hip/vendor.hpp describes the same names.
#pragma once

#include <cub/block/block_scan.cuh>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "../base/bits.hpp"
#include "../impl_vendor/runtime.hpp"
#include "tuning.hpp"

#define KSSCAN_IMPL_KERNEL_ARGUMENT const __grid_constant__

namespace ksscan::impl::vendor {

inline constexpr const char* name = "cuda";
inline constexpr const char* block_scan_name = "cub::BlockScan";

// The host side.

inline constexpr std::size_t max_argument_bytes = CUDART_VERSION >= 12010 ? 32764 : 4096;

// This holds for the current context only.
inline void allow_shared(const void* kernel, int bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserving shared memory");
}

// A kernel that was compiled to call `await_earlier_work` may start early, which hides most of the
// gap between two kernels. Graphs cannot capture that before CUDA 12.3.
inline Prepared prepare(const void* kernel, int device, int threads, int shared_bytes) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "asking about the kernel");
  allow_shared(kernel, shared_bytes);
  const int processors = device_attribute(device, cudaDevAttrMultiProcessorCount);
  return {resident_blocks(kernel, threads, shared_bytes) * processors,
          static_cast<std::uint16_t>((48 << 10) - attributes.sharedSizeBytes),
          attributes.ptxVersion >= 90 && CUDART_VERSION >= 12030};
}

inline void launch(const void* kernel, unsigned blocks, int threads, int shared_bytes, bool early,
                   Stream stream, void* argument) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const auto bytes = static_cast<std::size_t>(shared_bytes);
  const cudaLaunchConfig_t config{dim3(blocks), dim3(threads), bytes, stream, &overlap, early};
  check(cudaLaunchKernelExC(&config, kernel, &argument), "the launch");
}

// Waves and blocks.

#if defined(__CUDA_ARCH__)
inline constexpr int arch = __CUDA_ARCH__;
#else
inline constexpr int arch = 0;
#endif
inline constexpr int max_resident_threads = arch == 750                                  ? 1024
                                            : (arch > 800 && arch < 900) || arch >= 1100 ? 1536
                                                                                         : 2048;

// The second argument of __launch_bounds__. ptxas warns if a multiprocessor cannot hold as many.
template <int threads, int wanted>
inline constexpr int min_blocks_bound = std::min(wanted, max_resident_threads / threads);

template <class T>
__device__ __forceinline__ const T& reread(const T& argument) {
  return argument;
}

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

__device__ __forceinline__ LaneMask active_lanes() { return __activemask(); }
__device__ __forceinline__ int count_lanes(LaneMask lanes) { return __popc(lanes); }

__device__ __forceinline__ void sync_lanes(LaneMask lanes) { __syncwarp(lanes); }

__device__ __forceinline__ LaneMask ballot(LaneMask lanes, bool vote) {
  return __ballot_sync(lanes, vote) & lanes;
}

// The lanes whose label has the same low bits as the caller's. The whole wave calls it.
template <int bits>
__device__ __forceinline__ LaneMask match(int label) {
  return cub::MatchAny<bits>(label);
}

template <class T>
__device__ __forceinline__ T shuffle_up(LaneMask lanes, const T& value, int distance) {
  return cub::ShuffleUp<32>(Words<T>::of(value), distance, 0, lanes).value();
}

template <class T>
__device__ __forceinline__ T shuffle_from(LaneMask lanes, const T& value, int source) {
  return cub::ShuffleIndex<32>(Words<T>::of(value), source, lanes).value();
}

__device__ __forceinline__ int uniform(int value) { return value; }

inline constexpr bool has_dpp = false;
__device__ __forceinline__ bool has_earlier_fold(int lane, int reach) { return lane >= reach; }

template <class T>
__device__ __forceinline__ T earlier_fold(const T& value, int reach) {
  return shuffle_up(all_lanes, value, reach);
}

template <int threads, class T, class Op>
__device__ __forceinline__ T block_exclusive_scan(T value, Op op, T& prefix) {
  using Scan = cub::BlockScan<T, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  T total = value;
  Scan(storage).ExclusiveScan(value, value, op, total);
  if (threadIdx.x > 0) prefix = value;
  return total;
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

__device__ __forceinline__ int count_up_to(unsigned* counter, int period) {
  return static_cast<int>(atomicInc(counter, static_cast<unsigned>(period - 1)));
}

__device__ __forceinline__ void pause() {}

// Moving 16-byte packets between global and shared memory.

using Packet = uint4;

inline constexpr bool has_predication = true;
inline constexpr bool stages_asynchronously = arch >= 800;

// This is PTX for its L2 prefetch, which helps strided lines and __pipeline_memcpy_async lacks.
// With a branch around it in place of `wanted`, nvcc would compute each address afresh.
__device__ __forceinline__ void stage(Packet* shared, const Packet* global, bool wanted = true) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
      "  @p cp.async.cg.shared.global.L2::128B [%0], [%1], 16; }" ::"r"(address),
      "l"(global), "r"(int{wanted})
      : "memory");
}

// The same for a number of 4 or 8 bytes.
template <class T>
__device__ __forceinline__ void stage(T* shared, const T* global) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global),
               "n"(sizeof(T))
               : "memory");
}

__device__ __forceinline__ void await_staged() {
  if constexpr (stages_asynchronously) asm volatile("cp.async.wait_all;" ::: "memory");
}

__device__ __forceinline__ void await_loads() {}

template <bool nontemporal>
__device__ __forceinline__ Packet load_packet(const Packet* from) {
  return nontemporal ? __ldcs(from) : *from;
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

}  // namespace ksscan::impl::vendor
