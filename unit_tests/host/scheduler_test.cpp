// Which thread scans what, and how the scheduler copes with paused threads and invalid offsets.
#include <atomic>
#include <chrono>
#include <numeric>

#include "host_support.hpp"

namespace ksscan::impl::host_test {
namespace {

using host::KernelTraits, host::Tile, host::TileInputs, host::Tiling;

thread_local int own_rank = 0;

void launch_ranked(int count, Workers::Job job, void* context) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k) threads.emplace_back([=] { job(context, own_rank = k, count); });
}

// Every element is 1. It notes the rank that scans each, and checks each prefix.
struct CountingKernel final : host::TileKernel {
  explicit CountingKernel(const Shape& given)
      : shape(given), ranks(given.length * given.lines, -1) {}

  void reduce(const Tile& tile, void* total) const override {
    *static_cast<Index*>(total) = tile.rows();
    if (tile.begin <= paused && paused < tile.end) {
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
      while (reduced < awaited && std::chrono::steady_clock::now() < deadline)
        std::this_thread::yield();
      reduced_meanwhile = reduced;
    }
    reduced += tile.rows();
  }

  void advance(const Tile& tile, const void* total, void* prefix) const override {
    Index& sum = *static_cast<Index*>(prefix);
    sum = (tile.starts ? 0 : sum) + *static_cast<const Index*>(total);
  }

  void scan(const Tile& tile, const TileInputs& inputs) const override {
    EXPECT_EQ(tile.starts ? 0 : *static_cast<const Index*>(inputs.prefix), tile.begin);
    for (Index line = tile.line; line < tile.line + tile.lines; ++line) {
      for (Index i = tile.begin; i < tile.end; ++i) {
        int& rank = ranks[line * shape.length + i];
        rank = rank == -1 ? own_rank : -2;
      }
    }
  }

  void run(const KernelTraits& traits, const Workers& workers) const {
    const Tiling tiling = host::make_tiling(shape, traits, nullptr, workers.count);
    struct alignas(scratch_alignment) Page {
      std::byte bytes[scratch_alignment];
    };
    std::vector<Page> pages(divide_up(tiling.scratch_bytes(), sizeof(Page)), {{std::byte{1}}});
    host::run_tiles({tiling, traits, workers, reinterpret_cast<std::byte*>(pages.data())}, *this);
    EXPECT_GE(*std::ranges::min_element(ranks), 0) << "an element was scanned twice or never";
  }

  // The share of the elements that the thread scanned which a static schedule of `units` gives
  // them.
  double owned_share(Index units, int threads, bool descends = false) const {
    Index owned = 0;
    for (Index k = 0; k < std::ssize(ranks); ++k) {
      const Index unit = k / (std::ssize(ranks) / units);
      const Index place = descends ? units - 1 - unit : unit;
      const Index larger = units % threads * (units / threads + 1);  // the first get one more
      owned +=
          ranks[k] == (place < larger ? place / (units / threads + 1)
                                      : units % threads + (place - larger) / (units / threads));
    }
    return static_cast<double>(owned) / static_cast<double>(ranks.size());
  }

  Shape shape;
  mutable std::vector<int> ranks;
  Index paused = -1;  // the row whose reduction waits until other threads have reduced
  Index awaited = 0;  // so many
  mutable std::atomic<Index> reduced = 0;
  mutable Index reduced_meanwhile = 0;
};

// Its elements are so large that 100,000 of them leave the caches.
constexpr KernelTraits huge_elements{
    .in_bytes = 512, .out_bytes = 512, .total_bytes = sizeof(Index)};

