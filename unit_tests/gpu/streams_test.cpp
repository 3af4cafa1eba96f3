// Streams and graphs, on CUDA and HIP.
#include "support/device_trial.hpp"
#include "support/views.hpp"

#if defined(KSSCAN_EMULATED)
#include "emulator/emulator.hpp"
#endif

namespace ksscan::test {
namespace {

class Streams : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(VENDOR(StreamCreateWithFlags)(&stream, VENDOR(StreamNonBlocking)), VENDOR(Success));
    exec = Exec(stream);
  }

  void TearDown() override {
    if (replayable != nullptr) {
      EXPECT_EQ(VENDOR(GraphExecDestroy)(replayable), VENDOR(Success));
    }
    exec.fence();
    exec = Exec();
    EXPECT_EQ(VENDOR(StreamDestroy)(stream), VENDOR(Success));
  }

  // Returns what `body` threw.
  template <class Body>
  std::string capture(Body body) {
    Kokkos::fence();
    if (replayable != nullptr)
      std::ignore = VENDOR(GraphExecDestroy)(std::exchange(replayable, nullptr));
    EXPECT_EQ(VENDOR(StreamBeginCapture)(stream, VENDOR(StreamCaptureModeGlobal)), VENDOR(Success));
    const std::string thrown = thrown_by(body);
    VENDOR(Graph_t) graph = nullptr;
    if (VENDOR(StreamEndCapture)(stream, &graph) == VENDOR(Success)) {
      EXPECT_EQ(VENDOR(GraphInstantiateWithFlags)(&replayable, graph, 0), VENDOR(Success));
      EXPECT_EQ(VENDOR(GraphDestroy)(graph), VENDOR(Success));
    }
    std::ignore = VENDOR(GetLastError)();
    return thrown;
  }

  void replay() const {
    Kokkos::fence();
    ASSERT_EQ(VENDOR(GraphLaunch)(replayable, stream), VENDOR(Success));
    exec.fence();
  }

  VENDOR(Stream_t) stream = nullptr;
  VENDOR(GraphExec_t) replayable = nullptr;
  Exec exec;
};

// Each replay has new input, so that totals left by the one before would show.
TEST_F(Streams, AGraphWithItsOwnScratchReplays) {
  for_each_case(shapes_of(sized(3'000'000)), [&](Case scan) {
    Trial trial = make_trial<Sum<int>>(scan);
    const DeviceTrial device(trial);
    const auto in = view_of<int, 2>(device.in, trial.in.geometry);
    const auto out = view_of<int, 2>(device.out, trial.out.geometry);
    Plan plan;
    inclusive_sum(exec, in, out, axis(scan.scan_axis()), explain(plan));
    const Bytes bytes = junk_scratch(plan.scratch_bytes);
    const std::string thrown =
        capture([&] { inclusive_sum(exec, in, out, axis(scan.scan_axis()), scratch(bytes)); });
    if (thrown != "nothing was thrown") throw std::runtime_error(thrown);

    std::string failure;
    for (int epoch = 0; epoch < 3 && failure.empty(); ++epoch) {
      scan.seed += 4;  // keeps the layouts that the seed picks
      trial = make_trial<Sum<int>>(scan);
      Kokkos::deep_copy(device.in, DeviceTrial(trial).in);
      replay();
      device.copy_back();
      failure = verdict(trial, plan);
    }
    return failure;
  });
}

TEST_F(Streams, AGraphNeedsNoScratchForASmallScan) {
  const auto values = filled(4, 1);
  ASSERT_EQ(capture([&] { inclusive_sum(exec, values); }), "nothing was thrown");
  EXPECT_TRUE(holds(values, {1, 1, 1, 1}));
  replay();
  replay();
  EXPECT_TRUE(holds(values, {1, 3, 6, 10}));
}

// Their tiles then stay in one block, and do not pass their carries.
TEST_F(Streams, AGraphOfManyColumnsMayDoWithoutScratch) {
  constexpr Index columns = 300;
  constexpr Index n = columns * 1000;
  const auto values = filled(n, 1.0F);
  const Kokkos::View<float**, Kokkos::LayoutLeft> matrix(values.data(), columns, n / columns);
  Plan plan;
  inclusive_sum(exec, matrix, sequential, explain(plan));
  ASSERT_GT(plan.scratch_bytes, 0);
  const auto counts = tabulate<float>(n, [](Index i) { return i / columns + 1; });

  ASSERT_EQ(capture([&] { inclusive_sum(exec, matrix, sequential); }), "nothing was thrown");
  replay();
  EXPECT_TRUE(holds(values, counts));
}

