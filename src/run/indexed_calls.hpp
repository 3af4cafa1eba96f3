// The bodies of the host calls that take a count and functions of the index.
#pragma once

#include "../arguments/assemble.hpp"
#include "../problem/indexed.hpp"
#include "execute.hpp"

namespace ksscan::impl {

// These calls have no View to compare with, so `in` and `out` both stand for the indices.
template <class S, class... Args>
ScanOperands indexed_operands(const Call& call, const Args&... args) {
  const auto n = static_cast<Index>(pick<Role::other>(args...));
  const Operand in =
      check_arguments(call, [&] { return indices(call, "the index range", n); }, args...);
  return make_operands<S>(in, indices(call, "the output", n), args...);
}

template <class S, class... Args>
void scan_transformed(const Call& call, const Args&... args) {
  const ScanOperands operands = indexed_operands<S>(call, args...);
  const ScanGeometry geometry =
      check_arguments(call, [&] { return arrange(call, operands); }, args...);
  const Loader<typename S::In, typename S::Load> loader{pick<Role::other, 1>(args...), geometry.in};
  const Storer<typename S::Out, typename S::Store> storer{pick<Role::other, 2>(args...),
                                                          geometry.out};
  const auto sink = make_sink<S>(storer, S::needs_seed, geometry, args...);
  execute<S>(call, operands, false,
             make_problem(geometry.shape, make_source<S>(loader, geometry, args...), sink,
                          pick<Role::other, 3>(args...)),
             args...);
}

template <class S, class... Args>
void scan_selection(const Call& call, const Args&... args) {
  ScanOperands operands = indexed_operands<S>(call, args...);
  const ScanGeometry geometry = arrange(call, operands);
  const auto& out = pick<Role::view>(args...);
  operands.out = describe("out", out);
  check_overlap(call, operands, false);

  const Loader<bool, typename S::Load> loader{pick<Role::other, 1>(args...), geometry.in};
  const Scatterer<typename S::Out> scatterer{
      {out.data(), {.step = operands.out.stride[0]}}, operands.out.extent[0], geometry.out};
  const auto counting = make_sink<S>(scatterer, true, geometry, args...);
  const SelectSink<std::remove_const_t<decltype(counting)>, typename S::Total> sink{counting};
  execute<S>(call, operands, false,
             make_problem(geometry.shape, make_source<S>(loader, geometry, args...), sink, Plus{}),
             args...);
}

}  // namespace ksscan::impl
