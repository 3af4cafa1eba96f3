// The `checked` option: the sum runs in a type that cannot overflow, and the sink tests each
// result.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>

#include "problem.hpp"

namespace ksscan::impl {

// An integer with more bits than the unsigned Word, where the compiler has none.
template <class Word>
struct WideInteger {
  using Signed = std::conditional_t<sizeof(Word) == 8, std::int64_t, Int128>;

  Word low = 0;
  std::int64_t high = 0;

  WideInteger() = default;

  template <Integer T>
  KOKKOS_FORCEINLINE_FUNCTION explicit WideInteger(T value)
      : low(static_cast<Word>(value)), high(is_negative(value) ? -1 : 0) {}

  template <Real T>
  KOKKOS_FORCEINLINE_FUNCTION explicit WideInteger(T value)
      : WideInteger(static_cast<Signed>(value)) {}

  template <Number T>
  KOKKOS_FORCEINLINE_FUNCTION explicit operator T() const {
    return high < 0 ? convert<T>(static_cast<Signed>(low)) : convert<T>(low);
  }

  KOKKOS_FORCEINLINE_FUNCTION WideInteger operator+(WideInteger other) const {
    other.low += low;
    other.high += high + (other.low < low ? 1 : 0);
    return other;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool operator==(const WideInteger& other) const {
    return low == other.low && high == other.high;
  }
};

template <class Word>
KOKKOS_FORCEINLINE_FUNCTION bool is_negative(const WideInteger<Word>& value) {
  return value.high < 0;
}

#if defined(KOKKOS_ENABLE_SYCL)  // whose kernels have no 128-bit integers
using WiderThan64Bits = WideInteger<std::uint64_t>;
#else
using WiderThan64Bits = Int128;
#endif

// An accumulator wider than input, output and init. It holds the first out-of-range sum exactly, so
// the overflow is seen.
template <class In, class Out, class Init,
          std::size_t bytes = std::max({Integer<In> ? sizeof(In) : 8, sizeof(Out), sizeof(Init)})>
using exact_t =
    std::conditional_t<(bytes < 8), std::int64_t,
                       std::conditional_t<bytes == 8, WiderThan64Bits, WideInteger<UInt128>>>;

// Tells the host that a result does not fit. `flag` may be null if that cannot happen.
struct OverflowFlag {
  int* flag = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void operator()() const {
    if (flag != nullptr) Kokkos::atomic_store(flag, 1);
  }
};

// Drops all stores during a dry run.
template <class Memory>
struct DryRunMemory {
  using Item = typename Memory::Item;

  Memory memory;
  Layout layout;
  bool dry_run;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, const Item& item) const {
    if (!dry_run) memory.store(offset, item);
  }
};

// The memory that a sink's stores go to, and whether they are to be dropped.
template <class Memory>
KOKKOS_FORCEINLINE_FUNCTION const auto& destination(const Memory& memory) {
  if constexpr (requires { memory.memory; }) return memory.memory;
  else return memory;
}

template <class Memory>
KOKKOS_FORCEINLINE_FUNCTION bool is_dry_run([[maybe_unused]] const Memory& memory) {
  if constexpr (requires { memory.dry_run; }) return memory.dry_run;
  else return false;
}

// Calls overflow() if a result does not fit the user's types Out and Total. A dry run stores
// nothing else.
template <class Inner, class Out, class Total>
struct CheckedSink {
  using Item = typename Inner::Item;

  Inner inner;
  DryRunMemory<decltype(Inner::memory)> memory;
  OverflowFlag overflow;

  template <class Acc>
  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Acc& before, const Acc& after, Index i) const {
    if (!fits<Out>(inner.output(before, after, i))) overflow();
    return inner.encode(before, after, i);
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return inner.wants_total(); }

  template <class Acc>
  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, const Acc& seed,
                                     const Acc& result) const {
    if (!fits<Total>(result)) overflow();
    if (inner.ends.data && !fits<Out>(inner.output(result, seed, 0))) overflow();
    if (!memory.dry_run) inner.finish(shape, line, seed, result);
  }
};

template <class Out, class Total, class Source, class Sink>
auto with_checks(const Problem<Source, Sink, Plus>& problem, OverflowFlag overflow, bool dry_run) {
  const Sink& sink = problem.sink;
  const CheckedSink<Sink, Out, Total> checked{
      sink, {sink.memory, sink.memory.layout, dry_run}, overflow};
  return make_problem(problem.shape, problem.source, checked, Plus{});
}

}  // namespace ksscan::impl
