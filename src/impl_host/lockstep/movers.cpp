// Compiles the transposes and copies of a sweep for each element size and instruction set.
#include "movers.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <algorithm>
#include <bit>

#include "../simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/lockstep/movers.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "transfers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
#if KSSCAN_IMPL_SWEEP_VECTORS
namespace {

// Repeats one element along each row, in stores of n of which the last overlaps.
template <Index size, Index n = 16 / size>
HWY_INLINE void broadcast(const Matrix& from, const Matrix& to, Index lanes, Index rows) {
  if (lanes >= n) {
    const hn::CappedTag<hwy::UnsignedFromSize<size>, n> d;
    const hn::Repartition<std::uint8_t, decltype(d)> bytes;
    for (Index row = 0; row < rows; ++row) {
      hwy::UnsignedFromSize<size> element;
      std::memcpy(&element, from.at(row, 0), size);
      const auto v = hn::BitCast(bytes, hn::Set(d, element));
      auto* const first = reinterpret_cast<std::uint8_t*>(to.at(row, 0));
      for (Index k = 0; k + n < lanes; k += n) hn::StoreU(v, bytes, first + k * size);
      hn::StoreU(v, bytes, first + (lanes - n) * size);
    }
  } else if constexpr (n > 1) {
    broadcast<size, n / 2>(from, to, lanes, rows);
  }
}

template <Index size>
void copy(const Matrix& source, const Matrix& target, Index lanes, Index rows) {
  const Matrix from = source, to = target;
  if (from.lane_pitch == size && to.lane_pitch == size) {
    return copy_rows(from.data, from.row_pitch, to.data, to.row_pitch, lanes * size, rows);
  }
  if constexpr (size < 16) {
    if (from.lane_pitch == 0 && to.lane_pitch == size)
      return broadcast<size>(from, to, lanes, rows);
  }
  for (Index row = 0; row < rows; ++row) {
    for (Index k = 0; k < lanes; ++k) copy_exactly<size>(from.at(row, k), to.at(row, k));
  }
}

// Moves squares of n elements a side. Shorter lines take smaller squares.
template <class T, int n = hn::MaxLanes(hn::CappedTag<T, group_lanes>())>
class Transposes {
 public:
  static HWY_NOINLINE void gather(const std::byte* lines, const Index* offsets, Index rows,
                                  Matrix to, Transfers& transfers) {
    if constexpr (n > 1) {
      if (rows < n) return Transposes<T, n / 2>::gather(lines, offsets, rows, to, transfers);
    }
    for_each_square(rows, transfers, [&](Index row, Index lane) KSSCAN_IMPL_INLINE_LAMBDA {
      V v[n];
      const std::byte* const first = opaque(lines + row * size);
      HWY_UNROLL(16)
      for (int k = 0; k < n; ++k) v[k] = load(first + offsets[lane + k]);
      transpose(v);
      HWY_UNROLL(16)
      for (int k = 0; k < n; ++k) store(v[k], to.data + (row + k) * to.row_pitch + lane * size);
    });
  }

  static HWY_NOINLINE void scatter(Matrix from, Index rows, std::byte* lines, const Index* offsets,
                                   Transfers& transfers) {
    if constexpr (n > 1) {
      if (rows < n) return Transposes<T, n / 2>::scatter(from, rows, lines, offsets, transfers);
    }
    for_each_square(rows, transfers, [&](Index row, Index lane) KSSCAN_IMPL_INLINE_LAMBDA {
      V v[n];
      HWY_UNROLL(16)
      for (int k = 0; k < n; ++k) v[k] = load(from.data + (row + k) * from.row_pitch + lane * size);
      transpose(v);
      std::byte* const first = opaque(lines + row * size);
      HWY_UNROLL(16)
      for (int k = 0; k < n; ++k) store(v[k], first + offsets[lane + k]);
    });
  }

 private:
  using D = hn::CappedTag<T, n>;
  using V = hn::Vec<D>;

  static constexpr D d{};
  static constexpr hn::Repartition<std::uint8_t, D> bytes{};
  static constexpr Index size = sizeof(T);
  static constexpr int narrow = std::min<int>(16 / size, n);  // the lanes in 128 bits

