// Scans of values that the threads of a block or team hold in registers.
#pragma once

#include "in_kernel/dispatch.hpp"
#include "in_kernel/registers.hpp"
#include "operators.hpp"
#include "options.hpp"

namespace ksscan {

enum class BlockAlgorithm : unsigned char {
  warp_scans,  ///< Every wave scans its own values: the least latency and shared memory.
  raking,      ///< One wave scans all the values in shared memory: the least work.
};

/// In place of `init`: the first operand is `callback(total of the block's values)`. The first wave
/// calls it, and the first thread's result counts, so a callback with state can chain tiles.
template <class Function>
KOKKOS_INLINE_FUNCTION auto prefix(Function&& callback) {
  return impl::Option<impl::Role::init, impl::Callback<std::remove_reference_t<Function>>>{
      {&callback}};
}

/// Scans in T (in float, for a 16-bit T) over a block of x * y * z threads, x fastest. All of them
/// make each call:
///
///   inclusive_sum(in, out, options...)    inclusive_scan(in, out, op, options...)
///   exclusive_sum(in, out, options...)    exclusive_scan(in, out, op, options...)
///
/// `in` and `out` are a value each, or an array each of a thread's consecutive items. Scans may
/// follow each other on the same storage with no barrier between them.
template <class T, int x, BlockAlgorithm algorithm = BlockAlgorithm::warp_scans, int y = 1,
          int z = 1>
class BlockScan
    : public impl::RegisterScans<
          impl::RawBlock<
              impl::BlockShape<impl::widened_t<T>, x, y, z, algorithm == BlockAlgorithm::raking>>,
          T> {
  static_assert(x > 0 && y > 0 && z > 0 && x * y * z <= 1024,
                "ksscan::BlockScan: a block has from 1 to 1,024 threads");

  using Shape = impl::BlockShape<impl::widened_t<T>, x, y, z, algorithm == BlockAlgorithm::raking>;
  using Base = impl::RegisterScans<impl::RawBlock<Shape>, T>;

 public:
  /// Shared memory for the scans. It needs no initialisation.
  using Storage = typename Shape::Storage;

  /// In a HIP or CUDA kernel, with shared memory of its own or the caller's.
  KOKKOS_FORCEINLINE_FUNCTION BlockScan() : Base(impl::RawBlock<Shape>()) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit BlockScan(Storage& storage)
      : Base(impl::RawBlock<Shape>(&storage)) {}

  /// The same calls over the threads of a Kokkos team, on any back end. The team may have any size,
  /// but a GPU is fastest with x * y * z threads of one vector lane. A Storage may follow it.
  template <impl::TeamHandle Team, impl::OneOf<Storage>... Given>
  KOKKOS_FORCEINLINE_FUNCTION static auto of(const Team& team, Given&... storage) {
    const auto block = impl::team_block<Shape>(team, &storage...);
    return impl::RegisterScans<std::remove_const_t<decltype(block)>, T>(block);
  }
};

}  // namespace ksscan
