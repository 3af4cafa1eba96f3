// Builds a Problem from a call's arguments.
#pragma once

#include <Kokkos_Core.hpp>

#include <optional>
#include <type_traits>

#include "../problem/checked.hpp"
#include "../problem/offsets.hpp"
#include "../problem/problem.hpp"
#include "arrange.hpp"
#include "signature.hpp"

namespace ksscan::impl {

// The types that a call's Problem is made of. Calls that differ only in ways that cannot change a
// bit of the result get the same ones, and so share their kernels.
template <class S>
struct Types {
  static constexpr bool checks =
      S::template has<Role::checked> && S::integer_sum && !S::select && !S::tests_offsets;

  using GivenSeed = std::conditional_t<S::init_view, typename S::Init, typename S::Out>;
  using GivenTotal = std::conditional_t<S::total_view, typename S::Total, typename S::Out>;

  template <class T>
  static constexpr bool like_accumulator =
      std::is_integral_v<T> && !OneOf<T, bool> && sizeof(T) == sizeof(typename S::Acc);
  static constexpr bool signless =
      S::integer_sum && !checks && !S::indexed && like_accumulator<typename S::Acc> &&
      like_accumulator<typename S::In> && like_accumulator<typename S::Out> &&
      like_accumulator<GivenSeed> && like_accumulator<GivenTotal>;
  template <class T>
  using Signless = std::conditional_t<signless, signless_t<T>, T>;

  using In = read_t<Signless<typename S::In>>;
  using Out = Signless<typename S::Out>;
  using Seed = Signless<GivenSeed>;
  using Total = Signless<GivenTotal>;
  // Offsets must see all the bits of their `init` to test it.
  static constexpr bool wide_seed = S::tests_offsets && S::init_view &&
                                    sizeof(Seed) > sizeof(typename S::Acc);
  using Acc =
      std::conditional_t<checks, exact_t<typename S::In, Out, typename S::Init>,
                         std::conditional_t<wide_seed, Seed, Signless<typename S::Working>>>;
};

template <Role role, class... Args>
MaybeOperand describe_option([[maybe_unused]] const char* name,
                             [[maybe_unused]] const Args&... args) {
  if constexpr (ViewLike<option_value_t<pick_t<role, 0, Args...>>>) {
    return describe(name, pick<role>(args...).value);
  } else {
    return std::nullopt;
  }
}

template <class S, class... Args>
ScanOperands make_operands(const Operand& in, const Operand& out, const Args&... args) {
  return {.in = in,
          .out = out,
          .init = describe_option<Role::init>("init", args...),
          .total = describe_option<Role::total>("total", args...),
          .segments = describe_option<Role::segments>("segments", args...),
          .keys = describe_option<Role::keys>("keys", args...),
          .scratch = describe_option<Role::scratch>("scratch", args...),
          .axis = value_or<Role::axis>(-1, args...),
          .reverse = value_or<Role::reverse>(false, args...),
          .scalar_total = S::total_scalar,
          .offsets = S::form == Form::offsets,
          .one_view = S::template count<Role::view> == 1};
}

template <class T, class View>
Array<T> as_array(const View& view, const Layout& layout) {
  return {reinterpret_cast<T*>(impl::data_of(view)), layout};
}

template <class S, class Memory, class... Args>
auto make_source(const Memory& memory, [[maybe_unused]] const ScanGeometry& geometry,
                 [[maybe_unused]] const Args&... args) {
  using Acc = typename Types<S>::Acc;
  using Seed = typename Types<S>::Seed;
  Source<Acc, Memory, Seed, S::saturates> source{memory, S::seeded};
  if constexpr (S::init_view) {
    source.seeds = as_array<const Seed>(pick<Role::init>(args...).value, geometry.init);
  } else {
    source.common_seed =
        seed_value<typename S::Op, Acc, S::needs_seed>(value_or<Role::init>(Absent{}, args...));
  }
  return source;
}

// A scalar total is filled in later, once there is a Workspace.
template <class S, class Memory, class... Args>
auto make_sink(const Memory& memory, bool exclusive, [[maybe_unused]] const ScanGeometry& geometry,
               [[maybe_unused]] const Args&... args) {
  using Total = typename Types<S>::Total;
  Sink<typename Types<S>::Acc, Memory, Total, S::saturates> sink{memory, exclusive};
  if constexpr (S::total_view) {
    sink.totals = as_array<Total>(pick<Role::total>(args...).value, geometry.total);
  }
  return sink;
}

template <class S, class Base>
auto with_offset_range(const Base& sink, Index length) {
  using Tested = OffsetsSink<Base, typename Types<S>::Acc>;
  using Word = typename Tested::Word;
  const auto range = OffsetRange<Word>::template of<typename S::Offset, typename S::In>();
  const Word most_total =
      may_wrap<typename S::Total, typename S::Offset> ? range.span >> 1 : static_cast<Word>(-1);
  return Tested{sink, range, most_total, length};
}

}  // namespace ksscan::impl
