#include "passes.hpp"

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "../run/data_errors.hpp"
#include "../run/masks.hpp"
#include "segments.hpp"
#include "target.hpp"

namespace ksscan::impl {
namespace {

// Up to `grain` indices are not worth threads.
template <class Functor>
void loop_on_host(const Target& target, Index count, Index grain, const Functor& functor) {
  auto work = [&](int rank, int size) {
    for (Index i = count * rank / size; i < count * (rank + 1) / size; ++i) functor(i);
  };
  const host::Workers workers = workers_of(target);
  if (workers.count == 1 || count <= grain) return work(0, 1);
  const auto job = [](void* context, int rank, int size) {
    (*static_cast<decltype(work)*>(context))(rank, size);
  };
  workers.launch(workers.count, job, &work);
}

// Calls functor(i) for each i below `count`, which is positive. Unlike for_each_index, it needs no
// initialised Kokkos.
template <class Functor>
void loop(const Target& target, Index count, const Functor& functor) {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (target.backend != KSSCAN_HOST) return loop_on_gpu(queue_of(target), count, functor);
#endif
  loop_on_host(target, count, 16384, functor);
}

// Calls use(elements), with `data` as a pointer to the type that `type` names.
template <class Use>
KOKKOS_FORCEINLINE_FUNCTION void with_type(TypeCode type, const void* data, const Use& use) {
  switch (type) {
#define KSSCAN_IMPL_CASE(code, T, ...) \
  case code:                           \
    return use(static_cast<T*>(const_cast<void*>(data)));
    KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_CASE)
#undef KSSCAN_IMPL_CASE
  }
}

template <class To, class Wide>
KOKKOS_FORCEINLINE_FUNCTION To narrowed(Wide value) {
  if constexpr (Real<Wide> && Integer<To> && !OneOf<To, bool>) {
    if (value >= 0x1p63) {
      const bool fits = OneOf<To, std::uint64_t> && value < 0x1p64;
      return fits ? static_cast<To>(static_cast<std::uint64_t>(value)) : highest<To>();
    }
    if (value >= -0x1p63) return static_cast<To>(static_cast<std::int64_t>(value));
    return value < 0 ? lowest<To>() : To{0};
  } else {
    return convert<To>(value);
  }
}

// The type that holds any value of T's kind. Conversions pass through it, so that there is a loop
// for each type and not for each pair.
template <class T>
using widest_t = std::conditional_t<Real<T>, double,
                                    std::conditional_t<OneOf<T, std::uint64_t>, T, std::int64_t>>;

// The elements of one side of a conversion.
struct Side {
  TypeCode type;
  const void* data;
  Layout layout;
};

constexpr int host_run = 256;

// Converts up to `run` consecutive elements of a line for each index.
template <int run>
struct ConvertRuns {
  Shape shape;
  Side from;  // without data, all its elements are `value`
  Side to;
  Scalar value;
  bool saturates;

  KOKKOS_FORCEINLINE_FUNCTION Index runs_in_line() const { return (shape.length + run - 1) / run; }

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index line = shape.lines == 1 ? 0 : index / runs_in_line();
    const Index first = (index - line * runs_in_line()) * run;
    const Index count = run == 1 ? 1 : Kokkos::min(Index{run}, shape.length - first);
    const Index source = offset_of(shape, from.layout, line) + first * from.layout.step;
    const Index sink = offset_of(shape, to.layout, line) + first * to.layout.step;
    const Index step = from.layout.step;
    with_type(from.type, from.data, [&](auto* items) {
      std::remove_reference_t<decltype(*items)> constant;
      if (items == nullptr)
        items = static_cast<decltype(items)>(
            memcpy(static_cast<void*>(&constant), value.bytes, sizeof constant));
      using Wide = widest_t<decltype(constant)>;
      Wide wide[run];
      for (Index k = 0; k < count; ++k) wide[k] = convert<Wide>(value_of(items[source + k * step]));
      store(wide, sink, count);
    });
  }

  template <class Wide>
  KOKKOS_FUNCTION void store(const Wide* wide, Index first, Index count) const {
    const Index step = to.layout.step;
    with_type(to.type, to.data, [&](auto* items) {
      using To = std::remove_reference_t<decltype(*items)>;
      for (Index k = 0; k < count; ++k)
        items[first + k * step] = saturates ? narrow<To, true>(wide[k]) : narrowed<To>(wide[k]);
    });
  }
};

