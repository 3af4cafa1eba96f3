// What the scans in a user's kernel need from CUDA and CUB, beyond vendor.hpp.
// impl_hip/in_kernel.hpp has the same names.
#pragma once

#include <cub/block/block_scan.cuh>
#include <cuda/std/functional>

#include <type_traits>

#include "../operators.hpp"
#include "vendor.hpp"

namespace ksscan::impl::vendor {

__device__ __forceinline__ int lane_id() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// A scan over a block of x * y * z threads, with a built-in operator on an arithmetic type.
template <class T, int x, int y, int z, bool raking, class Op>
class ShapedScan {
  // CUB has shorter code for its own sum, which wraps only if it is unsigned.
  static constexpr bool sum = OneOf<Op, Plus>;
  using Value = std::conditional_t<sum && Integer<T>, unsigned_t<sizeof(T)>, T>;
  using Function = std::conditional_t<sum, ::cuda::std::plus<>, Op>;
  using Scan =
      cub::BlockScan<Value, x, raking ? cub::BLOCK_SCAN_RAKING : cub::BLOCK_SCAN_WARP_SCANS, y, z>;

 public:
  using Storage = typename Scan::TempStorage;

  template <bool inclusive>
  __device__ __forceinline__ static T scan(Storage& storage, T own, T neutral_value, T& total) {
    auto value = static_cast<Value>(own);
    Value aggregate;
    if constexpr (inclusive) {
      Scan(storage).InclusiveScan(value, value, Function(), aggregate);
    } else {
      Scan(storage).ExclusiveScan(value, value, static_cast<Value>(neutral_value), Function(),
                                  aggregate);
    }
    total = static_cast<T>(aggregate);
    return static_cast<T>(value);
  }
};

}  // namespace ksscan::impl::vendor
