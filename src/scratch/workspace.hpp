// All the temporary memory of one call, from the cache or from the `scratch` option.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "../arguments/call.hpp"
#include "../plan.hpp"
#include "../problem/data_error.hpp"
#include "../problem/path_plan.hpp"
#include "cache.hpp"

namespace ksscan::impl {

// Results that kernels pass to a call that waits for them, in pinned memory. A total follows it.
struct alignas(scratch_alignment) Report {
  int overflow = 0;
  DataError error;

  template <class T>
  T* total() {
    return reinterpret_cast<T*>(this + 1);
  }
};

// The temporary memory that a call needs.
struct Requirements {
  PathPlan path_plan;
  std::size_t mask_bytes = 0;
  bool report = false;
  std::size_t total_bytes = 0;  // in the report

  // The size for the `scratch` option. The report is always cached.
  std::size_t scratch_bytes() const;
  Plan plan() const {
    return {path_plan.path, path_plan.kernel, path_plan.launches, scratch_bytes()};
  }
};

// An execution space instance with its type erased. Dispatch makes it.
struct Instance {
  const void* exec;
  QueueId queue;
  Allocator allocate;
  Allocator allocate_pinned;
  bool (*capturing)(const void* exec);  // whether its launches are going into a graph
};

class Workspace {
 public:
  Workspace(const Call& call, const Instance& instance, Requirements requirements,
            const MaybeOperand& given);

  // To be called once for each run of the path.
  Scratch next_scratch() { return cached_ ? path_lease_.next_epoch() : scratch_; }
  std::uint32_t* mask() const { return mask_; }  // null if none is required
  Report* report() const { return report_; }

 private:
  Lease path_lease_;
  Lease mask_lease_;
  Lease report_lease_;
  bool cached_ = false;
  Scratch scratch_;
  std::uint32_t* mask_ = nullptr;
  Report* report_ = nullptr;
};

}  // namespace ksscan::impl
