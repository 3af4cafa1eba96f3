// The scans of a block of lanes.
#include "kernels.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <limits>

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/scans.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
#if KSSCAN_IMPL_REAL_VECTORS
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// T is the type of the arithmetic, which may be signed where Lane is not.
template <class T, Operation operation>
struct Kernels {
  static constexpr bool real = std::is_floating_point_v<T>;
  using Bits = hwy::MakeUnsigned<T>;
  using Lane = std::conditional_t<real, T, Bits>;
  using Carry = lane_carry_t<Lane>;
  using D = hn::ScalableTag<Lane>;
  using V = hn::Vec<D>;

  static constexpr D d{};
  static constexpr Index n = hn::MaxLanes(d);
  static constexpr int half = 16 / sizeof(T);  // lanes that shuffles reach cheaply
  static_assert(n <= max_lanes && n <= 2 * half);

  using Limits = std::numeric_limits<T>;
  static constexpr auto neutral = static_cast<Lane>(
      operation == Operation::sum   ? -T(0)
      : operation == Operation::min ? (real ? Limits::infinity() : Limits::max())
                                    : (real ? -Limits::infinity() : Limits::min()));

  template <class U>
  static HWY_INLINE U scalar_op(U a, U b) {
    using Compared = std::conditional_t<real, U, T>;
    const auto x = static_cast<Compared>(a);
    const auto y = static_cast<Compared>(b);
    if constexpr (operation == Operation::sum) return a + b;
    return (operation == Operation::min ? y < x : x < y) || y != y ? b : a;
  }

  static HWY_INLINE V op(V a, V b) {
    if constexpr (operation == Operation::sum) {
      return hn::Add(a, b);
    } else if constexpr (real && !HWY_ARCH_X86) {
      const auto beats = operation == Operation::min ? hn::Lt(b, a) : hn::Lt(a, b);
      return hn::IfThenElse(hn::Or(beats, hn::IsNaN(b)), b, a);
    } else {
      // On x86, a tie or a NaN gives the second argument.
      const hn::Rebind<T, D> t;
      const auto x = hn::BitCast(t, a);
      const auto y = hn::BitCast(t, b);
      const V best = hn::BitCast(d, operation == Operation::min ? hn::Min(y, x) : hn::Max(y, x));
      if constexpr (real) return hn::IfThenElse(hn::IsNaN(b), b, best);
      return best;
    }
  }

  static HWY_INLINE V nothing() { return hn::Set(d, neutral); }

  template <int lanes>
  static HWY_INLINE V shift_in_halves(V x) {
    return hn::CombineShiftRightLanes<half - lanes>(d, x, nothing());
  }

  // The last lane of the lower half, in the upper half.
  static HWY_INLINE V lower_total(V x) {
    return hn::ConcatLowerLower(d, hn::Broadcast<half - 1>(x), nothing());
  }

  static HWY_INLINE V last(V x) {
    const V ends = hn::Broadcast<half - 1>(x);
    return n > half ? hn::ConcatUpperUpper(d, ends, ends) : ends;
  }

  static HWY_INLINE V prefix(V x) {
    x = op(shift_in_halves<1>(x), x);
    if constexpr (half > 2) x = op(shift_in_halves<2>(x), x);
    return n > half ? op(lower_total(x), x) : x;
  }

  static HWY_INLINE auto lane_numbers() { return hn::Iota(hn::Rebind<Bits, D>(), 0); }

  // The lanes k for which holds(k).
  template <class Predicate>
  static HWY_INLINE hn::Mask<D> mask_of(Predicate holds) {
    Bits flags[n];
    for (Index k = 0; k < n; ++k) flags[k] = holds(k) ? ~Bits{0} : 0;
    return hn::MaskFromVec(hn::BitCast(d, hn::LoadU(hn::Rebind<Bits, D>(), flags)));
  }

  static void join(Carry* HWY_RESTRICT earlier, const Lane* HWY_RESTRICT later, Index count) {
    for (Index k = 0; k < count; ++k) earlier[k] = scalar_op<Carry>(earlier[k], later[k]);
  }

  // The block's own running result is kept apart from the carry, which could swallow it.
  static Lane line(const Block<Lane>& block, Carry& carry) {
    const auto [in, start, rows, width, exclusive] = block;
    const auto before = static_cast<Lane>(carry);
    const V base = hn::Set(d, before);
    Lane* const out = start + exclusive;
    if (exclusive) *start = before;
    V running = nothing();
    HWY_UNROLL(2)
    for (Index k = 0; k < width; k += n) {
      const V x = prefix(hn::LoadU(d, in + k));
      hn::StoreU(op(op(base, running), x), d, out + k);
      running = op(running, last(x));
    }
    carry = scalar_op<Carry>(carry, hn::GetLane(running));
    return out[width - 1];
  }

