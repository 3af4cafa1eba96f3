// What the C interface hands to a kernel, and how it finds one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "../problem/offsets.hpp"
#include "../problem/path_plan.hpp"
#include "request.hpp"

namespace ksscan::impl {

// The operator of the kernels for integer `offsets`: a sum that tests each step.
inline constexpr std::int32_t tested_sum = KSSCAN_RESET_RECURRENCE + 1;

// A scan whose arrays have the types of its kernel. It has elements, and its `init_value` and
// `init` have the state type. Its segments are 64-bit integers.
struct Job {
  Request request;
  ScanGeometry geometry{};
  std::uint32_t* heads = nullptr;  // with segments on a GPU, the words of the HeadMask
  std::uint32_t* ranks = nullptr;  // and those of the SegmentRanks
  std::optional<OffsetRange<std::uint64_t>> range{};  // of integer `offsets`, in the caller's type
};

struct Kernel {
  std::int32_t op;
  bool segmented;
  TypeCode in;
  TypeCode out;
  TypeCode a;
  // Returns the bytes of scratch that the job needs, and runs it if it is given scratch.
  std::size_t (*scan)(std::size_t index, const Job& job, const Scratch* scratch);
  std::size_t index;  // in the KernelList
};

// The kernel that takes arrays of these types as they are, or null.
const Kernel* find_kernel(std::int32_t op, bool segmented, TypeCode in, TypeCode out, TypeCode a);

}  // namespace ksscan::impl
