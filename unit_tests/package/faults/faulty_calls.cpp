// Calls that must not compile. Above each is the start of the one message that it must give.
#include <ksscan/ksscan.hpp>

#include <Kokkos_DualView.hpp>

#include <cstdint>
#include <vector>

using namespace ksscan;
using Kokkos::View;

// Memory that no execution space can reach.
struct FarSpace {
  using memory_space = FarSpace;
  using execution_space = Kokkos::DefaultHostExecutionSpace;
  using device_type = Kokkos::Device<execution_space, FarSpace>;
  using size_type = std::size_t;
  static constexpr const char* name() { return "Far"; }
};

struct Pair {
  int first, second;
};
struct Fixed {
  const int value;
};
struct Later {
  template <class T>
  T operator()(const T& earlier, const T& later) const;
};
struct Load {
  int operator()(std::int64_t i) const;
};
struct Store {
  void operator()(std::int64_t i, int value) const;
};

void faulty_calls(View<int*> ints, View<float*> floats, View<int**> matrix,
                  View<const int*> constant, View<Pair*> pairs, View<Fixed*> fixed,
                  const View<int*, FarSpace>& far, int sum, short narrow) {
  // inclusive_scan: expected ([exec,] in [, out], options...)
  inclusive_scan();
  // transform_inclusive_scan: expected ([exec,] n, load, store, op, options...)
  transform_inclusive_scan(5, Load{});
  // select_indices: expected ([exec,] n, predicate, out, options...)
  select_indices(Load{}, ints);
  // compact: expected ([exec,] n, predicate, emit, options...)
  compact(5, Load{});
  // exclusive_sum: an option is given twice
  exclusive_sum(ints, reverse, reverse(false));
  // inclusive_product: 'in' and 'out' must have the same rank
  inclusive_product(ints, matrix);
  // exclusive_product: 'out' is const
  exclusive_product(constant);
  // select_indices: 'load' or 'predicate' must take an index
  select_indices(5, Store{}, ints);
  // select_indices: 'out' must be a rank-1 View of integers
  select_indices(5, Load{}, floats);

  // inclusive_min: 'in' and 'out' have no common type
  inclusive_min(pairs, ints);
  // inclusive_scan: the operator cannot combine two values
  inclusive_scan(floats, BitOr{});
  // inclusive_scan: values must have a copy constructor
  inclusive_scan(fixed, Later{});
  // inclusive_scan: 'in' must convert to the accumulator
  inclusive_scan(pairs, Later{}, accumulate_in<double>);
  // transform_exclusive_scan: 'store' must take an index and a value
  transform_exclusive_scan(5, Load{}, Load{}, Plus{});
  // compact: 'emit' must take a slot and an index
  compact(5, Load{}, ints);
  // exclusive_scan: this operator has no known identity
  exclusive_scan(ints, Later{});
  // exclusive_min: 'init' is floating-point but the accumulator is an integer
  exclusive_min(ints, init(0.5));
  // inclusive_max: 'init' does not convert
  inclusive_max(ints, init(Pair{}));
  // exclusive_max: 'total' must be writable
  exclusive_max(matrix, total(constant));
  // offsets: 'total' is narrower than the output
  offsets(ints, total(narrow));

  // transform_inclusive_scan: 'axis' has no meaning
  transform_inclusive_scan(5, Load{}, Store{}, Plus{}, axis(0));
  // inclusive_sum: 'segments' and 'keys' exclude each other
  inclusive_sum(ints, segments(ints), keys(ints));
  // offsets: 'segments' and 'keys' have no meaning
  offsets(ints, segments(ints));
  // recurrence: expected ([exec,] a, b, h, options...)
  recurrence(floats, floats);
  // recurrence: 'b' and 'h' must have the same rank
  recurrence(matrix, floats, floats);
  // recurrence: 'a' and 'b' must hold numbers
  recurrence(2, ints, ints);
  // inclusive_sum: 'segments' takes a rank-1 View of integers
  inclusive_sum(ints, segments(floats));
  // inclusive_sum: 'keys' takes a View of rank 1 or that of 'in'
  inclusive_sum(ints, keys(pairs));
  // inclusive_sum: 'keys' takes no 'total'
  inclusive_sum(ints, keys(ints), total(sum));
  // inclusive_sum: 'total' with 'segments' must be a View
  inclusive_sum(ints, segments(ints), total(sum));
  // inclusive_sum: an 'init' View must be one rank lower
  inclusive_sum(ints, init(ints));
  // inclusive_sum: a 'total' View must be one rank lower
  inclusive_sum(matrix, total(matrix));
  // inclusive_sum: 'checked' needs an integer sum
  inclusive_sum(floats, checked);
  // inclusive_sum: 'sequential' and 'reproducible' exclude each other
  inclusive_sum(floats, sequential, reproducible);
  // inclusive_product: 'reproducible' covers
  inclusive_product(floats, reproducible);
  // inclusive_sum: 'across' cannot go with
  inclusive_sum(ints, keys(ints), impl::Flag<impl::Role::across>{});  // spares an MPI header
  // inclusive_sum: 'scratch' takes a writable rank-1 View of a one-byte type
  inclusive_sum(ints, scratch(ints));
  // inclusive_sum: the execution space cannot reach the memory of 'in' or 'out'
  inclusive_sum(far, ints);
  // inclusive_sum: the execution space cannot reach the memory of an option's View
  inclusive_sum(matrix, init(far));
}

