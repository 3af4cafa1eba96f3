// What Kokkos Tools see of a call: labels, regions, fences and allocations.
#include <set>

#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

namespace tools = Kokkos::Tools::Experimental;
using Names = std::vector<std::string>;

#if defined(KOKKOS_ENABLE_SYCL)
constexpr bool on_sycl = true;
#else
constexpr bool on_sycl = false;
#endif

struct Events {
  Names allocations;
  Names fences;
  Names regions;
  Names kernels;
  std::set<std::uint32_t> instances;  // of fences and kernels
  int open = 0;                       // regions and kernels
};

Events seen;
std::set<const void*> cached;  // ksscan's allocations that are still alive

void watch_memory() {
  tools::set_allocate_data_callback(
      [](Kokkos_Profiling_SpaceHandle, const char* name, const void* data, std::uint64_t) {
        seen.allocations.emplace_back(name);
        if (seen.allocations.back().starts_with("ksscan::")) cached.insert(data);
      });
  tools::set_deallocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char*,
                                         const void* data, std::uint64_t) { cached.erase(data); });
}

// Kernels and regions are left unwatched, as Kokkos then adds fences of its own.
template <class Body>
Events waits_of(Body body) {
  seen = {};
  tools::set_begin_fence_callback([](const char* name, std::uint32_t instance, std::uint64_t*) {
    // Kokkos::Threads has this fence in each of its own launches.
    if (std::string_view(name).starts_with("Kokkos::ThreadsInternal::fence")) return;
    seen.fences.emplace_back(name);
    seen.instances.insert(instance);
  });
  body();
  tools::set_begin_fence_callback(nullptr);
  return seen;
}

template <class Body>
Events launches_of(Body body) {
  const auto listen = [](tools::EventSet to) {
    tools::set_begin_parallel_for_callback(to.begin_parallel_for);
    tools::set_begin_parallel_reduce_callback(to.begin_parallel_for);
    tools::set_begin_parallel_scan_callback(to.begin_parallel_for);
    tools::set_end_parallel_for_callback(to.end_parallel_for);
    tools::set_end_parallel_reduce_callback(to.end_parallel_for);
    tools::set_end_parallel_scan_callback(to.end_parallel_for);
    tools::set_push_region_callback(to.push_region);
    tools::set_pop_region_callback(to.pop_region);
  };
  tools::EventSet callbacks{};
  callbacks.begin_parallel_for = [](const char* name, std::uint32_t instance, std::uint64_t*) {
    seen.kernels.emplace_back(name);
    seen.instances.insert(instance);
    ++seen.open;
  };
  callbacks.end_parallel_for = [](std::uint64_t) { --seen.open; };
  callbacks.push_region = [](const char* name) {
    seen.regions.emplace_back(name);
    ++seen.open;
  };
  callbacks.pop_region = [] { --seen.open; };

  seen = {};
  listen(callbacks);
  body();
  listen({});
  return seen;
}

// On SYCL, Kokkos takes turns among ten buffers of team scratch, and allocates each at first use.
template <class Body>
void warm_up(Body body) {
  for (int call = 0; call < (on_sycl ? 10 : 1); ++call) body();
}

template <class Body>
void expect_quiet_when_warm(Body body) {
  warm_up(body);
  const Events events = waits_of(body);
  EXPECT_EQ(events.fences, Names());
  EXPECT_EQ(events.allocations, Names());
}

Exec own_instance() { return Kokkos::Experimental::partition_space(Exec(), std::vector{1})[0]; }

constexpr Index n = sized(1'000'000);

KSSCAN_ON_EACH_PATH(Tools);

TEST_P(Tools, AWarmCallNeitherFencesNorAllocates) {
  const auto memory = filled(2 * n, 0U);
  const auto ends = filled(2 * n, 0U);
  for (const Case& scan : shapes_of(n)) {
    SCOPED_TRACE(scan);
    const ViewOf<unsigned, 2> view(memory.data(),
                                   layout_of(Geometry::of(scan.extents, scan.in, 0), 2));
    const Index lines = static_cast<Index>(view.size()) / scan.length();
    const auto first = init(slice(ends, 0, lines));
    const auto last = total(slice(ends, n, n + lines));
    on(GetParam(), [&](auto... path) {
      expect_quiet_when_warm([&] {
        inclusive_sum(view, axis(scan.scan_axis()), path...);
        offsets(Exec(), view, axis(scan.scan_axis()), reverse, first, last, path...);
      });
    });
  }
}

TEST_P(Tools, AScalarTotalWaitsOnceAndOnlyForItsInstance) {
  const Exec exec = own_instance();
  const auto values = filled(n, 0U);
  unsigned sum = 0;
  on(GetParam(), [&](auto... path) {
    const auto scan = [&] { inclusive_sum(exec, values, total(sum), path...); };
    warm_up(scan);
    const Events events = waits_of(scan);
    EXPECT_EQ(events.fences.size(), 1U) << testing::PrintToString(events.fences);
    if (!on_sycl) {  // whose fences give a CPU another device number than its kernels do
      EXPECT_EQ(events.instances, std::set{tools::device_id(exec)});
    }
    EXPECT_EQ(events.allocations, Names());
  });
}

