// cub::DeviceScan, with a call for each contiguous line, and cub::DeviceSelect.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "peers/cub.hpp"

namespace bench {
namespace {

template <class T, class Op>
cudaError_t scan_row(const Lines<T, Op>& job, bool from_zero, Index row, void* temporary,
                     std::size_t& bytes, cudaStream_t stream) {
  const int n = job.shape.length;
  const T* const in = job.in + row * n;
  T* const out = job.out + row * n;
  const CubOp<T, Op> op;
  if constexpr (Lines<T, Op>::has_variants) {
    if (job.exclusive) {
      return cub::DeviceScan::ExclusiveScan(temporary, bytes, in, out, op, 0.0F, n, stream);
    }
    if (job.reverse) {
      return cub::DeviceScan::InclusiveScan(temporary, bytes, thrust::make_reverse_iterator(in + n),
                                            thrust::make_reverse_iterator(out + n), op, n, stream);
    }
  }
  if constexpr (Lines<T, Op>::is_sum) {
    if (from_zero) {
      return cub::DeviceScan::InclusiveScanInit(temporary, bytes, in, out, op, Wide<T>{0}, n,
                                                stream);
    }
  }
  return cub::DeviceScan::InclusiveScan(temporary, bytes, in, out, op, n, stream);
}

struct CubScan {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (job.shape.inner > 1 || !suits_a_call_per_line(job.shape)) return;
    const cudaStream_t stream = Exec().cuda_stream();
    const auto add = [&](const char* name, bool from_zero) {
      enter_two_phase(race, name, [=](void* temporary, std::size_t& bytes) {
        cudaError_t error = cudaSuccess;
        for (Index row = 0; row < job.shape.outer && error == cudaSuccess; ++row) {
          error = scan_row(job, from_zero, row, temporary, bytes, stream);
        }
        return error;
      });
    };
    add("cub", false);
    if (Lines<T, Op>::is_sum && !job.exclusive && !job.reverse) add("cub_init", true);
  }

  // The input's buffer has room for the one more count that this reads and ignores.
  static void enter(Race& race, const Offsets& job) {
    const cudaStream_t stream = Exec().cuda_stream();
    enter_two_phase(race, "cub", [=](void* temporary, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveScan(temporary, bytes, job.counts, job.out,
                                            cuda::std::plus<>{}, Index{0},
                                            static_cast<int>(job.n + 1), stream);
    });
  }

  static void enter(Race& race, const Selection& job) {
    const cudaStream_t stream = Exec().cuda_stream();
    enter_two_phase(race, "cub", [=](void* temporary, std::size_t& bytes) {
      return cub::DeviceSelect::If(temporary, bytes, thrust::counting_iterator<int>(0), job.out,
                                   job.count, job.n, job.keep, stream);
    });
  }
};

const Entrant<CubScan> entrant;

}  // namespace
}  // namespace bench
