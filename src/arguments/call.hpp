// A call's name and Views with their types erased, so that checks are compiled once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "../base/views.hpp"
#include "../problem/shape.hpp"

namespace ksscan::impl {

struct Call {
  const char* name;  // "ksscan::inclusive_sum"

  [[noreturn]] void fail(const std::string& reason) const;
};

struct Operand {
  const char* role = "";  // "in", "out", "init", ...
  const void* data = nullptr;
  std::int64_t item_bytes = 0;
  int rank = 0;
  std::int64_t extent[max_rank] = {};
  std::int64_t stride[max_rank] = {};
  // The label is read only for an error message, as reading it allocates.
  const void* view = nullptr;
  std::string (*label_of)(const void* view) = nullptr;

  std::string name() const;     // such as: out "row_map"
  std::string extents() const;  // such as: (3, 4)
  std::string strides() const;
  std::string indices(std::int64_t place) const;  // of the element that many from the first

  // From the smallest in magnitude. The axes past the rank come last.
  std::array<int, max_rank> axes_by_stride() const;
};

using MaybeOperand = std::optional<Operand>;

template <ViewLike View>
Operand describe(const char* role, const View& view) {
  const auto* const data = impl::data_of(view);
  Operand operand{.role = role,
                  .data = data,
                  .item_bytes = sizeof(*data),
                  .rank = static_cast<int>(impl::unwrapped(view).rank())};
  if constexpr (HasSpace<View>) {
    operand.view = &view;
    operand.label_of = [](const void* erased) -> std::string {
      return impl::unwrapped(*static_cast<const View*>(erased)).label();
    };
  }
  if constexpr (rank_of<View> != 0) {
    for (int axis = 0; axis < operand.rank; ++axis) {
      operand.extent[axis] = impl::extent_of(view, axis);
      operand.stride[axis] = impl::stride_of(view, axis);
    }
  }
  return operand;
}

// Throws unless the rank is 1. Only that of a DynRankView can still be wrong at run time.
void require_rank_1(const Call& call, const Operand& operand);

// Throws if it has elements but no address, as a default-constructed View of rank 0 does.
void require_allocated(const Call& call, const Operand& operand);

}  // namespace ksscan::impl
