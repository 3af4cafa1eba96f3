// Kernels for lines that run across the vectors. Highway includes this once for each target.
#if defined(KSSCAN_IMPL_COLUMNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_COLUMNS_INL
#undef KSSCAN_IMPL_COLUMNS_INL
#else
#define KSSCAN_IMPL_COLUMNS_INL
#endif

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
#if KSSCAN_IMPL_REAL_VECTORS
namespace ksscan::impl::host::HWY_NAMESPACE {

template <class T, Operation operation>
struct Columns : Vectors<T, operation> {
  using Base = Vectors<T, operation>;
  using Base::d, Base::n, Base::step, Base::inexact;
  using Base::op, Base::joined, Base::all_neutral, Base::load, Base::store, Base::input,
      Base::output;
  using typename Base::Item, typename Base::Lane, typename Base::Carry;
  using typename Base::V, typename Base::Pack;

  static void join(Carry* HWY_RESTRICT earlier, const Lane* HWY_RESTRICT later, Index count) {
    Index k = 0;
    for (; inexact && k + n <= count; k += n) {
      for (Index j = k; j != k + n; ++j) earlier[j] += later[j];
    }
    for (; k < count; ++k) earlier[k] = joined(earlier[k], later[k]);
  }

  // A vector takes `depth` whole rows. Each lane is the fold of the last `depth` elements of its
  // column, from loads further back, joined to what the same lane held in the vector before.
  template <Index depth>
  static HWY_INLINE void few_columns_of(const Block& block, Carry* carries) {
    const Index width = block.width;
    Lane lanes[n] = {};
    for (Index row = 0; row < depth; ++row) {
      for (Index k = 0; k < width; ++k) lanes[row * width + k] = static_cast<Lane>(carries[k]);
    }
    const V base = hn::LoadU(d, lanes);
    store(base, output(block));

    PrefetchAndStream traffic(block.traffic);
    const Item* const in = input(block);
    Item* const out = output(block) + (block.exclusive ? width : 0);
    V running = load(in);
    for (Index back = width; back < depth * width; back += width) {
      running = op(hn::IfThenElse(hn::FirstN(d, back), all_neutral(), load(in - back)), running);
    }
    traffic.step(depth * width);
    Item* place = out;
    const Index used = depth * width;
    traffic.for_each_step<n * sizeof(Item)>(used, block.rows * width, used,
                                            [&](Index k, Index /*next*/) KSSCAN_IMPL_INLINE_LAMBDA {
                                              V x = load(in + k);
                                              for (Index back = 1; back < depth; ++back)
                                                x = op(load(in + k - back * width), x);
                                              store(op(base, running), place);
                                              running = op(running, x);
                                              place = out + k;
                                            });
    store(op(base, running), place);
    hn::StoreU(running, d, lanes);
    const Lane* const last_row = lanes + (block.rows - 1) % depth * width;
    for (Index k = 0; k < width; ++k) carries[k] = joined(carries[k], last_row[k]);
    traffic.finish();
  }

  static void few_columns(const Block& block, Carry* carries) {
    if (4 * block.width <= n) return few_columns_of<std::min<Index>(n, 4)>(block, carries);
    if (2 * block.width <= n) return few_columns_of<2>(block, carries);
    few_columns_of<1>(block, carries);
  }

  static void fold_few_columns(const Block& block, Carry* carries) {
    const Item* const in = input(block);
    const Index width = block.width;
    const Index used = n / width * width;
    const Index size = block.rows * width;
    V sums[] = {all_neutral(), all_neutral(), all_neutral(), all_neutral()};
    Index k = 0;
    for (; k + 4 * used <= size; k += 4 * used) {
      HWY_UNROLL(4)
      for (Index j = 0; j < 4; ++j) sums[j] = op(sums[j], load(in + k + j * used));
    }
    V sum = op(op(sums[0], sums[1]), op(sums[2], sums[3]));
    for (; k < size; k += used) {
      sum = hn::IfThenElse(hn::FirstN(d, size - k), op(sum, load(in + k)), sum);
    }
    Lane lanes[n];
    hn::StoreU(sum, d, lanes);
    for (Index column = 0; column < width; ++column) {
      Lane total = lanes[column];
      for (k = column + width; k < used; k += width) total = Base::scalar_op(total, lanes[k]);
      if (Base::real && !inexact && total == 0) {
        // The order was lost, and of +0.0 and -0.0 the earlier must win.
        for (k = column; k + width < size && hn::GetLane(load(in + k)) != 0;) k += width;
        total = hn::GetLane(load(in + k));
      }
      carries[column] = joined(carries[column], total);
    }
  }

