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

template <class T>
inline constexpr bool is_compiled = false;

#define KSSCAN_IMPL_MARK_COMPILED(T, value) \
  template <>                               \
  inline constexpr bool is_compiled<T> = value;
KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_MARK_COMPILED, true)

template <class P>
concept CompiledSum =
    is_compiled<typename P::In> && OneOf<P, ArrayProblem<typename P::In, Plus, ThisFile>>;

// Retags a problem as the library's, if the library holds its kernels. Other problems pass through.
template <class P>
decltype(auto) as_compiled(const P& problem) {
  if constexpr (CompiledSum<P>) {
    return ArrayProblem<typename P::In, Plus>{problem.shape, problem.source, problem.sink, {}};
  } else {
    return problem;
  }
}

}  // namespace ksscan::impl
