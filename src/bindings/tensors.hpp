// A scan of arrays that carry their own types and shapes, as C, DLPack and XLA describe them. This
// header needs no Kokkos.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <vector>

#include "element_types.hpp"

namespace ksscan::impl {

struct Tensor {
  Tensor() = default;
  // Without strides it is dense, with the last axis fastest.
  Tensor(const void* first, TypeCode code, std::span<const std::int64_t> shape,
         const std::int64_t* steps = nullptr);

  const void* data = nullptr;
  TypeCode type = 0;
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;
};

// Where a scan runs.
struct Target {
  std::int32_t backend = KSSCAN_HOST;
  void* stream = nullptr;
  int threads = 0;  // the most to use on the host, or 0
};

struct ScanOptions {
  Target target{};
  std::int32_t op = KSSCAN_SUM;
  std::int64_t axis = 0;
  bool exclusive = false;
  bool reverse = false;
  bool offsets = false;
  bool reproducible = false;
  bool conjugates = false;  // whether a backward pass has PyTorch's convention for complex numbers
};

// The arrays of ksscan.h and of a backward pass, the inputs first. An extent of 1 in a further
// input stretches.
struct TensorScan : ScanOptions {
  enum Role : std::size_t { in, a, init, segments, keys, saved, out, a_gradient, total, roles };
  static constexpr std::array<const char*, roles> names{
      "in", "a", "init", "segments", "keys", "saved", "out", "a_gradient", "total"};

  std::array<Tensor, roles> tensors{};
  std::int64_t mapped = 0;  // the leading axes of `in` that `segments` has too
};

// Runs a scan of any rank and returns 0. But if it is on a GPU and lacks the `scratch` that it
// needs, it only returns the size of that.
std::size_t scan_tensors(const TensorScan& scan, void* scratch);

// The status of ksscan.h for an exception.
std::int32_t status_of(const std::exception& error);

}  // namespace ksscan::impl
