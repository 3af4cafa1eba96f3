#include "passes.hpp"

#include <Kokkos_Core.hpp>

#include <cstring>
#include <type_traits>

#include "target.hpp"

namespace ksscan::impl {
namespace {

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
KOKKOS_FORCEINLINE_FUNCTION To narrowed(Wide value, [[maybe_unused]] bool saturates) {
  if constexpr (may_wrap<To, Wide>) {
    if (saturates) return narrow<To, true>(value);
  }
  if constexpr (is_complex<Wide> && !is_complex<To>) {
    return {};  // no request has this conversion
  } else if constexpr (Real<Wide> && Integer<To> && !OneOf<To, bool>) {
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
using widest_t =
    std::conditional_t<Integer<T>, std::conditional_t<OneOf<T, std::uint64_t>, T, std::int64_t>,
                       std::conditional_t<Real<T>, double, Kokkos::complex<double>>>;

// The elements of one side of a conversion.
struct Side {
  TypeCode type;
  const void* data;
  Layout layout;
};

constexpr int host_run = 256;

// Converts up to `run` neighbours on the first axis for each index. All axes are batch axes.
template <int run>
struct ConvertRuns {
  Shape shape;
  Side from;  // without data, all its elements are `value`
  Side to;
  Scalar value;
  bool saturates;

  KOKKOS_FORCEINLINE_FUNCTION Index runs_in_row() const {
    return (shape.extent[0] + run - 1) / run;
  }

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index row = run == 1 ? 0 : index / runs_in_row();
    const Index first = (index - row * runs_in_row()) * run;
    const Index count = run == 1 ? 1 : Kokkos::min(Index{run}, shape.extent[0] - first);
    const Index source = offset_of(shape, from.layout, row * shape.extent[0] + first);
    const Index sink = offset_of(shape, to.layout, row * shape.extent[0] + first);
    const Index step = from.layout.stride[0];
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
    const Index step = to.layout.stride[0];
    with_type(to.type, to.data, [&](auto* items) {
      using To = std::remove_reference_t<decltype(*items)>;
      for (Index k = 0; k < count; ++k) items[first + k * step] = narrowed<To>(wide[k], saturates);
    });
  }
};

// Orders the axes as the output's memory does, and merges them where both arrays allow it.
template <int run>
ConvertRuns<run> in_runs(const Conversion& conversion) {
  const auto& [from, to, value, saturates] = conversion;
  Shape shape;
  Side source{from ? from.type : value.type, from.data, {}}, sink{to.type, to.data, {}};
  for (const int axis : to.axes_by_stride()) {
    if (axis >= to.rank) break;
    add_batch_axis(shape, to.extent[axis],
                   {{&source.layout, from.stride[axis]}, {&sink.layout, to.stride[axis]}});
  }
  return {shape, source, sink, value, saturates};
}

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
  for_each_index("", Loops{scan.target}, clear.shape.lines * (scan.segments ? offsets.count : 1),
                 clear);
}

void run_conversion(const Target& target, const Conversion& conversion) {
  const Index elements = conversion.to.size();
  if (elements == 0) return;
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (target.backend != KSSCAN_HOST)
    return for_each_index("", Loops{target}, elements, in_runs<1>(conversion));
#endif
  const auto runs = in_runs<host_run>(conversion);
  loop_on_host(Loops{target, 256}, elements / runs.shape.extent[0] * runs.runs_in_row(), runs);
}

Scalar converted(const Scalar& value, TypeCode type, bool saturates) {
  if (value.type == type && type != KSSCAN_BOOL) return value;
  Scalar result{type};
  ConvertRuns<host_run>{
      {}, {value.type, nullptr, {}}, {type, result.bytes, {}}, value, saturates}(0);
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

}  // namespace ksscan::impl
