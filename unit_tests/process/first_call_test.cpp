// What may go wrong only in the first call of a process or a source file. ctest gives each test a
// process of its own, and no other file is compiled together with this one.
#include <sched.h>

#include <thread>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

using Complex = Kokkos::complex<double>;

struct One {
  KOKKOS_FUNCTION int operator()(Index /*i*/) const { return 1; }
};

// Atomics on 16 bytes take a lock.
struct AddUp {
  Complex* sum;

  KOKKOS_FUNCTION void operator()(Index /*i*/, int value) const {
    Kokkos::atomic_add(sum, Complex(value, 1));
  }
};

// Views of doubles are zeroed and copied without a kernel.
AddUp adding_to(const Kokkos::View<double*>& parts) {
  return {reinterpret_cast<Complex*>(parts.data())};
}

TEST(FirstCall, MayUseAtomicsThatTakeLocks) {
  const Kokkos::View<double*> parts("parts", 2);
  transform_inclusive_scan(100, One{}, adding_to(parts), Plus{});
  EXPECT_TRUE(holds(parts, {5050, 100}));
}

#if defined(VENDOR)
TEST(FirstCall, MayDoSoInAGraph) {
  const Kokkos::View<double*> parts("parts", 2);
  const auto stream = impl::Backend<Exec>::executor(Exec()).stream;
  VENDOR(Graph_t) graph = nullptr;
  VENDOR(GraphExec_t) replayable = nullptr;
  ASSERT_EQ(VENDOR(StreamBeginCapture)(stream, VENDOR(StreamCaptureModeGlobal)), VENDOR(Success));
  transform_inclusive_scan(100, One{}, adding_to(parts), Plus{});
  ASSERT_EQ(VENDOR(StreamEndCapture)(stream, &graph), VENDOR(Success));
  ASSERT_EQ(VENDOR(GraphInstantiateWithFlags)(&replayable, graph, 0), VENDOR(Success));
  ASSERT_EQ(VENDOR(GraphLaunch)(replayable, stream), VENDOR(Success));
  EXPECT_TRUE(holds(parts, {5050, 100}));
}
#endif

TEST(FirstCall, MayBeInAFinalizeHook) {
  std::vector<int> sums;
  Kokkos::push_finalize_hook([&] { inclusive_sum(filled(3, 1), total(sums.emplace_back())); });
  Kokkos::finalize();
  EXPECT_EQ(sums, std::vector{3});
}

#if defined(KOKKOS_ENABLE_OPENMP) && defined(__linux__)
TEST(FirstCall, FromAPinnedThreadLeavesLaterOnesTheirCores) {
  cpu_set_t cores;
  ASSERT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  if (CPU_COUNT(&cores) < 2) GTEST_SKIP() << "this process has one core";
  std::jthread([&] {
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    ASSERT_EQ(sched_setaffinity(0, sizeof cores, &cores), 0);
    impl::host::openmp_workers(2);
  }).join();
  EXPECT_FALSE(impl::host::openmp_workers(2).oversubscribed);
}
#endif

}  // namespace
}  // namespace ksscan::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  Kokkos::initialize(argc, argv);
  const int status = RUN_ALL_TESTS();
  if (!Kokkos::is_finalized()) Kokkos::finalize();
  return status;
}
