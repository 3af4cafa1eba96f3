// The compile-time error messages. A call reports only its first mistake, in one static_assert.
#pragma once

// Names are in plain quotes, as nvcc prints a backtick as a question mark.
// clang-format off
#define KSSCAN_IMPL_FAULTS(X, call) \
  X(call, scan_arguments, "expected ([exec,] in [, out], options...), with an operator after 'out' in a _scan call only") \
  X(call, transform_arguments, "expected ([exec,] n, load, store, op, options...)") \
  X(call, select_arguments, "expected ([exec,] n, predicate, out, options...)") \
  X(call, compact_arguments, "expected ([exec,] n, predicate, emit, options...)") \
  X(call, recurrence_arguments, "expected ([exec,] a, b, h, options...), where 'a' is a number or a View, and 'b' and 'h' are Views") \
  X(call, recurrence_rank, "'b' and 'h' must have the same rank, from 1 to 8, and a View 'a' that rank or 0") \
  X(call, recurrence_values, "'a' and 'b' must hold numbers, and 'h' and the state real or complex ones") \
  X(call, label_argument, "a label goes after the other arguments, as the option 'label(name)'") \
  X(call, two_instances, "there are two execution space instances; a RangePolicy brings its own") \
  X(call, nested_range, "a TeamThreadRange or ThreadVectorRange is not accepted; pass 'team' or 'vector_lanes(team)' first") \
  X(call, policy_argument, "a scan of Views takes no execution policy; pass 'policy.space()', and a subview for the range") \
  X(call, in_no_view, "'in' is not a View; wrap its data as Kokkos::View<T*, Space>(data, n), or as a strided mdspan") \
  X(call, out_no_view, "'out' is not a View; wrap its data as Kokkos::View<T*, Space>(data, n), or as a strided mdspan") \
  X(call, in_pointer, "'in' is a pointer or iterator, not a View; pass a subview, or wrap it as Kokkos::View<T*, Space>(pointer, n)") \
  X(call, out_pointer, "'out' is a pointer or iterator, not a View; pass a subview, or wrap it as Kokkos::View<T*, Space>(pointer, n)") \
  X(call, in_dual_view, "'in' is a DualView, not a View; pass its view_device() or view_host()") \
  X(call, out_dual_view, "'out' is a DualView, not a View; pass its view_device() or view_host(), and mark that side modified") \
  X(call, third_view, "a View follows 'out'; name its role with 'init', 'total', 'segments' or 'keys'") \
  X(call, bare_value, "a bare value has no role; write 'init(value)' to start from it, or 'total(variable)' to get the result") \
  X(call, kokkos_order, "the initial value is in Kokkos's position; write (in, out, op, init(value))") \
  X(call, kokkos_transform, "Views or iterators come first, as in Kokkos; write (n, load, store, op), and access them in 'load' and 'store'") \
  X(call, missing_operator, "the operator 'op' is missing; pass one such as 'ksscan::Plus{}'") \
  X(call, fixed_operator, "this call has its own operator; pass yours to 'inclusive_scan' or 'exclusive_scan'") \
  X(call, range_type, "'n' must be an integer, a pair of begin and end, or on the host a RangePolicy") \
  X(call, work_tag, "the RangePolicy has a work tag, which only 'parallel_scan' passes on") \
  X(call, repeated_option, "an option is given twice") \
  X(call, view_rank, "'in' and 'out' must have the same rank, from 1 to 8") \
  X(call, const_output, "'out' is const") \
  X(call, load_call, "'load' or 'predicate' must take an index and return a value") \
  X(call, select_output, "'out' must be a rank-1 View of integers") \
  X(call, no_common_type, "'in' and 'out' have no common type; name one with 'accumulate_in'") \
  X(call, operator_call, "the operator cannot combine two values of the accumulator type") \
  X(call, value_type, "values must have a copy constructor and a copy assignment") \
  X(call, conversion, "'in' must convert to the accumulator, and the accumulator to 'out'") \
  X(call, store_call, "'store' must take an index and a value") \
  X(call, emit_call, "'emit' must take a slot and an index") \
  X(call, needs_init, "this operator has no known identity, so an exclusive scan needs 'init'") \
  X(call, floating_init, "'init' is floating-point but the accumulator is an integer") \
  X(call, init_type, "'init' does not convert to the accumulator") \
  X(call, total_type, "'total' must be writable and convertible from the accumulator") \
  X(call, narrow_total, "'total' is narrower than the output") \
  X(call, indexed_axis, "'axis' has no meaning without an input View") \
  X(call, segments_and_keys, "'segments' and 'keys' exclude each other") \
  X(call, segmented_form, "'segments' and 'keys' have no meaning for offsets or a selection") \
  X(call, segments_type, "'segments' takes a rank-1 View of integers") \
  X(call, keys_type, "'keys' takes a View of rank 1 or that of 'in', with values that compare with ==") \
  X(call, keys_ends, "'keys' takes no 'total' and no 'init' View") \
  X(call, segments_total, "'total' with 'segments' must be a View, with one element per segment") \
  X(call, init_rank, "an 'init' View must be one rank lower than 'in', or of its rank with 'segments'") \
  X(call, total_rank, "a 'total' View must be one rank lower than 'in', or of its rank with 'segments'") \
  X(call, checked_form, "'checked' needs an integer sum or 'segments'") \
  X(call, two_bracketings, "'sequential' and 'reproducible' exclude each other") \
  X(call, reproducible_operator, "'reproducible' covers real sums, min, max and the integer operators only") \
  X(call, across_option, "'across' cannot go with 'segments', 'keys' or 'reproducible'") \
  X(call, scratch_type, "'scratch' takes a writable rank-1 View of a one-byte type") \
  X(call, unreachable_view, "the execution space cannot reach the memory of 'in' or 'out'") \
  X(call, unreachable_option, "the execution space cannot reach the memory of an option's View") \
  X(call, group_by_arguments, "expected ([exec,] n, key, starts, order or emit(slot, i), options...), with integer keys and writable rank-1 Views of integers") \
  X(call, fill_holes_arguments, "expected ([exec,] n, keep, move(to, from), options...)") \
  X(call, count_offsets_arguments, "expected ([exec,] n, count_of, out, options...), with a rank-1 'out', and integer counts if that holds integers") \
  X(call, expand_arguments, "expected ([exec,] offsets, out or emit(slot, row, k), options...), with rank-1 Views of integers") \
  X(call, runs_arguments, "expected ([exec,] n, key, starts or emit(run, first), options...), with keys that compare with == and a writable rank-1 View of integers") \
  X(call, reduce_arguments, "expected ([exec,] values, sums, op, options...), where 'sums' is a View that stands for 'total'") \
  X(call, reduce_rank, "'sums' must be one rank lower than 'values', or of its rank with 'segments'") \
  X(call, reduce_keys, "'keys' do not tell the number of results beforehand; call 'reduce_by_key'") \
  X(call, reduce_by_key_arguments, "expected ([exec,] n, key, load, emit(run, first, value), op, options...), with keys that compare with ==") \
  X(call, by_key_option, "the options are 'init' with a value, 'total', 'accumulate_in', 'checked', 'scratch', 'explain', 'label' and 'generic'") \
  X(call, counting_option, "this call combines no values, so its options are 'checked', 'scratch', 'explain', 'label', 'generic' and, but for 'expand', 'total'") \
  X(call, count_total, "'total' gets a count, so it must be a writable integer or a rank-0 View of one") \
  X(call, body_arguments, "expected ([label,] count or RangePolicy, body [, result], options...)") \
  X(call, body_option, "the options are 'explain', 'generic' and 'scratch'") \
  X(call, body_value, "the body's value type is unknown; name it in the parameter, in 'value_type' or by a result") \
  X(call, body_call, "the body must take ([tag,] index, value&, final), where a result has the value's type") \
  X(call, body_join, "the value type needs '+=', or the functor a 'join'") \
  X(call, body_result, "the result must be a writable variable or View, convertible from the value type") \
  X(call, line_option, "in a kernel, the options are 'reverse', 'init', 'total', 'accumulate_in' and 'sequential'") \
  X(call, line_rank, "in a kernel, 'in' and 'out' must have rank 1; take a subview") \
  X(call, block_option, "the options are 'reverse', 'init', 'prefix' and 'total'") \
  X(call, wave_option, "the options are 'reverse', 'init', 'total' and 'accumulate_in'") \
  X(call, init_and_prefix, "'init' and 'prefix' exclude each other") \
  X(call, prefix_call, "the 'prefix' callback must take and return a value of the accumulator type") \
  X(call, register_items, "'in' and a writable 'out' must be two values, or two arrays of one length") \
  X(call, register_view, "'init' and 'total' take values here, not Views")
// clang-format on

#define KSSCAN_IMPL_NAME_FAULT(call, name, message) name,
#define KSSCAN_IMPL_ASSERT_NOT(call, name, message) \
  static_assert(fault != ::ksscan::impl::Fault::name, "ksscan::" call ": " message);

// Reports the constant Fault `found`, or else runs the statement. This is a macro because only a
// literal can name the call in a static_assert.
#define KSSCAN_IMPL_UNLESS_FAULTY(call, found, ...)     \
  constexpr ::ksscan::impl::Fault fault = found;        \
  if constexpr (fault == ::ksscan::impl::Fault::none) { \
    __VA_ARGS__;                                        \
  } else {                                              \
    KSSCAN_IMPL_FAULTS(KSSCAN_IMPL_ASSERT_NOT, call)    \
  }

namespace ksscan::impl {

enum class Fault : unsigned char { none, KSSCAN_IMPL_FAULTS(KSSCAN_IMPL_NAME_FAULT, "") };

}  // namespace ksscan::impl
