#include "overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <utility>

namespace ksscan::impl {
namespace {

// The bytes of an operand, with every stride made positive.
class Footprint {
 public:
  explicit Footprint(const Operand& operand)
      : first_(reinterpret_cast<std::intptr_t>(operand.data)),
        item_bytes_(operand.item_bytes),
        rank_(operand.rank) {
    for (int axis = 0; axis < rank_; ++axis) {
      const std::int64_t stride = operand.stride[axis] * item_bytes_;
      const std::int64_t last = operand.extent[axis] - 1;
      empty_ = empty_ || last < 0;
      first_ += std::min<std::int64_t>(stride * last, 0);
      axes_[axis] = {std::abs(stride), last};
    }
  }

  bool bounds_meet(const Footprint& other) const {
    return !empty_ && !other.empty_ && end() > other.first_ && other.end() > first_;
  }

  // Whether one of this operand's corner elements lies in `other`. That proves an overlap, and
  // finds nearly all that occur in practice.
  bool meets(Footprint other) const {
    if (!bounds_meet(other)) return false;
    std::sort(other.axes_.begin(), other.axes_.end(), std::greater<>());
    for (unsigned which = 0; which < 1U << rank_; ++which) {
      if (other.contains(corner(which))) return true;
    }
    return false;
  }

 private:
  std::int64_t corner(unsigned which) const {
    std::int64_t address = first_;
    for (int axis = 0; axis < rank_; ++axis) {
      if (((which >> axis) & 1U) != 0) address += axes_[axis].first * axes_[axis].second;
    }
    return address;
  }

  std::int64_t end() const { return corner(~0U) + item_bytes_; }

  // Needs the axes in falling order of stride.
  bool contains(std::int64_t address) const {
    std::int64_t rest = address - first_;
    if (rest < 0) return false;
    for (const auto& [stride, last] : axes_) {
      if (stride > 0) rest -= std::min(rest / stride, last) * stride;
    }
    return rest < item_bytes_;
  }

  std::int64_t first_;
  std::int64_t item_bytes_;
  int rank_;
  bool empty_ = false;
  std::array<std::pair<std::int64_t, std::int64_t>, max_rank> axes_{};  // stride and last index
};

// An axis by the size of its stride, and its last index.
using Axis = std::pair<std::int64_t, std::int64_t>;

// Whether steps up or down along these axes, which are in falling order of stride, can add up to
// `distance`. Unless `moved`, it must take at least one step.
bool reaches(std::span<const Axis> axes, std::int64_t distance, bool moved) {
  if (axes.empty()) return moved && distance == 0;
  const auto [stride, last] = axes.front();
  std::int64_t rest = 0;  // the furthest that the other axes go
  for (const Axis& axis : axes.subspan(1)) rest += axis.first * axis.second;
  const std::int64_t most = std::min(last, (distance + rest) / stride);
  for (std::int64_t steps = std::max(-last, (distance - rest) / stride); steps <= most; ++steps) {
    if (reaches(axes.subspan(1), distance - steps * stride, moved || steps != 0)) return true;
  }
  return false;
}

}  // namespace

void require_distinct_elements(const Call& call, const Operand& operand) {
  if (std::count(operand.extent, operand.extent + operand.rank, 0) > 0) return;
  std::array<Axis, max_rank> axes{};
  std::size_t count = 0;
  for (int axis = 0; axis < operand.rank; ++axis) {
    if (operand.extent[axis] == 1) continue;
    if (operand.stride[axis] == 0) {
      call.fail(operand.name() + " overlaps itself: axis " + std::to_string(axis) +
                " has stride 0");
    }
    axes[count++] = {std::abs(operand.stride[axis]), operand.extent[axis] - 1};
  }
  if (count < 2) return;
  std::sort(axes.begin(), axes.end(), std::greater<>());
  if (!reaches(std::span(axes).first(count), 0, false)) return;
  call.fail(operand.name() + " overlaps itself: its extents are " + operand.extents() +
            " and its strides " + operand.strides());
}

bool same_elements(const Operand& a, const Operand& b) {
  for (int axis = 0; axis < a.rank; ++axis) {
    if (a.extent[axis] > 1 && a.stride[axis] != b.stride[axis]) return false;
  }
  return a.data == b.data && a.item_bytes == b.item_bytes;
}

bool may_overlap(const Operand& a, const Operand& b) {
  return Footprint(a).bounds_meet(Footprint(b));
}

void require_disjoint(const Call& call, const Operand& a, const Operand& b) {
  const Footprint first(a);
  const Footprint second(b);
  if (!first.meets(second) && !second.meets(first)) return;
  const std::int64_t distance =
      reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data);
  call.fail(a.name() + " and " + b.name() + " overlap: their extents are " + a.extents() + " and " +
            b.extents() + ", and they start " + std::to_string(std::abs(distance)) +
            " bytes apart");
}

}  // namespace ksscan::impl
