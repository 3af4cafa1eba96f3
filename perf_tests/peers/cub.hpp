// What the files for CUB share.
#pragma once

#include <cuda/std/functional>

#include "peers/vendor.hpp"

namespace bench {

// CUB accumulates in the type that its operator returns, which is float for two 16-bit values.
template <class T, class Op>
struct Widening {
  KOKKOS_FORCEINLINE_FUNCTION Wide<T> operator()(Wide<T> a, Wide<T> b) const {
    return Bare<Op>{}(a, b);
  }
};

// Its best tunings are for the sum that it recognises.
template <class T, class Op>
using CubOp = std::conditional_t<Lines<T, Op>::is_sum, cuda::std::plus<>, Widening<T, Op>>;

}  // namespace bench
