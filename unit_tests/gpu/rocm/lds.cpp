// With every AMD tuning, a block's two tiles fit in LDS for values of 1 to 64 bytes. The assembly
// cannot show this, as the tiles are dynamic LDS. This file only has to compile.
#include <ksscan/ksscan.hpp>

#include <cstddef>
#include <utility>

namespace ksscan::impl {
namespace {

template <int size>
struct Bytes {
  std::byte bytes[size];
};

template <class Tuning, class In, class Acc, class Out>
constexpr std::size_t lds_bytes() {
  using P = Problem<Source<Acc, Array<const In>, Acc>, Sink<Acc, Array<Out>, Acc>, Plus>;
  using Size = gpu::TileSize<Tuning, P, Tuning::threads>;
  constexpr std::size_t block_scan = Size::threads * (sizeof(Acc) + 16);  // each with a flag
  constexpr std::size_t look_back = 1024;                                 // its list of nodes
  constexpr std::size_t jobs_and_wave_totals = 1024;
  return Size::buffer_bytes + gpu::second_buffer_bytes<Size> + Size::spare_bytes + block_scan +
         look_back + jobs_and_wave_totals;
}

// 16 bytes is the largest accumulator that gets a full block.
template <class Tuning, int kib, int in, int out>
constexpr void require_fit() {
  static_assert(lds_bytes<Tuning, Bytes<in>, Bytes<16>, Bytes<out>>() <= kib << 10);
  static_assert(lds_bytes<Tuning, Bytes<in>, Bytes<64>, Bytes<out>>() <= kib << 10);
}

template <class Tuning, int kib, int... k>
constexpr bool all_fit(std::integer_sequence<int, k...> /*sizes less one*/) {
  (require_fit<Tuning, kib, k + 1, k + 1>(), ...);
  (require_fit<Tuning, kib, k + 1, (k + 1) % 64 + 1>(), ...);  // outputs need a third buffer
  (require_fit<Tuning, kib, 1, k + 1>(), ...);
  (require_fit<Tuning, kib, k + 1, 1>(), ...);
  return true;
}

constexpr std::make_integer_sequence<int, 64> sizes;
static_assert(all_fit<vendor::Gfx90aTuning, 64>(sizes));
static_assert(all_fit<vendor::Gfx942Tuning, 64>(sizes));
static_assert(all_fit<vendor::Gfx950Tuning, 160>(sizes));
static_assert(all_fit<vendor::RdnaTuning, 64>(sizes));

}  // namespace
}  // namespace ksscan::impl
