// How the host path gets on with the threads of a larger program.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
template <class T>
using HostView = Kokkos::View<T, Kokkos::HostSpace>;

// Says that it has started, and then lingers so that a call out of order would overtake it.
struct SlowOnes {
  HostView<int*> values;
  std::atomic<bool>* started;

  void operator()(Index i) const {
    if (i == 0) {
      *started = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    values(i) = 1;
  }
};

#if !defined(KOKKOS_ENABLE_THREADS)  // which takes work from one thread only
TEST(InstanceOrder, AScanWaitsForAnotherThreadsKernel) {
  std::atomic<bool> started = false;
  const HostView<int*> values("values", 1000);
  const std::jthread filler([&] {
    Kokkos::parallel_for(Kokkos::RangePolicy<Host>(0, 1000), SlowOnes{values, &started});
  });
  while (!started) std::this_thread::yield();
  inclusive_sum(Host(), values);
  EXPECT_EQ(values(999), 1000);
}

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)  // SlowOnes is host code
TEST(InstanceOrder, AFenceWaitsForAnotherThreadsScan) {
  std::atomic<bool> started = false;
  const HostView<int*> values("values", 1000);
  const auto load = [](Index /*i*/) { return 0; };
  const auto store = [&](Index i, int /*sum*/) { SlowOnes{values, &started}(i); };
  const std::jthread scanner([&] { transform_inclusive_scan(Host(), 1000, load, store, Plus{}); });
  while (!started) std::this_thread::yield();
  Host().fence();
  EXPECT_EQ(values(999), 1);
}
#endif

#if defined(KOKKOS_ENABLE_OPENMP)  // Serial takes no work from inside its own kernel
TEST(InstanceOrder, AKernelMayScanOnItsOwnInstance) {
  const Kokkos::View<int**, Kokkos::LayoutRight, Kokkos::HostSpace> rows("rows", 4, 100);
  Kokkos::deep_copy(rows, 1);
  Kokkos::parallel_for(Kokkos::RangePolicy<Host>(0, 4), [=](int row) {
    inclusive_sum(Host(), Kokkos::subview(rows, row, Kokkos::ALL));
  });
  for (int row = 0; row < 4; ++row) EXPECT_EQ(rows(row, 99), 100);
}
#endif

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP)  // the body is host code
TEST(InstanceOrder, ABodyMayScanOnItsOwnInstance) {
  const HostView<int*> values("values", 100);
  Kokkos::deep_copy(values, 1);
  ksscan::parallel_scan(Kokkos::RangePolicy<Host>(0, 1), [=](int /*i*/, int& /*sum*/, bool final) {
    if (final) inclusive_sum(Host(), values);
  });
  EXPECT_EQ(values(99), 100);
}
#endif

// Its guard is wider than any frame, so an overflow always faults.
template <class Body>
void on_a_stack_of_64_kib(Body body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<std::size_t>(64 << 10, PTHREAD_STACK_MIN));
  pthread_attr_setguardsize(&attributes, 1 << 20);
  const auto run = [](void* erased) -> void* { return (*static_cast<Body*>(erased))(), nullptr; };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// ctest gives OpenMP's threads that much too, in every test.
TEST(SmallStacks, HoldEveryKindOfTile) {
  for (const auto& [rows, columns] : {std::pair(2, 50), {300'000, 1}, {3, 100'000}, {100'000, 3}}) {
    for (const int along : {0, 1}) {
      const HostView<float**> matrix("matrix", rows, columns);
      const auto expect_counts = [&](auto... options) {
        Kokkos::deep_copy(matrix, 1);
        on_a_stack_of_64_kib([&] { inclusive_sum(matrix, axis(along), options...); });
        EXPECT_EQ(matrix(matrix.extent(0) - 1, matrix.extent(1) - 1), matrix.extent(along));
      };
      expect_counts();
      expect_counts(reproducible);
    }
  }
}
#endif

}  // namespace
}  // namespace ksscan::test
