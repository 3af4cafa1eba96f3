// Kokkos Tools events that last as long as an object. They cost nothing when no tool listens.
#pragma once

#include <cstdint>

namespace ksscan::impl {

class ToolsRegion {
 public:
  explicit ToolsRegion(const char* label);
  ToolsRegion(const ToolsRegion&) = delete;
  ToolsRegion& operator=(const ToolsRegion&) = delete;
  ~ToolsRegion();

 private:
  bool active_;
};

class ToolsKernel {
 public:
  ToolsKernel(const char* label, std::uint32_t device_id);
  ToolsKernel(const ToolsKernel&) = delete;
  ToolsKernel& operator=(const ToolsKernel&) = delete;
  ~ToolsKernel();

 private:
  bool active_;
  std::uint64_t id_ = 0;
};

}  // namespace ksscan::impl
