// The interface between dispatch and a path. A path is a small object with a `name`, and for a
// Problem P these members:
//
//   generic  PathPlan plan(const P&);  void run(const P&, Scratch);
//   tuned    PlanType plan(const P&);  void run(const P&, const PlanType&, Scratch);
//            holds<P>, which is false if it cannot be compiled for P
//            finds_heads, if a segmented problem needs no mask
//
// `plan` may be given a problem whose pointers to scratch are not set yet.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../error.hpp"

namespace ksscan::impl {

// Mostly the fields of the public Plan, without its allocations.
struct PathPlan {
  const char* path = "";
  const char* kernel = "";
  int launches = 0;
  std::size_t scratch_bytes = 0;
  bool scratch_optional = false;  // whether the results are the same without any, only slower
};

// A tuned path's plan also holds the tiling that `run` uses.
template <class Tiling>
struct TiledPlan : PathPlan {
  Tiling tiling{};
};

inline constexpr std::size_t scratch_alignment = 256;

// The epoch returns to 1 after this, so that it fits the tags of the GPU path.
inline constexpr std::uint32_t max_epoch = (1U << 20) - 1;

// Memory that the path's instance can reach, at least as large as the plan asked for, or else
// empty.
struct Scratch {
  std::byte* data = nullptr;  // aligned to scratch_alignment
  std::size_t bytes = 0;
  // Counts the launches that have used this memory. In epoch 1 its contents are unknown. Later they
  // are what the same kind of path left there, so a path that tags its words with the epoch need
  // not clear them.
  std::uint32_t epoch = 1;
};

// Thrown by a path, which does not know the call's name. Dispatch adds it.
class LaunchError : public Error {
 public:
  using Error::Error;
};

}  // namespace ksscan::impl
