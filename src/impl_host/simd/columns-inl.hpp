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

  static HWY_INLINE Pack both(Pack a, Pack b) { return {op(a.even, b.even), op(a.odd, b.odd)}; }

  // The running results of one step of lanes, in registers.
  class Running {
   public:
    HWY_INLINE Running(const LaneState<Lane>& state, Index slot)
        : partials_(state.partials + slot),
          base_(state.bases != nullptr ? slots_at(state.bases + slot) : each(state.seed)),
          sum_(!state.fresh ? slots_at(partials_)
               : inexact    ? each(Base::neutral)
                            : base_) {}

    // Takes in a row, and returns its results.
    template <bool exclusive>
    HWY_INLINE Pack advance(const void* row) {
      const Pack before = sum_;
      sum_ = both(sum_, load_columns(static_cast<const Item*>(row)));
      const Pack shown = exclusive ? before : sum_;
      return inexact ? both(base_, shown) : shown;
    }

    HWY_INLINE void save() const {
      hn::StoreU(sum_.even, d, partials_);
      hn::StoreU(sum_.odd, d, partials_ + n);
    }

   private:
    static HWY_INLINE Pack each(Lane x) { return {hn::Set(d, x), hn::Set(d, x)}; }
    static HWY_INLINE Pack slots_at(const Lane* first) {
      return {hn::LoadU(d, first), hn::LoadU(d, first + n)};
    }

    Lane* partials_;
    Pack base_;
    Pack sum_;
  };

  // A row fills most of one step. Its stores overrun into the next row, which overwrites them.
  template <bool exclusive>
  static HWY_INLINE void narrow_columns_of(const Block& block, const LaneState<Lane>& state) {
    PrefetchAndStream traffic(block.traffic);
    Running running(state, 0);
    const Item* in = input(block);
    Item* out = output(block);
    const Index width = block.width;
    for (Index rows = block.rows; rows > 0; --rows, in += width, out += width) {
      traffic.step<Base::pack_vectors>(width);
      store_columns(running.template advance<exclusive>(in), out);
    }
    running.save();
    traffic.finish();
  }

  static void narrow_columns(const Block& block, const LaneState<Lane>& state) {
    if (block.exclusive) return narrow_columns_of<true>(block, state);
    narrow_columns_of<false>(block, state);
  }

  static void fold_narrow_columns(const Block& block, const LaneState<Lane>& state) {
    Running running(state, 0);
    for (Index row = 0; row < block.rows; ++row) {
      running.template advance<false>(input(block) + row * block.width);
    }
    running.save();
  }

  // Each step goes down all the rows, so that memory is read in as many streams.
  template <bool scans, bool exclusive>
  static HWY_INLINE void lanes_of(const LaneBlock block, const LaneState<Lane> state) {
    constexpr Index bytes = step * sizeof(Item);
    for (Index k = 0; k * step < block.lanes; ++k) {
      Running running(state, k * step);
      const Index offset = std::min(k * step, block.lanes - step) * sizeof(Item);
      for (Index row = 0; row < block.rows; ++row) {
        block.next_in.issue<bytes>(row, k);
        const Pack results = running.template advance<exclusive>(block.in.at(row, 0) + offset);
        if constexpr (scans) {
          block.next_out.issue<bytes>(row, k);
          store_columns(results, reinterpret_cast<Item*>(block.out.at(row, 0) + offset));
        }
      }
      running.save();
    }
  }

  static void scan_lanes(const LaneBlock& block, const LaneState<Lane>& state, bool exclusive) {
    if (exclusive) return lanes_of<true, true>(block, state);
    lanes_of<true, false>(block, state);
  }

  static void fold_lanes(const LaneBlock& block, const LaneState<Lane>& state) {
    lanes_of<false, false>(block, state);
  }
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
