// A block for each run of segments of one short line. It needs no search and no look-back, which
// would take longer than the scan. If the run's segments are all short, each gets a thread. A long
// one is left to one block, whose time the length of the line limits.
#pragma once

#include <algorithm>

#include "../problem/line.hpp"
#include "../problem/segmented.hpp"
#include "block_scan.hpp"
#include "thread_items.hpp"

namespace ksscan::impl::gpu {

template <class Tuning, class P>
struct SegmentKernel {
  using Inner = decltype(P::source.segments.inner);
  using Heads = decltype(P::source.segments.heads);
  using Acc = typename Inner::Acc;
  using Wide = carry_t<typename Inner::Op, Acc>;

  static constexpr const char* name = "a block per run of segments";
  static constexpr int threads = Tuning::segment_threads;
  static constexpr int min_blocks = 1;
  static constexpr int items = Tuning::segment_items;

  Inner inner;
  Heads heads;
  // The segments of a block, which on average fill three quarters of a turn of its loop.
  int share = static_cast<int>(
      std::clamp<Index>(3 * threads * items * heads.count / (4 * heads.length), 1, threads));

  explicit SegmentKernel(const P& given)
      : inner(given.source.segments.inner), heads(given.source.segments.heads) {}

  static bool suits(const P& given) {
    const Index most = std::min<Index>(Tuning::short_segmented_line,
                                       given.source.segments.heads.count * threads * items);
    return given.shape.lines == 1 && given.shape.length <= most;
  }

  Index blocks() const { return divide_up<Index>(heads.count, share); }

  __device__ __forceinline__ void operator()() const {
    __shared__ int begins[threads + 1];
    __shared__ Uninitialized<Acc, threads> ends;  // a segment's seed, and later its total
    __shared__ bool all_short;
    if (thread_index() == 0) all_short = true;
    __syncthreads();
    const Index first = Index{blockIdx.x} * share;
    const auto count = static_cast<int>(Kokkos::min<Index>(share, heads.count - first));
    const int own = Kokkos::min(thread_index(), count - 1);
    const Index segment = heads.segment(first + own);
    const auto begin = static_cast<int>(heads.begin(first + own));
    const auto end = static_cast<int>(heads.begin(first + own + 1));
    ends[thread_index()] =
        Heads::ends == SegmentEnds::both ? inner.seed(segment) : inner.source.common_seed;
    begins[thread_index()] = thread_index() < count ? begin : end;
    if (thread_index() == threads - 1) begins[threads] = end;
    if (end - begin > 2 * Tuning::line_loads) all_short = false;
    if (thread_index() < count) heads(segment == 0 && heads.is_bad(0) ? 0 : segment + 1);
    __syncthreads();

    if (!all_short) {
      auto carry = placeholder<Flagged<Wide>>();
#pragma unroll 1
      for (int base = begins[0]; base < begins[threads]; base += threads * items)
        scan(base, begins, &ends[0], carry);
    } else if (thread_index() < count) {
      ends[own] = Line<Inner>(inner, 0).template scan<Tuning::line_loads>(
          begin, end, convert<typename ThreadItems<Inner>::Running>(ends[own]), true);
    }

    if (Heads::ends == SegmentEnds::none || !inner.sink.wants_total() || thread_index() >= count)
      return;
    if (begin == end) inner.finish_empty(segment);
    else inner.finish(segment, ends[own]);
  }

  // One turn of the loop, in which each thread takes consecutive elements from `base` on. Places
  // past the last are flagged as heads, so the operator is never called on them.
  __device__ __forceinline__ void scan(int base, const int* begins, Acc* ends,
                                       Flagged<Wide>& carry) const {
    const SegmentedOp<const typename Inner::Op&> op{inner.op};
    const Line<Inner> elements(inner, 0);
    const int first = base + thread_index() * items;
    const int last = begins[threads] - 1;
    Uninitialized<Flagged<Acc>, items> x;
    int ranks[items] = {};
#pragma unroll
    for (int k = 0; k < items; ++k) x[k].value = elements.read(Kokkos::min(first + k, last));
#pragma unroll 1
    for (int reach = threads / 2; reach > 0; reach /= 2) {
#pragma unroll
      for (int k = 0; k < items; ++k) ranks[k] += begins[ranks[k] + reach] <= first + k ? reach : 0;
    }
#pragma unroll
    for (int k = 0; k < items; ++k) {
      x[k].head = begins[ranks[k]] == first + k;
      if (first + k > last) x[k].head = 1;
      else if (x[k].head && inner.seeded())
        x[k].value = combine(inner.op, ends[ranks[k]], x[k].value);
      if (k > 0) x[k] = op(x[k - 1], x[k]);
    }

    auto prefix = x[0];
    const auto total =
        convert<Flagged<Wide>>(scan_block<threads, false>(op, x[items - 1], threads, prefix));
    if (base > begins[0]) {
      const auto earlier = convert<Flagged<Acc>>(carry);
      prefix = thread_index() > 0 ? op(earlier, prefix) : earlier;
    }
    if (base + threads * items <= last) carry = base > begins[0] ? op(carry, total) : total;
    Acc before = prefix.value;
#pragma unroll
    for (int k = 0; k < items; ++k) {
      if (first + k > last) break;
      const Acc after = op(prefix, x[k]).value;
      if (begins[ranks[k]] == first + k) before = ends[ranks[k]];
      elements.write(first + k, before, after);
      x[k].value = before = after;
    }
    __syncthreads();  // totals take the place of seeds
#pragma unroll
    for (int k = 0; k < items; ++k) {
      if (first + k <= last && begins[ranks[k] + 1] == first + k + 1) ends[ranks[k]] = x[k].value;
    }
    __syncthreads();
  }
};

}  // namespace ksscan::impl::gpu
