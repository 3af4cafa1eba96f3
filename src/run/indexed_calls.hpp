// The bodies of the host calls that take a count and functions of the index.
#pragma once

#include "../arguments/assemble.hpp"
#include "../problem/indexed.hpp"
#include "execute.hpp"

namespace ksscan::impl {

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
