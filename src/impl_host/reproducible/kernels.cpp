#include "kernels.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <algorithm>
#include <numeric>

#include "../kernels.hpp"
#include "../simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/reproducible/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
#if KSSCAN_IMPL_REAL_VECTORS
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using bracketing::leaf;
using bracketing::radix;

template <class T>
class Kernels {
 public:
  // Each lane takes a piece of level 1.
  static T total(const T* in) {
    T pieces[radix];
    for (int k = 0; k < radix; k += lanes) {
      V fold = hn::Set(d, negative_zero);
      for (Index i = 0; i < bracketing::piece<1>; i += leaf) {
        fold = hn::Add(fold, pairwise<leaf>(in + k * bracketing::piece<1> + i));
      }
      hn::StoreU(fold, d, pieces + k);
    }
    return std::accumulate(pieces, pieces + radix, negative_zero);
  }

  static T scan(Piece<T>& given) {
    const Piece<T> piece = given;  // which no store can change
    Running running{hn::Set(d, negative_zero), hn::Set(d, negative_zero), hn::Set(d, piece.last)};
    Index i = 0;
    while (i + batch <= piece.count) {
      for (Index k = i; k < i + batch; k += cache_line / sizeof(T)) {
        prefetch(piece.in_ahead.address + k * piece.in_ahead.step);
        prefetch(piece.out_ahead.address + k * piece.out_ahead.step);
      }
      scan_leaves<batch / leaf>(piece, piece.in + i, piece.out + i, piece.streams, running);
      i += batch;
      if (i % bracketing::piece<1> == 0) {
        running.pieces = hn::Add(running.pieces, running.leaves);
        running.leaves = hn::Set(d, negative_zero);
      }
    }
    for (; i + leaf <= piece.count; i += leaf) {
      scan_leaves<1>(piece, piece.in + i, piece.out + i, piece.streams, running);
    }
    if (i < piece.count) {
      T padded[leaf];
      std::fill_n(padded, leaf, negative_zero);
      std::copy(piece.in + i, piece.in + piece.count, padded);
      scan_leaves<1>(piece, padded, padded, false, running);
      std::copy_n(padded, piece.count - i, piece.out + i);
    }
    given.last = hn::GetLane(last_lane(running.last));
    return hn::GetLane(running.pieces);
  }

 private:
  using D = hn::CappedTag<T, 32 / sizeof(T)>;
  using V = hn::Vec<D>;

  static constexpr D d{};
  static constexpr hn::Repartition<double, D> wide{};
  static constexpr int lanes = hn::MaxLanes(d);
  static constexpr int vectors = leaf / lanes;
  static constexpr int batch = 8 * lanes;
  static constexpr T negative_zero = -0.0F;

  // Totals of runs of `size` elements, as Sklansky's network gives them. Each step halves the runs
  // of a piece that a vector holds and doubles the pieces, until lane k belongs to piece k alone.
  template <int size>
  static HWY_INLINE V pairwise(const T* in) {
    if constexpr (size == 1) {
      return hn::LoadU(d, in);
    } else if constexpr (size > lanes) {
      return hn::Add(pairwise<size / 2>(in), pairwise<size / 2>(in + size / 2));
    } else {
      const V a = pairwise<size / 2>(in);
      const V b = pairwise<size / 2>(in + size / 2 * bracketing::piece<1>);
      if constexpr (size * sizeof(T) == 8) {
        return hn::Add(hn::OddEven(b, a), hn::Reverse2(d, hn::OddEven(a, b)));
      } else if constexpr (size * sizeof(T) == 16) {
        const auto x = hn::BitCast(wide, a);
        const auto y = hn::BitCast(wide, b);
        return hn::Add(hn::BitCast(d, hn::InterleaveLower(wide, x, y)),
                       hn::BitCast(d, hn::InterleaveUpper(wide, x, y)));
      } else {
        return hn::Add(hn::ConcatUpperLower(d, b, a), hn::ConcatLowerUpper(d, b, a));
      }
    }
  }

