#include "call.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "../error.hpp"

namespace ksscan::impl {

void Call::fail(const std::string& reason) const { throw Error(name + (": " + reason)); }

std::string Operand::name() const {
  const std::string label = label_of != nullptr ? label_of(view) : "";
  return label.empty() ? role : role + (" \"" + label + '"');
}

static std::string tuple_of(const std::int64_t* values, int count) {
  std::string text = "(";
  for (int k = 0; k < count; ++k) text += (k > 0 ? ", " : "") + std::to_string(values[k]);
  return text + ')';
}

std::string Operand::extents() const { return tuple_of(extent, rank); }
std::string Operand::strides() const { return tuple_of(stride, rank); }

std::array<int, max_rank> Operand::axes_by_stride() const {
  std::array<int, max_rank> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  // By hand, as GCC warns of accesses past the array in a std::sort of part of it.
  for (int axis = 1; axis < rank; ++axis) {
    for (int k = axis; k > 0 && std::abs(stride[axes[k - 1]]) > std::abs(stride[axis]); --k)
      std::swap(axes[k - 1], axes[k]);
  }
  return axes;
}

std::string Operand::indices(std::int64_t place) const {
  for (int axis = 0; axis < rank; ++axis)
    place -= std::min<std::int64_t>(stride[axis] * (extent[axis] - 1), 0);
  const auto axes = axes_by_stride();
  std::int64_t at[max_rank] = {};
  for (int k = rank; k-- > 0;) {
    const int axis = axes[k];
    const std::int64_t step = std::abs(stride[axis]);
    if (step == 0 || extent[axis] <= 1) continue;
    at[axis] = stride[axis] > 0 ? place / step : extent[axis] - 1 - place / step;
    place %= step;
  }
  return tuple_of(at, rank);
}

void require_allocated(const Call& call, const Operand& operand) {
  const bool empty = std::count(operand.extent, operand.extent + operand.rank, 0) > 0;
  if (operand.data != nullptr || operand.item_bytes == 0 || empty) return;
  call.fail(operand.name() + " was never allocated");
}

void require_rank_1(const Call& call, const Operand& operand) {
  if (operand.rank == 1) return;
  call.fail(operand.name() + " has rank " + std::to_string(operand.rank) + " but needs rank 1");
}

}  // namespace ksscan::impl
