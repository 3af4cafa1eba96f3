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
        tables_(permutations<typename V::Int, V::lanes>[block.width - 1]),
        filled_(block.width == 1 ? lanes : lanes / block.width * block.width),
        ahead_step_(block.ahead.row * (block.width == 1 ? lanes : lanes / block.width)),
        last_(V::indices(tables_.last.data())),
        previous_(V::indices(tables_.previous.data())),
        after_first_(V::moved(tables_.previous.data())) {
    for (int s = 0; s < Tables::stages; ++s) {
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
    if constexpr (stores) {
      if (block_.slices > 1 && levels_ == 0) return scan_short_slices();
    }
    for (Index slice = 0; slice < block_.slices; ++slice) {
      if (carries_.position == 0) {
        for (int k = 0; k < levels_; ++k) V::store(V::all(V::neutral), level(k));
        for (int k = 0; k < carries_.depth; ++k) V::store(prefix(slice, k), level(levels_ + k));
      }
      ahead_ = slice * block_.ahead.slice;
      const Vector result = scan(block_.in.data + slice * block_.in.pitch,
                                 stores ? block_.out.data + slice * block_.out.pitch : nullptr);
      store_totals(slice, result, from_levels());
      if (V::exact) V::store(result, level(0));
    }
    return saw_doubtful_bits();
  }

 private:
  KSSCAN_IMPL_INLINE Index piece() const { return bracketing::radix * leaf_vectors * filled_; }

  // The level carries, and after them the prefix. Each is repeated for every row of a vector.
  KSSCAN_IMPL_INLINE Lane* level(int k) const { return carries_.levels + k * lanes; }

  KSSCAN_IMPL_INLINE Vector prefix(Index slice, int k) const {
    const Lane* const row =
        carries_.prefix.data + slice * carries_.prefix.pitch + k * carries_.prefix.step;
    return block_.width == 1
               ? V::all(*row)
               : V::permute(V::load(row, block_.width), V::indices(tables_.first.data()));
  }

  // What a real sum adds to the fold of its leaves. An exact fold starts from the prefix instead.
  struct Outer {
    Vector nearest;
    const Lane* further;
    const Lane* end;
  };
  KSSCAN_IMPL_INLINE Outer from_levels() const {
    return {V::load(level(0)), level(1), level(depth_)};
  }

  template <int count>
  KSSCAN_IMPL_INLINE static void add_outer([[maybe_unused]] const Outer& outer,
                                           [[maybe_unused]] Vector* x) {
    if constexpr (!V::exact) {
      for (int j = 0; j < count; ++j) x[j] = V::op(outer.nearest, x[j]);
      for (const Lane* carry = outer.further; carry != outer.end; carry += lanes) {
        for (int j = 0; j < count; ++j) x[j] = V::op(V::load(carry), x[j]);
      }
    }
  }

  KSSCAN_IMPL_INLINE void store_totals(Index slice, Vector leaves, const Outer& outer) {
    note(leaves);
    if (carries_.totals == nullptr) return;
    add_outer<1>(outer, &leaves);
    V::store(leaves, carries_.totals + slice * block_.width);
  }

  KSSCAN_IMPL_INLINE void note([[maybe_unused]] Vector x) {
    if constexpr (V::wraps) seen_ = V::either(seen_, x);
  }
  KSSCAN_IMPL_INLINE bool saw_doubtful_bits() const {
    if constexpr (V::wraps) return V::has_any(seen_, block_.doubtful);
    return false;
  }

  // The last leaf from which whole vectors may be loaded and stored.
  KSSCAN_IMPL_INLINE Index last_whole(Index count) const {
    return !stores || filled_ == lanes || block_.padded
               ? count - (leaf_vectors - 1) * filled_ - lanes
               : -1;
  }

  // Slices of one piece need only their seeds, and so little work for each.
  KSSCAN_IMPL_INLINE bool scan_short_slices() {
    const Index count = block_.rows * block_.width;
    const Index leaf = leaf_vectors * filled_;
    const Index last = (count - 1) / leaf * leaf;
    const Index whole_end = std::min(last_whole(count) + 1, last);
    const Lane* in = block_.in.data;
    Lane* out = block_.out.data;
    for (Index slice = 0; slice < block_.slices;
         ++slice, in += block_.in.pitch, out += block_.out.pitch) {
      const Outer seed{prefix(slice, 0), nullptr, nullptr};
      ahead_ = slice * block_.ahead.slice;
      Vector leaves = V::exact ? seed.nearest : V::all(V::neutral);
      note(leaves);
      Index k = 0;
      for (; k < whole_end; k += leaf) scan_leaves<true>(in + k, out + k, 0, leaves, seed);
      for (; k < last; k += leaf) scan_leaves<false>(in + k, out + k, count - k, leaves, seed);
      scan_leaves<false>(in + last, out + last, count - last, leaves, seed);
      store_totals(slice, leaves, seed);
    }
    return saw_doubtful_bits();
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
      leaves = V::op(leaves, V::permute(scan_vector(own), last_));
    }
    for (Index number = pieces_; k < count; ++number) {
      const Index end = V::exact ? count : std::min(count, k + piece());
      const Outer outer = from_levels();
      if constexpr (!stores && !V::exact && lanes > 1) {
        if (block_.width == 1 && end - k == piece())
          leaves = V::all(piece_total(in + std::exchange(k, end)));
      }
      const Index last = std::min(end - 1, last_whole(count)) - batch * filled_ + leaf;
      for (; k <= last; k += batch * filled_)
        scan_leaves<true, batch>(in + k, stores ? out + k : out, 0, leaves, outer);
      for (; k < end; k += leaf)
        scan_leaves<false>(in + k, stores ? out + k : out, count - k, leaves, outer);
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

  KSSCAN_IMPL_INLINE Vector scan_vector(Vector x) const {
    return V::has_nan(x) ? scan_stages<true>(x) : scan_stages<false>(x);
  }

  template <bool with_nans>
  KSSCAN_IMPL_INLINE Vector scan_stages(Vector x) const {
    for (int s = 0; s < Tables::stages; ++s) {
      x = V::select(upper_[s], V::template op<with_nans>(V::permute(x, sources_[s]), x), x);
    }
    return x;
  }

  // Scans the next leaves, which have `count` vectors. Unless they are `whole`, only `left`
  // elements may be touched.
  template <bool whole, int count = leaf_vectors>
  KSSCAN_IMPL_INLINE void scan_leaves(const Lane* in, Lane* out, Index left, Vector& leaves,
                                      const Outer& outer) {
    Vector x[count];
    Vector totals[count];
    for (int j = 0; j < count; ++j) {
      x[j] = totals[j] = V::all(V::neutral);
      if (!whole && j > 0 && left <= j * filled_) continue;
      x[j] = whole ? fetch(in + j * filled_) : V::load(in + j * filled_, left - j * filled_);
      note(x[j]);
      x[j] = scan_vector(x[j]);
      totals[j] = V::permute(x[j], last_);
    }
    if constexpr (!whole) prefetch(block_.ahead.data, ahead_);
    if (block_.exclusive) {
      for (Vector& own : x)
        own = V::select(after_first_, V::permute(own, previous_), V::all(V::neutral));
    }
    for (int first = 0; first < count; first += leaf_vectors) {
      join_halves<leaf_vectors>(x + first, totals + first);
      for (int j = 0; j < leaf_vectors; ++j) x[first + j] = V::op(leaves, x[first + j]);
      leaves = V::op(leaves, totals[first + leaf_vectors - 1]);
    }
    if constexpr (!stores) return;
    add_outer<count>(outer, x);
    for (int j = 0; j < count && (whole || j == 0 || left > j * filled_); ++j) {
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
      for (int j = count / 2; j < count; ++j) x[j] = V::op(totals[count / 2 - 1], x[j]);
      totals[count - 1] = V::op(totals[count / 2 - 1], totals[count - 1]);
    }
  }

  // Copies, which no store can change.
  const Block<Lane> block_;
  const Carries<Lane> carries_;
  const Tables& tables_;
  const Index filled_;  // the lanes of a vector that hold whole rows
  const Index ahead_step_;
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
