// The scan of a block with a line in each lane. For a real sum, its bracketing is that of
// `reproducible`. This is included within a target's namespace.

template <class V>
class WideScan {
  using Lane = typename V::Lane;
  using Vector = typename V::Vector;

  static constexpr Index lanes = V::lanes;
  static constexpr int max_carries = bracketing::max_levels + 4;

 public:
  KSSCAN_IMPL_INLINE WideScan(const Block<Lane>& block, const Carries<Lane>& carries)
      : block_(block), carries_(carries) {}

  KSSCAN_IMPL_INLINE bool run() {
    const Lane* rows_of_carries[max_carries];
    for (Index slice = 0; slice < block_.slices; ++slice) {
      for (Index row = 0; row < block_.rows; row += wide_rows) {
        Step step{.in = block_.in.data + slice * block_.in.pitch + row * block_.in.step,
                  .rows = std::min(wide_rows, block_.rows - row),
                  .ahead = slice * block_.ahead.slice + row * block_.ahead.row,
                  .carries = rows_of_carries};
        if (block_.out.data != nullptr) {
          step.out = block_.out.data + slice * block_.out.pitch + row * block_.out.step;
        }
        find_carries(slice, carries_.position + row, step);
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
    const Lane** carries;  // to add to each result, nearest first
    int depth = 0;
    int kept_depth = 0;    // the last result with so many of them
    Lane* kept = nullptr;  // goes here, for later steps
    Lane* totals = nullptr;
  };

  KSSCAN_IMPL_INLINE Lane* level(int k) const {
    return carries_.levels + k * round_up(block_.width, lanes);
  }

  // A step's number has two binary digits, which complete a leaf, and then hexadecimal ones. A
  // level has a carry unless its digit is 0, and the lowest whose digit can still grow takes this
  // step.
  KSSCAN_IMPL_INLINE void find_carries(Index slice, Index position, Step& step) const {
    const bool is_last = position + step.rows == carries_.length;
    if constexpr (V::exact) {
      if (position > 0) step.carries[step.depth++] = level(0);
      step.kept = level(0);
      step.kept_depth = 1;
    } else {
      Index number = position / wide_rows;
      for (int k = 0; number > 0 || step.kept == nullptr; number >>= k++ < 2 ? 1 : 4) {
        const Index highest = k < 2 ? 1 : bracketing::radix - 1;
        if ((number & highest) > 0) step.carries[step.depth++] = level(k);
        if ((number & highest) == highest || step.kept != nullptr) continue;
        step.kept = level(k);
        step.kept_depth = step.depth;
      }
    }
    const auto& [prefix, prefix_step, pitch] = carries_.prefix;
    for (int k = 0; k < carries_.depth && (!V::exact || position == 0); ++k) {
      step.carries[step.depth++] = prefix + slice * pitch + k * prefix_step;
    }
    if (!is_last) return;
    step.kept = carries_.totals != nullptr ? carries_.totals + slice * block_.width : nullptr;
    step.kept_depth = step.depth;
  }

  // Scans a vector of columns, or unless it is `whole`, those that are left.
  template <bool whole>
  KSSCAN_IMPL_INLINE void scan(const Step& step, Index column) {
    const Index left = block_.width - column;
    const Ahead& ahead = block_.ahead;
    Vector x[wide_rows];
    for (int r = 0; r < wide_rows; ++r) {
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
    for (int k = 0; k < (V::exact ? 1 : step.depth); ++k) {
      const Lane* const row = step.carries[k] + column;
      const Vector carry = whole ? V::load(row) : V::load(row, left);
      if (k < step.kept_depth) total = V::op(carry, total);
      if constexpr (V::wraps) seen_ = V::either(seen_, V::either(carry, total));
      for (Vector& result : x) result = V::op(carry, result);
    }
    if (step.kept != nullptr) V::store(total, step.kept + column);
    if (step.out == nullptr) return;
    for (int r = 0; r < wide_rows; ++r) {
      if (r > 0 && r >= step.rows) break;
      Lane* const out = step.out + r * block_.out.step + column;
      if constexpr (V::wraps) seen_ = V::either(seen_, x[r]);
      if constexpr (whole) V::store(x[r], out);
      else V::store(x[r], out, left);
    }
  }

  // Copies, which no store can change.
  const Block<Lane> block_;
  const Carries<Lane> carries_;
  Vector seen_ = V::all(0);
};

template <class V>
bool scan_wide(const Block<typename V::Lane>& block, const Carries<typename V::Lane>& carries) {
  return WideScan<V>(block, carries).run();
}
