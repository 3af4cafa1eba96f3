// The `checked` option: a sum in a type that cannot overflow, into a sink that looks at each value.
#pragma once

#include <Kokkos_Core.hpp>

#include <string>

#include "../error.hpp"
#include "call.hpp"
#include "problem.hpp"

namespace ksscan::impl {

// The first sum to leave the output's range is then still exact, and one is enough.
template <class In, class Out, class Init>
using exact_t =
    std::conditional_t<(Integer<In> && sizeof(In) < 8 && sizeof(Out) < 8 && sizeof(Init) < 8),
                       std::int64_t, Int128>;

template <class T, class Acc>
KOKKOS_FORCEINLINE_FUNCTION bool fits(Acc value) {
  if constexpr (Integer<T>) {
    const auto narrowed = static_cast<T>(value);
    return static_cast<Acc>(narrowed) == value && (value >= 0 || lowest<T>() != 0);
  } else {
    return true;
  }
}

template <class Memory>
struct MutedMemory {
  using Item = typename Memory::Item;

  Memory memory;
  Layout layout;
  bool muted;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, const Item& item) const {
    if (!muted) memory.store(offset, item);
  }
};

// Out and Total are the user's types. A muted sink only looks.
template <class Inner, class Out, class Total>
struct CheckedSink {
  using Item = typename Inner::Item;

  Inner inner;
  MutedMemory<decltype(Inner::memory)> memory;
  int* overflow;

  template <class Acc>
  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Acc& before, const Acc& after, Index i) const {
    require(fits<Out>(inner.output(before, after, i)));
    return inner.encode(before, after, i);
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return inner.wants_total(); }

  template <class Acc>
  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, const Acc& seed,
                                     const Acc& result) const {
    require(fits<Total>(result));
    if (inner.ends.data) require(fits<Out>(inner.output(result, seed, 0)));
    if (!memory.muted) inner.finish(shape, line, seed, result);
  }

  KOKKOS_FORCEINLINE_FUNCTION void require(bool holds) const {
    if (!holds) Kokkos::atomic_store(overflow, 1);
  }
};

template <class Out, class Total, class Source, class Sink>
auto with_checks(const Problem<Source, Sink, Plus>& problem, int* overflow, bool muted) {
  const Sink& sink = problem.sink;
  using Checked = CheckedSink<Sink, Out, Total>;
  return Problem<Source, Checked, Plus>{problem.shape,
                                        problem.source,
                                        {sink, {sink.memory, sink.memory.layout, muted}, overflow},
                                        {}};
}

template <class T>
std::string range_of() {
  using Wide = std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>;
  return '[' + std::to_string(static_cast<Wide>(lowest<T>())) + ", " +
         std::to_string(static_cast<Wide>(highest<T>())) + ']';
}

template <class Out, class Total>
[[noreturn]] void throw_overflow(const Call& call, const Operand& out) {
  std::string text =
      call.name + (": a result does not fit " + out.name()) + ", whose range is " + range_of<Out>();
  if constexpr (Integer<Total> && !OneOf<Total, Out>) {
    text += ", or the total, whose range is " + range_of<Total>();
  }
  throw OverflowError(text);
}

}  // namespace ksscan::impl