// Orders the axes as the output's memory does, and merges them where both arrays allow it.
template <int run>
ConvertRuns<run> in_runs(const Conversion& conversion) {
  const auto& [from, to, value, saturates] = conversion;
  std::array<std::array<Index, 3>, max_rank> axes{};  // by the size of their stride in `to`
  std::size_t count = 0;
  for (int axis = 0; axis < to.rank; ++axis) {
    if (to.extent[axis] > 1) axes[count++] = {std::abs(to.stride[axis]), to.extent[axis], axis};
  }
  for (std::size_t k = count; k < axes.size(); ++k) axes[k][0] = INT64_MAX;
  std::ranges::sort(axes);

  ConvertRuns<run> runs{{.length = 1},
                        {from ? from.type : value.type, from.data, {.step = 0}},
                        {to.type, to.data, {}},
                        value,
                        saturates};
  Shape& shape = runs.shape;
  Index* extent = &shape.length;
  Index* from_stride = &runs.from.layout.step;
  Index* to_stride = &runs.to.layout.step;
  for (std::size_t k = 0; k < count; ++k) {
    const Index axis = axes[k][2];
    const bool continues = k > 0 && from.stride[axis] == *from_stride * *extent &&
                           to.stride[axis] == *to_stride * *extent;
    if (!continues && k > 0) {
      extent = &shape.extent[shape.batch_rank];
      from_stride = &runs.from.layout.stride[shape.batch_rank];
      to_stride = &runs.to.layout.stride[shape.batch_rank++];
    }
    if (!continues) {
      *from_stride = from.stride[axis];
      *to_stride = to.stride[axis];
    }
    *extent *= to.extent[axis];
  }
  shape.lines = to.size() / shape.length;
  return runs;
}

// The problem for MarkSegments, where the totals of empty segments are written already.
struct NoTotals {
  struct {
    KOKKOS_FUNCTION bool wants_total() const { return false; }
  } sink;

  KOKKOS_FUNCTION void finish_empty(Index /*line*/) const {}
};

// Writes 0 to the first output of a line or segment for each index.
struct ClearFirst {
  Shape shape;
  Side out;
  SegmentOffsets<std::int64_t> offsets;  // without data, a line is one segment

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index i = offsets.offsets.data != nullptr ? offsets.begin(index / shape.lines) : 0;
    if (i < 0 || i >= shape.length) return;
    const Index place = offset_of(shape, out.layout, index % shape.lines) + i * out.layout.step;
    with_type(out.type, out.data, [&](auto* items) {
      items[place] = convert<std::remove_reference_t<decltype(*items)>>(0.0F);
    });
  }
};

}  // namespace

void clear_first_outputs(const Job& job) {
  const Request& scan = job.request;
  const auto offsets = segment_offsets(scan);
  const ClearFirst clear{
      job.geometry.shape, {scan.out.type, scan.out.data, job.geometry.out}, offsets};
  loop(scan.target, clear.shape.lines * (scan.segments ? offsets.count : 1), clear);
}

void run_conversion(const Target& target, const Conversion& conversion) {
  const Index elements = conversion.to.size();
  if (elements == 0) return;
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (target.backend != KSSCAN_HOST)
    return loop_on_gpu(queue_of(target), elements, in_runs<1>(conversion));
#endif
  const auto runs = in_runs<host_run>(conversion);
  loop_on_host(target, runs.shape.lines * runs.runs_in_line(), 256, runs);
}

Scalar converted(const Scalar& value, TypeCode type, bool saturates) {
  if (value.type == type && type != KSSCAN_BOOL) return value;
  Scalar result{type};
  const Side from{value.type, nullptr, {.step = 0}};
  ConvertRuns<host_run>{{.length = 1}, from, {type, result.bytes, {}}, value, saturates}(0);
  return result;
}

Scalar identity_of(std::int32_t op, TypeCode type) {
  // Infinities saturate to the ends of an integer's range.
  const double infinity = Kokkos::Experimental::infinity_v<double>;
  const bool falls = op == KSSCAN_LOGADDEXP || (op == KSSCAN_MAX && type != KSSCAN_BOOL);
  const double value = op == KSSCAN_PRODUCT ? 1
                       : op == KSSCAN_MIN   ? infinity
                       : falls              ? -infinity
                                            : 0;
  Scalar real{KSSCAN_FLOAT64};
  std::memcpy(real.bytes, &value, sizeof value);
  return converted(real, type);
}

void mark_heads(const Job& job) {
  const auto offsets = segment_offsets(job.request);
  const HeadMask heads{job.heads};
  const SegmentRanks ranks{job.ranks};
  const Target& target = job.request.target;
  const ClearHeads clear{heads, ranks, offsets.length};
  loop(target, clear.count(), clear);
  const MarkSegments<NoTotals, std::int64_t> mark{
      {}, 1, heads, ranks, offsets, make_signal(c_call, job.request.segments, nullptr)};
  loop(target, mark.count(), mark);
}

}  // namespace ksscan::impl
