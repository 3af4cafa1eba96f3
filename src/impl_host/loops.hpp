// The TileKernel for any problem, in scalar loops.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../problem/problem.hpp"
#include "cache_line.hpp"
#include "running.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

// Whether neighbouring lines lie closer together than the elements of one.
inline bool interleaved(const Shape& shape, const Layout& layout) {
  return shape.batch_rank > 0 &&
         (shape.length == 1 || std::abs(layout.stride[0]) < std::abs(layout.step));
}

template <class P, Order order = Order::any>
class Loops final : public TileKernel {
  using Acc = typename P::Acc;
  using Carry = carry_t<typename P::Op, Acc>;
  using Running = running_t<P, order>;

 public:
  Loops(const P& problem, const TileLimits& limits) : problem_(problem), limits_(limits) {}

  static TileLimits limits(const P& problem) {
    constexpr auto capacity = static_cast<Index>(carry_buffer_bytes / sizeof(Carry));
    constexpr auto size = static_cast<Index>(sizeof(typename P::In));
    const bool in = interleaved(problem.shape, problem.source.memory.layout);
    const bool out = interleaved(problem.shape, problem.sink.memory.layout);
    // Where only one array is interleaved, each line of a panel holds a cache line of the other.
    const Index max_panel = std::min<Index>(capacity, in == out ? 4096 : 16);
    return {in || out,          std::min<Index>(16384, 131072 / size),
            max_panel,          std::min<Index>(max_panel, order == Order::any ? 256 : 16),
            sizeof(Carry),      tile_multiple,
            order == Order::any};
  }

  [[gnu::noinline]] void total([[maybe_unused]] const Tile& tile,
                               [[maybe_unused]] void* carries) const override {
    if constexpr (order == Order::any) {
      auto* const own = static_cast<Carry*>(carries);
      if constexpr (!std::is_trivially_copyable_v<Carry>) load_seeds(tile, own);  // constructs them
      sweep<false>(problem_, tile, limits_.across, true, own);
    }
  }

  void exchange_carries(const Tile& tile, void* carries, void* chain) const override {
    auto* const own = static_cast<Carry*>(carries);
    auto* const shared = static_cast<Carry*>(chain);
    if (tile.begin == 0) load_seeds(tile, shared);
    for (Index k = 0; k < tile.lines; ++k) {
      const Carry before = shared[k];
      shared[k] = starts_unseeded(tile) ? own[k] : combine(problem_.op, before, own[k]);
      own[k] = before;
    }
  }

  [[gnu::noinline]] void scan(const Tile& tile, void* carries,
                              const Tile& /*next*/) const override {
    auto* const prefixes = static_cast<Carry*>(carries);
    if constexpr (OneOf<Running, Carry>) {
      scan_panels(tile, prefixes);
    } else {
      const ThreadBuffer<Running, carry_buffer_bytes / sizeof(Carry)> own;
      for (Index k = 0; tile.begin > 0 && k < tile.lines; ++k) {
        construct(own + k, convert<Running>(prefixes[k]));
      }
      scan_panels(tile, own);
    }
  }

  bool may_repeat_total() const override {
    if constexpr (Addressable<decltype(P::source.memory)> &&
                  Addressable<decltype(P::sink.memory)>) {
      const void* const in = problem_.source.memory.data;
      return BuiltInNumeric<typename P::Op, Acc> || is_affine<Acc> ||
             in != problem_.sink.memory.data;
    } else {
      return false;
    }
  }

 private:
  static constexpr bool loads_factors = LoadsFactors<decltype(P::source)>;
  static constexpr Index prefetch_bytes = 2048;  // how far ahead short lines are prefetched

  void scan_panels(const Tile& tile, Running* own) const {
    for (Tile rest = tile; rest.lines > 0;) {
      Tile panel = rest;
      panel.lines = std::min(rest.lines, limits_.max_panel);
      if (in_lockstep(problem_, limits_.across))
        panel = first_panel(problem_.shape, rest, limits_.max_panel);
      if (panel.begin == 0) load_seeds(panel, own);
      sweep<true>(problem_, panel, limits_.across, starts_unseeded(panel), own);
      if (panel.end == problem_.shape.length && problem_.sink.wants_total()) {
        for (Index k = 0; k < panel.lines; ++k) {
          problem_.finish(panel.line + k, convert<Acc>(own[k]));
        }
      }
      rest = without(rest, panel);
    }
  }

