// The body of every call that a team or its vector lanes make.
#pragma once

#include <Kokkos_Core.hpp>

#include "dispatch.hpp"
#include "faults.hpp"
#include "partial.hpp"
#include "team_line.hpp"

// Reports the call's first fault, or else runs it.
#define KSSCAN_IMPL_LINE_CALL(name, form, ...)                                       \
  using S = decltype(impl::signature_of<impl::Form::form>(__VA_ARGS__));             \
  KSSCAN_IMPL_UNLESS_FAULTY(                                                         \
      name, impl::line_fault<S>,                                                     \
      impl::run_line_call<S>(                                                        \
          {"ksscan::" name ": `n` is negative",                                      \
           "ksscan::" name ": the length of `out` does not suit that of `in`",       \
           "ksscan::" name ": a selected index or the count does not fit its type"}, \
          __VA_ARGS__))

namespace ksscan::impl {

// A kernel cannot throw, so it aborts with one of these.
struct AbortMessages {
  const char* count;
  const char* extents;
  const char* overflow;
};

struct Abort {
  const char* message;

  KOKKOS_FORCEINLINE_FUNCTION void operator()() const { Kokkos::abort(message); }
};

template <class View>
KOKKOS_FORCEINLINE_FUNCTION Array<typename View::value_type> array_of(const View& view) {
  return {view.data(), {.step = static_cast<Index>(view.stride(0))}};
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
    const auto length = static_cast<Index>(pick<Role::other>(args...));
    const In in{pick<Role::other, 1>(args...), {}};
    if (length < 0) Kokkos::abort(messages.count);
    if constexpr (S::select) {
      const auto& view = pick<Role::view>(args...);
      const Scatterer<Out, Abort> out{
          array_of(view), static_cast<Index>(view.extent(0)), {}, {messages.overflow}};
      return TeamLine<Acc, In, Scatterer<Out, Abort>>{length, reverse, exclusive, in, out};
    } else {
      return TeamLine<Acc, In, Storer<typename S::Out, const typename S::Store&>>{
          length, reverse, exclusive, in, {pick<Role::other, 2>(args...), {}}};
    }
  } else {
    constexpr int views = S::template count<Role::view>;
    const auto& in = pick<Role::view>(args...);
    const auto& out = pick<Role::view, views - 1>(args...);
    const Index length = static_cast<Index>(out.extent(0)) - (S::form == Form::offsets ? 1 : 0);
    const bool valid = views == 1 ? length >= 0 : length == static_cast<Index>(in.extent(0));
    if (!valid) Kokkos::abort(messages.extents);
    return ViewLine<Acc, element_t<typename S::Input>, Out>{valid ? length : -1, reverse, exclusive,
                                                            array_of(in), array_of(out)};
  }
}

template <class S, class Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void run_line_call(const AbortMessages& messages, const Handle& handle,
                                               const Args&... args) {
  using Acc = typename S::Working;
  using Op = typename S::Op;
  const auto line = make_line<S>(messages, args...);
  if (line.length < 0) return;  // on SYCL, Kokkos::abort returns
  const Op& op = pick<Role::other, S::template count<Role::other> - 1>(args...);

  synchronize(handle);  // any thread may have written the element that this one reads
  auto seed = recast<Acc>(seed_of<S>(args...));
  if constexpr (HasIdentity<Op, Acc> && !S::template has<Role::init>) {
    if (line.length == 0) seed = some<Op>(identity<Op, Acc>());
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
  if (total.present)
    report_total<S>(convert<typename S::Acc>(total.value), is_leader(handle), args...);
  synchronize(handle);
}

}  // namespace ksscan::impl
