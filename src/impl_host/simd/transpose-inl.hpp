// Transposes matrices, in squares whose rows have 16 bytes. This is included within a target's
// namespace.

// A row of each square that `d` holds.
template <class T, class D>
HWY_INLINE hn::Vec<D> load_rows(D d, const T* from, Index pitch) {
  constexpr hn::Half<D> half;
  constexpr Index rows = hn::MaxLanes(half);
  if constexpr (hn::MaxLanes(d) * sizeof(T) == 16) return hn::LoadU(d, from);
  else
    return hn::Combine(d, load_rows(half, from + rows * pitch, pitch),
                       load_rows(half, from, pitch));
}

// Moves as many squares as `d` holds, which lie below each other.
template <class T, class D>
HWY_INLINE void transpose_squares(D d, const T* from, Index from_pitch, T* to, Index to_pitch) {
  constexpr int side = 16 / sizeof(T), rounds = std::countr_zero(unsigned{side});
  hn::Vec<D> x[side], y[side];
  KSSCAN_IMPL_EACH (k, side) x[k] = load_rows(d, from + k * from_pitch, from_pitch);
  KSSCAN_IMPL_EACH (round, rounds) {
    KSSCAN_IMPL_EACH (k, side / 2) {
      y[2 * k] = hn::InterleaveLower(d, x[k], x[k + side / 2]);
      y[2 * k + 1] = hn::InterleaveUpper(d, x[k], x[k + side / 2]);
    }
    KSSCAN_IMPL_EACH (k, side) x[k] = y[k];
  }
  KSSCAN_IMPL_EACH (k, side) hn::StoreU(x[k], d, to + k * to_pitch);
}

// The last squares overlap those before.
template <class T, class D = hn::CappedTag<T, 16>>
void transpose(const Move& move) {
  constexpr Index side = 16 / sizeof(T), lanes = hn::MaxLanes(D());
  if constexpr (lanes > side) {
    if (move.runs < lanes || (move.runs % lanes != 0 && move.runs < 3 * lanes / 2))
      return transpose<T, hn::Half<D>>(move);
  }
  struct Axis {
    Index last, size, from, to;
  };
  Axis inner{move.count - side, side, 1, move.to_pitch},
      outer{move.runs - lanes, lanes, move.from_pitch, 1};
  // Few long runs at a time stay in the L1 cache whatever their pitch.
  const Index from_pitch = move.from_pitch, to_pitch = move.to_pitch;
  if (std::abs(from_pitch) < std::abs(to_pitch)) std::swap(inner, outer);
  for (Index j = 0; j < outer.last + outer.size; j += outer.size) {
    const T* from = static_cast<const T*>(move.from) + std::min(j, outer.last) * outer.from;
    T* to = static_cast<T*>(move.to) + std::min(j, outer.last) * outer.to;
    for (Index k = 0; k < inner.last; k += inner.size)
      transpose_squares(D(), from + k * inner.from, from_pitch, to + k * inner.to, to_pitch);
    transpose_squares(D(), from + inner.last * inner.from, from_pitch, to + inner.last * inner.to,
                      to_pitch);
  }
}

// Scalar loops are as fast as transposing larger elements.
inline Mover transposer(Index item_bytes) {
  return item_bytes == 2 ? transpose<uint16_t> : item_bytes == 4 ? transpose<uint32_t> : Mover();
}
