// The device's properties, and the registration and launch of kernels.
#include <cstdio>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "emulator.hpp"
#include "machine.hpp"
#include "runtime.hpp"

namespace {

using emulator::fail;
using emulator::Kernel;
using emulator::Module;

constexpr int multiprocessors = 4;
constexpr int blocks_per_compute_unit = 2;

struct CallConfiguration {
  dim3 grid, block;
  std::size_t dynamic_lds;
  hipStream_t stream;
};

thread_local CallConfiguration pushed;
thread_local hipError_t last_error = hipSuccess;
int compiled_wave_size = 0;
std::uint32_t launches = 0;

// Filled before main, by constructors in other files. The keys are the host's stubs and shadows.
struct Registry {
  std::map<const void*, const Kernel*> kernels;
  std::map<const void*, void*> variables;
};

Registry& registry() {
  static Registry all;
  return all;
}

const Kernel* find_kernel(const void* stub) {
  const auto found = registry().kernels.find(stub);
  return found != registry().kernels.end() ? found->second : nullptr;
}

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

// A kernel's arguments, copied at its launch.
class Arguments {
 public:
  static constexpr std::size_t limit = 4096;  // in bytes

  Arguments(const Kernel& kernel, void** given) {
    for (int i = 0; i < kernel.argument_count; ++i) {
      const std::size_t bytes = kernel.argument_bytes[i];
      std::memcpy(copies_.emplace_back(bytes / sizeof(Line) + 1).data(), given[i], bytes);
      bytes_ += bytes;
    }
  }

  std::size_t bytes() const { return bytes_; }

  std::vector<void*> pointers() {
    std::vector<void*> result;
    for (auto& copy : copies_) result.push_back(copy.data());
    return result;
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  std::vector<std::vector<Line>> copies_;
  std::size_t bytes_ = 0;
};

}  // namespace

int emulator::wave_size() { return compiled_wave_size; }

hipError_t emulator::fail(hipError_t error) { return last_error = error; }

extern "C" {

struct FatBinaryWrapper {
  int magic, version;
  const Module* module;
};

const Module* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  if (wrapper->module->kernel_count > 0) compiled_wave_size = wrapper->module->wave_size;
  return wrapper->module;
}

void __hipRegisterFunction(const Module* module, const void* stub, const char* name) {
  for (const Kernel& kernel : std::span(module->kernels, module->kernel_count)) {
    if (std::string_view(name) == kernel.name) registry().kernels.emplace(stub, &kernel);
  }
}

void __hipRegisterVar(const Module* module, const void* shadow, const char* name) {
  for (const auto& variable : std::span(module->variables, module->variable_count)) {
    if (std::string_view(name) == variable.name) registry().variables[shadow] = variable.address;
  }
}

void __hipUnregisterFatBinary() {}

hipError_t hipGetSymbolAddress(void** address, const void* shadow) {
  const auto found = registry().variables.find(shadow);
  if (found == registry().variables.end()) return fail(hipErrorInvalidSymbol);
  *address = found->second;
  return hipSuccess;
}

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

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void** given, size_t lds,
                           hipStream_t stream) {
  const Kernel* const kernel = find_kernel(stub);
  if (kernel == nullptr) return fail(hipErrorInvalidDeviceFunction);
  if (!fits_axis(grid.x, block.x) || !fits_axis(grid.y, block.y) || !fits_axis(grid.z, block.z) ||
      std::cmp_greater(block.x * block.y * block.z, kernel->max_threads)) {
    return fail(hipErrorInvalidConfiguration);
  }
  Arguments arguments(*kernel, given);
  if (!fits_lds(*kernel, lds) || arguments.bytes() > Arguments::limit) {
    return fail(hipErrorInvalidValue);
  }
  return emulator::enqueue(stream, [=, schedule = emulator::schedule]() mutable {
    emulator::last_launch = {.blocks = std::int64_t{grid.x} * grid.y * grid.z,
                             .lds_bytes = total_lds(*kernel, lds)};
    emulator::run({kernel,
                   arguments.pointers().data(),
                   {grid.x, grid.y, grid.z},
                   {block.x, block.y, block.z},
                   lds,
                   schedule.value_or(emulator::Schedule::from_seed(launches++))});
  });
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* stub) {
  const Kernel* const kernel = find_kernel(stub);
  if (kernel == nullptr) return fail(hipErrorInvalidDeviceFunction);
  *attributes = {};
  attributes->maxThreadsPerBlock = kernel->max_threads;
  attributes->sharedSizeBytes = total_lds(*kernel, 0);
  attributes->maxDynamicSharedSizeBytes = emulator::lds_bytes - attributes->sharedSizeBytes;
  attributes->numRegs = 64;
  return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int,
                                                        size_t lds) {
  *blocks = fits_lds(*find_kernel(stub), lds) ? blocks_per_compute_unit : 0;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  if (device != 0) return fail(hipErrorInvalidDevice);
  hipDeviceProp_t& p = *properties = {};
  std::snprintf(p.name, sizeof p.name, "%s", "ksscan's emulator");
  std::snprintf(p.gcnArchName, sizeof p.gcnArchName, "%s", KSSCAN_EMULATED_ARCH);
  p.warpSize = emulator::wave_size();
  p.major = p.warpSize == 64 ? 9 : 11;
  p.multiProcessorCount = multiprocessors;
  p.maxThreadsPerBlock = p.maxThreadsPerMultiProcessor = 1024;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.sharedMemPerBlock = p.maxSharedMemoryPerMultiProcessor = emulator::lds_bytes;
  p.totalGlobalMem = std::size_t{8} << 30;
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = 1024;
    p.maxGridSize[axis] = axis == 0 ? INT32_MAX : 65536;
  }
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  hipDeviceProp_t properties;
  if (const hipError_t error = hipGetDeviceProperties(&properties, device)) return error;
  if (attribute == hipDeviceAttributeMultiprocessorCount) *value = properties.multiProcessorCount;
  else if (attribute == hipDeviceAttributeWarpSize) *value = properties.warpSize;
  else emulator::stop("no model of device attribute " + std::to_string(attribute));
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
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

}  // extern "C"
