// The bodies of the host calls that take a count and functions of the index.
#pragma once

#include "../arguments/assemble.hpp"
#include "../problem/indexed.hpp"
#include "execute.hpp"

namespace ksscan::impl {

template <class Parameter>
void require_parameter([[maybe_unused]] const Call& call, [[maybe_unused]] const char* function,
                       [[maybe_unused]] const Range& range) {
  if constexpr (Integer<Parameter> && !OneOf<Parameter, Index>) {
    if (range.suits<Parameter>()) return;
    call.fail("the range from " + std::to_string(range.begin) + " to " + std::to_string(range.end) +
              " does not fit the parameter of " + function + ", whose range is " +
              range_of<Parameter>());
  }
}

// Throws unless the function or View takes every index. Returns what is read of a View.
template <class F>
MaybeOperand check_input(const Call& call, const char* role, [[maybe_unused]] const F& given,
                         const Range& range) {
  indices(call, "", range);
  require_parameter<parameter_t<F, Place::only>>(call, role, range);
  if constexpr (!ViewLike<F>) return std::nullopt;
  else return part_of(call, describe(role, given), impl::first_index(given), range);
}

// The same for all functions of a call.
template <class S, class... Args>
MaybeOperand check_functions(const Call& call, const Range& range, const Args&... args) {
  using Parameters = IndexParameters<S>;
  const MaybeOperand loaded = check_input(call, S::select ? "predicate" : "load",
                                          pick<S::function_role, 1>(args...), range);
  require_parameter<typename Parameters::Second>(call, "emit", range);
  if constexpr (S::select) {
    require_parameter<typename Parameters::First>(call, "emit for slots",
                                                  slots_of<S>(range, args...));
  } else {
    require_parameter<typename Parameters::First>(call, "store", range);
  }
  return loaded;
}

// These calls have no View to compare with, so `in` and `out` both stand for the indices.
template <class S, class... Args>
ScanOperands indexed_operands(const Call& call, const Range& range, const MaybeOperand& loaded,
                              const Args&... args) {
  ScanOperands operands = make_operands<S>(indices(call, "the index range", range),
                                           indices(call, "the output", range), args...);
  operands.loaded = loaded;
  return operands;
}

template <class S, class... Args>
void scan_transformed(const Call& call, const Args&... args) {
  const Range range = range_from(pick<Role::other>(args...));
  const auto loaded =
      check_arguments(call, [&] { return check_functions<S>(call, range, args...); }, args...);
  const ScanOperands operands = indexed_operands<S>(call, range, loaded, args...);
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
                                     const MaybeOperand& loaded, const Predicate& predicate,
                                     const Emit& emit, const Args&... args) {
  using S = Signature<form, Args...>;
  ScanOperands operands = indexed_operands<S>(call, range, loaded, args...);
  const auto check = [&] {
    const ScanGeometry geometry = arrange(call, operands);
    if constexpr (form == Form::select) {
      operands.out = describe("out", pick<Role::view, S::template count<Role::view> - 1>(args...));
      require_rank_1(call, operands.out);
      check_memory(call, operands, false);
    }
    return geometry;
  };
  const ScanGeometry geometry = check_arguments(call, check, args...);

  const Loader<bool, Predicate> loader{predicate, range.begin, geometry.in};
  const auto counting =
      make_sink<S>(Emitter<Emit>{emit, range.begin, geometry.out}, true, geometry, args...);
  using Selecting = SelectSink<std::remove_const_t<decltype(counting)>, typename S::Total>;
  const auto sink = [&] {
    if constexpr (form == Form::select && !S::template has<Role::total>) {
      return BoundedSink<Selecting>{{counting}, operands.out.extent[0]};
    } else {
      return Selecting{counting};
    }
  }();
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
  const auto loaded =
      check_arguments(call, [&] { return check_functions<S>(call, range, args...); }, args...);
  using Load = typename S::Load;
  const auto predicate = [&] {
    const Load& given = pick<S::function_role, 1>(args...);
    if constexpr (ViewLike<Load>) return ViewPredicate<Load>{untracked_copy(given)};
    else return untracked_copy(given);
  }();
  const auto emit = [&] {
    if constexpr (S::calls_store) return untracked_copy(pick<S::function_role, 2>(args...));
    else return index_writer(pick<Role::view, S::template count<Role::view> - 1>(args...));
  }();
  if constexpr (OneOf<typename PathChoice<S>::Chosen, HostPath>) {
    run_selection<S::form>(call, range, loaded, host::ErasedPredicate(&predicate),
                           host::ErasedEmit(&emit), unless_function(args)...);
  } else {
    run_selection<S::form>(call, range, loaded, predicate, emit, unless_function(args)...);
  }
}

}  // namespace ksscan::impl
