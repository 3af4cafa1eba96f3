// The bodies of the host calls that take a count and functions of the index.
#pragma once

#include "../arguments/assemble.hpp"
#include "../problem/indexed.hpp"
#include "execute.hpp"

namespace ksscan::impl {

// These calls have no View to compare with, so `in` and `out` both stand for the indices.
template <class S, class... Args>
ScanOperands indexed_operands(const Call& call, const Range& range, const Args&... args) {
  const Operand in =
      check_arguments(call, [&] { return indices(call, "the index range", range); }, args...);
  return make_operands<S>(in, indices(call, "the output", range), args...);
}

template <class S, class... Args>
void scan_transformed(const Call& call, const Args&... args) {
  const Range range = range_from(pick<Role::other>(args...));
  const ScanOperands operands = indexed_operands<S>(call, range, args...);
  const ScanGeometry geometry =
      check_arguments(call, [&] { return arrange(call, operands); }, args...);
  const Loader<typename S::In, typename S::Load> loader{
      untracked_copy(pick<S::function_role, 1>(args...)), range.begin, geometry.in};
  const Storer<typename S::Out, typename S::Store> storer{
      untracked_copy(pick<S::function_role, 2>(args...)), range.begin, geometry.out};
  const auto sink = make_sink<S>(storer, S::needs_seed, geometry, args...);
  execute<S>(call, operands, geometry,
             make_problem(geometry.shape, make_source<S>(loader, geometry, args...), sink,
                          pick<Role::other, S::op_place>(args...)),
             args...);
}

// Runs a selection. Its functions come apart from `args`, which then need not depend on their
// types.
template <Form form, class Predicate, class Emit, class... Args>
[[gnu::noinline]] void run_selection(const Call& call, const Range& range,
                                     const Predicate& predicate, const Emit& emit,
                                     const Args&... args) {
  using S = Signature<form, Args...>;
  ScanOperands operands = indexed_operands<S>(call, range, args...);
  const ScanGeometry geometry = arrange(call, operands);
  if constexpr (form == Form::select) {
    operands.out = describe("out", pick<Role::view, S::template count<Role::view> - 1>(args...));
    require_rank_1(call, operands.out);
    check_overlap(call, operands, false);
  }

  const Loader<bool, Predicate> loader{predicate, range.begin, geometry.in};
  const auto counting =
      make_sink<S>(Emitter<Emit>{emit, range.begin, geometry.out}, true, geometry, args...);
  const SelectSink<std::remove_const_t<decltype(counting)>, typename S::Total> sink{counting};
  execute<S>(call, operands, geometry,
             make_problem(geometry.shape, make_source<S>(loader, geometry, args...), sink, Plus{}),
             args...);
}

// Absent in place of a function or a count, and any other argument as it is.
template <class T>
decltype(auto) unless_function(const T& argument) {
  if constexpr (has_role<T, Role::other> && !OneOf<T, Plus> && !RangePolicy<T>) return Absent{};
  else return argument;
}

template <class S, class... Args>
void scan_selection(const Call& call, const Args&... args) {
  const Range range = range_from(pick<Role::other>(args...));
  const auto predicate = untracked_copy(pick<S::function_role, 1>(args...));
  const auto emit = [&] {
    if constexpr (S::calls_store) return untracked_copy(pick<S::function_role, 2>(args...));
    else return index_writer(pick<Role::view, S::template count<Role::view> - 1>(args...));
  }();
  if constexpr (OneOf<typename PathChoice<S>::Chosen, HostPath>) {
    run_selection<S::form>(call, range, host::ErasedPredicate(&predicate), host::ErasedEmit(&emit),
                           unless_function(args)...);
  } else {
    run_selection<S::form>(call, range, predicate, emit, unless_function(args)...);
  }
}

}  // namespace ksscan::impl
