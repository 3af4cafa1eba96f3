#include "tools.hpp"

#include <Kokkos_Core.hpp>

namespace ksscan::impl {

ToolsKernel::ToolsKernel(const char* label, std::uint32_t device_id)
    : active_(Kokkos::Tools::profileLibraryLoaded()) {
  if (active_) Kokkos::Tools::beginParallelScan(label, device_id, &id_);
}

ToolsKernel::~ToolsKernel() {
  if (active_) Kokkos::Tools::endParallelScan(id_);
}

}  // namespace ksscan::impl
