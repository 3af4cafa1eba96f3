// Memory that is a user's function of the index, and the calls built on it.
#pragma once

#include <Kokkos_Core.hpp>

#include "assemble.hpp"
#include "execute.hpp"

namespace ksscan::impl {

template <class T, class Load>
struct Loader {
  using Item = T;

  Load function;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION Item load(Index i) const { return convert<Item>(function(i)); }
};

template <class T, class Store>
struct Storer {
  using Item = T;

  Store function;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Item& item) const { function(i, item); }
};

// The item for index i is its place in the output, or -1.
template <class T>
struct Scatterer {
  using Item = Index;

  Array<T> out;
  Index capacity;
  Layout layout;
  int* overflow = nullptr;  // null only where every index fits

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, Index place) const {
    if (static_cast<std::uint64_t>(place) >= static_cast<std::uint64_t>(capacity)) return;
    if (!fits<T>(i)) Kokkos::atomic_store(overflow, 1);
    out.store(place * out.layout.step, static_cast<T>(i));
  }
};

// An index is selected where the count of selected ones grows.
template <class Base, class Total>
struct SelectSink : Base {
  KOKKOS_FORCEINLINE_FUNCTION Index encode(Index before, Index after, Index /*i*/) const {
    return after != before ? before : -1;
  }

  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, Index seed,
                                     Index count) const {
    if (this->memory.overflow && !fits<Total>(count))
      Kokkos::atomic_store(this->memory.overflow, 1);
    Base::finish(shape, line, seed, count);
  }
};

// These calls have no View to compare with, so `in` and `out` both stand for the indices.
template <class S, class... Args>
Request indexed_request(const Call& call, const Args&... args) {
  const auto n = static_cast<Index>(pick<Role::other>(args...));
  const Operand in =
      check_arguments(call, [&] { return indices(call, "the index range", n); }, args...);
  return make_request<S>(in, indices(call, "the output", n), args...);
}

template <class S, class... Args>
void scan_transformed(const Call& call, const Args&... args) {
  const Request request = indexed_request<S>(call, args...);
  const Arrangement arrangement =
      check_arguments(call, [&] { return arrange(call, request); }, args...);
  const Loader<typename S::In, typename S::template Argument<Role::other, 1>> loader{
      pick<Role::other, 1>(args...), arrangement.in};
  const Storer<typename S::Out, typename S::Store> storer{pick<Role::other, 2>(args...),
                                                          arrangement.out};
  const auto sink = make_sink<S>(storer, S::needs_seed, arrangement, args...);
  execute<S>(call, request, false,
             make_problem(arrangement.shape, make_source<S>(loader, arrangement, args...), sink,
                          pick<Role::other, 3>(args...)),
             args...);
}

template <class S, class... Args>
void scan_selection(const Call& call, const Args&... args) {
  Request request = indexed_request<S>(call, args...);
  const Arrangement arrangement = arrange(call, request);
  const auto& out = pick<Role::view>(args...);
  request.out = describe("out", out);
  check_overlap(call, request, false);

  const Loader<bool, typename S::template Argument<Role::other, 1>> loader{
      pick<Role::other, 1>(args...), arrangement.in};
  const Scatterer<typename S::Out> scatterer{
      {out.data(), {.step = request.out.stride[0]}}, request.out.extent[0], arrangement.out};
  const auto counting = make_sink<S>(scatterer, true, arrangement, args...);
  const SelectSink<std::remove_const_t<decltype(counting)>, typename S::Total> sink{counting};
  execute<S>(
      call, request, false,
      make_problem(arrangement.shape, make_source<S>(loader, arrangement, args...), sink, Plus{}),
      args...);
}

}  // namespace ksscan::impl
