// Lets tests, which are compiled once as plain C++, call the HIP path of any architecture. The
// files in kernels/ define these functions for each problem below.
#pragma once

#include <ksscan/core/checked.hpp>
#include <ksscan/core/indexed.hpp>
#include <ksscan/core/problem.hpp>
#include <ksscan/core/route.hpp>
#include <ksscan/core/segmented.hpp>

#include "support/kinds.hpp"

namespace ksscan::test {

enum class Tiles : unsigned char {
  shipped,  // the architecture's own tuning values
  shrunk,   // so that short lines climb several levels of the tree
};

template <Tiles tiles, class P>
struct HipPath {
  static impl::Route plan(const P& problem);
  static void run(const P& problem, impl::Scratch scratch);
};

template <class K>
using PlainProblem =
    impl::Problem<impl::Source<typename K::Acc, impl::Array<const typename K::In>, typename K::Out>,
                  impl::Sink<typename K::Acc, impl::Array<typename K::Out>, typename K::Out>,
                  typename K::Op>;

template <class K>
using SegmentedProblem = impl::SegmentedProblem<PlainProblem<K>, impl::SegmentSearch<Index>>;

// A `checked` sum of int, which accumulates in 64 bits.
struct WideSum : Sum<int> {
  using Acc = Index;
};
using CheckedProblem =
    decltype(impl::with_checks<int, int>(PlainProblem<WideSum>(), nullptr, false));

// The functions of a transform scan that only reads and writes arrays.
template <class T>
struct Element {
  T* data;

  KOKKOS_FUNCTION T operator()(Index i) const { return data[i]; }
  KOKKOS_FUNCTION void operator()(Index i, const T& item) const { data[i] = item; }
};

template <class K, class T = typename K::Acc>
using TransformProblem =
    impl::Problem<impl::Source<T, impl::Loader<T, Element<T>>, T>,
                  impl::Sink<T, impl::Storer<T, Element<T>>, T>, typename K::Op>;

}  // namespace ksscan::test
