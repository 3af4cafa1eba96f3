// Bodies of parallel_scan such as applications have. Each reads `in` and writes `out`, which are
// Views of as many Items.
#pragma once

#include "harness/race.hpp"

namespace bench {

template <class T>
struct Arrays {
  using Item = T;

  Unmanaged<const T*> in;
  Unmanaged<T*> out;
};

template <class T>
struct Count : Arrays<T> {
  using value_type = T;

  KOKKOS_FUNCTION void operator()(int i, T& sum, bool final) const {
    if (final) this->out(i) = sum;
    sum += this->in(i);
  }
};

struct Compact : Arrays<int> {
  using value_type = int;

  KOKKOS_FUNCTION void operator()(int i, int& slot, bool final) const {
    if (in(i) <= 0) return;
    if (final) out(slot) = in(i);
    ++slot;
  }
};

struct RunningMax : Arrays<int> {
  using value_type = int;

  KOKKOS_FUNCTION void init(int& most) const { most = Kokkos::reduction_identity<int>::max(); }
  KOKKOS_FUNCTION void join(int& most, const int& other) const { most = Kokkos::max(most, other); }

  KOKKOS_FUNCTION void operator()(int i, int& most, bool final) const {
    join(most, in(i));
    if (final) out(i) = most;
  }
};

// A functor that is a whole object of the application, as `*this` makes it.
template <class Body>
struct Large : Body {
  char members[2000] = {};
};

// Each element's predicate costs some hundred instructions.
struct Costly : Arrays<int> {
  using value_type = int;

  KOKKOS_FUNCTION void operator()(int i, int& count, bool final) const {
    std::uint32_t bits = in(i) + i;
    for (int round = 0; round < 16; ++round) bits = random_bits(bits);
    if (final) out(i) = count;
    count += static_cast<int>(bits & 1);
  }
};

template <int bins>
struct Counters {
  int count[bins] = {};

  KOKKOS_FUNCTION Counters& operator+=(const Counters& other) {
    for (int k = 0; k < bins; ++k) count[k] += other.count[k];
    return *this;
  }
};

// Numbers each element within its bin.
template <int bins>
struct Bin : Arrays<int> {
  using value_type = Counters<bins>;

  KOKKOS_FUNCTION void operator()(int i, value_type& counters, bool final) const {
    int& count = counters.count[static_cast<unsigned>(in(i)) % bins];
    if (final) out(i) = count;
    ++count;
  }
};

}  // namespace bench