void faulty_algorithms(View<int*> ints, View<float*> floats, View<int**> matrix, float real) {
  // group_by: expected ([exec,] n, key, starts, order or emit(slot, i), options...)
  group_by(5, floats, ints, ints);
  // fill_holes: expected ([exec,] n, keep, move(to, from), options...)
  fill_holes(5, ints, ints);
  // offsets: expected ([exec,] n, count_of, out, options...)
  offsets(5, floats, ints);
  // expand: expected ([exec,] offsets, out or emit(slot, row, k), options...)
  expand(ints, Store{});
  // runs: expected ([exec,] n, key, starts or emit(run, first), options...)
  runs(ints, ints);
  // reduce: expected ([exec,] values, sums, op, options...)
  reduce(ints, ints);
  // reduce: 'sums' must be one rank lower
  reduce(matrix, matrix, Plus{});
  // reduce: 'keys' do not tell the number of results
  reduce(ints, ints, Plus{}, keys(ints));
  // reduce_by_key: expected ([exec,] n, key, load, emit(run, first, value), op, options...)
  reduce_by_key(5, ints, floats, Store{}, Plus{});
  // reduce_by_key: the options are 'init' with a value
  reduce_by_key(5, ints, floats, Store{}, Plus{}, axis(0));
  // group_by: this call combines no values
  group_by(5, Load{}, ints, ints, init(1));
  // runs: 'total' gets a count
  runs(5, Load{}, ints, total(real));
}

void misplaced_arguments(View<int*> ints, const Kokkos::DualView<int*>& dual,
                         std::vector<int>& vector, const Kokkos::DefaultExecutionSpace& exec) {
  // inclusive_sum: a label goes after the other arguments
  inclusive_sum("label", ints);
  // compact: there are two execution space instances
  compact(exec, Kokkos::RangePolicy<>(0, 5), Load{}, Store{});
  // inclusive_sum: a scan of Views takes no execution policy
  inclusive_sum(Kokkos::RangePolicy<>(0, 5), ints);
  // inclusive_sum: 'in' is not a View
  inclusive_sum(vector);
  // inclusive_sum: 'out' is not a View
  inclusive_sum(ints, vector);
  // inclusive_scan: 'in' is a pointer or iterator
  inclusive_scan(exec, vector.begin(), vector.end(), vector.begin());
  // inclusive_scan: 'out' is a pointer or iterator
  inclusive_scan(ints, vector.data());
  // offsets: 'in' is a DualView
  offsets(dual);
  // select_indices: 'out' is a DualView
  select_indices(5, Load{}, dual);
  // exclusive_sum: a View follows 'out'
  exclusive_sum(ints, ints, ints);
  // exclusive_scan: a bare value has no role
  exclusive_scan(exec, ints, ints, 0);
  // exclusive_scan: the initial value is in Kokkos's position
  exclusive_scan(exec, ints, ints, 0, Plus{});
  // transform_inclusive_scan: Views or iterators come first
  transform_inclusive_scan(exec, ints, ints, Plus{}, Load{});
  // inclusive_scan: the operator 'op' is missing
  inclusive_scan(exec, ints, ints);
  // inclusive_sum: this call has its own operator
  inclusive_sum(ints, Maximum{});
  // select_indices: 'n' must be an integer
  select_indices(1e6, Load{}, ints);
  // select_indices: the RangePolicy has a work tag
  select_indices(Kokkos::RangePolicy<Later>(0, 5), Load{}, ints);
}

template <class T>
struct Adds {
  void operator()(int i, T& sum, bool final) const;
};
struct AddsAnything {
  template <class T>
  void operator()(int i, T& sum, bool final) const;
};

void faulty_bodies(long sum) {
  // parallel_scan: expected ([label,] count or RangePolicy, body
  ksscan::parallel_scan(Kokkos::TeamPolicy<>(1, 1), Adds<int>{});
  // parallel_scan: the options are 'explain', 'generic' and 'scratch'
  ksscan::parallel_scan(5, Adds<int>{}, reverse);
  // parallel_scan: the body's value type is unknown
  ksscan::parallel_scan(5, AddsAnything{});
  // parallel_scan: the body must take
  ksscan::parallel_scan(5, Adds<int>{}, sum);
  // parallel_scan: the value type needs '+='
  ksscan::parallel_scan(5, Adds<Pair>{});
  // parallel_scan: the result must be a writable variable
  ksscan::parallel_scan(5, Adds<int>{}, 0);
}

void faulty_calls_in_a_kernel(const Kokkos::TeamPolicy<>::member_type& team, View<int*> ints,
                              View<int**> matrix, View<int> cell, int x, int (&three)[3]) {
  const auto block = BlockScan<int, 64>::of(team);
  // inclusive_sum: a TeamThreadRange or ThreadVectorRange is not accepted
  inclusive_sum(Kokkos::TeamThreadRange(team, 5), ints);
  // inclusive_sum: in a kernel, the options are
  inclusive_sum(team, ints, checked);
  // offsets: in a kernel, 'in' and 'out' must have rank 1
  offsets(vector_lanes(team), matrix);
  // inclusive_sum: the options are 'reverse', 'init', 'prefix'
  block.inclusive_sum(x, x, sequential);
  // exclusive_sum: the options are 'reverse', 'init', 'total'
  Wave().exclusive_sum(x, x, prefix(Load{}));
  // exclusive_sum: 'init' and 'prefix' exclude each other
  block.exclusive_sum(x, x, init(1), prefix(Load{}));
  // inclusive_scan: the 'prefix' callback must take and return
  block.inclusive_scan(x, x, Plus{}, prefix(Store{}));
  // exclusive_scan: 'in' and a writable 'out' must be two values
  block.exclusive_scan(three, x, Plus{});
  // inclusive_sum: 'init' and 'total' take values here
  Wave().inclusive_sum(x, x, total(cell));
}
