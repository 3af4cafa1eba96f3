// What the GPU kernels need from HIP and rocPRIM. impl_cuda/vendor.hpp has the same names.
#pragma once

#include <hip/hip_runtime.h>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/intrinsics/warp_shuffle.hpp>

#include <cstddef>
#include <cstdint>

#include "../base/bits.hpp"
#include "../impl_vendor/runtime.hpp"
#include "tuning.hpp"

#define KSSCAN_IMPL_KERNEL_ARGUMENT const

namespace ksscan::impl::vendor {

inline constexpr const char* name = "hip";
inline constexpr const char* block_scan_name = "rocprim::block_scan";

// The host side.

inline constexpr std::size_t max_argument_bytes = 4096;

// A kernel may have all the LDS without asking.
inline void allow_shared(const void* /*kernel*/, int /*bytes*/) {}

// On RDNA, whose waves have 32 lanes, HIP counts work-group processors as multiprocessors, but its
// occupancy query divides the LDS of only one of a processor's two compute units. So the answer is
// doubled. That is too many if registers are the limit, and the surplus blocks then find no tile.
inline Prepared prepare(const void* kernel, int device, int threads, int shared_bytes) {
  const int units = device_attribute(device, hipDeviceAttributeMultiprocessorCount) *
                    (device_attribute(device, hipDeviceAttributeWarpSize) == 32 ? 2 : 1);
  return {resident_blocks(kernel, threads, shared_bytes) * units, 0, false};
}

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
  using Constant = const __attribute__((address_space(4))) char;
  auto* address = (Constant*)__builtin_amdgcn_kernarg_segment_ptr();
  asm volatile("" : "+s"(address));
  // No scalar load is under a word. Knowing the alignment, the compiler loads a byte's whole word.
  address = (Constant*)(reinterpret_cast<std::uintptr_t>(address) & ~std::uintptr_t{3});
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

// The second argument of __launch_bounds__.
template <int threads, int wanted>
inline constexpr int min_blocks_bound = wanted;

// This is HIP's warpSize, as rocPRIM's calls for it differ between releases and Clang 18 has no
// built-in.
__device__ __forceinline__ int wave_size() { return warpSize; }

using LaneMask = std::uint64_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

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

__device__ __forceinline__ LaneMask active_lanes() { return ballot(all_lanes, true); }
__device__ __forceinline__ int count_lanes(LaneMask lanes) { return __builtin_popcountll(lanes); }

// Clears the lanes whose label differs from the caller's in the low bits. The whole wave calls it.
template <int bits>
__device__ __forceinline__ LaneMask match(int label) {
  LaneMask others = 0;  // rocPRIM's match_any would not use the `ballot` above
  for (int bit = 1; bit < 1 << bits; bit *= 2)
    others |= ballot(all_lanes, (label & bit) != 0) ^ ((label & bit) != 0 ? all_lanes : 0);
  return ~others;
}

// All of `lanes` call a shuffle together. A value from any other lane is unspecified.
template <class T>
__device__ __forceinline__ T shuffle_up(LaneMask /*lanes*/, const T& value, int distance) {
  return rocprim::warp_shuffle_up(Words<T>::of(value), distance, wave_size()).value();
}

template <class T>
__device__ __forceinline__ T shuffle_from(LaneMask /*lanes*/, const T& value, int source) {
  return rocprim::warp_shuffle(Words<T>::of(value), source, wave_size()).value();
}

// A value that all lanes have, in a scalar register.
__device__ __forceinline__ int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

inline constexpr bool has_dpp = true;

// A step of a scan over the whole wave, whose reach doubles from 1. A lane that has an earlier fold
// gets that of the lanes just before those that it has folded. DPP shifts within rows of 16 lanes,
// and then broadcasts the last lane of a row.
__device__ __forceinline__ bool has_earlier_fold(int lane, int reach) {
  return reach < 16 ? (lane & 15) >= reach : (lane & reach) != 0;
}

template <class T>
__device__ __forceinline__ T earlier_fold(const T& value, int reach) {
  auto words = Words<T>::of(value);
  const auto move = [&]<int control>() {
#pragma unroll
    for (int k = 0; k < Words<T>::count; ++k) {
      const auto word = static_cast<int>(words.word[k]);
      if constexpr (control < 0) words.word[k] = __builtin_amdgcn_ds_swizzle(word, 15 << 5);
      else words.word[k] = __builtin_amdgcn_mov_dpp(word, control, 0xf, 0xf, false);
    }
  };
  constexpr int row_shift = 0x110;
  if (reach == 1) move.template operator()<row_shift + 1>();
  else if (reach == 2) move.template operator()<row_shift + 2>();
  else if (reach == 4) move.template operator()<row_shift + 4>();
  else if (reach == 8) move.template operator()<row_shift + 8>();
#if defined(__GFX9__)
  else if (reach == 16) move.template operator()<0x142>();  // row_bcast:15
  else move.template operator()<0x143>();                   // row_bcast:31
#else                                                       // RDNA has no such broadcast
  else if (reach == 16) move.template operator()<-1>();
  else return shuffle_from(all_lanes, value, 31);
#endif
  return words.value();
}

// Returns the total. `prefix` comes in as the neutral value, and becomes the thread's exclusive
// prefix. A barrier must separate two scans. The operator also sees junk, whose results are
// dropped.
template <int threads, class T, class Op>
__device__ __forceinline__ T block_exclusive_scan(T value, Op op, T& prefix) {
  using Scan = rocprim::block_scan<T, threads, rocprim::block_scan_algorithm::using_warp_scan>;
  T total = value;
  Scan().exclusive_scan(value, prefix, T(prefix), total, op);
  return total;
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

// Whether a lane can skip an access at no cost.
inline constexpr bool has_predication = false;

// Whether there is a `stage`, which starts a copy that `await_staged` waits for.
inline constexpr bool stages_asynchronously = false;

template <class T>
__device__ void stage(T* shared, const T* global, bool wanted = true);
__device__ __forceinline__ void await_staged() {}

// Waits for all loads. One counter serves loads and stores, so a wait that the compiler puts at a
// load's first use is also one for every access that may have started since.
__device__ __forceinline__ void await_loads() {
#if !defined(__GFX12__)
  __builtin_amdgcn_s_waitcnt(0);
#endif
}

// `nontemporal` tells the caches that the packet will not be read again.
template <bool nontemporal>
__device__ __forceinline__ Packet load_packet(const Packet* from) {
  if constexpr (nontemporal) return __builtin_nontemporal_load(from);
  else return *from;
}

__device__ __forceinline__ void store_packet(Packet* global, const Packet& packet) {
  *global = packet;
}

// Turns off the prefetch of partly written sectors, which is not known to help on AMD.
inline constexpr int sector_bytes = 1;

__device__ __forceinline__ void prefetch_sector(const void* /*global*/) {}

}  // namespace ksscan::impl::vendor
