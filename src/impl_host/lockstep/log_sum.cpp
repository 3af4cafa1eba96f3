// Compiles the steps of LogAddExp for each instruction set.
#include "log_sum.hpp"

#include <algorithm>
#include <cmath>

#if defined(KSSCAN_HAVE_HIGHWAY)
#include "../simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/lockstep/log_sum.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "exp_log-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {

#if KSSCAN_IMPL_SWEEP_VECTORS
namespace {

// Each stage of the steps has its own loop over the rows.
template <class T>
class LogSumStages {
 public:
  HWY_INLINE LogSumStages(LogSumLanes<T>& lanes, T* x, Index rows, T* gaps, T* values)
      : lanes_(lanes), x_(x), count_(rows * group_lanes), gaps_(gaps), values_(values) {}

  HWY_INLINE void run(bool shows) {
    const Index padded = round_up<Index>(count_, Math::batch);
    if (padded > count_) std::fill_n(values_ + padded - Math::batch, Math::batch, 0);
    follow_references();
    for (Index k = 0; k < count_; k += Math::batch) Math::exp(values_ + k);
    add_terms();
    if (!shows) return;
    for (Index k = 0; k < count_; k += Math::batch) Math::log1p(values_ + k);
    for (Index k = 0; k < count_; k += n)
      hn::StoreU(hn::Add(hn::LoadU(d, x_ + k), hn::Load(d, values_ + k)), d, x_ + k);
    std::copy_n(x_ + count_ - group_lanes, group_lanes, lanes_.result);
  }

 private:
  using Math = ExpLog<T>;

  static constexpr auto d = Math::d;
  static constexpr int n = Math::lanes;
  static constexpr int vectors = group_lanes / n;

  // Replaces each element by its reference, and leaves the logarithm of its term in `values_`.
  HWY_INLINE void follow_references() {
    hn::Vec<decltype(d)> references[vectors];
    for (int j = 0; j < vectors; ++j) references[j] = hn::LoadU(d, lanes_.reference + j * n);
    for (Index row = 0; row < count_; row += group_lanes) {
      HWY_UNROLL(8)
      for (int j = 0; j < vectors; ++j) {
        const Index k = row + j * n;
        const auto element = hn::LoadU(d, x_ + k);
        const auto gap = hn::Sub(element, references[j]);
        const auto moves = hn::Gt(gap, hn::Set(d, 1));
        references[j] = hn::IfThenElse(hn::Or(moves, hn::IsNaN(element)), element, references[j]);
        hn::StoreU(references[j], d, x_ + k);
        hn::Store(gap, d, gaps_ + k);
        hn::Store(hn::IfThenElse(moves, hn::Neg(gap), gap), d, values_ + k);
      }
    }
    for (int j = 0; j < vectors; ++j) hn::StoreU(references[j], d, lanes_.reference + j * n);
  }

  // Replaces each term by its `rest`. That is the earlier rest * scale + partial, which keeps the
  // arithmetic in double out of the loop.
  HWY_INLINE void add_terms() {
    HWY_ALIGN T bases[group_lanes], scales[group_lanes], partials[group_lanes];
    for (int k = 0; k < group_lanes; ++k) bases[k] = static_cast<T>(lanes_.rest[k]);
    const auto one = hn::Set(d, 1);
    for (int first = 0; first < group_lanes; first += n) {
      const auto base = hn::Load(d, bases + first);
      auto scale = one, partial = hn::Zero(d);
      for (Index k = first; k < count_; k += group_lanes) {
        const auto term = hn::Load(d, values_ + k);
        const auto factor = hn::IfThenElse(hn::Gt(hn::Load(d, gaps_ + k), one), term, one);
        scale = hn::Mul(scale, factor);
        partial = hn::MulAdd(partial, factor, term);
        hn::Store(hn::MulAdd(base, scale, partial), d, values_ + k);
      }
      hn::Store(scale, d, scales + first);
      hn::Store(partial, d, partials + first);
    }
    for (int k = 0; k < group_lanes; ++k) lanes_.rest[k] = lanes_.rest[k] * scales[k] + partials[k];
  }

  LogSumLanes<T>& lanes_;
  T* x_;
  Index count_;
  T* gaps_;
  T* values_;
};

}  // namespace
#endif

template <class T>
void log_sum_steps([[maybe_unused]] LogSumLanes<T>& lanes, [[maybe_unused]] T* x,
                   [[maybe_unused]] Index rows, [[maybe_unused]] bool shows) {
#if KSSCAN_IMPL_SWEEP_VECTORS
  constexpr Index most = LogSumLanes<T>::staged_rows * group_lanes;
  HWY_ALIGN T gaps[most], values[most];
  LogSumStages<T>(lanes, x, rows, gaps, values).run(shows);
#endif
}

}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if !defined(KSSCAN_HAVE_HIGHWAY) || HWY_ONCE
namespace ksscan::impl::host {

template <class T>
void LogSumLanes<T>::set(int k, double x) {
  result[k] = reference[k] = static_cast<T>(x);
  const double lost = x - reference[k];  // NaN for an infinity
  rest[k] = lost > 0 || lost < 0 ? std::expm1(std::clamp(lost, -0.5, 0.5)) : 0;
}

template <class T>
void LogSumLanes<T>::add(int k, T x) {
  const T gap = x - reference[k];  // NaN for equal infinities
  if (gap > 1 || std::isnan(x)) reference[k] = x;
  if (gap > 1) rest[k] = (1 + rest[k]) * std::exp(-gap);
  else if (!std::isnan(gap)) rest[k] += std::exp(gap);
  result[k] = reference[k] + std::log1p(static_cast<T>(rest[k]));
}

template <class T>
double LogSumLanes<T>::get(int k) const {
  return reference[k] + std::log1p(rest[k]);
}

// Without Highway there is no sweep to call this.
template <class T>
void LogSumLanes<T>::steps([[maybe_unused]] T* x, [[maybe_unused]] Index rows,
                           [[maybe_unused]] bool shows) {
#if defined(KSSCAN_HAVE_HIGHWAY)
  HWY_EXPORT_T(table, log_sum_steps<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(*this, x, rows, shows);
#endif
}

template struct LogSumLanes<float>;
template struct LogSumLanes<double>;

}  // namespace ksscan::impl::host
#endif
