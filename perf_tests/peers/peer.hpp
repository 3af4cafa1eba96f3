// What the peers share: the shapes that they are started on, and a plain scan of one line.
#pragma once

#include "harness/task.hpp"

namespace bench {

// A method is not started on shapes where one call would take seconds, as on a CPU that fetches a
// cache line for each element.
inline bool can_walk(const Shape& shape) {
  return !on_host || shape.inner <= 4 || shape.length <= 512;
}
inline bool suits_a_call_per_line(const Shape& shape) {
  return shape.lines() <= 64 && can_walk(shape);
}
inline bool suits_a_team_per_line(const Shape& shape) {
  return shape.lines() > 1 && (on_host ? can_walk(shape) : shape.length <= 1 << 24);
}
inline bool suits_a_thread_per_line(const Shape& shape) {
  return shape.lines() > 1 && (on_host ? can_walk(shape) : shape.length <= 1 << 19);
}

template <class T, class Op>
KOKKOS_FORCEINLINE_FUNCTION Wide<T> identity() {
  if constexpr (std::is_same_v<Op, ksscan::Maximum>) {
    return -Kokkos::Experimental::infinity_v<Wide<T>>;
  } else {
    return 0;
  }
}

// Peers get a bare comparison for a maximum, with no care for NaN.
template <class Op>
struct Bare {
  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION V operator()(const V& a, const V& b) const {
    if constexpr (std::is_same_v<Op, ksscan::Maximum>) {
      return a < b ? b : a;
    } else {
      return Op{}(a, b);
    }
  }
};

// One line, as the body of a Kokkos scan.
template <class T, class Op>
struct Step {
  using value_type = Wide<T>;

  KOKKOS_FORCEINLINE_FUNCTION Step(const Lines<T, Op>& job, Index line)
      : in(job.in), out(job.out), walk(job.walk(line)), exclusive(job.exclusive) {}
  KOKKOS_FORCEINLINE_FUNCTION Step(const T* from, T* to, Walk along)
      : in(from), out(to), walk(along), exclusive(false) {}

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index k, value_type& running, bool final) const {
    const value_type before = running;
    running = Bare<Op>{}(running, static_cast<value_type>(in[walk[k]]));
    if (final) out[walk[k]] = Lines<T, Op>::has_variants && exclusive ? before : running;
  }

  KOKKOS_FORCEINLINE_FUNCTION void scan_serially() const {
    value_type running = identity<T, Op>();
    for (Index k = 0; k < walk.length; ++k) (*this)(k, running, true);
  }

  const T* in;
  T* out;
  Walk walk;
  bool exclusive;
};

KOKKOS_FORCEINLINE_FUNCTION Step<float, ksscan::Plus> segment(const Segments& job, Index s) {
  return {job.in, job.out, {job.offsets[s], 1, job.offsets[s + 1] - job.offsets[s]}};
}

}  // namespace bench
