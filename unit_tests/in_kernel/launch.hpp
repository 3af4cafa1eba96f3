// Runs a test's kernels on Kokkos's default execution space.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <ostream>
#include <vector>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define KSSCAN_TEST_GPU
#endif

namespace ksscan::test {

using Team = Kokkos::TeamPolicy<>::member_type;
using ScratchSpace = Kokkos::DefaultExecutionSpace::scratch_memory_space;

struct TeamShape {
  int threads;
  int lanes;

  friend std::ostream& operator<<(std::ostream& stream, const TeamShape& shape) {
    return stream << shape.threads << " threads of " << shape.lanes << " lanes";
  }
};

#if defined(KSSCAN_TEST_GPU)
template <class Body>
__global__ void run_block(Body body) {
  body((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

// One block, whose threads call body(rank).
template <class Body>
void launch_block(int x, int y, int z, const Body& body) {
  run_block<<<1, dim3(x, y, z)>>>(body);
}
#endif

inline int wave_size() {
#if defined(KSSCAN_TEST_GPU)
  return Kokkos::TeamPolicy<>::vector_length_max();
#else
  return 1;
#endif
}

template <class T>
class Buffer {
 public:
  explicit Buffer(const std::vector<T>& values)
      : bytes_(Kokkos::view_alloc("buffer", Kokkos::WithoutInitializing),
               values.size() * sizeof(T)) {
    Kokkos::deep_copy(bytes_,
                      Host(reinterpret_cast<char*>(const_cast<T*>(values.data())), bytes_.size()));
  }

  T* data() { return reinterpret_cast<T*>(bytes_.data()); }

  std::vector<T> values() const {
    std::vector<T> values(bytes_.size() / sizeof(T));
    Kokkos::deep_copy(Host(reinterpret_cast<char*>(values.data()), bytes_.size()), bytes_);
    return values;
  }

 private:
  using Host = Kokkos::View<char*, Kokkos::HostSpace>;

  Kokkos::View<char*> bytes_;
};

template <class Body>
void launch_teams(int teams, TeamShape shape, const Body& body, int scratch_bytes = 0) {
  Kokkos::TeamPolicy<> policy(teams, shape.threads, shape.lanes);
  if (scratch_bytes > 0) policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes));
  Kokkos::parallel_for("test", policy, body);
}

// Teams that fill no wave, some waves exactly, and some and a part.
inline std::vector<TeamShape> team_shapes() {
#if defined(KSSCAN_TEST_GPU)
  return {{1, 1}, {3, 1}, {127, 1}, {128, 1}, {1, 8}, {3, 4}, {37, 2}, {21, 8}, {3, wave_size()}};
#else
  std::vector<TeamShape> shapes;
  for (const int threads : {1, 2, 3}) {
    if (threads <= Kokkos::DefaultExecutionSpace().concurrency()) shapes.push_back({threads, 1});
  }
  shapes.push_back({shapes.back().threads, 4});
  return shapes;
#endif
}

}  // namespace ksscan::test
