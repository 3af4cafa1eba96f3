// A caller's own CUDA context, such as PyTorch's green contexts. HIP has one context for a device.
#include "support/views.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cuda.h>

namespace ksscan::test {
namespace {

// Sums n ones in the current context, by the library's own kernel as the C interface does.
unsigned sum_of_ones(int device, Index n) {
  std::vector<unsigned> values(n, 1);
  void* data = nullptr;
  EXPECT_EQ(cudaMalloc(&data, n * sizeof(unsigned)), cudaSuccess);
  cudaMemcpy(data, values.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice);

  impl::ArrayProblem<unsigned, Plus> problem{};
  problem.shape.length = n;
  problem.source.memory.data = problem.sink.memory.data = static_cast<unsigned*>(data);
  const impl::GpuPath path{{device, nullptr}};
  const auto plan = path.plan(problem);
  void* bytes = nullptr;
  EXPECT_EQ(cudaMalloc(&bytes, plan.scratch_bytes + 1), cudaSuccess);
  path.run(problem, plan, {static_cast<std::byte*>(bytes), plan.scratch_bytes});

  EXPECT_EQ(cudaMemcpy(values.data(), data, n * sizeof(unsigned), cudaMemcpyDeviceToHost),
            cudaSuccess);
  cudaFree(bytes);
  cudaFree(data);
  return values.back();
}

// The scan is so long that its kernel needs more shared memory than a context grants by default.
TEST(Contexts, ACallersOwnStaysCurrent) {
  constexpr Index n = 30'000'000;
  const int device = Exec().cuda_device();
  EXPECT_EQ(sum_of_ones(device, n), n);

  CUdevice handle = 0;
  CUcontext own = nullptr;
  ASSERT_EQ(cuDeviceGet(&handle, device), CUDA_SUCCESS);
#if CUDA_VERSION >= 13000
  ASSERT_EQ(cuCtxCreate(&own, nullptr, 0, handle), CUDA_SUCCESS);
#else
  ASSERT_EQ(cuCtxCreate(&own, 0, handle), CUDA_SUCCESS);
#endif
  EXPECT_EQ(sum_of_ones(device, n), n);
  CUcontext current = nullptr;
  EXPECT_EQ(cuCtxPopCurrent(&current), CUDA_SUCCESS);
  EXPECT_EQ(current, own);
  cuCtxDestroy(own);
}

}  // namespace
}  // namespace ksscan::test
#endif