  static HWY_INLINE V last_lane(V v) { return hn::BroadcastLane<lanes - 1>(v); }

  // Sklansky's network: within pairs, within 128 bits, and between two halves of 128 bits.
  static HWY_INLINE V scan_vector(V v) {
    v = hn::OddEven(hn::Add(hn::DupEven(v), v), v);
    if constexpr (sizeof(T) == 4) {
      const V sums = hn::Add(hn::Broadcast<1>(v), v);
      v = hn::BitCast(d, hn::OddEven(hn::BitCast(wide, sums), hn::BitCast(wide, v)));
    }
    if constexpr (lanes * sizeof(T) > 16) {
      const V half = hn::Broadcast<lanes / 2 - 1>(v);
      v = hn::Add(hn::ConcatLowerLower(d, half, hn::Set(d, negative_zero)), v);
    }
    return v;
  }

  template <int count>
  static HWY_INLINE void scan_vectors(const T* in, V* x) {
    if constexpr (count == 1) {
      x[0] = scan_vector(hn::LoadU(d, in));
    } else {
      scan_vectors<count / 2>(in, x);
      scan_vectors<count / 2>(in + count / 2 * lanes, x + count / 2);
      const V offset = last_lane(x[count / 2 - 1]);
      for (int k = count / 2; k < count; ++k) x[k] = hn::Add(offset, x[k]);
    }
  }

  // What passes from leaf to leaf.
  struct Running {
    V leaves;  // the offset of level 0, in every lane
    V pieces;  // and that of level 1
    V last;    // the last inclusive result, in the last lane
  };

  // The additions for one leaf wait for each other, so several go at once.
  template <int leaves>
  static HWY_INLINE void scan_leaves(const Piece<T>& piece, const T* in, T* out, bool streams,
                                     Running& running) {
    V x[leaves * vectors];
    for (int k = 0; k < leaves; ++k) {
      V* const own = x + k * vectors;
      scan_vectors<vectors>(in + k * leaf, own);
      const V total = last_lane(own[vectors - 1]);
      for (int j = 0; j < vectors; ++j) own[j] = hn::Add(running.leaves, own[j]);
      running.leaves = hn::Add(running.leaves, total);
    }
    for (V& v : x) v = hn::Add(running.pieces, v);
    for (int level = 0; level < piece.levels; ++level) {
      const V offset = hn::Set(d, piece.offsets[level]);
      for (V& v : x) v = hn::Add(offset, v);
    }

    if (piece.exclusive) {
      for (V& v : x) {
        const V before = last_lane(running.last);
        running.last = v;
        v = hn::IfThenElse(hn::FirstN(d, 1), before, hn::Slide1Up(d, v));
      }
    } else {
      running.last = x[leaves * vectors - 1];
    }
    if (streams) {
      for (int j = 0; j < leaves * vectors; ++j) hn::Stream(x[j], d, out + j * lanes);
    } else {
      for (int j = 0; j < leaves * vectors; ++j) hn::StoreU(x[j], d, out + j * lanes);
    }
  }
};

}  // namespace

#endif

template <class T>
ReproducibleKernels<T> kernels_of() {
#if KSSCAN_IMPL_REAL_VECTORS
  return {Kernels<T>::total, Kernels<T>::scan, hwy::FlushStream};
#else
  return {};
#endif
}

}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if !defined(KSSCAN_HAVE_HIGHWAY) || HWY_ONCE
namespace ksscan::impl::host {

template <class T>
ReproducibleKernels<T> find_kernels() {
#if defined(KSSCAN_HAVE_HIGHWAY)
  HWY_EXPORT_T(table, kernels_of<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)();
#else
  return {};
#endif
}

template ReproducibleKernels<float> find_kernels();
template ReproducibleKernels<double> find_kernels();

}  // namespace ksscan::impl::host
#endif
