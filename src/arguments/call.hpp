// A call's name and Views with their types erased, so that checks are compiled once.
#pragma once

#include <cstdint>
#include <string>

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
};

template <class View>
Operand describe(const char* role, const View& view) {
  Operand operand{.role = role,
                  .data = view.data(),
                  .item_bytes = sizeof(typename View::value_type),
                  .rank = static_cast<int>(View::rank()),
                  .view = &view,
                  .label_of = [](const void* erased) -> std::string {
                    return static_cast<const View*>(erased)->label();
                  }};
  if constexpr (View::rank() > 0) {
    for (int axis = 0; axis < operand.rank; ++axis) {
      operand.extent[axis] = static_cast<std::int64_t>(view.extent(axis));
      operand.stride[axis] = static_cast<std::int64_t>(view.stride(axis));
    }
  }
  return operand;
}

}  // namespace ksscan::impl
