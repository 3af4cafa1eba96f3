// What the scans in a user's kernel need from HIP and rocPRIM, beyond vendor.hpp.
// impl_cuda/in_kernel.hpp has the same names.
#pragma once

#include <rocprim/block/block_scan.hpp>

#include "vendor.hpp"

namespace ksscan::impl::vendor {

__device__ __forceinline__ int lane_id() { return static_cast<int>(__lane_id()); }

// A scan over a block of x * y * z threads, with a built-in operator on an arithmetic type.
template <class T, int x, int y, int z, bool raking, class Op>
class ShapedScan {
  using Algorithm = rocprim::block_scan_algorithm;
  using Scan =
      rocprim::block_scan<T, x, raking ? Algorithm::reduce_then_scan : Algorithm::using_warp_scan,
                          y, z>;

 public:
  // rocPRIM 6.4 deprecates the type behind this name, and offers no other.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
  struct Storage : Scan::storage_type {};
#pragma clang diagnostic pop

  template <bool inclusive>
  __device__ __forceinline__ static T scan(Storage& storage, T value, T neutral_value, T& total) {
    if constexpr (inclusive) Scan().inclusive_scan(value, value, total, storage, Op());
    else Scan().exclusive_scan(value, value, neutral_value, total, storage, Op());
    return value;
  }
};

}  // namespace ksscan::impl::vendor
