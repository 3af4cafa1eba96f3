// The part of the HIP runtime that ksscan and its tests call. Anything else fails to link.
#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "emulator.hpp"
#include "machine.hpp"

namespace {

using emulator::Kernel;
using emulator::Module;

constexpr int compute_units = 4;
constexpr int blocks_per_compute_unit = 2;

struct CallConfiguration {
  dim3 grid, block;
  std::size_t dynamic_lds;
  hipStream_t stream;
};

CallConfiguration pushed;
hipError_t last_error = hipSuccess;
int compiled_wave_size = 0;
std::map<void*, std::span<std::byte>> mappings;

// Filled before main, by constructors in other files.
std::map<const void*, const Kernel*>& kernels() {
  static std::map<const void*, const Kernel*> by_host_stub;
  return by_host_stub;
}

hipError_t fail(hipError_t error) { return last_error = error; }

std::size_t total_lds(const Kernel& kernel, std::size_t dynamic) {
  for (int i = 0; i < kernel.lds_count; ++i) dynamic += kernel.lds[i].bytes;
  return dynamic;
}

bool fits_lds(const Kernel& kernel, std::size_t dynamic) {
  return total_lds(kernel, dynamic) <= emulator::lds_bytes;
}

// HIP limits the threads along each axis, where CUDA limits the blocks.
bool fits_axis(std::uint64_t blocks, std::uint64_t threads) {
  return blocks * threads > 0 && blocks * threads <= UINT32_MAX;
}

}  // namespace

int emulator::wave_size() { return compiled_wave_size; }

extern "C" {

struct FatBinaryWrapper {
  int magic, version;
  const Module* module;
};

const Module* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  compiled_wave_size = wrapper->module->wave_size;
  return wrapper->module;
}

void __hipRegisterFunction(const Module* module, const void* stub, const char* name) {
  for (const Kernel& kernel : std::span(module->kernels, module->kernel_count)) {
    if (std::string_view(name) == kernel.name) kernels()[stub] = &kernel;
  }
}

void __hipRegisterVar() {}
void __hipUnregisterFatBinary() {}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds, hipStream_t stream) {
  pushed = {grid, block, lds, stream};
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds, hipStream_t* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *lds = pushed.dynamic_lds;
  *stream = pushed.stream;
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t lds,
                           hipStream_t) {
  if (!kernels().contains(stub)) return fail(hipErrorInvalidDeviceFunction);
  const Kernel& kernel = *kernels()[stub];
  if (!fits_axis(grid.x, block.x) || !fits_axis(grid.y, block.y) || !fits_axis(grid.z, block.z) ||
      std::cmp_greater(block.x * block.y * block.z, kernel.max_threads)) {
    return fail(hipErrorInvalidConfiguration);
  }
  if (!fits_lds(kernel, lds)) return fail(hipErrorInvalidValue);
  emulator::last_launch = {.lds_bytes = total_lds(kernel, lds)};
  emulator::run({&kernel, arguments, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, lds});
  return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int,
                                                        size_t lds) {
  *blocks = fits_lds(*kernels().at(stub), lds) ? blocks_per_compute_unit : 0;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  if (device != 0) return fail(hipErrorInvalidDevice);
  if (attribute != hipDeviceAttributeMultiprocessorCount) {
    emulator::stop("no model of device attribute " + std::to_string(attribute));
  }
  *value = compute_units;
  return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
  *device = 0;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  return device == 0 ? hipSuccess : fail(hipErrorInvalidDevice);
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
const char* hipGetErrorString(hipError_t error) { return error ? "emulated error" : "no error"; }

// Full of junk and aligned to 16 bytes, with a page behind it on which any access faults.
hipError_t hipMalloc(void** pointer, size_t bytes) {
  const auto round_up = [](std::size_t n, std::size_t unit) {
    return (n + unit - 1) / unit * unit;
  };
  const std::size_t page = getpagesize(), usable = round_up(bytes, page);
  void* mapped = mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED || mprotect(mapped, usable, PROT_READ | PROT_WRITE) != 0) {
    return fail(hipErrorOutOfMemory);
  }
  const std::span mapping(static_cast<std::byte*>(mapped), usable + page);
  emulator::fill_with_junk(mapping.first(usable));
  *pointer = &mapping[usable - round_up(bytes, 16)];
  mappings[*pointer] = mapping;
  return hipSuccess;
}

hipError_t hipFree(void* pointer) {
  const auto node = mappings.extract(pointer);
  if (!node) return pointer ? fail(hipErrorInvalidValue) : hipSuccess;
  munmap(node.mapped().data(), node.mapped().size());
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t) {
  std::memset(to, value, bytes);
  return hipSuccess;
}

}  // extern "C"
