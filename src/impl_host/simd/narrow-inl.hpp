// The scan of a block whose rows fit in a vector, as those of a single line do. For a real sum of
// one line, its bracketing is that of `reproducible`. This is included within a target's namespace.

template <class V, bool stores>
class NarrowScan {
  using Lane = typename V::Lane;
  using Vector = typename V::Vector;
  using Tables = Permutations<typename V::Int, V::lanes>;

  static constexpr Index lanes = V::lanes;
  static constexpr int leaf_vectors = V::exact ? 1 : bracketing::leaf / lanes;

  // The vectors that are scanned at once. Those of one leaf leave a core too little to overlap.
  static constexpr int batch = lanes == 1 ? leaf_vectors : std::max(leaf_vectors, 4);

 public:
  KSSCAN_IMPL_INLINE NarrowScan(const Block<Lane>& block, const Carries<Lane>& carries)
      : block_(block),
        carries_(carries),
        together_(slices_together(block)),
        rows_(together_ > 1 ? block.rows * together_ : lanes / block.width),
        filled_(rows_ * block.width),
        ahead_step_(block.ahead.row * rows_),
        tables_(permutations<typename V::Int, V::lanes>[together_ > 1 ? lanes + block.rows - 1
                                                                      : block.width - 1]),
        last_(V::indices(tables_.last.data())),
        previous_(V::indices(tables_.previous.data())),
        after_first_(V::moved(tables_.previous.data())) {
    KSSCAN_IMPL_EACH (s, Tables::stages) {
      sources_[s] = V::indices(tables_.stage[s].data());
      upper_[s] = V::moved(tables_.stage[s].data());
    }
    if constexpr (!V::exact) {
      if (carries.length * block.width > piece()) {
        for (Index last = (carries.length * block.width - 1) / piece(); last > 0;
             last /= bracketing::radix)
          ++levels_;
        pieces_ = carries.position * block.width / piece();
      }
      depth_ = levels_ + carries.depth;
    }
  }

  KSSCAN_IMPL_INLINE bool run() {
    Index slice = 0;
    if constexpr (stores) {
      const bool small = leaf_vectors <= 2 ? levels_ == 0 : block_.rows <= rows_;
      for (; small && slice + 4 * together_ <= block_.slices; slice += 4 * together_)
        scan_small<4>(slice, together_);
      for (; together_ > 1 && slice < block_.slices; slice += together_)
        scan_small<1>(slice, std::min(together_, block_.slices - slice));
    }
    for (; slice < block_.slices; ++slice) {
      if (carries_.position == 0) {
        for (int k = 0; k < levels_; ++k) V::store(V::all(V::neutral), level(k));
        for (int k = 0; k < carries_.depth; ++k) V::store(prefix(slice, k), level(levels_ + k));
      }
      ahead_ = slice * block_.ahead.slice;
      Vector result = scan(block_.in.data + slice * block_.in.pitch,
                           stores ? block_.out.data + slice * block_.out.pitch : nullptr);
      add_outer<1>(&result);
      store_totals(slice, result);
      if (V::exact) V::store(result, level(0));
    }
    if constexpr (V::wraps) return V::has_any(seen_, block_.doubtful);
    return false;
  }

 private:
  // Short lines that follow each other share a vector.
  static Index slices_together(const Block<Lane>& block) {
    const bool share = stores && block.slices > 1 && block.width == 1 && block.rows <= lanes / 2 &&
                       block.in.pitch == block.rows && block.out.pitch == block.rows;
    return share ? lanes / block.rows : 1;
  }

  KSSCAN_IMPL_INLINE Index piece() const { return bracketing::radix * leaf_vectors * filled_; }

  // The level carries, and after them the prefix. Each is repeated for every row of a vector.
  KSSCAN_IMPL_INLINE Lane* level(int k) const { return carries_.levels + k * lanes; }