  static void segments(const Block<Lane>& block, const std::uint32_t* heads, Lane seed,
                       Carry& carry) {
    const auto [in, start, rows, width, exclusive] = block;
    const hn::Rebind<Bits, D> u;
    // For each lane, the bits of itself, of itself and the lane before, and so on.
    const auto own = hn::Shl(hn::Set(u, 1), lane_numbers());
    const auto pair = hn::Or(own, hn::ShiftRight<1>(own));
    const auto all = hn::Sub(hn::Add(own, own), hn::Set(u, 1));
    const auto upper = hn::AndNot(hn::Set(u, (1U << half) - 1), all);
    const auto bits_at = [&](Index k) HWY_ATTR {
      return hn::Set(u, (heads[k >> 5] >> (k & 31)) & ((1U << n) - 1));
    };
    const auto clear = [&](auto bits, auto lanes) HWY_ATTR {
      return hn::RebindMask(d, hn::Eq(hn::And(bits, lanes), hn::Zero(u)));
    };

    const V seeds = hn::Set(d, seed);
    Lane* const out = start + exclusive;
    if (exclusive) *start = static_cast<Lane>(carry);
    V base = hn::Set(d, static_cast<Lane>(carry));
    V running = nothing();
    auto unbroken = hn::FirstN(d, n);
    for (Index k = 0; k < width; k += n) {
      const auto bits = bits_at(k);
      V x = hn::LoadU(d, in + k);
      x = hn::IfThenElse(clear(bits, own), op(shift_in_halves<1>(x), x), x);
      if constexpr (half > 2)
        x = hn::IfThenElse(clear(bits, pair), op(shift_in_halves<2>(x), x), x);
      if constexpr (n > half) x = hn::IfThenElse(clear(bits, upper), op(lower_total(x), x), x);
      hn::StoreU(op(hn::IfThenElse(clear(bits, all), op(base, running), seeds), x), d, out + k);
      const auto headless = clear(bits, bits);
      base = hn::IfThenElse(headless, base, seeds);
      running = op(hn::IfThenElse(headless, running, nothing()), last(x));
      unbroken = hn::And(unbroken, headless);
    }
    carry = scalar_op<Carry>(hn::AllTrue(d, unbroken) ? carry : seed, hn::GetLane(running));
    for (Index k = 0; exclusive && k < width; k += n) {
      const V x = hn::LoadU(d, start + k);
      hn::StoreU(hn::IfThenElse(clear(bits_at(k), own), x, seeds), d, start + k);
    }
  }

  // A row's last vector runs into the next row, whose own results then replace that junk.
  static void rows(const Block<Lane>& block, Lane* seeds, bool wants_total) {
    auto [in, start, count, width, exclusive] = block;
    for (Index row = 0; row < count; ++row, in += width, start += width) {
      V running = hn::Set(d, seeds[row]);
      Lane* const out = start + exclusive;
      if (exclusive) *start = seeds[row];
      Index k = 0;
      for (; k + n < width; k += n) {
        const V x = prefix(hn::LoadU(d, in + k));
        hn::StoreU(op(running, x), d, out + k);
        running = op(running, last(x));
      }
      hn::StoreU(op(running, prefix(hn::LoadU(d, in + k))), d, out + k);
      if (wants_total) seeds[row] = out[width - 1];
    }
  }

  // A vector takes whole rows, and loads from further back bring each lane its earlier operands.
  template <Index width>
  static HWY_INLINE void short_rows_of(const Block<Lane>& block, Lane seed) {
    const auto [in, out, count, unused, exclusive] = block;
    const auto own = hn::FirstN(d, exclusive ? 0 : n);
    for (Index k = 0; k < count * width; k += n / width * width) {
      V x = hn::Set(d, seed);
      HWY_UNROLL(4)
      for (Index back = width - 1; back > 0; --back) {
        const auto in_row = mask_of([=](Index lane) { return lane % width >= back; });
        x = op(x, hn::IfThenElse(in_row, hn::LoadU(d, in + k - back), nothing()));
      }
      hn::StoreU(op(x, hn::IfThenElse(own, hn::LoadU(d, in + k), nothing())), d, out + k);
    }
  }

  static void short_rows(const Block<Lane>& block, Lane seed) {
    if constexpr (n >= 8) {
      if (block.width == 4) return short_rows_of<4>(block, seed);
      if (block.width == 3) return short_rows_of<3>(block, seed);
    }
    short_rows_of<2>(block, seed);
  }

