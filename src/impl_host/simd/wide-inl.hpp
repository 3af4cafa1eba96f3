// The scan of a block with a line in each lane. For a real sum, its bracketing is that of
// `reproducible`. This is included within a target's namespace.

template <class V>
class WideScan {
  using Lane = typename V::Lane;
  using Vector = typename V::Vector;

  static constexpr Index lanes = V::lanes;

 public:
  KSSCAN_IMPL_INLINE WideScan(const Block<Lane>& block, const Carries<Lane>& carries,
                              const Lane** list)
      : block_(block), carries_(carries), list_(list) {}

  KSSCAN_IMPL_INLINE bool run() {
    for (Index slice = 0; slice < block_.slices; ++slice) {
      for (Index row = 0; row < block_.rows; row += wide_rows) {
        const Index position = carries_.position + row;
        if (V::exact || row == 0 || position % bracketing::leaf == 0) begin_leaf(slice, position);
        Step step{.in = block_.in.data + slice * block_.in.pitch + row * block_.in.step,
                  .rows = std::min(wide_rows, block_.rows - row),
                  .ahead = slice * block_.ahead.slice + row * block_.ahead.row};
        if (block_.out.data != nullptr)
          step.out = block_.out.data + slice * block_.out.pitch + row * block_.out.step;
        find_carries(slice, position, step);
        Index column = 0;
        for (; column + lanes <= block_.width; column += lanes) scan<true>(step, column);
        if (column < block_.width) scan<false>(step, column);
      }
    }
    if constexpr (V::wraps) return V::has_any(seen_, block_.doubtful);
    return false;
  }

 private:
  // The rows that are scanned together.
  struct Step {
    const Lane* in;
    Lane* out = nullptr;
    Index rows;
    Index ahead;
    const Lane** carries = nullptr;   // to add to each result, nearest first, up to `end_`
    const Lane** kept_end = nullptr;  // the last result with those up to here
    Lane* kept = nullptr;             // goes here, for later steps
  };

  KSSCAN_IMPL_INLINE Lane* level(int k) const {
    return carries_.levels + k * round_up(block_.width, lanes);
  }

  // Lists the carries that a leaf's steps share. A level has one unless its digit of the leaf's
  // number is 0, and the lowest whose digit can still grow takes this leaf.
  KSSCAN_IMPL_INLINE void begin_leaf(Index slice, Index position) {
    end_ = list_ + 2;
    kept_ = nullptr;
    auto number = static_cast<std::uint64_t>(position) / bracketing::leaf;
    for (int k = 2; !V::exact && (number > 0 || kept_ == nullptr); ++k) {
      const auto digit = std::exchange(number, number / bracketing::radix) % bracketing::radix;
      if (digit > 0) *end_++ = level(k);
      if (digit == bracketing::radix - 1 || kept_ != nullptr) continue;
      kept_ = level(k);
      kept_end_ = end_;
    }
    const auto& [prefix, prefix_step, pitch] = carries_.prefix;
    for (int k = 0; k < carries_.depth; ++k) *end_++ = prefix + slice * pitch + k * prefix_step;
    if (V::exact && position > 0) list_[2] = level(0);
  }

  // Two more levels, with binary digits, count the steps within a leaf.
  KSSCAN_IMPL_INLINE void find_carries(Index slice, Index position, Step& step) {
    const Index number = V::exact ? 0 : position / wide_rows & 3;
    step.carries = list_ + 2;
    if (number >= 2) *--step.carries = level(1);
    if (number % 2 == 1) *--step.carries = level(0);
    step.kept = number == 3 ? kept_ : level(number % 2);
    step.kept_end = V::exact ? end_ : number == 3 ? kept_end_ : step.carries + number % 2;
    if (position + step.rows < carries_.length) return;
    step.kept = carries_.totals != nullptr ? carries_.totals + slice * block_.width : nullptr;
    step.kept_end = end_;
  }

  // Scans a vector of columns, or unless it is `whole`, those that are left.
  template <bool whole>
  KSSCAN_IMPL_INLINE void scan(const Step& step, Index column) {
    const Index left = block_.width - column;
    const Ahead& ahead = block_.ahead;
    Vector x[wide_rows];
    KSSCAN_IMPL_EACH (r, wide_rows) {
      x[r] = V::all(V::neutral);
      if (r > 0 && r >= step.rows) continue;
      const Lane* const in = step.in + r * block_.in.step + column;
      if constexpr (lanes > 1)
        prefetch(ahead.data, step.ahead + r * ahead.row + column * ahead.column);
      x[r] = whole ? V::load(in) : V::load(in, left);
      if constexpr (V::wraps) seen_ = V::either(seen_, x[r]);
    }
    x[1] = V::op(x[0], x[1]);
    x[3] = V::op(x[1], V::op(x[2], x[3]));
    x[2] = V::op(x[1], x[2]);

    Vector total = x[3];
    if (block_.exclusive) {
      x[3] = x[2];
      x[2] = x[1];
      x[1] = x[0];
      x[0] = V::all(V::neutral);
    }
    const Lane* const* next = step.carries;
    do {
      const Lane* const row = *next + column;
      const Vector carry = whole ? V::load(row) : V::load(row, left);
      if (V::exact || next < step.kept_end) total = V::op(carry, total);
      if constexpr (V::wraps) seen_ = V::either(seen_, V::either(carry, total));
      KSSCAN_IMPL_EACH (r, wide_rows) x[r] = V::op(carry, x[r]);
    } while (!V::exact && ++next < end_);
    if (step.kept != nullptr) V::store(total, step.kept + column);
    if (step.out == nullptr) return;
    KSSCAN_IMPL_EACH (r, wide_rows) {
      if (r > 0 && r >= step.rows) continue;
      Lane* const out = step.out + r * block_.out.step + column;
      if constexpr (V::wraps) seen_ = V::either(seen_, x[r]);
      if constexpr (whole) V::store(x[r], out);
      else V::store(x[r], out, left);
    }
  }

  // Copies, which no store can change.
  const Block<Lane> block_;
  const Carries<Lane> carries_;
  const Lane** const list_;
  const Lane** end_ = nullptr;
  const Lane** kept_end_ = nullptr;  // these two are for the last step of the leaf
  Lane* kept_ = nullptr;
  Vector seen_ = V::all(0);
};

template <class V>
bool scan_wide(const Block<typename V::Lane>& block, const Carries<typename V::Lane>& carries) {
  const typename V::Lane* list[bracketing::max_levels + 4];
  return WideScan<V>(block, carries, list).run();
}
