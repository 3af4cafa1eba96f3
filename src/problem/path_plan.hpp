// What dispatch and a path tell each other. A path is a small object with these members:
//
//   static constexpr const char* name;
//   template <class P> Route plan(const P& problem) const;
//   template <class P> void run(const P& problem, Scratch scratch) const;
#pragma once

#include <cstddef>
#include <cstdint>

#include "../error.hpp"

namespace ksscan::impl {

// The fields of a Plan, made without allocating.
struct PathPlan {
  const char* path = "";
  const char* kernel = "";
  int launches = 0;
  std::size_t scratch_bytes = 0;
};

inline constexpr std::size_t scratch_alignment = 256;

// Memory that the path's instance can reach, at least as large as the Route asked for.
struct Scratch {
  std::byte* data = nullptr;  // aligned to scratch_alignment
  std::size_t bytes = 0;
  // In round 1 the contents are unknown. In a later round they are what this kind of path left in
  // the round before, so that a path that tags its words with the round need not clear them.
  std::uint32_t epoch = 1;
};

// Thrown by a path, which does not know the call's name. Dispatch adds it.
class LaunchError : public Error {
 public:
  using Error::Error;
};

}  // namespace ksscan::impl
