// Kernels for lines that run along the vectors. Highway includes this once for each target.
#if defined(KSSCAN_IMPL_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_ROWS_INL
#undef KSSCAN_IMPL_ROWS_INL
#else
#define KSSCAN_IMPL_ROWS_INL
#endif

#include "heads-inl.hpp"
#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
#if KSSCAN_IMPL_REAL_VECTORS
namespace ksscan::impl::host::HWY_NAMESPACE {

// The common cases are compiled separately, without the run-time tests of `any`.
enum class Variant : unsigned char { inclusive, exclusive, descending, any };

// A block is scanned in whole steps, wherever its lines start. So a short or odd length wastes no
// lanes, and only the steps near a head pay for masks.
//
// The loops are software-pipelined, as a step's dependency chain is longer than a core can look
// ahead: each iteration starts the next step, stores the previous one, and completes its own.
template <class T, Operation operation, Variant variant = Variant::any>
class Rows : public Vectors<T, operation> {
  using Base = Vectors<T, operation>;

 public:
  using typename Base::Bits, typename Base::Carry, typename Base::Lane;

  static void rows(const Block& block, const Heads<Lane>& heads, Carry& carry) {
    if constexpr (variant == Variant::any && operation == Operation::sum && Base::widest) {
      if (!heads.seeds && !heads.results && block.in_descends == block.out_descends) {
        if (!block.in_descends) {
          return block.exclusive
                     ? Rows<T, operation, Variant::exclusive>::rows(block, heads, carry)
                     : Rows<T, operation, Variant::inclusive>::rows(block, heads, carry);
        }
        if (!block.exclusive)
          return Rows<T, operation, Variant::descending>::rows(block, heads, carry);
      }
    }
    Rows(block, heads).scan(EvenHeads<Bits>(heads.first, heads.period), carry);
  }

  static void segments(const Block& block, const Heads<Lane>& heads, Carry& carry) {
    Rows(block, heads).scan(MarkedHeads<Bits>(heads.words), carry);
  }

  using Base::n, Base::inexact;

 private:
  using Base::d, Base::half, Base::step, Base::op, Base::all_neutral;
  using typename Base::Item, typename Base::Pack, typename Base::V;

  static constexpr bool any = variant == Variant::any;
  static constexpr int step_bytes = step * sizeof(Item);

  HWY_INLINE Rows(const Block& block, const Heads<Lane>& heads)
      : traffic_(block.traffic),
        seed_(heads.seed),
        seeds_(any ? heads.seeds : nullptr),
        results_(any ? heads.results : nullptr),
        exclusive_(any ? block.exclusive : variant == Variant::exclusive),
        in_descends_(any ? block.in_descends : variant == Variant::descending),
        out_descends_(any ? block.out_descends : variant == Variant::descending),
        has_options_(exclusive_ || out_descends_ || results_ != nullptr),
        in_(Base::input(block) - (in_descends_ ? step - 1 : 0)),
        out_(Base::output(block) - (out_descends_ ? step - 1 : 0)),
        size_(round_up(block.width, step)),
        place_(out_) {}

  template <class Cursor>
  HWY_INLINE void scan(Cursor cursor, Carry& carry) {
    V before = hn::Set(d, static_cast<Lane>(carry));
    for (Index k = 0; k < size_;) {
      if (const Index end = cursor.plain_end(k, size_); end > k) {
        const V total = scan_plain(k, end, before);
        if (inexact && end - k == size_) {
          carry = Base::joined(carry, hn::GetLane(total));
          return finish();
        }
        before = inexact ? op(before, total) : total;
        k = end;
        if (k == size_) break;
      }
      const Index end = cursor.masked_end(k, size_);
      before = scan_masked(k, end, cursor, before);
      k = end;
    }
    carry = hn::GetLane(before);
    finish();
  }

  HWY_INLINE Pack take(Index k) const {
    if (HWY_UNLIKELY(in_descends_)) return Base::reversed(Base::load_pack(in_ - k));
    return Base::load_pack(in_ + k);
  }

  HWY_INLINE void store_done() { Base::store_pack(done_, place_); }

  // Holds step k's results for the next `store_done`. `before()` gives the exclusive ones, and is
  // called only if they are needed.
  template <class Before>
  HWY_INLINE void complete(Index k, Pack after, Before before) {
    done_ = after;
    place_ = out_ + k;
    if (HWY_LIKELY(!has_options_)) return;
    if (results_ != nullptr) {
      hn::StoreU(after.even, d, results_ + k);
      hn::StoreU(after.odd, d, results_ + k + n);
    }
    if (exclusive_) done_ = before();
    if (out_descends_) {
      done_ = Base::reversed(done_);
      place_ = out_ - k;
    }
  }

  HWY_INLINE void finish() {
    store_done();
    traffic_.finish();
  }

  // A step with each half scanned on its own.
  struct Scanned {
    V even;
    V halves;
  };

  HWY_INLINE Scanned scan_halves(Index k) const {
    const Pack x = take(k);
    return {x.even, Base::scan_halves(op(x.even, x.odd))};
  }

