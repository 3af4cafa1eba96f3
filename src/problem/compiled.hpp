// The sums that are compiled once, into the library, for each tuned path.
#pragma once

#include <cstdint>

#include "../half.hpp"
#include "path_plan.hpp"
#include "problem.hpp"

// Signed integers share the kernels of the unsigned ones.
#define KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(X, ...) \
  X(::ksscan::Half, __VA_ARGS__)                   \
  X(::ksscan::BFloat16, __VA_ARGS__)               \
  X(float, __VA_ARGS__)                            \
  X(double, __VA_ARGS__)                           \
  X(std::uint8_t, __VA_ARGS__)                     \
  X(std::uint16_t, __VA_ARGS__)                    \
  X(std::uint32_t, __VA_ARGS__)                    \
  X(std::uint64_t, __VA_ARGS__)

// `keywords` is `extern template` to declare the sum of T on a path, and `template` to define it.
#define KSSCAN_IMPL_COMPILED_SUM(T, keywords, Path)                       \
  keywords Path::PlanType Path::plan(const ArrayProblem<T, Plus>&) const; \
  keywords void Path::run(const ArrayProblem<T, Plus>&, const Path::PlanType&, Scratch) const;

namespace ksscan::impl {

#define KSSCAN_IMPL_OR_SUM_OF(T, P) || OneOf<P, ArrayProblem<T, Plus, ThisFile>>

// A user's problem whose kernels the library holds.
template <class P>
concept CompiledSum = false KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_OR_SUM_OF, P);

}  // namespace ksscan::impl
