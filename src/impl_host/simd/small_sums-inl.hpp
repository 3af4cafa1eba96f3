// Sums of 8-bit and 16-bit integers in lanes of their own size, which wrap as their results do.
// Highway includes this once for each target.
#if defined(KSSCAN_IMPL_SMALL_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_SMALL_SUMS_INL
#undef KSSCAN_IMPL_SMALL_SUMS_INL
#else
#define KSSCAN_IMPL_SMALL_SUMS_INL
#endif

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
#if KSSCAN_IMPL_REAL_VECTORS
namespace ksscan::impl::host::HWY_NAMESPACE {

// The kernels of Scans for long rows that run forwards, with a common seed and no totals. A step is
// one vector.
template <class T>
class SmallSums {
  static constexpr hn::CappedTag<T, max_step / sizeof(T)> d{};
  using V = hn::Vec<decltype(d)>;

 public:
  static constexpr Index n = hn::MaxLanes(d);

  static void rows(const Block& block, const Heads<std::uint32_t>& heads, std::uint32_t& carry) {
    const auto* const in = static_cast<const T*>(block.in);
    auto* const out = static_cast<T*>(block.out);
    const V own_part = hn::Set(d, block.exclusive ? std::numeric_limits<T>::max() : 0);
    PrefetchAndStream traffic(block.traffic);
    auto sum = static_cast<T>(carry);
    for (Index k = 0, head = heads.first; k < block.width; head += heads.period) {
      const Index end = std::min(head, block.width);
      V before = hn::Set(d, sum);
      for (; k + n <= end; k += n) {
        traffic.step(n);
        const V x = hn::LoadU(d, in + k);
        const V sums = scanned(x);
        hn::StoreU(hn::Sub(hn::Add(before, sums), hn::And(x, own_part)), d, out + k);
        before = hn::Add(before, hn::BroadcastLane<n - 1>(sums));
      }
      for (sum = hn::GetLane(before); k < end; ++k) {
        const T earlier = sum;
        sum = static_cast<T>(sum + in[k]);
        out[k] = block.exclusive ? earlier : sum;
      }
      carry = sum;
      sum = static_cast<T>(heads.seed);
    }
    traffic.finish();
  }

  // Adds up a single column.
  static void fold(const Block& block, std::uint32_t* carry) {
    const auto* const in = static_cast<const T*>(block.in);
    const Index size = block.rows;
    V sums = hn::Zero(d);
    Index k = 0;
    for (; k + n <= size; k += n) sums = hn::Add(sums, hn::LoadU(d, in + k));
    sums = hn::Add(sums, hn::LoadN(d, in + k, size - k));
    *carry += hn::ExtractLane(scanned(sums), n - 1);
  }

 private:
  static constexpr int half = 16 / sizeof(T);  // the lanes that a shift moves within

  template <int lanes = 1>
  static HWY_INLINE V scanned(V x) {
    if constexpr (lanes < half) {
      return scanned<2 * lanes>(hn::Add(x, hn::ShiftLeftLanes<lanes>(d, x)));
    } else if constexpr (n > half) {
      return hn::Add(x, hn::ConcatLowerLower(d, hn::Broadcast<half - 1>(x), hn::Zero(d)));
    } else {
      return x;
    }
  }
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
