// Calls the C interface on arrays that carry their own shapes, of any rank, as those of DLPack and
// XLA do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>

#include "element_types.hpp"

namespace ksscan::impl {

struct Tensor {
  void* data = nullptr;
  TypeCode type = 0;
  std::span<const std::int64_t> extents{};
  const std::int64_t* strides = nullptr;  // null if it is dense, with the last axis fastest
};

// The arrays have the shapes of ksscan.h, except that an extent of 1 in `a` or `init` stretches.
struct TensorScan {
  Tensor in{};
  Tensor out{};
  Tensor a{};
  Tensor init{};
  Tensor total{};
  Tensor segments{};
  std::int32_t op = KSSCAN_SUM;
  std::int64_t axis = 0;
  bool exclusive = false;
  bool reverse = false;
  bool offsets = false;
  std::int32_t backend = KSSCAN_HOST;
  void* stream = nullptr;
  std::int32_t threads = 0;
};

class StatusError : public std::runtime_error {
 public:
  StatusError(std::int32_t code, const std::string& reason)
      : std::runtime_error(reason), status(code) {}

  std::int32_t status;
};

// Returns that much memory on the scan's GPU, which later work on its stream may reuse.
using DeviceAllocator = std::function<void*(std::size_t bytes)>;

// Throws a StatusError, or what `allocate` throws.
void scan_tensors(const TensorScan& scan, const DeviceAllocator& allocate);

}  // namespace ksscan::impl
