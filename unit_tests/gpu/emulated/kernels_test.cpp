// What the emulator can see of how the library's kernels run, beyond their results.
#include "emulator/emulator.hpp"
#include "gpu/tiles_only.hpp"

namespace ksscan::test {
namespace {

template <class T>
struct LibrarySum : testing::Test {
  static constexpr Index items(Index bytes) { return bytes / Index{sizeof(T)}; }

  template <class Layout = Kokkos::LayoutRight>
  static emulator::Usage scan(Index lines, Index length) {
    const auto memory = filled(lines * length, T(0));
    inclusive_sum(TilesOnly{}, Kokkos::View<T**, Layout>(memory.data(), lines, length));
    Kokkos::fence();
    return emulator::last_launch;
  }
};
using Types = testing::Types<Half, BFloat16, float, double, std::uint8_t, std::int16_t, int, Index>;
TYPED_TEST_SUITE(LibrarySum, Types, );

TYPED_TEST(LibrarySum, MovesAlignedColumnsSixteenBytesAtATime) {
  const auto usage = this->template scan<Kokkos::LayoutLeft>(this->items(2048), 16);
  EXPECT_EQ(usage.loads, 2048);
  EXPECT_EQ(usage.stores, 2048);
}

// Threads beyond the end of a tile repeat its last packet.
TYPED_TEST(LibrarySum, MovesAlignedRowsSixteenBytesAtATime) {
  using Tuning = impl::vendor::Tuning;
  const Index packets = Tuning::row_threads * impl::divide_up(Tuning::row_bytes_per_thread, 16);
  const auto usage = this->scan(this->items(1536), 16);
  EXPECT_EQ(usage.loads, packets);
  EXPECT_EQ(usage.stores, packets);
}

TYPED_TEST(LibrarySum, ScansRowsWithRocprim) { EXPECT_GT(this->scan(5, 1000).dpp_moves, 0); }

TYPED_TEST(LibrarySum, LeavesLdsForASecondBlock) {
  const std::size_t lds = emulator::wave_size() == 64 ? 64 << 10 : 128 << 10;  // CDNA or RDNA
  EXPECT_LE(2 * this->scan(1, this->items(30'000)).lds_bytes, lds);
}

// The emulator has 4 multiprocessors, and room for 2 blocks on a compute unit. On RDNA a
// multiprocessor is two of those.
TEST(SharedChains, FillEveryComputeUnit) {
  EXPECT_EQ(LibrarySum<Index>::scan(1, 100'000).blocks, emulator::wave_size() == 64 ? 8 : 16);
}

// The first needs 2^32 threads at a block for each row.
TEST(Launches, StayWithinHipsLimitOfThreads) {
  for (const Index length : {2305, 5000, 10}) {
    impl::ArrayProblem<float, Plus> problem{};
    problem.shape = {.length = length, .lines = 1 << 25, .batch_rank = 1, .extent = {1 << 25}};
    problem.sink.memory.layout.stride[0] = length;
    using Agent =
        impl::gpu::ScanAgent<impl::vendor::Tuning, decltype(problem), 256, impl::gpu::Scans::any>;
    const impl::gpu::Tiling tiling = Agent::tiling_of(problem);
    EXPECT_GT(tiling.tiles, 0);
    EXPECT_LT(Index{tiling.concurrent_chains.value()} * Agent::threads, Index{1} << 32);
  }
}

template <class T>
using BatchedRows = testing::Test;
using SixteenBits = testing::Types<Half, Kokkos::Experimental::half_t, __hip_bfloat16, _Float16>;
TYPED_TEST_SUITE(BatchedRows, SixteenBits, );

TYPED_TEST(BatchedRows, GoToRocprimsBlockScan) {
  TypeParam never_read{};
  for (const auto [rows, length] :
       {std::array{1 << 20, 7}, {4096, 1000}, {256, 50'257}, {3, 1 << 24}}) {
    const Kokkos::View<TypeParam**, Kokkos::LayoutRight> matrix(&never_read, rows, length);
    std::array<Plan, 3> plans;
    inclusive_sum(matrix, explain(plans[0]));
    inclusive_product(matrix, reverse, explain(plans[1]));
    inclusive_max(matrix, explain(plans[2]));
    for (const Plan& plan : plans) {
      EXPECT_EQ(plan.path, "hip");
      EXPECT_NE(plan.kernel.find("rocprim::block_scan"), std::string::npos) << plan;
      EXPECT_EQ(plan.launches, 1);
    }
  }
}

TEST(UsersOperators, KeepClearOfRocprimsBlockScan) {
  Plan plan;
  inclusive_scan(filled(1000, Affine{}), Compose{}, explain(plan));
  EXPECT_EQ(plan.path, "hip");
  EXPECT_EQ(plan.kernel.find("rocprim"), std::string::npos) << plan;
}

TEST(EmulatedStreams, RunOnlyWhenTheHostWaitsForThem) {
  const auto instances = Kokkos::Experimental::partition_space(Exec(), std::vector{1, 1});
  const Kokkos::View<int*, Kokkos::SharedHostPinnedSpace> values("values", 2);
  Kokkos::deep_copy(values, 1);
  inclusive_sum(instances[0], values);
  instances[1].fence();
  EXPECT_EQ(values(1), 1);
  instances[0].fence();
  EXPECT_EQ(values(1), 2);
}

}  // namespace
}  // namespace ksscan::test
