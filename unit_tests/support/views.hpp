// Short ways to and from the default memory space, for tests that call ksscan themselves.
#pragma once

#include <gtest/gtest.h>
#include <ksscan/ksscan.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include "run.hpp"

// A name in the GPU's runtime.
#if defined(KOKKOS_ENABLE_CUDA)
#define VENDOR(name) cuda##name
#elif defined(KOKKOS_ENABLE_HIP)
#define VENDOR(name) hip##name
#endif

namespace ksscan::test {

using Exec = Kokkos::DefaultExecutionSpace;

template <class T>
Kokkos::View<T*> to_device(const std::vector<T>& values, const std::string& label = "values") {
  const Kokkos::View<T*> view(label, values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

template <class T>
Kokkos::View<T*> filled(Index n, T value, const std::string& label = "values") {
  return to_device(std::vector<T>(n, value), label);
}

// All of a contiguous View, in the order of memory.
template <class View, class T = typename View::non_const_value_type>
std::vector<T> to_host(const View& view) {
  std::vector<T> values(view.span());
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()),
                    Kokkos::View<const T*>(view.data(), values.size()));
  return values;
}

template <class T>
Kokkos::View<T*> slice(const Kokkos::View<T*>& view, Index begin, Index end) {
  return Kokkos::subview(view, std::pair(begin, end));
}

// wanted(0), ..., wanted(n - 1)
template <class T, class Function>
std::vector<T> tabulate(Index n, Function wanted) {
  std::vector<T> values(n);
  for (Index i = 0; i < n; ++i) values[i] = static_cast<T>(wanted(i));
  return values;
}

template <class View, class T = typename View::non_const_value_type>
testing::AssertionResult holds(const View& view,
                               const std::vector<std::type_identity_t<T>>& wanted) {
  const std::vector<T> got = to_host(view);
  const auto [mine, theirs] = std::ranges::mismatch(got, wanted);
  if (mine == got.end() && theirs == wanted.end()) return testing::AssertionSuccess();
  if (got.size() != wanted.size()) {
    return testing::AssertionFailure() << got.size() << " elements, not " << wanted.size();
  }
  return testing::AssertionFailure()
         << "element " << mine - got.begin() << " of " << got.size() << " is "
         << testing::PrintToString(*mine) << ", not " << testing::PrintToString(*theirs);
}

// Calls body(options...) with the options that choose the path.
template <class Body>
void on(Path path, Body body) {
  if (path == Path::tuned) body();
  else body(generic);
}

// The message of the exception that `body` throws.
template <class Exception = Error, class Body>
std::string thrown_by(Body body) {
  try {
    body();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace ksscan::test
