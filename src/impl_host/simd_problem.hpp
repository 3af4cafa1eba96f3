// Which problems the vector kernels take, and how one is described to them.
#pragma once

#include <type_traits>

#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"
#include "simd.hpp"

namespace ksscan::impl::host {

template <class T>
constexpr Element element_for() {
  using enum Element;
  if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    if (std::is_signed_v<T>)
      return sizeof(T) == 1 ? i8 : sizeof(T) == 2 ? i16 : sizeof(T) == 4 ? i32 : i64;
    return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
  } else {
    return OneOf<T, Half>       ? f16
           : OneOf<T, BFloat16> ? bf16
           : OneOf<T, float>    ? f32
           : OneOf<T, double>   ? f64
                                : none;
  }
}

// Whether arithmetic in a lane at least as wide as Acc gives what arithmetic in Acc would.
template <class In, class Acc, class Out, class Op>
constexpr bool suits_lanes() {
  if (element_for<In>() == Element::none || element_for<Acc>() == Element::none ||
      element_for<Out>() == Element::none || OneOf<bool, Acc, Out> ||
      !OneOf<Op, Plus, Minimum, Maximum> || sizeof(In) > sizeof(Acc) || sizeof(Out) > sizeof(Acc)) {
    return false;
  }
  if (std::is_floating_point_v<Acc>) return Real<In> && Real<Out>;
  return Integer<In> && Integer<Acc> && Integer<Out> && (OneOf<Op, Plus> || OneOf<In, Acc>);
}

template <class P>
inline constexpr bool has_simd = false;
template <class Acc, class In, class Seed, class Out, class Total, class Op, class Owner>
inline constexpr bool
    has_simd<Problem<Source<Acc, Array<const In>, Seed>, Sink<Acc, Array<Out>, Total>, Op, Owner>> =
        suits_lanes<In, Acc, Out, Op>();
template <class Inner, class Search, class Op>
inline constexpr bool
    has_simd<Problem<SegmentedSource<Inner, Search>, SegmentedSink<Inner, Search>, Op>> =
        has_simd<Inner>;

// P is a problem without segments.
template <class P, class Search = NoSearch>
class SimdProblem final : public LineAccess {
 public:
  explicit SimdProblem(const P& problem) : problem_(problem), shape_(problem.shape) {}
  SimdProblem(const Shape& shape, const Segments<P, Search>& segments)
      : problem_(segments.inner),
        shape_(shape),
        segmented_(true),
        heads_(segments.heads),
        search_(segments.search) {}

  SimdScan scan() const {
    using Op = typename P::Op;
    return {.operation = OneOf<Op, Plus>      ? Operation::sum
                         : OneOf<Op, Minimum> ? Operation::min
                                              : Operation::max,
            .in_type = element_for<typename P::In>(),
            .lane = element_for<Lane>(),
            .out_type = element_for<typename P::Out>(),
            .shape = shape_,
            .in = problem_.source.memory.data,
            .in_layout = problem_.source.memory.layout,
            .out = problem_.sink.memory.data,
            .out_layout = problem_.sink.memory.layout,
            .exclusive = problem_.sink.exclusive,
            .common_seed = problem_.source.seeds.data == nullptr,
            .wants_total = problem_.sink.wants_total(),
            .segmented = segmented_,
            .heads = heads_.words,
            .lines = *this};
  }

  Index offset(const Layout& layout, Index line) const override {
    return offset_of(shape_, layout, line);
  }

  Index segment_of(Index element) const override { return search_(heads_, element); }

  void load_seeds(Index first, Index direction, Index count, void* seeds) const override {
    for (Index k = 0; k < count; ++k) {
      static_cast<Lane*>(seeds)[k] = static_cast<Lane>(problem_.seed(first + k * direction));
    }
  }

  void finish(Index first, Index direction, Index count, const void* totals) const override {
    const auto& sink = problem_.sink;
    if (problem_.shape.batch_rank == 1 && sink.total == nullptr && sink.ends.data == nullptr) {
      const Index pitch = sink.totals.layout.stride[0];
      const Index origin = sink.totals.layout.origin + first * pitch;
      for (Index k = 0; k < count; ++k) {
        const auto total = static_cast<Acc>(static_cast<const Lane*>(totals)[k]);
        sink.totals.store(origin + k * direction * pitch,
                          convert<typename decltype(sink.totals)::Item>(total));
      }
      return;
    }
    for (Index k = 0; k < count; ++k) {
      problem_.finish(first + k * direction, static_cast<Acc>(static_cast<const Lane*>(totals)[k]));
    }
  }

 private:
  using Acc = typename P::Acc;
  using Bits = unsigned_t<sizeof(Acc) < 4 ? 4 : sizeof(Acc)>;
  using Lane =
      std::conditional_t<Real<Acc>, Acc,
                         std::conditional_t<std::is_signed_v<Acc>, std::make_signed_t<Bits>, Bits>>;

  const P& problem_;
  const Shape& shape_;
  bool segmented_ = false;
  HeadMask heads_{};
  Search search_{};
};

template <class P>
auto simd_problem(const P& problem) {
  if constexpr (requires { problem.source.segments; }) {
    return SimdProblem(problem.shape, problem.source.segments);
  } else {
    return SimdProblem(problem);
  }
}

}  // namespace ksscan::impl::host