  // Whether a panel's lines advance together, a row at a time. If not, they are scanned one after
  // another, and need not be neighbours.
  static bool in_lockstep(const P& p, bool across) { return across && p.shape.extent[0] >= 8; }

  bool starts_unseeded(const Tile& tile) const { return tile.begin == 0 && !problem_.seeded(); }

  template <class T>
  void load_seeds(const Tile& panel, T* __restrict carries) const {
    for (Index k = 0; k < panel.lines; ++k) {
      construct(carries + k, convert<T>(problem_.seed(panel.line + k)));
    }
  }

  // Element i of a line, and its place in each array.
  struct Cursor {
    Index line;
    Index i;
    Index in;
    Index out;
    Index factor;
  };

  [[gnu::always_inline]] static const Layout& factor_layout(const P& p) {
    if constexpr (loads_factors) return p.source.factors.layout;
    else return p.source.memory.layout;
  }

  [[gnu::always_inline]] static Acc take(const P& p, const Cursor& at, Index ahead = 0) {
    const auto& memory = p.source.memory;
    const auto position = p.source.position(at.line, at.i + ahead);
    if constexpr (loads_factors) {
      return p.source.decode(memory.load(at.in + ahead * memory.layout.step), position,
                             p.source.factors.load(at.factor + ahead * factor_layout(p).step));
    } else {
      return p.source.decode(memory.load(at.in + ahead * memory.layout.step), position);
    }
  }

  [[gnu::always_inline]] static void put(const P& p, const Acc& before, const Acc& after,
                                         const Cursor& at, Index ahead = 0) {
    const auto& memory = p.sink.memory;
    memory.store(at.out + ahead * memory.layout.step,
                 p.sink.encode(before, after, p.source.position(at.line, at.i + ahead)));
  }

  [[gnu::always_inline]] static void advance(const P& p, Cursor& at, Index count) {
    at = {at.line, at.i + count, at.in + count * p.source.memory.layout.step,
          at.out + count * p.sink.memory.layout.step, at.factor + count * factor_layout(p).step};
  }

  [[gnu::always_inline]] static Cursor moved(const P& p, const Cursor& at, int axis, Index k) {
    return {at.line + (axis == 0 ? k : k * p.shape.extent[0]), at.i,
            at.in + k * p.source.memory.layout.stride[axis],
            at.out + k * p.sink.memory.layout.stride[axis],
            at.factor + k * factor_layout(p).stride[axis]};
  }

  // Scans one element. If `unseeded`, it is the line's first operand and `carry` holds no value.
  template <bool stores, class T>
  [[gnu::always_inline]] static void step(const P& p, const Cursor& at, bool unseeded, T& carry) {
    const Acc x = take(p, at);
    const T after = unseeded ? convert<T>(x) : impl::extended(p.op, carry, x);
    if constexpr (stores) put(p, convert<Acc>(carry), convert<Acc>(after), at);
    carry = after;
  }

  // Scans four elements with one operation on the carry, which hides the latency of floating-point
  // arithmetic.
  template <bool stores, class T>
  [[gnu::always_inline]] static void four_steps(const P& p, const Cursor& at, T& carry) {
    const Acc one = take(p, at);
    const Acc two = combine(p.op, one, take(p, at, 1));
    const Acc three = combine(p.op, two, take(p, at, 2));
    const Acc four = combine(p.op, three, take(p, at, 3));
    const auto before = convert<Acc>(carry);
    carry = combine(p.op, carry, convert<T>(four));
    if constexpr (stores) {
      const Acc after[] = {combine(p.op, before, one), combine(p.op, before, two),
                           combine(p.op, before, three)};
      put(p, before, after[0], at);
      put(p, after[0], after[1], at, 1);
      put(p, after[1], after[2], at, 2);
      put(p, after[2], convert<Acc>(carry), at, 3);
    }
  }

