#include "tensors.hpp"

#include <algorithm>
#include <memory>

#include "schedule.hpp"

namespace ksscan::impl {
namespace {

// Runs a scan of its own for each index of an axis, which is not the `scanned` one.
std::size_t scan_slices(const TensorScan& scan, std::int64_t scanned, std::int64_t axis,
                        void* scratch) {
  const std::int64_t count = scan.tensors[TensorScan::in].extents[axis];
  for (std::int64_t index = 0; index < count; ++index) {
    TensorScan slice = scan;
    slice.axis = scanned - (axis < scanned ? 1 : 0);
    slice.mapped -= scan.mapped > 0 ? 1 : 0;
    for (std::size_t role = 0; role < TensorScan::roles; ++role) {
      auto& [data, type, extents, strides] = slice.tensors[role];
      if (type == 0 || (role == TensorScan::segments && scan.mapped <= 0)) continue;
      if (std::ssize(extents) <= std::max<std::int64_t>(axis, 1) ||
          (extents[axis] != count && extents[axis] != 1)) {
        c_call.fail(TensorScan::names[role] + std::string(" lacks the mapped axes"));
      }
      data = static_cast<const std::byte*>(data) +
             index % extents[axis] * strides[axis] * element_type(type).bytes;
      extents.erase(extents.begin() + axis);
      strides.erase(strides.begin() + axis);
    }
    if (const std::size_t bytes = scan_tensors(slice, scratch)) return bytes;
  }
  return 0;
}

}  // namespace

Tensor::Tensor(const void* first, TypeCode code, std::span<const std::int64_t> shape,
               const std::int64_t* steps)
    : data(first), type(code), extents(shape.begin(), shape.end()), strides(shape.size()) {
  std::uint64_t dense = 1;  // which may wrap, as the extents are not checked yet
  for (std::size_t k = shape.size(); k-- > 0; dense *= std::max<std::int64_t>(shape[k], 1))
    strides[k] = steps != nullptr ? steps[k] : static_cast<std::int64_t>(dense);
}

std::size_t scan_tensors(const TensorScan& scan, void* scratch) {
  const auto& extents = scan.tensors[TensorScan::in].extents;
  const std::int64_t rank = std::ssize(extents), scanned = scan.axis + (scan.axis < 0 ? rank : 0);
  const auto& offsets = scan.tensors[TensorScan::segments].extents;
  if (offsets.size() > 1 && std::ranges::count(offsets, 0) > 0) return 0;  // there are no lines
  if (scan.mapped > 0 && rank > 0) return scan_slices(scan, scanned, 0, scratch);
  if (rank > max_rank) {
    std::int64_t shortest = scanned == 0 ? 1 : 0;
    for (std::int64_t k = 1; k < rank; ++k)
      shortest = k != scanned && extents[k] < extents[shortest] ? k : shortest;
    return scan_slices(scan, scanned, shortest, scratch);
  }

  const Schedule schedule(read_request(scan, true), scratch);
  const std::size_t bytes = schedule.scratch_bytes();
  if (scratch != nullptr || bytes == 1) {
    schedule.run();
    return 0;
  }
  if (scan.target.backend != KSSCAN_HOST) return bytes;
  return scan_tensors(scan, std::make_unique_for_overwrite<std::byte[]>(bytes).get());
}

std::int32_t status_of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->status;
  if (dynamic_cast<const OverflowError*>(&error) != nullptr) return KSSCAN_OVERFLOW;
  if (dynamic_cast<const LaunchError*>(&error) != nullptr) return KSSCAN_FAILED;
  return dynamic_cast<const Error*>(&error) != nullptr ? KSSCAN_INVALID_ARGUMENT : KSSCAN_FAILED;
}

}  // namespace ksscan::impl
