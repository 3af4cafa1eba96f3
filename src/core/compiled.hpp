// The sums that are compiled once, into the library, for each tuned path.
#pragma once

#include <cstdint>

#include "../half.hpp"
#include "problem.hpp"
#include "route.hpp"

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
#define KSSCAN_IMPL_COMPILED_SUM(T, keywords, Path)                        \
  keywords Route Path::plan(const ArrayProblem<T, ::ksscan::Plus>&) const; \
  keywords void Path::run(const ArrayProblem<T, ::ksscan::Plus>&, Scratch) const;