TEST(HostSchedule, GivesIndependentLinesToTheirOwners) {
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const auto threads = static_cast<int>(1 + log_uniform(random, 15));
    const bool columns = round % 2 == 0;
    const Index lines = (columns ? 256 : 1) * threads + log_uniform(random, 5000);
    const CountingKernel kernel({.length = 20 + log_uniform(random, 50),
                                 .lines = lines,
                                 .batch_rank = 1,
                                 .extent = {lines}});
    KernelTraits traits = huge_elements;
    traits.max_width = columns ? 1024 : 1;

    kernel.run(traits, {threads, launch_ranked});
    EXPECT_GE(kernel.owned_share(lines, threads), 0.9)
        << lines << " lines, " << threads << " threads";
  }
}

TEST(HostSchedule, TakesAFewLinesFromALateThread) {
  const auto one_after_another = [](int count, Workers::Job job, void* context) {
    for (own_rank = 0; own_rank < count; ++own_rank) job(context, own_rank, count);
  };
  const CountingKernel kernel({.length = 20, .lines = 4001, .batch_rank = 1, .extent = {4001}});
  kernel.run(huge_elements, {4, one_after_another});
  EXPECT_GE(kernel.owned_share(4001, 4), 0.9);
  EXPECT_LE(kernel.owned_share(4001, 4), 0.95);
}

TEST(HostSchedule, GivesOneLineToItsOwnersInCacheOrAcrossNumaDomains) {
  for (const bool descends : {false, true}) {
    KernelTraits traits = huge_elements;
    traits.descends = descends;
    const CountingKernel cached({.length = 20'001});
    cached.run(traits, {6, launch_ranked});
    EXPECT_GE(cached.owned_share(20'001, 6, descends), 0.9);

    const CountingKernel large({.length = 100'001});
    large.run(traits, {6, launch_ranked, false, [] { return own_rank / 3; }});
    EXPECT_GE(large.owned_share(100'001, 6, descends), 0.9);
  }
}

TEST(HostSchedule, GoesOnPastAPausedThread) {
  for (const int threads : {2, 5}) {
    for (const Index paused : {0, 300, 50'000}) {
      CountingKernel kernel({.length = 100'000});
      kernel.paused = paused;
      kernel.awaited = 99'000;
      kernel.run(huge_elements, {threads, launch_ranked, threads > 2, [] { return 0; }});
      EXPECT_GE(kernel.reduced_meanwhile, kernel.awaited) << threads << " threads, row " << paused;
    }
  }
}

TEST(HostSchedule, RejectsAnyInvalidOffsetAndStaysInItsArrays) {
  Random random(2);
  for (int round = 0; round < 300; ++round) {
    const Index n = 1 + log_uniform(random, 30'000);
    std::vector<Index> starts = random_starts(n, random);
    starts.insert(starts.begin(), 0);
    for (Index faults = log_uniform(random, 4); faults > 0; --faults) {
      const auto bits = static_cast<Index>(random());
      starts[1 + random() % (starts.size() - 2)] = round % 4 == 0 ? bits : bits % (n + 9);
    }
    const bool in_place = round % 3 == 0;
    const Index count = std::ssize(starts) - 1;
    const host::OffsetHeads<Index> heads({{starts.data(), {}}, count, n, round % 2 == 0}, in_place);
    const std::vector<std::uint32_t> in(n, 1);
    std::vector<std::uint32_t> out(n + 2), totals(count + 2);
    auto p = problem_for<ArrayProblem<std::uint32_t, Plus>>({1, n, 1}, false);
    p.source.memory.data = in.data();
    p.sink.memory.data = out.data() + 1;
    p.sink.totals.data = totals.data() + 1;
    run(HostPath{{static_cast<int>(1 + random() % 5), launch_all}},
        host::Segmented<decltype(p)>{p, heads});

    ASSERT_EQ(heads.rejected(), !std::ranges::is_sorted(starts)) << "round " << round;
    ASSERT_EQ(out.front() + out.back() + totals.front() + totals.back(), 0U);
    if (in_place && heads.rejected()) {
      ASSERT_EQ(std::ranges::count(out, 0U), n + 2);
    }
  }
}

}  // namespace
}  // namespace ksscan::impl::host_test
