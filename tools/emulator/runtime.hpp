// What the parts of the emulated HIP runtime share. A call that none of them defines fails to link.
#pragma once

#include <hip/hip_runtime_api.h>

#include <functional>
#include <mutex>

namespace emulator {

// Host threads take turns in the runtime, and so on the device.
inline std::recursive_mutex runtime_mutex;

// Returns `error`, and keeps it for hipGetLastError.
hipError_t fail(hipError_t error);

// Adds `work` to a stream, or to the graph that is capturing the stream.
hipError_t enqueue(hipStream_t stream, std::function<void()> work);

}  // namespace emulator
