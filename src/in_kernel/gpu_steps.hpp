// How GPU lanes load and store a team's line. In each of a tile's `rounds`, a lane takes one step
// of `run` elements. That makes about 32 bytes for each lane and tile.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

#include "team_line.hpp"

namespace ksscan::impl {

// One element of any line.
template <class Line>
struct ElementSteps {
  using Acc = decltype(std::declval<Line>().load(0));
  static constexpr int run = 1;
  static constexpr int rounds = sizeof(Acc) <= 4    ? 8
                                : sizeof(Acc) <= 8  ? 4
                                : sizeof(Acc) <= 16 ? 2
                                                    : 1;
  using Loaded = Acc;

  const Line& line;

  __device__ __forceinline__ Index length() const { return line.length; }
  __device__ __forceinline__ Loaded load(Index i) const { return line.load(i); }
  __device__ __forceinline__ Acc element(const Loaded& loaded, int /*k*/) const { return loaded; }
  __device__ __forceinline__ void store(Index i, const Kokkos::Array<Acc, 2>& results) const {
    line.store(i, results[0], results[1]);
  }
};

template <class Memory>
concept HoldsNumbers = Addressable<Memory> && Number<stored_t<typename Memory::Item>> &&
                       sizeof(typename Memory::Item) <= 8;

// A run of numbers that one instruction loads and one stores.
template <class Line, class In = typename decltype(Line::in)::Item,
          class Out = typename decltype(Line::out)::Item>
struct PacketSteps {
  using Acc = typename ElementSteps<Line>::Acc;
  static constexpr int widest = sizeof(In) > sizeof(Out) ? sizeof(In) : sizeof(Out);
  static constexpr int run = widest == 1 ? 8 : 16 / widest;
  static constexpr int rounds = 2;

  template <class T>
  struct alignas(run * sizeof(T)) Packet {
    std::remove_const_t<T> items[run];
  };
  using Loaded = Packet<read_t<In>>;

  const Line& line;

  __device__ __forceinline__ bool fit() const {
    return line.in.layout.step == 1 && line.out.layout.step == 1 && line.length % run == 0 &&
           reinterpret_cast<std::uintptr_t>(line.in.data) % sizeof(Packet<In>) == 0 &&
           reinterpret_cast<std::uintptr_t>(line.out.data) % sizeof(Packet<Out>) == 0;
  }

  __device__ __forceinline__ Index length() const {
    return static_cast<std::uint64_t>(line.length) / run;
  }

  __device__ __forceinline__ Loaded load(Index i) const {
    const auto words = reinterpret_cast<const AlignedWords<Loaded>*>(line.in.data)[position(i)];
    return impl::bit_cast<Loaded>(words);
  }

  __device__ __forceinline__ Acc element(const Loaded& loaded, int k) const {
    return line.reverse ? line.decode(loaded.items[run - 1 - k]) : line.decode(loaded.items[k]);
  }

  // `results` has the value before the first element, and that after each.
  __device__ __forceinline__ void store(Index i, const Kokkos::Array<Acc, run + 1>& results) const {
    Packet<Out> outputs;
#pragma unroll
    for (int k = 0; k < run; ++k) outputs.items[k] = line.encode(results[k], results[k + 1]);
    Packet<Out> packet;
#pragma unroll
    for (int k = 0; k < run; ++k) {
      packet.items[k] = choose(line.reverse, outputs.items[run - 1 - k], outputs.items[k]);
    }
    reinterpret_cast<AlignedWords<Packet<Out>>*>(line.out.data)[position(i)] =
        impl::bit_cast<AlignedWords<Packet<Out>>>(packet);
  }

 private:
  // Copying whole words keeps the compiler from splitting an access by element.
  template <class T>
  struct alignas(T) AlignedWords {
    unsigned_t<(sizeof(T) < 4 ? sizeof(T) : 4)> words[(sizeof(T) + 3) / 4];
  };

  __device__ __forceinline__ Index position(Index i) const {
    return line.reverse ? length() - 1 - i : i;
  }
};

}  // namespace ksscan::impl
