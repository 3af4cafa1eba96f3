// The body of every call that a team or its vector lanes make.
#pragma once

#include <Kokkos_Core.hpp>

#include "dispatch.hpp"
#include "faults.hpp"
#include "partial.hpp"
#include "team_line.hpp"

// Defines the public function `name(team, args...)`. It reports the call's first fault, or else
// runs it on the arguments that follow.
#define KSSCAN_IMPL_LINE_CALL(name, form, ...)                                                   \
  template <impl::KernelHandle Handle, class... Args>                                            \
  KOKKOS_FORCEINLINE_FUNCTION void name(const Handle& team, const Args&... args) {               \
    using S = decltype(impl::signature_of<impl::Form::form>(team, __VA_ARGS__));                 \
    KSSCAN_IMPL_UNLESS_FAULTY(                                                                   \
        #name, impl::line_fault<S>,                                                              \
        impl::run_line_call<S>(KSSCAN_IMPL_ABORT_MESSAGES("ksscan::" #name), team, __VA_ARGS__)) \
  }

#define KSSCAN_IMPL_ABORT_MESSAGES(call)                                           \
  {call ": `n` is negative, or the range ends before it begins",                   \
   call ": a DynRankView has the wrong rank, or a View was never allocated",       \
   call ": the length of `out` does not suit that of `in`",                        \
   call ": `b` and `h` must have one length, and `a` that or 1",                   \
   call ": a selected index or the count does not fit its type",                   \
   call ": the range does not fit a function's parameter, or a View in its place", \
   call ": `out` is too short for the selection, and there is no `total`",         \
   call ": an offset or the total does not fit its type"}

namespace ksscan::impl {

// A kernel cannot throw, so it aborts with one of these.
struct AbortMessages {
  const char* count;
  const char* rank;
  const char* extents;
  const char* recurrence_extents;
  const char* overflow;
  const char* range;
  const char* room;
  const char* offset;
};

struct Abort {
  const char* message;

  KOKKOS_FORCEINLINE_FUNCTION void operator()() const { Kokkos::abort(message); }
};

template <class View>
KOKKOS_FORCEINLINE_FUNCTION Array<element_t<View>> array_of(const View& view) {
  return {impl::data_of(view), {.step = impl::stride_of(view, 0)}};
}

// The `a` of a recurrence, as an Array if it is a View.
template <class State, class Factors>
KOKKOS_FORCEINLINE_FUNCTION auto line_factors(const Factors& a) {
  if constexpr (!ViewLike<Factors>) {
    return convert<State>(a);
  } else if constexpr (rank_of<Factors> == 0) {
    return Array<element_t<Factors>>{impl::data_of(a), {.step = 0}};
  } else {
    auto array = array_of(a);
    if (impl::extent_of(a, 0) == 1) array.layout.step = 0;
    return array;
  }
}

// False for a DynRankView that is no line, and for a View of a single value that has another rank
// or no memory.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool view_suits([[maybe_unused]] const T& argument) {
  using Held = option_value_t<T>;
  if constexpr (DynRankView<T>) return argument.rank() == 1;
  else if constexpr (DynRankView<Held>) return argument.value.rank() == 0 && argument.value.data();
  else if constexpr (ViewLike<Held>) return impl::data_of(argument.value) != nullptr;
  else if constexpr (rank_of<T> == 0) return impl::data_of(argument) != nullptr;
  else return true;
}

// Whether the functions, or a View that stands for one, take every index.
template <class S, class... Args>
KOKKOS_FORCEINLINE_FUNCTION bool functions_take(const Range& range, const Args&... args) {
  using Parameters = IndexParameters<S>;
  Range first = range;
  if constexpr (S::select) first = slots_of<S>(range, args...);
  if constexpr (ViewLike<typename S::Load>) {
    const auto& view = pick<S::function_role, 1>(args...);
    if (!range.within(impl::first_index(view), impl::extent_of(view, 0))) return false;
  }
  return range.suits<typename Parameters::Load>() && first.suits<typename Parameters::First>() &&
         range.suits<typename Parameters::Second>();
}

// Aborts if the arguments are invalid. Where that returns, the line's length is negative.
template <class S, class... Args>
KOKKOS_FORCEINLINE_FUNCTION auto make_line(const AbortMessages& messages, const Args&... args) {
  using Acc = typename S::Working;
  using Out = element_t<typename S::Output>;
  const bool reverse = value_or<Role::reverse>(false, args...);
  const bool exclusive = S::exclusive(reverse);
  if constexpr (S::indexed) {
    using In = Loader<std::conditional_t<S::select, bool, typename S::In>, const typename S::Load&>;
    const Range range = range_from(pick<Role::other>(args...));
    const bool taken = functions_take<S>(range, args...);
    const Index length = taken ? range.length() : -1;
    const In in{pick<S::function_role, 1>(args...), range.begin, {}};
    if (length < 0) Kokkos::abort(taken ? messages.count : messages.range);
    const auto into = [&](auto out) {
      return TeamLine<Acc, In, decltype(out), S::saturates>{length, reverse, exclusive, in, out};
    };
    if constexpr (S::form == Form::select) {
      const auto& view = pick<Role::view, S::template count<Role::view> - 1>(args...);
      return into(Emitter<IndexWriter<Out>, Abort>{
          index_writer(view), range.begin, {}, {messages.overflow}});
    } else {
      using Store = const typename S::Store&;
      using Memory =
          std::conditional_t<S::select, Emitter<Store, Abort>, Storer<typename S::Out, Store>>;
      return into(Memory{pick<S::function_role, 2>(args...), range.begin, {}});
    }
  } else if constexpr (S::recurs) {
    const auto& a = pick<Role::positional>(args...);
    const auto& b = pick<Role::view, S::in_view>(args...);
    const auto& h = pick<Role::view, S::out_view>(args...);
    const Index length = impl::extent_of(h, 0);
    bool valid = length == impl::extent_of(b, 0);
    if constexpr (ViewLike<typename S::Factors> && rank_of<typename S::Factors> != 0)
      valid = valid && (impl::extent_of(a, 0) == 1 || impl::extent_of(a, 0) == length);
    if (!valid) Kokkos::abort(messages.recurrence_extents);
    auto factors = line_factors<typename Acc::State>(a);
    using In = RecurrenceSteps<Acc, decltype(factors), element_t<typename S::Input>>;
    return TeamLine<Acc, In, Array<Out>>{
        valid ? length : -1, reverse, exclusive, {factors, array_of(b)}, array_of(h)};
  } else {
    constexpr int views = S::template count<Role::view>;
    const auto& in = pick<Role::view>(args...);
    const auto& out = pick<Role::view, views - 1>(args...);
    const Index length = impl::extent_of(out, 0) - (S::form == Form::offsets ? 1 : 0);
    const bool valid = views == 1 ? length >= 0 : length == impl::extent_of(in, 0);
    if (!valid) Kokkos::abort(messages.extents);
    using Test = std::conditional_t<S::tests_offsets,
                                    OffsetTest<Acc, typename S::Offset, typename S::In>, Absent>;
    TeamLine<Acc, Array<element_t<typename S::Input>>, Array<Out>, S::saturates, Test> line{
        valid ? length : -1, reverse, exclusive, array_of(in), array_of(out)};
    if constexpr (S::tests_offsets) line.test = {messages.offset};
    return line;
  }
}

template <class S, class Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void run_line_call(const AbortMessages& messages, const Handle& handle,
                                               const Args&... args) {
  using Acc = typename S::Working;
  using Op = typename S::Op;
  if (!(view_suits(args) && ...)) {
    Kokkos::abort(messages.rank);
    return;
  }
  const auto line = make_line<S>(messages, args...);
  if (line.length < 0) return;  // on SYCL, Kokkos::abort returns
  const Op& op = pick<Role::other, S::op_place>(args...);

  synchronize(handle);  // any thread may have written the element that this one reads
  auto seed = recast<Acc>(seed_of<S>(args...));
  if constexpr (HasIdentity<Op, Acc> && !S::template has<Role::init>) {
    if (line.length == 0) seed = some<Op>(identity<Op, Acc>());
  }
  if constexpr (S::tests_offsets && Integer<typename S::Init>) {
    const auto& init = pick<Role::init>(args...).value;
    bool holds = true;
    if constexpr (S::init_view) holds = fits<typename S::Offset>(value_of(*impl::data_of(init)));
    else holds = fits<typename S::Offset>(init);
    if (!holds) Kokkos::abort(messages.offset);
  }
  if constexpr (S::init_view) synchronize(handle);  // it may be where the total goes

  auto total = seed;
  if constexpr (S::template has<Role::sequential>) total = scan_in_order(handle, line, op, seed);
  else total = recast<Acc>(scan_line(handle, line, op, recast<carry_t<Op, Acc>>(seed)));

  if constexpr (S::form == Form::offsets) {
    const auto last =
        convert<element_t<typename S::Output>>(line.reverse ? seed.value : total.value);
    if (is_leader(handle)) line.out.store(line.length * line.out.layout.step, last);
  }
  if constexpr (S::select) {
    if (!fits<typename S::Total>(total.value)) Kokkos::abort(messages.overflow);
  }
  if constexpr (S::form == Form::select && !S::template has<Role::total>) {
    if (drops_slots(seed.value, total.value, line.out.function.capacity))
      Kokkos::abort(messages.room);
  }
  if constexpr (S::tests_offsets) {
    if (!fits<typename S::Total>(static_cast<typename S::Offset>(total.value)))
      Kokkos::abort(messages.offset);
  }
  if (total.present)
    report_total<S>(convert<typename S::Acc>(total.value), is_leader(handle), args...);
  synchronize(handle);
}

}  // namespace ksscan::impl
