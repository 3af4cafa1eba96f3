// The body of every public call that is made from the host.
#pragma once

#include "../arguments/assemble.hpp"
#include "../arguments/faults.hpp"
#include "execute.hpp"

// Defines the public function `name(args...)`. It reports the call's first fault, or else runs
// `entry` on its Signature and the arguments that follow.
#define KSSCAN_IMPL_HOST_CALL(name, form, entry, ...)                          \
  template <class... Args>                                                     \
    requires impl::HostCall<Args...>                                           \
  static void name(const Args&... args) {                                      \
    using S = decltype(impl::signature_of<impl::Form::form>(__VA_ARGS__));     \
    KSSCAN_IMPL_UNLESS_FAULTY(#name, impl::first_fault(S{}),                   \
                              impl::entry<S>({"ksscan::" #name}, __VA_ARGS__)) \
  }

namespace ksscan::impl {

// The calls from one View to another.
template <class S, class... Args>
void scan_views(const Call& call, const Args&... args) {
  using In = typename Types<S>::In;
  using Out = typename Types<S>::Out;
  const auto& in = pick<Role::view>(args...);
  const auto& out = pick<Role::view, S::template count<Role::view> - 1>(args...);
  const ScanOperands operands = make_operands<S>(describe("in", in), describe("out", out), args...);
  const ScanGeometry geometry =
      check_arguments(call, [&] { return arrange(call, operands); }, args...);

  auto sink = make_sink<S>(as_array<Out>(out, geometry.out), S::exclusive(operands.reverse),
                           geometry, args...);
  if (S::form == Form::offsets) sink.ends = as_array<Out>(out, geometry.ends);
  const auto source = make_source<S>(as_array<const In>(in, geometry.in), geometry, args...);
  if constexpr (S::tests_offsets) {
    const auto tested = with_offset_range<S>(sink, geometry.shape.length);
    if constexpr (Integer<typename S::Init> && !S::init_view) {
      const auto check_seed = [&] {
        const auto seed = pick<Role::init>(args...).value;
        if (fits<typename S::Offset>(seed)) return;
        throw_offset_overflow(call, operands.out, tested.range,
                              sink.exclusive ? 0 : geometry.ends.origin, signed_decimal(seed));
      };
      check_arguments(call, check_seed, args...);
    }
    execute<S>(call, operands, geometry, make_problem(geometry.shape, source, tested, Plus{}),
               args...);
  } else {
    execute<S>(call, operands, geometry,
               make_problem(geometry.shape, source, sink, pick<Role::other>(args...)), args...);
  }
}

template <class S, class... Args>
void scan_recurrence(const Call& call, const Args&... args) {
  const auto& a = pick<Role::positional>(args...);
  const auto& b = pick<Role::view, S::in_view>(args...);
  const auto& h = pick<Role::view, S::out_view>(args...);
  constexpr bool varies = ViewLike<typename S::Factors>;

  ScanOperands operands = make_operands<S>(describe("b", b), describe("h", h), args...);
  if constexpr (varies) operands.factors = describe("a", a);
  const ScanGeometry geometry =
      check_arguments(call, [&] { return arrange(call, operands); }, args...);

  const auto factors = [&] {
    using Factor = read_t<stored_t<element_t<typename S::Factors>>>;
    if constexpr (varies) return as_array<const Factor>(a, geometry.factors);
    else return convert<typename S::Acc>(a);
  }();
  const auto terms =
      make_source<S>(as_array<const typename Types<S>::In>(b, geometry.in), geometry, args...);
  const auto sink =
      make_sink<S>(as_array<typename S::Out>(h, geometry.out), false, geometry, args...);
  execute<S>(call, operands, geometry,
             make_problem(geometry.shape, with_factors(terms, factors), sink, Recur{}), args...);
}

}  // namespace ksscan::impl
