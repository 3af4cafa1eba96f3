// The steps of LogAddExp in vectors. This is included within a target's namespace.

// A lane's `rest` is the earlier one * scale + partial, which keeps arithmetic in double out of the
// loop.
template <class T>
void log_sum_steps(LogSumLanes<T>& lanes, T* x, Index rows, bool shows) {
  constexpr hn::ScalableTag<T> d;
  constexpr int n = hn::MaxLanes(d);
  const auto one = hn::Set(d, 1);
  const auto negligible = hn::Set(d, sizeof(T) == 4 ? -87 : -700);
  for (int first = 0; first < log_sum_lanes; first += n) {
    T bases[n], scales[n], partials[n];
    std::copy_n(lanes.rest + first, n, bases);
    auto reference = hn::LoadU(d, lanes.reference + first), scale = one, partial = hn::Zero(d);
    const Index end = rows * log_sum_lanes;
    T rests[log_sum_rows * log_sum_lanes];
    for (Index k = first; k < end; k += log_sum_lanes) {
      const auto element = hn::LoadU(d, x + k);
      const auto gap = hn::Sub(element, reference);
      const auto moves = hn::Gt(gap, one);
      reference = hn::IfThenElse(hn::Or(moves, hn::IsNaN(element)), element, reference);
      const auto exponent = hn::IfThenElse(moves, hn::Neg(gap), gap);
      const auto counts = hn::Gt(exponent, negligible);
      const auto term =
          hn::IfThenElseZero(counts, hn::Exp(d, hn::IfThenElseZero(counts, exponent)));
      const auto factor = hn::IfThenElse(moves, term, one);
      scale = hn::Mul(scale, factor);
      partial = hn::MulAdd(partial, factor, term);
      hn::StoreU(reference, d, x + k);
      hn::StoreU(hn::MulAdd(hn::LoadU(d, bases), scale, partial), d, rests + k);
    }
    // A loop of its own is short enough for a core to overlap its iterations.
    for (Index k = first; k < end && shows; k += log_sum_lanes) {
      hn::StoreU(hn::Add(hn::LoadU(d, x + k), hn::Log1p(d, hn::LoadU(d, rests + k))), d, x + k);
    }
    hn::StoreU(reference, d, lanes.reference + first);
    hn::StoreU(scale, d, scales);
    hn::StoreU(partial, d, partials);
    for (int k = 0; k < n; ++k)
      lanes.rest[first + k] = lanes.rest[first + k] * scales[k] + partials[k];
  }
  if (shows) std::copy_n(x + (rows - 1) * log_sum_lanes, log_sum_lanes, lanes.result);
}
