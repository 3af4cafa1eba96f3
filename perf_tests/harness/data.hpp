// Random input whose scan is known in closed form, and exact in every type and bracketing, so that
// one parallel pass checks every element of a result.
#pragma once

#include "harness/task.hpp"

namespace bench {

// A sum's input is the differences of these, which its output must then repeat.
KOKKOS_INLINE_FUNCTION int random_sum(Index i) {
  return static_cast<int>(random_bits(i) % 128) - 64;
}

// How far along its line element i is. The division is in 32 bits, which is much faster.
template <class T, class Op>
KOKKOS_INLINE_FUNCTION std::uint32_t position(const Lines<T, Op>& job, Index i) {
  const auto length = static_cast<std::uint32_t>(job.shape.length);
  const auto k =
      static_cast<std::uint32_t>(i) / static_cast<std::uint32_t>(job.shape.inner) % length;
  return job.reverse ? length - 1 - k : k;
}

template <class T, class Op>
KOKKOS_INLINE_FUNCTION int sum_before(const Lines<T, Op>& job, Index i) {
  if (position(job, i) == 0) return 0;
  return random_sum(job.reverse ? i + job.shape.inner : i - job.shape.inner);
}

// A running maximum climbs a staircase: each stair's first input is its height, the rest are
// random and no higher.
KOKKOS_INLINE_FUNCTION std::uint32_t stair_length(const Shape& shape) {
  return static_cast<std::uint32_t>(shape.length / 251 + 1);
}

template <class T, class Op>
KOKKOS_INLINE_FUNCTION int output_at(const Lines<T, Op>& job, Index i) {
  if constexpr (Lines<T, Op>::is_sum) {
    return job.exclusive ? sum_before(job, i) : random_sum(i);
  } else {
    return position(job, i) / stair_length(job.shape);
  }
}

template <class T, class Op>
KOKKOS_INLINE_FUNCTION int input_at(const Lines<T, Op>& job, Index i) {
  if constexpr (Lines<T, Op>::is_sum) {
    return random_sum(i) - sum_before(job, i);
  } else {
    const int height = output_at(job, i);
    return position(job, i) % stair_length(job.shape) == 0 ? height : random_bits(i) % (height + 1);
  }
}

template <class Predicate>
Index count_if(Index n, const Predicate& holds) {
  Index count = 0;
  Kokkos::parallel_reduce(
      "bench::count_if", Range(0, n), KOKKOS_LAMBDA(Index i, Index & sum) { sum += holds(i); },
      count);
  return count;
}

template <class T, class Op>
void fill(const Lines<T, Op>& job, T* in) {
  Kokkos::parallel_for(
      "bench::fill", Range(0, job.shape.elements()),
      KOKKOS_LAMBDA(Index i) { in[i] = static_cast<Wide<T>>(input_at(job, i)); });
}

template <class T, class Op>
struct IsWrong {
  Lines<T, Op> job;

  KOKKOS_FUNCTION bool operator()(Index i) const {
    return static_cast<Wide<T>>(job.out[i]) != static_cast<Wide<T>>(output_at(job, i));
  }
};

template <class T, class Op>
bool is_right(const Lines<T, Op>& job) {
  return count_if(job.shape.elements(), IsWrong<T, Op>{job}) == 0;
}

}  // namespace bench