  // Loads one step of a row. Only bfloat16 is split into even and odd elements, which is cheaper to
  // convert.
  static HWY_INLINE Pack load_columns(const Item* from) {
    if constexpr (Base::bfloat) return Base::load_pack(from);
    return {load(from), load(from + n)};
  }

  static HWY_INLINE void store_columns(Pack x, Item* to) {
    if constexpr (Base::bfloat) return Base::store_pack(x, to);
    store(x.even, to);
    store(x.odd, to + n);
  }

  template <bool exclusive>
  static HWY_INLINE void columns_of(const Block& block, const Lane* bases, Lane* partials) {
    PrefetchAndStream traffic(block.traffic);
    const auto add = [&](V x, Index slot) KSSCAN_IMPL_INLINE_LAMBDA {
      const V before = hn::LoadU(d, partials + slot);
      const V after = op(before, x);
      hn::StoreU(after, d, partials + slot);
      const V result = exclusive ? before : after;
      return inexact ? op(hn::LoadU(d, bases + slot), result) : result;
    };
    const Item* in = input(block);
    Item* out = output(block);
    const Index width = block.width;
    if (width <= step) {  // its running results stay in registers
      Pack running{hn::LoadU(d, partials), hn::LoadU(d, partials + n)};
      const Pack base = inexact ? Pack{hn::LoadU(d, bases), hn::LoadU(d, bases + n)} : running;
      for (Index rows = block.rows; rows > 0; --rows, in += width, out += width) {
        traffic.step<Base::pack_vectors>(width);
        const Pack x = load_columns(in), before = running;
        running = {op(before.even, x.even), op(before.odd, x.odd)};
        const Pack shown = exclusive ? before : running;
        store_columns(inexact ? Pack{op(base.even, shown.even), op(base.odd, shown.odd)} : shown,
                      out);
      }
      hn::StoreU(running.even, d, partials);
      hn::StoreU(running.odd, d, partials + n);
      return traffic.finish();
    }
    for (Index rows = block.rows; rows > 0; --rows, in += width, out += width) {
      traffic.for_each_step<step * sizeof(Item)>(
          0, width, step, [&](Index k, Index /*next*/) KSSCAN_IMPL_INLINE_LAMBDA {
            const Pack x = load_columns(in + k);
            store_columns({add(x.even, k), add(x.odd, k + n)}, out + k);
          });
    }
    traffic.finish();
  }

  static void columns(const Block& block, const Lane* bases, Lane* partials) {
    if (block.exclusive) return columns_of<true>(block, bases, partials);
    columns_of<false>(block, bases, partials);
  }

  template <Index depth>
  static HWY_INLINE void fold_rows(const Item* in, Index width, Lane* partials) {
    for (Index k = 0; k < width; k += step) {
      V even = hn::LoadU(d, partials + k);
      V odd = hn::LoadU(d, partials + k + n);
      HWY_UNROLL(4)
      for (Index row = 0; row < depth; ++row) {
        const Pack x = load_columns(in + row * width + k);
        even = op(even, x.even);
        odd = op(odd, x.odd);
      }
      hn::StoreU(even, d, partials + k);
      hn::StoreU(odd, d, partials + k + n);
    }
  }

  static void fold_columns(const Block& block, Lane* partials) {
    const Index width = block.width;
    Index row = 0;
    for (; row + 4 <= block.rows; row += 4)
      fold_rows<4>(input(block) + row * width, width, partials);
    for (; row < block.rows; ++row) fold_rows<1>(input(block) + row * width, width, partials);
  }
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