  // A vector takes `depth` whole rows. Each lane is the fold of the last `depth` elements of its
  // column, from loads further back, joined to what the same lane held in the vector before.
  template <Index depth>
  static HWY_INLINE void few_columns_of(const Block<Lane>& block, Carry* carries) {
    const auto [in, start, count, width, exclusive] = block;
    Lane lanes[n] = {};
    for (Index row = 0; row < depth; ++row) {
      for (Index k = 0; k < width; ++k) lanes[row * width + k] = static_cast<Lane>(carries[k]);
    }
    const V base = hn::LoadU(d, lanes);
    hn::StoreU(base, d, start);
    Lane* const out = start + (exclusive ? width : 0);

    V running = hn::LoadU(d, in);
    for (Index back = width; back < depth * width; back += width) {
      running =
          op(hn::IfThenElse(hn::FirstN(d, back), nothing(), hn::LoadU(d, in - back)), running);
    }
    hn::StoreU(op(base, running), d, out);
    HWY_UNROLL(2)
    for (Index k = depth * width; k < count * width; k += depth * width) {
      V x = hn::LoadU(d, in + k);
      for (Index back = 1; back < depth; ++back) x = op(hn::LoadU(d, in + k - back * width), x);
      running = op(running, x);
      hn::StoreU(op(base, running), d, out + k);
    }
    hn::StoreU(running, d, lanes);
    join(carries, lanes + (count - 1) % depth * width, width);
  }

  static void few_columns(const Block<Lane>& block, Carry* carries) {
    if (4 * block.width <= n) return few_columns_of < n<4 ? 1 : 4>(block, carries);
    if (2 * block.width <= n) return few_columns_of<2>(block, carries);
    few_columns_of<1>(block, carries);
  }

  static void fold_few_columns(const Block<Lane>& block, Carry* carries) {
    const auto [in, out, count, width, exclusive] = block;
    const Index used = static_cast<unsigned>(n) / static_cast<unsigned>(width) * width;
    const Index size = count * width;
    V a = nothing(), b = a, c = a, e = a;
    Index k = 0;
    for (; k + 4 * used <= size; k += 4 * used) {
      a = op(a, hn::LoadU(d, in + k));
      b = op(b, hn::LoadU(d, in + k + used));
      c = op(c, hn::LoadU(d, in + k + 2 * used));
      e = op(e, hn::LoadU(d, in + k + 3 * used));
    }
    for (; k < size; k += used) {
      a = op(a, hn::IfThenElse(hn::FirstN(d, size - k), hn::LoadU(d, in + k), nothing()));
    }
    Lane lanes[n];
    hn::StoreU(op(op(a, b), op(c, e)), d, lanes);
    for (Index column = 0; column < width; ++column) {
      Lane total = lanes[column];
      for (k = column + width; k < used; k += width) total = scalar_op(total, lanes[k]);
      if (real && operation != Operation::sum && total == 0) {
        // The order was lost, and of +0.0 and -0.0 the earlier must win.
        for (k = column; k + width < size && in[k] != 0;) k += width;
        total = in[k];
      }
      carries[column] = scalar_op<Carry>(carries[column], total);
    }
  }

  static void columns(const Block<Lane>& block, const Lane* bases, Lane* partials) {
    auto [in, out, count, width, exclusive] = block;
    for (Index row = 0; row < count; ++row, in += width, out += width) {
      HWY_UNROLL(2)
      for (Index k = 0; k < width; k += n) {
        const V before = hn::LoadU(d, partials + k);
        const V after = op(before, hn::LoadU(d, in + k));
        hn::StoreU(after, d, partials + k);
        hn::StoreU(op(hn::LoadU(d, bases + k), exclusive ? before : after), d, out + k);
      }
    }
  }

  static void fold_columns(const Block<Lane>& block, Lane* partials) {
    auto [in, out, count, width, exclusive] = block;
    for (Index row = 0; row < count; ++row, in += width) {
      HWY_UNROLL(2)
      for (Index k = 0; k < width; k += n) {
        hn::StoreU(op(hn::LoadU(d, partials + k), hn::LoadU(d, in + k)), d, partials + k);
      }
    }
  }

  static constexpr Scans<Lane> table{
      n,           neutral,          join,    line,        segments, rows, short_rows,
      few_columns, fold_few_columns, columns, fold_columns};
};

template <class T>
const void* scans_of(Operation operation) {
  using Summed = typename Kernels<T, Operation::min>::Lane;
  if (operation == Operation::min) return &Kernels<T, Operation::min>::table;
  if (operation == Operation::max) return &Kernels<T, Operation::max>::table;
  return &Kernels<Summed, Operation::sum>::table;
}

}  // namespace

const void* scans(Element lane, Operation operation) {
  switch (lane) {
    case Element::f32:
      return scans_of<float>(operation);
    case Element::f64:
      return scans_of<double>(operation);
    case Element::i32:
      return scans_of<std::int32_t>(operation);
    case Element::u32:
      return scans_of<std::uint32_t>(operation);
    case Element::i64:
      return scans_of<std::int64_t>(operation);
    default:
      return scans_of<std::uint64_t>(operation);
  }
}
#else
const void* scans(Element, Operation) { return nullptr; }
#endif
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksscan::impl::host {

HWY_EXPORT(scans);

const void* find_scans(Element lane, Operation operation) {
  return HWY_DYNAMIC_DISPATCH(scans)(lane, operation);
}

}  // namespace ksscan::impl::host
#endif
#else
namespace ksscan::impl::host {

const void* find_scans(Element, Operation) { return nullptr; }

}  // namespace ksscan::impl::host
#endif