  KSSCAN_IMPL_INLINE Vector prefix(Index slice, int k) const {
    const Lane* const row =
        carries_.prefix.data + slice * carries_.prefix.pitch + k * carries_.prefix.step;
    if (block_.width == 1 && (together_ == 1 || carries_.prefix.pitch == 0)) return V::all(*row);
    const Index count = block_.width * std::min(together_, block_.slices - slice);
    return V::permute(V::load(row, count), V::indices(tables_.spread.data()));
  }

  // What a real sum adds to the fold of its leaves. An exact fold starts from the prefix instead.
  template <int count>
  KSSCAN_IMPL_INLINE void add_outer(Vector* x) const {
    for (const Lane* carry = level(0); !V::exact && carry != level(depth_); carry += lanes) {
      KSSCAN_IMPL_EACH (j, count) x[j] = V::op(V::load(carry), x[j]);
    }
  }

  KSSCAN_IMPL_INLINE void store_totals(Index slice, Vector totals) {
    note(totals);
    if (carries_.totals != nullptr) V::store(totals, carries_.totals + slice * block_.width);
  }

  template <int count>
  KSSCAN_IMPL_INLINE void shift_if_exclusive(Vector* x) const {
    if (!block_.exclusive) return;
    KSSCAN_IMPL_EACH (j, count)
      x[j] = V::select(after_first_, V::permute(x[j], previous_), V::all(V::neutral));
  }

  KSSCAN_IMPL_INLINE void note([[maybe_unused]] Vector x) {
    if constexpr (V::wraps) seen_ = V::either(seen_, x);
  }

  // The last leaf from which whole vectors may be loaded and stored.
  KSSCAN_IMPL_INLINE Index last_whole(Index count) const {
    return !stores || filled_ == lanes || block_.padded
               ? count - (leaf_vectors - 1) * filled_ - lanes
               : -1;
  }

  // Scans `count` times `each` slices together. They need no level carries, and a leaf has at most
  // two of their vectors.
  template <int count>
  KSSCAN_IMPL_INLINE void scan_small(Index slice, Index each) {
    const Index size = each * block_.rows * block_.width;
    const Lane* const in = block_.in.data + slice * block_.in.pitch;
    Lane* const out = block_.out.data + slice * block_.out.pitch;
    Vector x[count], seeds[count], leaves[count], halves[count], totals[count];
    KSSCAN_IMPL_EACH (j, count) seeds[j] = prefix(slice + j * together_, 0);
    KSSCAN_IMPL_EACH (j, count) leaves[j] = halves[j] = V::all(V::neutral);
    ahead_ = slice * block_.ahead.slice;
    for (Index k = 0, number = 1; k < size; k += filled_, ++number, ahead_ += ahead_step_) {
      const Index left = std::min(filled_, size - k);
      KSSCAN_IMPL_EACH (j, count)
        prefetch(block_.ahead.data, ahead_ + j * together_ * block_.ahead.slice);
      KSSCAN_IMPL_EACH (j, count)
        note(x[j] = V::load(in + k + j * together_ * block_.in.pitch, left));
      scan_vectors<count>(x);
      const bool ends_half = leaf_vectors == 2 && number % 2 == 1 && k + left < size;
      KSSCAN_IMPL_EACH (j, count) totals[j] = V::permute(x[j], last_);
      shift_if_exclusive<count>(x);
      if (leaf_vectors == 2 && number % 2 == 0) {
        KSSCAN_IMPL_EACH (j, count) x[j] = V::op(halves[j], x[j]);
        KSSCAN_IMPL_EACH (j, count) totals[j] = V::op(halves[j], totals[j]);
      }
      KSSCAN_IMPL_EACH (j, count) note(x[j] = V::op(seeds[j], V::op(leaves[j], x[j])));
      if (ends_half)
        KSSCAN_IMPL_EACH (j, count) halves[j] = totals[j];
      else
        KSSCAN_IMPL_EACH (j, count) leaves[j] = V::op(leaves[j], totals[j]);
      if (left == lanes || (block_.padded && (size <= filled_ || k + lanes <= size)))
        KSSCAN_IMPL_EACH (j, count) V::store(x[j], out + k + j * together_ * block_.out.pitch);
      else
        KSSCAN_IMPL_EACH (j, count)
          V::store(x[j], out + k + j * together_ * block_.out.pitch, left);
    }
    if (!V::wraps && carries_.totals == nullptr) return;
    const auto gathered = V::indices(tables_.gathered.data());
    KSSCAN_IMPL_EACH (j, count) totals[j] = V::permute(V::op(seeds[j], leaves[j]), gathered);
    KSSCAN_IMPL_EACH (j, count) store_totals(slice + j * together_, totals[j]);
  }

