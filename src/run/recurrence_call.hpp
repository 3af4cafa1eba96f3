// The body of `recurrence`.
#pragma once

#include "../arguments/assemble.hpp"
#include "../problem/recurrence.hpp"
#include "execute.hpp"

namespace ksscan::impl {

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
