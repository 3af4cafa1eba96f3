// Which problems the SIMD kernel takes, and how one is described to it.
#pragma once

#include <type_traits>

#include "../../problem/offsets.hpp"
#include "../../problem/problem.hpp"
#include "../../problem/running.hpp"
#include "../lines.hpp"
#include "kernel.hpp"

namespace ksscan::impl::host {

template <class T>
constexpr Element element_for() {
  using enum Element;
  if constexpr (OneOf<T, bool, BoolByte>) {
    return flag;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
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

// The sink is a Sink or is derived from one, so an output depends on one result alone.
template <class P>
concept SuitsSimd = OneOf<typename P::Op, Plus, Minimum, Maximum> &&
                    (OneOf<typename P::Acc, float, double> ||
                     (std::is_integral_v<typename P::Acc> && sizeof(typename P::Acc) <= 8 &&
                      !OneOf<typename P::Acc, bool>)) &&
                    requires(const P& problem) { problem.sink.totals; };

template <class P>
class TypedSimdProblem final : public SimdProblem {
  using Acc = typename P::Acc;
  using Op = typename P::Op;
  using Bits = unsigned_t<(sizeof(Acc) < 4 ? 4 : sizeof(Acc))>;
  using Lane = std::conditional_t<Real<Acc>, Acc, Bits>;
  using Compared =
      std::conditional_t<Integer<Acc> && std::is_signed_v<Acc>, std::make_signed_t<Bits>, Lane>;

 public:
  // With `heads`, the lines of `by_line` are the segments. Otherwise it is `problem`.
  TypedSimdProblem(const P& problem, const P& by_line, const Heads* heads, Order order)
      : SimdProblem(describe(problem, heads, order)), problem_(by_line) {}

  static Facts describe(const P& problem, const Heads* heads, Order order) {
    std::uint64_t doubtful_bits = 0;
    if constexpr (TestsOffsets<P>) doubtful_bits = problem.sink.doubtful_bits();
    return {.shape = problem.shape,
            .in = array(problem.source.memory, true),
            .out = array(problem.sink.memory, sizeof(typename P::Out) <= sizeof(Acc) || Real<Acc>),
            .lane = element_for<Compared>(),
            .operation = OneOf<Op, Plus>      ? Operation::sum
                         : OneOf<Op, Minimum> ? Operation::min
                                              : Operation::max,
            .has_columns = has_columns(problem, heads),
            .exclusive = problem.sink.exclusive,
            .seeds_vary = problem.source.seeds_vary(),
            .wants_total = problem.sink.wants_total(),
            .reproducible = order == Order::reproducible,
            .doubtful_bits = doubtful_bits,
            .heads = heads};
  }

  void load(Index offset, Axis inner, Axis outer, void* lanes) const override {
    for_each<decltype(P::source.memory)>(
        problem_, offset, inner, outer, static_cast<Lane*>(lanes),
        [](const P& p, Index at, Lane& lane) {
          lane = static_cast<Lane>(p.source.decode(p.source.memory.load(at), 0));
        });
  }

  void store(Index offset, Axis inner, Axis outer, const void* lanes) const override {
    for_each<decltype(P::sink.memory)>(
        problem_, offset, inner, outer, static_cast<const Lane*>(lanes),
        [](const P& p, Index at, Lane lane) {
          p.sink.memory.store(at, p.sink.encode_output(static_cast<Acc>(lane)));
        });
  }

  void load_seeds(LineRange lines, void* lanes) const override {
    host::load_seeds(problem_, lines, static_cast<Lane*>(lanes));
  }

  void store_totals(LineRange lines, const void* lanes) const override {
    host::store_totals(problem_, lines, static_cast<const Lane*>(lanes));
  }

  void load_empty_total(Index line, void* lane) const override {
    const Acc total = problem_.source.seeded ? problem_.seed(line) : identity<Op, Acc>();
    *static_cast<Lane*>(lane) = static_cast<Lane>(total);
  }

  void saw_doubtful_bits() const override {
    if constexpr (TestsOffsets<P>) problem_.sink.suspect();
  }

 private:
  // The library converts as `static_cast` does between an element and a lane. For a sum that gives
  // what a conversion through Acc would, unless an output is wider than that.
  template <class Memory>
  static SimdArray array(const Memory& memory, [[maybe_unused]] bool may_cast) {
    using Item = typename Memory::Item;
    if constexpr (Addressable<std::remove_cvref_t<decltype(impl::destination(memory))>>) {
      if (is_dry_run(memory)) return {nullptr, Element::none, sizeof(Item), memory.layout};
      const bool casts =
          Real<Item> == Real<Acc> && (OneOf<Op, Plus> || Real<Acc> || OneOf<Item, Acc>);
      return {impl::destination(memory).data,
              casts && may_cast ? element_for<Item>() : Element::none, sizeof(Item), memory.layout};
    } else {
      return {nullptr, Element::none, sizeof(Acc), memory.layout};
    }
  }

  // `problem` is restrict so that a function's Views stay in registers across stores. A function
  // has one line, and its constant strides let the compiler vectorise it.
  template <class Memory, class T, class Visit>
  [[gnu::noinline]] static void for_each(const P& __restrict problem, Index offset, Axis inner,
                                         [[maybe_unused]] Axis outer, T* __restrict lanes,
                                         Visit visit) {
    if constexpr (!calls_function<Memory>) {
      for (Index j = 0; j < outer.count; ++j, offset += outer.stride, lanes += outer.lane_stride) {
        for (Index k = 0; k < inner.count; ++k) {
          visit(problem, offset + k * inner.stride, lanes[k * inner.lane_stride]);
        }
      }
    } else if (inner.stride > 0) {
      for (Index k = 0; k < inner.count; ++k) visit(problem, offset + k, lanes[k]);
    } else {
      for (Index k = 0; k < inner.count; ++k) visit(problem, offset - k, lanes[k]);
    }
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