  // Returns the fold of the leaves that no level carry holds.
  KSSCAN_IMPL_INLINE Vector scan(const Lane* in, Lane* out) {
    const Index count = block_.rows * block_.width;
    const Index leaf = leaf_vectors * filled_;
    Vector leaves = V::exact ? V::load(level(0)) : V::all(V::neutral);
    note(leaves);
    Index k = 0;
    if constexpr (!stores && !V::real) {  // which commutes, so each lane folds its own
      Vector own = V::all(V::neutral);
      for (; k <= last_whole(count); k += leaf) own = V::op(own, fetch(in + k));
      scan_vectors<1>(&own);
      leaves = V::op(leaves, V::permute(own, last_));
    }
    for (Index number = pieces_; k < count; ++number) {
      const Index end = V::exact ? count : std::min(count, k + piece());
      if constexpr (!stores && !V::exact && lanes > 1) {
        if (block_.width == 1 && end - k == piece())
          leaves = V::all(piece_total(in + std::exchange(k, end)));
      }
      const Index last = std::min(end - 1, last_whole(count)) - batch * filled_ + leaf;
      for (; k <= last; k += batch * filled_)
        scan_leaves<true, batch>(in + k, stores ? out + k : out, 0, leaves);
      for (; k < end; k += leaf)
        scan_leaves<false>(in + k, stores ? out + k : out, count - k, leaves);
      if (levels_ > 0 && (k < count || carries_.position + block_.rows < carries_.length)) {
        end_piece(number, leaves);
        leaves = V::all(V::neutral);
      }
    }
    return leaves;
  }

  // The total that a scan of a single line's piece gives, with a quarter of its instructions.
  KSSCAN_IMPL_INLINE Lane piece_total(const Lane* in) {
    Lane leaves[bracketing::radix];
    for (Index k = 0; k < bracketing::radix; k += lanes)
      V::store(totals_of<bracketing::leaf>(in + k * bracketing::leaf), leaves + k);
    return std::accumulate(leaves, leaves + bracketing::radix, V::neutral);
  }

  // A vector of the totals of runs of `size` elements. Sklansky's network sums those pairwise.
  template <int size>
  KSSCAN_IMPL_INLINE Vector totals_of(const Lane* in) {
    if constexpr (size == 1) return fetch(in);
    else return V::add_pairs(totals_of<size / 2>(in), totals_of<size / 2>(in + size / 2 * lanes));
  }

  // Adds a piece's total to its level. The last piece of a group moves that up a level.
  KSSCAN_IMPL_INLINE void end_piece(Index number, Vector total) const {
    int k = 0;
    for (; (number & (bracketing::radix - 1)) == bracketing::radix - 1;
         number /= bracketing::radix, ++k) {
      total = V::op(V::load(level(k)), total);
      V::store(V::all(V::neutral), level(k));
    }
    V::store(V::op(V::load(level(k)), total), level(k));
  }

  KSSCAN_IMPL_INLINE Vector fetch(const Lane* in) {
    if constexpr (lanes > 1)
      prefetch(block_.ahead.data, std::exchange(ahead_, ahead_ + ahead_step_));
    return V::load(in);
  }

  template <int count>
  KSSCAN_IMPL_INLINE void scan_vectors(Vector* x) const {
    bool has_nan = false;
    KSSCAN_IMPL_EACH (j, count) has_nan |= V::has_nan(x[j]);
    has_nan ? scan_stages<count, true>(x) : scan_stages<count, false>(x);
  }

