// A kernel with the faults that check_isa.py looks for.
#include <hip/hip_runtime.h>

namespace ksscan::test {

__global__ void scan_tiles(int* flag, int* data) {
  volatile int in_memory[64];
  for (int k = 0; k < 64; ++k) in_memory[k] = k;
  while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
    __builtin_amdgcn_s_sleep(1);
  }
  data[threadIdx.x] = in_memory[data[threadIdx.x]];
}

}  // namespace ksscan::test
