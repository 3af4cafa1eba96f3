// cub::DeviceScan on all rows at once, with the row's number as the key.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_scan.cuh>

#include "peers/cub.hpp"

namespace bench {
namespace {

struct CubByKey {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (!is_forward_rows(job)) return;
    const auto keys = thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0),
                                                      RowOf{unsigned(job.shape.length)});
    const cudaStream_t stream = Exec().cuda_stream();
    enter_two_phase(race, "cub_by_key", [=](void* temporary, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveScanByKey(
          temporary, bytes, keys, job.in, job.out, CubOp<T, Op>{},
          static_cast<int>(job.shape.elements()), cuda::std::equal_to<>{}, stream);
    });
  }
};

const Entrant<CubByKey> entrant;

}  // namespace
}  // namespace bench
