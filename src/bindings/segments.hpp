// A Job's segments, as the kernels take them.
#pragma once

#include <cstdint>

#include "../problem/heads.hpp"
#include "job.hpp"

namespace ksscan::impl {

inline SegmentOffsets<std::int64_t> segment_offsets(const Request& request) {
  const TypedArray& segments = request.segments;
  return {{static_cast<const std::int64_t*>(segments.data), {.step = segments.stride[0]}},
          segments.extent[0] - 1,
          request.in.extent[request.axis],
          request.reverse};
}

}  // namespace ksscan::impl
