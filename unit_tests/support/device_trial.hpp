// A trial's buffers in the default memory space, and Views of them.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>

#include "trial.hpp"

namespace ksscan::test {

using Bytes = Kokkos::View<char*>;

// Buffers are reused on a GPU, where allocating takes longer than a small scan. A sanitizer sees
// more when each is an allocation of its own.
extern bool reuse_buffers;

// `bytes` of junk that start at an odd address.
Bytes junk_scratch(std::size_t bytes);

template <class T, int rank>
struct Pointers {
  using type = typename Pointers<T*, rank - 1>::type;
};
template <class T>
struct Pointers<T, 0> {
  using type = T;
};

template <class T, int rank, class Layout = Kokkos::LayoutStride>
using ViewOf = Kokkos::View<typename Pointers<T, rank>::type, Layout>;

// Axes beyond the geometry's own have extent 1.
Kokkos::LayoutStride layout_of(const Geometry& geometry, int rank);

template <class T, int rank>
auto view_of(const Bytes& bytes, const Geometry& geometry) {
  T* const origin = reinterpret_cast<T*>(bytes.data()) + geometry.origin;
  if constexpr (rank == 0) return Kokkos::View<T>(origin);
  else return ViewOf<T, rank>(origin, layout_of(geometry, rank));
}

struct DeviceTrial {
  Trial& host;
  Bytes out;
  Bytes in;
  Bytes init;
  Bytes total;
  Bytes saw_junk;

  explicit DeviceTrial(Trial& trial);

  void copy_back() const;

  template <class Op>
  Op make_operator() const {
    if constexpr (requires(Op op) { op.saw_junk; })
      return {reinterpret_cast<int*>(saw_junk.data())};
    else return {};
  }
};

}  // namespace ksscan::test
