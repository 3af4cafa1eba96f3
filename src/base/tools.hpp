// Kokkos Tools events that last as long as an object. They cost nothing when no tool listens.
#pragma once

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include <cstdint>
#include <optional>

namespace ksscan::impl {

using ToolsRegion = std::optional<Kokkos::Profiling::ScopedRegion>;

// Empty if no tool is loaded, as the region's std::string would make every call allocate.
inline ToolsRegion tools_region(const char* label) {
  if (!Kokkos::Tools::profileLibraryLoaded()) return std::nullopt;
  return ToolsRegion(std::in_place, label);
}

// Reports a kernel that ksscan launches itself as a parallel_scan.
class ToolsKernel {
 public:
  ToolsKernel(const char* label, std::uint32_t device_id) {
    if (active_) Kokkos::Tools::beginParallelScan(label, device_id, &id_);
  }
  ToolsKernel(const ToolsKernel&) = delete;
  ToolsKernel& operator=(const ToolsKernel&) = delete;
  ~ToolsKernel() {
    if (active_) Kokkos::Tools::endParallelScan(id_);
  }

 private:
  bool active_ = Kokkos::Tools::profileLibraryLoaded();
  std::uint64_t id_ = 0;
};

}  // namespace ksscan::impl