  // Keeps the compiler from adding the parts of an address in an order that takes more
  // instructions.
  template <class Pointer>
  static HWY_INLINE Pointer opaque(Pointer pointer) {
    asm("" : "+r"(pointer));
    return pointer;
  }

  // The elements may be of any type and alignment, so they move as bytes.
  static HWY_INLINE V load(const std::byte* from) {
    return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(from)));
  }
  static HWY_INLINE void store(V v, std::byte* to) {
    hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<std::uint8_t*>(to));
  }

  // The last square overlaps the one before it.
  template <class Visit>
  static HWY_INLINE void for_each_square(Index rows, Transfers& transfers, Visit visit) {
    for (Index row = 0; row < rows; row += n) {
      if ((row & (step_rows - 1)) == 0) take_step(transfers);
      HWY_UNROLL(1)
      for (Index lane = 0; lane < group_lanes; lane += n) visit(std::min(row, rows - n), lane);
    }
  }

  // Transposes the squares of 128 bits a side, and then moves those to their places.
  static HWY_INLINE void transpose(V (&v)[n]) {
    if constexpr (n > 1) {
      V t[n];
      HWY_UNROLL(4)
      for (int round = 0; round < std::countr_zero(unsigned{narrow}); ++round) {
        HWY_UNROLL(16)
        for (int k = 0; k < n; ++k) t[k] = v[k];
        HWY_UNROLL(8)
        for (int k = 0; k < n; k += 2) {
          const int first = k / narrow * narrow + k % narrow / 2;
          v[k] = hn::InterleaveLower(d, t[first], t[first + narrow / 2]);
          v[k + 1] = hn::InterleaveUpper(d, t[first], t[first + narrow / 2]);
        }
      }
    }
    if constexpr (n == 4 * narrow) {
      const hn::Repartition<std::uint64_t, D> words;
      constexpr std::uint64_t places[] = {0, 1, 8, 9, 4, 5, 12, 13, 2, 3, 10, 11, 6, 7, 14, 15};
      const auto even = hn::SetTableIndices(words, places);
      const auto odd = hn::SetTableIndices(words, places + 8);
      HWY_UNROLL(8)
      for (int k = 0; k < n / 2; ++k) {
        const int first = k / narrow * 2 * narrow + k % narrow;
        const auto a = hn::BitCast(words, v[first]), b = hn::BitCast(words, v[first + narrow]);
        v[first] = hn::BitCast(d, hn::TwoTablesLookupLanes(words, a, b, even));
        v[first + narrow] = hn::BitCast(d, hn::TwoTablesLookupLanes(words, a, b, odd));
      }
    }
    if constexpr (n > narrow) {
      HWY_UNROLL(8)
      for (int k = 0; k < n / 2; ++k) {
        const V low = v[k], high = v[k + n / 2];
        v[k] = hn::ConcatLowerLower(d, high, low);
        v[k + n / 2] = hn::ConcatUpperUpper(d, high, low);
      }
    }
  }
};

constexpr VectorIsa isa = HWY_TARGET == HWY_AVX3   ? VectorIsa::avx512
                          : HWY_TARGET == HWY_AVX2 ? VectorIsa::avx2
                                                   : VectorIsa::baseline;

template <class T>
constexpr Movers movers_of{
    isa,        Transposes<T>::gather, Transposes<T>::scatter, copy<sizeof(T)>, step, enqueue,
    end_streams};
constexpr Movers wide_movers{isa, nullptr, nullptr, copy<16>, step, enqueue, end_streams};

}  // namespace

const Movers* movers(Index size) {
  if (size == 1) return &movers_of<std::uint8_t>;
  if (size == 2) return &movers_of<std::uint16_t>;
  if (size == 4) return &movers_of<std::uint32_t>;
  return size == 8 ? &movers_of<std::uint64_t> : &wide_movers;
}
#else
const Movers* movers(Index /*size*/) { return nullptr; }
#endif
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksscan::impl::host {

HWY_EXPORT(movers);

const Movers* find_movers(Index size) { return HWY_DYNAMIC_DISPATCH(movers)(size); }

}  // namespace ksscan::impl::host
#endif
#else
namespace ksscan::impl::host {

const Movers* find_movers(Index /*size*/) { return nullptr; }

}  // namespace ksscan::impl::host
#endif
