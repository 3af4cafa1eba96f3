// What the C interface hands to a kernel, and how it finds one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "../problem/offsets.hpp"
#include "../problem/path_plan.hpp"
#include "../run/masks.hpp"
#include "request.hpp"

namespace ksscan::impl {

// A scan whose arrays have the types of its kernel. It has elements, and its `init_value` and
// `init` have the state type. Its segments are 64-bit integers.
struct Job {
  Request request;
  ScanGeometry geometry{};
  std::uint32_t* heads = nullptr;  // the words of a HeadMask, where the kernel needs one
  std::optional<OffsetRange<std::uint64_t>> range{};  // of integer `offsets`, in the caller's type
};

inline SegmentOffsets<std::int64_t> segment_offsets(const Request& request) {
  const TypedArray& segments = request.segments;
  return {{static_cast<const std::int64_t*>(segments.data), {.step = segments.stride[0]}},
          segments.extent[0] - 1,
          request.in.extent[request.axis],
          request.reverse};
}

inline MarkKeys<std::int64_t> key_marker(const Job& job) {
  const auto& [shape, own] = std::tie(job.geometry.shape, job.geometry.keys_for_each_line);
  return {shape,
          {static_cast<const std::int64_t*>(job.request.keys.data), job.geometry.keys},
          own ? shape.lines : 1,
          {job.heads, own ? HeadMask::words_for(shape.length) : 0}};
}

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