  // Scans steps without a head. Returns their total, which includes `base` unless the operation is
  // inexact.
  HWY_INLINE V scan_plain(Index begin, Index end, V base) {
    if constexpr (Base::real && !inexact) {
      begin = repeat_extreme(begin, end, base);
      if (begin == end) return base;
    }
    // The halves run on their own, each taking in the two halves before it, so that only one
    // shuffle in a step crosses between them.
    V running = inexact ? all_neutral() : base;
    V ends = all_neutral();
    Scanned x = scan_halves(begin);
    traffic_.for_each_step<step_bytes, !any>(
        begin, end, step, [&](Index k, Index k_next) KSSCAN_IMPL_INLINE_LAMBDA {
          const Scanned next = scan_halves(k_next);
          store_done();
          const V new_ends = Base::ends_of_halves(x.halves);
          running =
              op(running, n > half ? op(ends, hn::ConcatLowerUpper(d, new_ends, ends)) : ends);
          ends = new_ends;
          const V before = inexact ? op(base, running) : running;
          const V odd = op(before, x.halves);
          const V previous = Base::template shift_halves<1>(odd, before);
          const V even = op(previous, x.even);
          complete(k, {even, odd}, [&]() HWY_ATTR { return Pack{previous, even}; });
          x = next;
        });
    return Base::last_lane(op(running, ends));
  }

  // Skips the leading steps that do not change a running min or max, by storing it as it is. On
  // most data that is nearly all steps. Returns the first step that does change it.
  HWY_INLINE Index repeat_extreme(Index k, Index end, V extreme) {
    const auto within = [&](V v) HWY_ATTR {
      return operation == Operation::min ? hn::Ge(v, extreme) : hn::Le(v, extreme);
    };
    for (const Pack same{extreme, extreme}; k < end; k += step) {
      const Pack x = take(k);
      if (!hn::AllTrue(d, hn::And(within(x.even), within(x.odd)))) break;
      traffic_.step<Base::pack_vectors>(step);
      store_done();
      complete(k, same, [&]() HWY_ATTR { return same; });
    }
    return k;
  }

  template <class M>
  static HWY_INLINE V unless_head(const M& masks, Span span, V joined, V alone) {
    return hn::IfThenElse(hn::RebindMask(d, masks[span]), joined, alone);
  }

  // A step with each half scanned on its own, starting again at each head.
  template <class M>
  struct Masked {
    V even;
    V pairs;
    M masks;
  };

  template <class M>
  HWY_INLINE Masked<M> scan_pairs(Index k, M masks) const {
    const Pack x = take(k);
    V sum = unless_head(masks, Span::odd, op(x.even, x.odd), x.odd);
    sum = unless_head(masks, Span::pair, op(Base::template shift_halves<1>(sum), sum), sum);
    if constexpr (half > 2) {
      sum = unless_head(masks, Span::two_pairs, op(Base::template shift_halves<2>(sum), sum), sum);
    }
    if constexpr (half > 4) {
      sum = unless_head(masks, Span::four_pairs, op(Base::template shift_halves<4>(sum), sum), sum);
    }
    if constexpr (half > 8) {
      sum =
          unless_head(masks, Span::eight_pairs, op(Base::template shift_halves<8>(sum), sum), sum);
    }
    return {x.even, sum, masks};
  }

  // Scans steps that may have heads. Returns their last result.
  template <class Cursor>
  HWY_INLINE V scan_masked(Index begin, Index end, Cursor& cursor, V before) {
    Pack seed{hn::Set(d, seed_), hn::Set(d, seed_)};
    auto x = scan_pairs(begin, cursor.masks(begin));
    traffic_.for_each_step<step_bytes, !any>(
        begin, end, step, [&](Index k, Index k_next) KSSCAN_IMPL_INLINE_LAMBDA {
          cursor.advance();
          const auto next = scan_pairs(k_next, cursor.masks(k_next));
          store_done();
          if (HWY_UNLIKELY(seeds_ != nullptr)) {
            seed = {hn::LoadU(d, seeds_ + k), hn::LoadU(d, seeds_ + k + n)};
          }
          if constexpr (n > half) {
            const V lower = hn::ConcatLowerLower(d, Base::ends_of_halves(x.pairs), all_neutral());
            x.pairs = unless_head(x.masks, Span::upper_half, op(lower, x.pairs), x.pairs);
          }
          const V odd = op(unless_head(x.masks, Span::all, before, seed.odd), x.pairs);
          const V fill = n > half ? hn::ConcatLowerLower(d, odd, before) : before;
          const V previous = unless_head(x.masks, Span::even,
                                         Base::template shift_halves<1>(odd, fill), seed.even);
          const V even = op(previous, x.even);
          complete(k, {even, odd}, [&]() HWY_ATTR {
            return Pack{previous, unless_head(x.masks, Span::odd, even, seed.odd)};
          });
          before = Base::last_lane(odd);
          x = next;
        });
    return before;
  }

  PrefetchAndStream traffic_;
  Lane seed_;
  const Lane* seeds_;
  Lane* results_;
  bool exclusive_;
  bool in_descends_;
  bool out_descends_;
  bool has_options_;
  const Item* in_;
  Item* out_;
  Index size_;
  Pack done_{all_neutral(), all_neutral()};
  Item* place_;  // where `done_` goes. The first store is a dummy, which the second overwrites.
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
