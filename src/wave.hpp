// Scans among any set of a wave's lanes. Off a GPU, a wave is one lane.
#pragma once

#include <cstdint>

#include "in_kernel/dispatch.hpp"
#include "in_kernel/registers.hpp"
#include "operators.hpp"
#include "options.hpp"

namespace ksscan {

/// Some lanes of the caller's wave (or warp). All of them, and no others, make each call:
///
///   inclusive_sum(in, out, options...)    inclusive_scan(in, out, op, options...)
///   exclusive_sum(in, out, options...)    exclusive_scan(in, out, op, options...)
///
/// `in` and `out` are a value each, or an array each of a lane's consecutive items.
class Wave : public impl::RegisterScans<impl::WaveLanes, impl::Absent> {
 public:
  /// The lanes that happen to be running together here.
  KOKKOS_FORCEINLINE_FUNCTION Wave() : Wave(impl::WaveLanes::active()) {}

  /// Lane k takes part if bit k is set. Bits past the wave size are ignored.
  KOKKOS_FORCEINLINE_FUNCTION explicit Wave(std::uint64_t lanes)
      : RegisterScans(impl::WaveLanes::of(lanes)) {}

  /// 32 or 64 on a GPU, else 1.
  KOKKOS_FORCEINLINE_FUNCTION static int size() { return impl::WaveLanes::size(); }

  /// The caller's place in its wave.
  KOKKOS_FORCEINLINE_FUNCTION static int lane() { return impl::WaveLanes::lane(); }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t mask() const { return group_.mask; }

  /// Those of these lanes whose `condition` holds, for use inside a branch on it.
  KOKKOS_FORCEINLINE_FUNCTION Wave where(bool condition) const {
    return Wave(group_.ballot(condition));
  }

  /// Gives every lane the result over all of them, in the accumulator type.
  template <class T, class Op = Plus>
  KOKKOS_FORCEINLINE_FUNCTION auto reduce(const T& value, const Op& op = {}) const {
    using CallTypes = impl::RegisterCall<true, impl::Absent, T, T, Op>;
    KSSCAN_IMPL_UNLESS_FAULTY(
        "Wave::reduce", CallTypes::fault,
        return group_.scan<true, true>(impl::convert<typename CallTypes::Acc>(value), op, false)
            .total.value)
  }
};

}  // namespace ksscan
