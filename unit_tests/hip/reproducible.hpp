// Lets reproducible_test.cpp call the kernel that kernels/reproducible.cpp compiles.
#pragma once

#include "bridge.hpp"

namespace ksscan::test {

template <class P>
struct HipReproduciblePath {
  static bool takes(const P& problem);
  static impl::Route plan(const P& problem);
  static void run(const P& problem, impl::Scratch scratch);
};

}  // namespace ksscan::test