TEST_P(Tools, ACallIsARegionOfLabelledKernelsOnItsInstance) {
  const Exec exec = own_instance();
  const auto memory = filled(2 * n, 0U);
  for (const Case& scan : shapes_of(n)) {
    SCOPED_TRACE(scan);
    const ViewOf<unsigned, 2> view(memory.data(),
                                   layout_of(Geometry::of(scan.extents, scan.in, 0), 2));
    on(GetParam(), [&](auto... path) {
      Plan plan;
      exclusive_sum(exec, view, axis(scan.scan_axis()), explain(plan), path...);
      const Events events =
          launches_of([&] { exclusive_sum(exec, view, axis(scan.scan_axis()), path...); });
      EXPECT_EQ(events.regions, Names{"ksscan::exclusive_sum"});
      EXPECT_EQ(std::ssize(events.kernels), plan.launches) << plan;
      EXPECT_EQ(events.instances, std::set{tools::device_id(exec)});
      EXPECT_EQ(events.open, 0);
      for (const Names& names : {events.kernels, events.allocations}) {
        for (const std::string& name : names) {
          EXPECT_TRUE(name.starts_with("ksscan::") || name.starts_with("Kokkos::")) << name;
        }
      }
    });
  }
  exec.fence();
}

TEST_P(Tools, ALabelNamesTheRegionAndTheScan) {
  const auto values = filled(n, 0U);
  on(GetParam(), [&](auto... path) {
    const Events events = launches_of([&] { inclusive_sum(values, label("row map"), path...); });
    EXPECT_EQ(events.regions, Names{"row map"});
    EXPECT_GT(std::ranges::count(events.kernels, "row map"), 0)
        << testing::PrintToString(events.kernels);
  });
}

TEST(WarmCalls, WithSegmentsAreQuietToo) {
  const auto values = filled(n, 0U);
  const auto starts = to_device<int>({0, 5, n});
  expect_quiet_when_warm([&] {
    inclusive_sum(values, segments(starts));
    inclusive_sum(values, keys(values));
  });
}

TEST(ColdCalls, AllocateNothingWhenGivenScratch) {
  const Exec exec = own_instance();
  const auto values = filled(30 * n, 0U);
  Plan plan;
  inclusive_sum(exec, values, keys(values), explain(plan));
  const Bytes bytes = junk_scratch(plan.scratch_bytes);
  const Events events =
      waits_of([&] { inclusive_sum(exec, values, keys(values), scratch(bytes)); });
  EXPECT_EQ(events.allocations, Names());
  EXPECT_EQ(events.fences, Names());
  exec.fence();
}

struct Even {
  KOKKOS_FUNCTION bool operator()(Index i) const { return i % 2 == 0; }
};

TEST(WarmCalls, ThatSelectWaitOnlyIfAResultMayNotFit) {
  const auto out = filled<std::int8_t>(64, 0);
  const Kokkos::View<std::int8_t> count("count");
  expect_quiet_when_warm([&] { select_indices(127, Even{}, out, total(count)); });
  EXPECT_NE(waits_of([&] { select_indices(128, Even{}, out, total(count)); }).fences, Names());
}

TEST(Cache, IsEmptiedOnRequest) {
  const auto values = filled(n, 1U);
  unsigned sum = 0;
  inclusive_sum(values, total(sum));
  EXPECT_GT(cached.size(), 0U);
  release_scratch();
  EXPECT_EQ(cached.size(), 0U);
  inclusive_max(values, total(sum));
  EXPECT_EQ(sum, n);
}

// Buffers as a call would lease them, each for a queue of its own.
void lease(int queue, std::size_t bytes) {
  const Exec exec;
  const impl::Lease lease({"test"}, "test", {queue, 0, {}},
                          impl::allocate_bytes<Exec, Exec::memory_space>, &exec, bytes);
}

TEST(Cache, KeepsOnlySoManyBuffersAndBytes) {
  for (int queue = 0; queue < 300; ++queue) lease(queue, 100);
  EXPECT_EQ(cached.size(), impl::max_cached_buffers);
  EXPECT_EQ(waits_of([] { lease(299, 100); }).allocations, Names());

  release_scratch();
  for (int queue = 0; queue < 5; ++queue) lease(queue, impl::max_cached_bytes / 3);
  EXPECT_EQ(cached.size(), 3U);
  lease(5, impl::max_cached_bytes + 1);
  EXPECT_EQ(cached.size(), 3U);
  release_scratch();
}

TEST(Cache, NamesTheCallAndTheSizeThatItCannotAllocate) {
  const std::string thrown =
      thrown_by([] { select_indices(Index{1} << 60, Even{}, filled(1, 0), generic); });
  EXPECT_TRUE(thrown.starts_with(
      "ksscan::select_indices: cannot allocate 144115188075855880 bytes of scratch"))
      << thrown;
}

class KokkosLifetime : public testing::Environment {
  void SetUp() override { watch_memory(); }

  void TearDown() override {
    {
      unsigned sum = 0;
      inclusive_sum(filled(n, 0U), total(sum));
    }
    EXPECT_GT(cached.size(), 0U);
    Kokkos::finalize();
    EXPECT_EQ(cached.size(), 0U) << "cached scratch must be freed at Kokkos::finalize";
  }
};

}  // namespace
}  // namespace ksscan::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  Kokkos::initialize(argc, argv);
  testing::AddGlobalTestEnvironment(new ksscan::test::KokkosLifetime);
  return RUN_ALL_TESTS();
}
