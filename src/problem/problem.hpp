// The one description of a scan that every path takes.
//
// For each line, a path computes
//
//   before = seeded ? seed(line) : <any value, given to nothing but `encode`>
//   for each i:
//     at    = source.position(line, i)
//     x     = source.decode(source.memory.load(<offset of i>), at)
//     after = i > 0 || seeded ? op(before, x) : x
//     sink.memory.store(<offset of i>, sink.encode(before, after, at))
//     before = after
//   if (sink.wants_total()) finish(line, after)
//
// in any bracketing. It may load and decode an element any number of times, but uses no load that
// follows the element's store. A user's `load` alone runs at most twice, both times before `store`.
// It encodes and stores each element exactly once. Paths never see an empty problem.
//
// A source that LoadsFactors has a second array, whose element i is one more argument of `decode`.
#pragma once

#include <Kokkos_Macros.hpp>

#include <type_traits>

#include "algebra.hpp"
#include "shape.hpp"

namespace ksscan::impl {

// The memory of a source or sink that is a strided array. Paths may access it with vector loads and
// stores. Other kinds of memory have the same members except `data`.
template <class T>
struct Array {
  using Item = std::remove_const_t<T>;

  T* data = nullptr;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION Item load(Index offset) const { return value_of(data[offset]); }
  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, const Item& item) const {
    data[offset] = item;
  }
};

// The memory of a sink that wants only totals.
template <class T>
struct Discard {
  using Item = T;

  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index /*offset*/, const Item& /*item*/) const {}
};

template <class Memory>
concept Addressable = requires(const Memory& memory) { memory.data; };

template <class Source>
concept LoadsFactors = requires(const Source& source) { source.factors.data; };

// The memory of a `parallel_scan`, whose elements may cost any amount of work.
template <class Memory>
concept CallsBody = requires(const Memory& memory) { memory.body; };

// The input of a scan: each line's seed (its first operand), if it has one, and its elements.
// Conversions saturate only for a minimum or maximum in which one of them may wrap.
template <class Acc, class Memory, class Seed, bool saturates = false>
struct Source {
  using Value = Acc;
  using Item = typename Memory::Item;

  Memory memory;
  bool seeded = false;
  Acc common_seed = placeholder<Acc>();  // the neutral value if there is one and `seeded` is false
  Array<const Seed> seeds{};             // one per line, or null

  // Looks up what `decode` and `encode` need to know about elements i to i + 30 of a line. Adding k
  // gives the position of element i + k, which saves a segmented source a load for each element.
  KOKKOS_FORCEINLINE_FUNCTION Index position(Index /*line*/, Index i) const { return i; }

  KOKKOS_FORCEINLINE_FUNCTION Acc decode(const Item& item, Index /*i*/) const {
    return narrow<Acc, saturates>(item);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Acc decode_seed(const Seed& seed) {
    return narrow<Acc, saturates>(seed);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool seeds_vary() const { return seeds.data != nullptr; }

  KOKKOS_INLINE_FUNCTION Acc seed(const Shape& shape, Index line) const {
    if (!seeds_vary()) return common_seed;
    return decode_seed(seeds.load(offset_of(shape, seeds.layout, line)));
  }
};

// The source's `factors`, for a source that wraps it.
template <class Source>
auto factors_of([[maybe_unused]] const Source& source) {
  if constexpr (LoadsFactors<Source>) return source.factors;
  else return Absent{};
}

// The output of a scan: a value for each element, and optionally the total of each line.
template <class Acc, class Memory, class Total, bool saturates = false>
struct Sink {
  using Item = typename Memory::Item;

  Memory memory;
  bool exclusive = false;
  Array<Total> totals{};  // one per line, or null
  Acc* total = nullptr;   // the total of a single line, or null
  Array<Item> ends{};     // the extra slot of `offsets`, or null

  // What the user gets for element i, before it is converted.
  KOKKOS_FORCEINLINE_FUNCTION Acc output(const Acc& before, const Acc& after, Index /*i*/) const {
    if (exclusive) return before;  // `?:` would choose an address, and keep a struct in memory
    return after;
  }

  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Acc& before, const Acc& after, Index i) const {
    return encode_output(output(before, after, i));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Item encode_output(const Acc& result) {
    return narrow<Item, saturates>(result);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Total encode_total(const Acc& result) {
    return narrow<Total, saturates>(result);
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const {
    return totals.data != nullptr || total != nullptr || ends.data != nullptr;
  }

  // Forward offsets are exclusive and end with the total; reversed ones end with the seed.
  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, const Acc& seed,
                                     const Acc& result) const {
    if (totals.data) totals.store(offset_of(shape, totals.layout, line), encode_total(result));
    if (total) construct(total, result);
    if (ends.data) ends.store(offset_of(shape, ends.layout, line), encode(result, seed, 0));
  }
};

// A tag that gives a template instantiation internal linkage. The linker otherwise keeps one copy
// for all files, whatever flags each was compiled with, so one file's -ffast-math would change
// another's results. All code that does arithmetic is therefore forced inline, or depends on this
// type. SYCL finds kernels by name whatever their linkage, so the name differs too.
namespace {
#if defined(__FAST_MATH__)
using ThisFile = struct FastMathFile;
#else
struct ThisFile;
#endif
}  // namespace
struct Library;  // the tag of kernels that are compiled into the library

template <class SourceType, class SinkType, class Operator, class File = ThisFile>
struct Problem {
  using Acc = typename SourceType::Value;
  using In = typename SourceType::Item;
  using Out = typename SinkType::Item;
  using Op = Operator;
  using Owner = File;

  Shape shape;
  SourceType source;
  SinkType sink;
  Op op;

  bool empty() const { return shape.length == 0 || shape.lines == 0; }

  // Whether a line has a first operand. With BuiltInNumeric it always has: by default the neutral
  // value.
  KOKKOS_FORCEINLINE_FUNCTION bool seeded() const {
    return BuiltInNumeric<Op, Acc> || source.seeded;
  }

  KOKKOS_FORCEINLINE_FUNCTION Acc seed(Index line) const { return source.seed(shape, line); }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index line, const Acc& result) const {
    sink.finish(shape, line, seed(line), result);
  }

  // Writes the total of a line or segment without elements: its seed, or else the identity. With
  // neither, it writes nothing.
  KOKKOS_INLINE_FUNCTION void finish_empty(Index line) const {
    if (source.seeded) {
      finish(line, seed(line));
    } else if constexpr (HasIdentity<Op, Acc>) {
      finish(line, identity<Op, Acc>());
    }
  }
};

template <class Owner = ThisFile, class Source, class Sink, class Op>
Problem<Source, Sink, Op, Owner> make_problem(const Shape& shape, const Source& source,
                                              const Sink& sink, Op op) {
  return {shape, source, sink, op};
}

// A scan from one array of T to another, with the accumulator that the rule gives.
template <class T, class Op, class Owner = Library, class Acc = working_t<Op, widened_t<T>>>
using ArrayProblem = Problem<Source<Acc, Array<const T>, T>, Sink<Acc, Array<T>, T>, Op, Owner>;

}  // namespace ksscan::impl
