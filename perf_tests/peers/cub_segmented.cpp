// cub::DeviceSegmentedScan, which is newer than the CUB in CUDA 13.0.
#if __has_include(<cub/device/device_segmented_scan.cuh>)

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_segmented_scan.cuh>

#include "peers/cub.hpp"

namespace bench {
namespace {

template <class T, class Starts, class Op>
void enter_segments(Race& race, const T* in, T* out, Starts starts, Index count, Op op) {
  const cudaStream_t stream = Exec().cuda_stream();
  enter_two_phase(race, "cub_segmented", [=](void* temporary, std::size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedScan(temporary, bytes, in, out, starts,
                                                            starts + 1, count, op, stream);
  });
}

struct CubSegmented {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (!suits_a_block_per_row(job)) return;
    const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                        RowStart{int(job.shape.length)});
    enter_segments(race, job.in, job.out, starts, job.shape.outer, CubOp<T, Op>{});
  }

  static void enter(Race& race, const Segments& job) {
    enter_segments(race, job.in, job.out, job.offsets, job.count, cuda::std::plus<>{});
  }
};

const Entrant<CubSegmented> entrant;

}  // namespace
}  // namespace bench

#endif
