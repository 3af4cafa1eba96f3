// Which problems a sweep takes, and how one is described to it.
#pragma once

#include <bit>
#include <type_traits>

#include "../../problem/checked.hpp"
#include "../running.hpp"
#include "sweep.hpp"

namespace ksscan::impl::host {

// A problem without its segments, if it has any.
template <class P>
[[gnu::always_inline]] inline const auto& unsegmented(const P& problem) {
  if constexpr (is_flagged<typename P::Acc>) return problem.source.segments.inner;
  else return problem;
}
template <class P>
using unsegmented_t = std::remove_cvref_t<decltype(host::unsegmented(std::declval<P>()))>;

// What a lockstep kernel needs to know of a sink.
template <class AnySink>
struct SinkTraits {
  using Memory = Absent;
};
template <class Acc, class SinkMemory, class Total>
struct SinkTraits<Sink<Acc, SinkMemory, Total>> {
  using Memory = SinkMemory;
  using Checked = Absent;

  static const auto& plain(const Sink<Acc, Memory, Total>& sink) { return sink; }
};
template <class Inner, class Out, class Total>
struct SinkTraits<CheckedSink<Inner, Out, Total>> {
  using Memory = typename SinkTraits<Inner>::Memory;
  using Checked = Out;  // the type that each output must fit

  static const Inner& plain(const CheckedSink<Inner, Out, Total>& sink) { return sink.inner; }
};

template <class T>
concept FitsLanes = std::is_trivially_copyable_v<T> && std::has_single_bit(sizeof(T)) &&
                    sizeof(T) <= 16 && !OneOf<T, long double, Int128, UInt128>;

// Both are arrays, or both are a transform's functions.
template <class From, class To>
concept SweptMemories =
    ((Addressable<From> && Addressable<To>) || (calls_function<From> && calls_function<To>)) &&
    FitsLanes<typename From::Item> && FitsLanes<typename To::Item>;

template <class Source>
concept SweptFactors = !LoadsFactors<Source> || FitsLanes<typename decltype(Source::factors)::Item>;

// A transform's exact sum gains nothing: its plain loops are as fast as the user's functions.
template <class P, class Inner = unsegmented_t<P>, class Acc = typename Inner::Acc>
concept Sweepable =
    SweptMemories<decltype(Inner::source.memory),
                  typename SinkTraits<decltype(Inner::sink)>::Memory> &&
    SweptFactors<decltype(Inner::source)> && (FitsLanes<Acc> || is_scaled<Acc> || is_affine<Acc>) &&
    !(calls_function<decltype(Inner::source.memory)> && Integer<Acc> &&
      BuiltIn<typename Inner::Op>);

template <class T>
SweptArray swept_array(const Array<T>& array) {
  return {array.data, sizeof(T), array.layout};
}

inline SweptArray swept_array(Absent /*factors*/) { return {}; }

// A transform's items get their place later, in a buffer.
template <class Memory>
  requires calls_function<Memory>
SweptArray swept_array(const Memory& memory) {
  return {nullptr, sizeof(typename Memory::Item), memory.layout};
}

// A sweep whose lanes are the problem's lines.
template <class P>
Sweep sweep_of(const P& problem, std::size_t group_bytes) {
  const auto& inner = host::unsegmented(problem);
  Sweep sweep{problem.shape, host::swept_array(inner.source.memory),
              host::swept_array(impl::factors_of(inner.source)),
              host::swept_array(SinkTraits<decltype(inner.sink)>::plain(inner.sink).memory),
              static_cast<Index>(thread_buffer_bytes / group_bytes)};
  sweep.buffered = calls_function<decltype(inner.source.memory)>;
  sweep.costly = OneOf<typename unsegmented_t<P>::Op, LogAddExp>;
  sweep.cheap = OneOf<typename P::Op, Plus> && Number<typename P::Acc> && sweep.in.size >= 4 &&
                sweep.out.size >= 4;
  sweep.discards = impl::is_dry_run(inner.sink.memory);
  return sweep;
}

}  // namespace ksscan::impl::host