  template <int count, bool with_nans>
  KSSCAN_IMPL_INLINE void scan_stages(Vector* x) const {
    KSSCAN_IMPL_EACH (s, Tables::stages) {
      if (count > 2 && span_ <= 1 << s) continue;
      KSSCAN_IMPL_EACH (j, count) {
        const Vector lower = V::permute(x[j], sources_[s]);
        x[j] = V::select(upper_[s], V::template op<with_nans>(lower, x[j]), x[j]);
      }
    }
  }

  // Scans the next leaves, which have `count` vectors. Unless they are `whole`, only `left`
  // elements may be touched.
  template <bool whole, int count = leaf_vectors>
  KSSCAN_IMPL_INLINE void scan_leaves(const Lane* in, Lane* out, Index left, Vector& leaves) {
    Vector x[count];
    Vector totals[count];
    KSSCAN_IMPL_EACH (j, count) {
      x[j] = V::all(V::neutral);
      if (!whole && j > 0 && left <= j * filled_) continue;
      x[j] = whole ? fetch(in + j * filled_) : V::load(in + j * filled_, left - j * filled_);
      note(x[j]);
      if constexpr (!whole) scan_vectors<1>(x + j);
    }
    if constexpr (whole) scan_vectors<count>(x);
    else prefetch(block_.ahead.data, ahead_);
    KSSCAN_IMPL_EACH (j, count) totals[j] = V::permute(x[j], last_);
    shift_if_exclusive<count>(x);
    KSSCAN_IMPL_EACH (leaf, count / leaf_vectors) {
      Vector* const own = x + leaf * leaf_vectors;
      join_halves<leaf_vectors>(own, totals + leaf * leaf_vectors);
      KSSCAN_IMPL_EACH (j, leaf_vectors) own[j] = V::op(leaves, own[j]);
      leaves = V::op(leaves, totals[(leaf + 1) * leaf_vectors - 1]);
    }
    if constexpr (!stores) return;
    add_outer<count>(x);
    KSSCAN_IMPL_EACH (j, count) {
      if (!whole && j > 0 && left <= j * filled_) continue;
      note(x[j]);
      if (whole || block_.padded) V::store(x[j], out + j * filled_);
      else V::store(x[j], out + j * filled_, std::min(filled_, left - j * filled_));
    }
  }

  // Continues Sklansky's network across `count` vectors, and leaves their total in the last.
  template <int count>
  KSSCAN_IMPL_INLINE static void join_halves([[maybe_unused]] Vector* x,
                                             [[maybe_unused]] Vector* totals) {
    if constexpr (count > 1) {
      join_halves<count / 2>(x, totals);
      join_halves<count / 2>(x + count / 2, totals + count / 2);
      KSSCAN_IMPL_EACH (j, count / 2)
        x[count / 2 + j] = V::op(totals[count / 2 - 1], x[count / 2 + j]);
      totals[count - 1] = V::op(totals[count / 2 - 1], totals[count - 1]);
    }
  }

  // Copies, which no store can change.
  const Block<Lane> block_;
  const Carries<Lane> carries_;
  const Index together_;  // the slices in a vector
  const Index rows_;      // likewise
  const Index filled_;    // the lanes that hold those
  const Index ahead_step_;
  const Tables& tables_;
  const Index span_ = together_ > 1 ? block_.rows : rows_;  // the rows that a slice has in a vector
  Index ahead_ = 0;
  int levels_ = 0;
  int depth_ = 0;  // the level carries and the prefix
  Index pieces_ = 0;
  typename V::Indices last_;
  typename V::Indices previous_;
  typename V::Mask after_first_;
  typename V::Indices sources_[std::max(Tables::stages, 1)];
  typename V::Mask upper_[std::max(Tables::stages, 1)];
  Vector seen_ = V::all(0);
};

template <class V>
bool scan_narrow(const Block<typename V::Lane>& block, const Carries<typename V::Lane>& carries) {
  return block.out.data != nullptr ? NarrowScan<V, true>(block, carries).run()
                                   : NarrowScan<V, false>(block, carries).run();
}