  template <bool stores, class T>
  [[gnu::always_inline]] static T along(const P& p, Cursor at, Index end, T carry) {
    if constexpr (order == Order::any && std::is_floating_point_v<Acc> &&
                  !OneOf<typename P::Op, LogAddExp, Multiplies>) {
      for (; at.i + 4 <= end; advance(p, at, 4)) four_steps<stores>(p, at, carry);
    }
    for (; at.i < end; advance(p, at, 1)) step<stores>(p, at, false, carry);
    return carry;
  }

  [[gnu::noinline]] static Cursor locate(const P& p, Index line, Index i) {
    const Layout& in = p.source.memory.layout;
    const Layout& out = p.sink.memory.layout;
    return {
        line, i, offset_of(p.shape, in, line) + i * in.step,
        offset_of(p.shape, out, line) + i * out.step,
        loads_factors ? offset_of(p.shape, factor_layout(p), line) + i * factor_layout(p).step : 0};
  }

  // Prefetches the start of the line `lead` after the one at `offset`. The hardware loses track at
  // the gaps between lines. The shortest lines are bound by instructions, and gain nothing.
  template <class Memory>
  [[gnu::always_inline]] static void prefetch_line([[maybe_unused]] const Memory& memory,
                                                   [[maybe_unused]] Index offset,
                                                   [[maybe_unused]] Index lead,
                                                   [[maybe_unused]] Index count) {
    if constexpr (Addressable<Memory>) {
      constexpr Index size = sizeof(typename Memory::Item);
      const Layout& layout = memory.layout;
      if (count * size < cache_line / 2 || std::abs(layout.step) != 1) return;
      const std::uintptr_t first =
          reinterpret_cast<std::uintptr_t>(memory.data) + (offset + lead * layout.stride[0]) * size;
      const Index bytes = std::min(count * size, 16 * cache_line);
      for (Index k = 0; k <= bytes; k += cache_line) prefetch(first + k * layout.step);
    }
  }

  // Reduces a panel into `carries`, and scans it if `stores`. `p` is restrict so that its fields
  // stay in registers across stores.
  template <bool stores, class T>
  [[gnu::noinline]] static void sweep(const P& __restrict p, Tile panel, bool across, bool unseeded,
                                      T* __restrict carries) {
    Cursor at = locate(p, panel.line, panel.begin);
    for (; in_lockstep(p, across) && at.i < panel.end; advance(p, at, 1), unseeded = false) {
      if (unseeded || p.source.memory.layout.stride[0] != 1 ||
          p.sink.memory.layout.stride[0] != 1 || factor_layout(p).stride[0] != 1) {
        for (Index k = 0; k < panel.lines; ++k)
          step<stores>(p, moved(p, at, 0, k), unseeded, carries[k]);
      } else {  // a loop that compilers can vectorise
        for (Index k = 0; k < panel.lines; ++k)
          step<stores>(p, {at.line + k, at.i, at.in + k, at.out + k, at.factor + k}, false,
                       carries[k]);
      }
    }
    const Index* const extent = p.shape.extent;
    const Index burst =
        across ? 256 : panel.end;  // interleaved lines alternate, to share cache lines
    const Index count = panel.end - panel.begin;
    const Index lead = prefetch_bytes / Index{sizeof(typename P::In)} / (count + 1) + 1;
    for (; at.i < panel.end; advance(p, at, burst), unseeded = false) {
      Cursor start = at;
      Index place[] = {panel.line % extent[0], panel.line / extent[0] % extent[1]};
      for (Index k = 0; k < panel.lines; ++k) {
        if (k + 1 < panel.lines && !across) {
          prefetch_line(p.source.memory, start.in, lead, count);
          if constexpr (stores) prefetch_line(p.sink.memory, start.out, lead, count);
        }
        Cursor from = start;
        if (unseeded) {
          step<stores>(p, from, true, carries[k]);
          advance(p, from, 1);
        }
        carries[k] = along<stores>(p, from, std::min(at.i + burst, panel.end), carries[k]);

        start = moved(p, start, 0, 1);
        if (++place[0] < extent[0]) continue;
        place[0] = 0;
        start = moved(p, moved(p, start, 0, -extent[0]), 1, 1);
        if (++place[1] < extent[1]) continue;
        place[1] = 0;
        start = locate(p, panel.line + k + 1, at.i);
      }
    }
  }

  const P& problem_;
  TileLimits limits_;
};

}  // namespace ksscan::impl::host
