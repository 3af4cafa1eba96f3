// What the public calls choose on Kokkos::HIP.
#include <gtest/gtest.h>
#include <Kokkos_Core.hpp>
#include <ksscan/ksscan.hpp>

#include <array>
#include <string>

// All that planning needs of Kokkos's HIP runtime.
Kokkos::HIP::HIP() {}
Kokkos::HIP::~HIP() {}
int Kokkos::HIP::hip_device() const { return 0; }
hipStream_t Kokkos::HIP::hip_stream() const { return nullptr; }

namespace {

template <class T>
using Matrix = Kokkos::View<T**, Kokkos::LayoutRight, Kokkos::HIP, Kokkos::MemoryUnmanaged>;

template <class T>
using BatchedRows = testing::Test;
using SixteenBits =
    testing::Types<ksscan::Half, ksscan::BFloat16, Kokkos::Experimental::half_t, __hip_bfloat16>;
TYPED_TEST_SUITE(BatchedRows, SixteenBits, );

TYPED_TEST(BatchedRows, GoToRocprimsBlockScan) {
  static_assert(sizeof(TypeParam) == 2);
  TypeParam never_read;
  for (const auto [rows, length] :
       {std::array{1 << 20, 7}, {4096, 1000}, {256, 50'257}, {3, 1 << 24}}) {
    const Matrix<TypeParam> matrix(&never_read, rows, length);
    std::array<ksscan::Plan, 3> plans;
    ksscan::inclusive_sum(matrix, ksscan::explain(plans[0]));
    ksscan::exclusive_sum(Kokkos::HIP(), matrix, ksscan::reverse, ksscan::explain(plans[1]));
    ksscan::inclusive_max(matrix, ksscan::explain(plans[2]));
    for (const ksscan::Plan& plan : plans) {
      EXPECT_EQ(plan.path, "hip");
      EXPECT_NE(plan.kernel.find("rocprim::block_scan"), std::string::npos) << plan;
      EXPECT_EQ(plan.launches, 1);
    }
  }
}

TEST(UsersOperators, KeepClearOfRocprimsBlockScan) {
  float never_read = 0;
  ksscan::Plan plan;
  ksscan::inclusive_scan(
      Matrix<float>(&never_read, 4096, 1000), KOKKOS_LAMBDA(float, float later) { return later; },
      ksscan::explain(plan));
  EXPECT_EQ(plan.path, "hip");
  EXPECT_EQ(plan.kernel.find("rocprim"), std::string::npos) << plan;
}

}  // namespace
