// rocPRIM's device-wide scans and selection.
#include <rocprim/rocprim.hpp>

#include "peers/vendor.hpp"

namespace bench {
namespace {

struct ToFloat {
  template <class T>
  KOKKOS_FUNCTION float operator()(const T& value) const {
    return value;
  }
};

// rocPRIM accumulates in the type of its input.
template <class Iterator>
auto widened(Iterator in) {
  if constexpr (sizeof(*in) == 2) {
    return rocprim::transform_iterator<Iterator, ToFloat, float>(in, ToFloat{});
  } else {
    return in;
  }
}

template <class T, class Op>
using RocprimOp = std::conditional_t<Lines<T, Op>::is_sum, rocprim::plus<Wide<T>>, Bare<Op>>;

template <class T, class Op>
hipError_t scan_row(const Lines<T, Op>& job, Index row, void* temporary, std::size_t& bytes,
                    hipStream_t stream) {
  const Index n = job.shape.length;
  const T* const in = job.in + row * n;
  T* const out = job.out + row * n;
  const RocprimOp<T, Op> op{};
  if constexpr (Lines<T, Op>::has_variants) {
    if (job.exclusive) {
      return rocprim::exclusive_scan(temporary, bytes, widened(in), out, 0.0F, n, op, stream);
    }
    if (job.reverse) {
      return rocprim::inclusive_scan(temporary, bytes,
                                     widened(rocprim::make_reverse_iterator(in + n)),
                                     rocprim::make_reverse_iterator(out + n), n, op, stream);
    }
  }
  return rocprim::inclusive_scan(temporary, bytes, widened(in), out, n, op, stream);
}

template <class T, class Starts, class Op>
void enter_segments(Race& race, const T* in, T* out, Starts starts, Index count, Op op) {
  const hipStream_t stream = Exec().hip_stream();
  enter_two_phase(race, "rocprim_segmented", [=](void* temporary, std::size_t& bytes) {
    return rocprim::segmented_inclusive_scan(temporary, bytes, widened(in), out,
                                             static_cast<unsigned>(count), starts, starts + 1, op,
                                             stream);
  });
}

struct Rocprim {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    const hipStream_t stream = Exec().hip_stream();
    const RocprimOp<T, Op> op{};
    if (job.shape.inner == 1 && suits_a_call_per_line(job.shape)) {
      enter_two_phase(race, "rocprim", [=](void* temporary, std::size_t& bytes) {
        hipError_t error = hipSuccess;
        for (Index row = 0; row < job.shape.outer && error == hipSuccess; ++row) {
          error = scan_row(job, row, temporary, bytes, stream);
        }
        return error;
      });
    }
    if (is_forward_rows(job)) {
      const auto keys = rocprim::make_transform_iterator(rocprim::counting_iterator<unsigned>(0),
                                                         RowOf{unsigned(job.shape.length)});
      enter_two_phase(race, "rocprim_by_key", [=](void* temporary, std::size_t& bytes) {
        return rocprim::inclusive_scan_by_key(temporary, bytes, keys, widened(job.in), job.out,
                                              job.shape.elements(), op,
                                              rocprim::equal_to<unsigned>{}, stream);
      });
    }
    if (suits_a_block_per_row(job)) {
      const auto starts = rocprim::make_transform_iterator(rocprim::counting_iterator<int>(0),
                                                           RowStart{int(job.shape.length)});
      enter_segments(race, job.in, job.out, starts, job.shape.outer, op);
    }
  }

  // The input's buffer has room for the one more count that this reads and ignores.
  static void enter(Race& race, const Offsets& job) {
    const hipStream_t stream = Exec().hip_stream();
    enter_two_phase(race, "rocprim", [=](void* temporary, std::size_t& bytes) {
      return rocprim::exclusive_scan(temporary, bytes, job.counts, job.out, Index{0}, job.n + 1,
                                     rocprim::plus<Index>{}, stream);
    });
  }

  static void enter(Race& race, const Selection& job) {
    const hipStream_t stream = Exec().hip_stream();
    enter_two_phase(race, "rocprim", [=](void* temporary, std::size_t& bytes) {
      return rocprim::select(temporary, bytes, rocprim::counting_iterator<int>(0), job.out,
                             job.count, job.n, job.keep, stream);
    });
  }

  static void enter(Race& race, const Segments& job) {
    enter_segments(race, job.in, job.out, job.offsets, job.count, rocprim::plus<float>{});
  }
};

const Entrant<Rocprim> entrant;

}  // namespace
}  // namespace bench