TEST_F(Streams, AGraphCannotUseTheCacheOrWait) {
  const auto values = filled(sized(1'000'000), 0);
  Plan plan;
  inclusive_sum(exec, values, explain(plan));
  inclusive_sum(exec, values);
  EXPECT_EQ(capture([&] { inclusive_sum(exec, values); }),
            "ksscan::inclusive_sum: to be captured in a graph, this call needs scratch(...) of " +
                std::to_string(plan.scratch_bytes) + " bytes");
  int sum = 0;
  EXPECT_EQ(capture([&] { inclusive_sum(exec, values, total(sum)); }),
            "ksscan::inclusive_sum: a call that waits cannot be captured in a graph");
}

// Querying a stream spoils its capture, after which the runtime refuses launches on it.
TEST_F(Streams, AFailedLaunchThrowsAndLaterCallsWork) {
  const auto values = filled(3, 1);
  inclusive_sum(exec, values);
  const std::string thrown = capture([&] {
    std::ignore = VENDOR(StreamQuery)(stream);
    inclusive_sum(exec, values);
  });
  EXPECT_TRUE(thrown.starts_with("ksscan::inclusive_sum: the launch failed: ")) << thrown;
  inclusive_sum(exec, values);
  EXPECT_TRUE(holds(values, {1, 3, 6}));
}

// Holds its stream until the host opens the gate, or for a few seconds.
struct Gate {
  Kokkos::View<int, Kokkos::SharedHostPinnedSpace> open{"open"};
  Kokkos::View<int> timed_out{"timed_out"};

  KOKKOS_FUNCTION void operator()(int /*i*/) const {
    const volatile int* const flag = open.data();
    for (int look = 0; look < 3'000'000 && *flag == 0;) ++look;
    timed_out() = *flag == 0;
  }
};

TEST_F(Streams, TheFirstEpochClearsScratchEvenIfItNeedsNone) {
  const Kokkos::View<std::uint8_t*> junk("junk", 1 << 16);
  Kokkos::deep_copy(junk, 1);
  const auto values = filled(sized(1'000'000), 1);
  auto* const data = reinterpret_cast<std::uint32_t*>(values.data());
  impl::ArrayProblem<std::uint32_t, Plus> problem{};
  problem.source.memory.data = problem.sink.memory.data = data;
  impl::Scratch scratch{reinterpret_cast<std::byte*>(junk.data()), junk.size()};
  Kokkos::fence();

  for (const Index length : {Index{1}, sized(1'000'000)}) {
    problem.shape.length = length;
    const impl::GpuPath path{impl::Backend<Exec>::executor(exec)};
    path.run(problem, path.plan(problem), scratch);
    ++scratch.epoch;
  }
  exec.fence();
  EXPECT_TRUE(holds(values, tabulate<int>(sized(1'000'000), [](Index i) { return i + 1; })));
}

// The second call outgrows the scratch of the first, which may not have run yet.
TEST_F(Streams, ScratchOutlivesTheWorkThatUsesIt) {
  constexpr Index n = sized(4'000'000);
  const auto first = filled(n / 4, 1);
  const auto second = filled(n, 1);
#if defined(KSSCAN_EMULATED)
  emulator::frees_asynchronously = true;
#endif
  inclusive_sum(exec, first);
  inclusive_sum(exec, second);
  release_scratch();
#if defined(KSSCAN_EMULATED)
  emulator::frees_asynchronously = false;
#endif
  EXPECT_TRUE(holds(first, tabulate<int>(n / 4, [](Index i) { return i + 1; })));
  EXPECT_TRUE(holds(second, tabulate<int>(n, [](Index i) { return i + 1; })));
}

TEST_F(Streams, ACallDoesNotWaitForItsStreamNorATotalForAnother) {
  const auto held = filled(sized(1'000'000), 0);
  const auto other = filled(sized(1'000'000), 0);
  const Gate gate;
  int sum = 0;
  const auto both = [&] {
    inclusive_sum(exec, held, init(1));
    inclusive_sum(other, total(sum));
  };
  both();  // loading a kernel and allocating may wait for the whole device
  Kokkos::fence();

  Kokkos::parallel_for("gate", Kokkos::RangePolicy<Exec>(exec, 0, 1), gate);
  both();
  Kokkos::atomic_store(gate.open.data(), 1);
  exec.fence();
  EXPECT_TRUE(holds(gate.timed_out, {0}));
  EXPECT_TRUE(holds(held, tabulate<int>(sized(1'000'000), [](Index i) { return i + 2; })));
}

}  // namespace
}  // namespace ksscan::test
