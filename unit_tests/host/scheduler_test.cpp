// The host's tile scheduler, when the system pauses one of its threads.
#include <gtest/gtest.h>
#include <ksscan/impl_host/tiling.hpp>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace ksscan::impl::host {
namespace {

constexpr Index chains = 2;
constexpr Index parts = 40;

// Each tile is one element of value 1. The first thread to reduce the tile `paused` stops there,
// until all tiles are scanned or `pause` has passed.
struct PausingKernel final : TileKernel {
  PausingKernel(Index tile, bool repeats, std::chrono::milliseconds time)
      : paused(tile), may_repeat(repeats), pause(time) {}

  static Index number(const Tile& tile) { return tile.begin * chains + tile.line; }

  void total(const Tile& tile, void* carries) const override {
    if (totals[number(tile)]++ == 0 && number(tile) == paused) {
      const auto deadline = std::chrono::steady_clock::now() + pause;
      while (scanned < chains * parts && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
      }
      scanned_meanwhile = scanned;
    }
    *static_cast<Index*>(carries) = 1;
  }

  void exchange_carries(const Tile& tile, void* carries, void* chain) const override {
    Index& shared = *static_cast<Index*>(chain);
    const Index before = tile.begin == 0 ? 0 : shared;
    shared = before + *static_cast<Index*>(carries);
    *static_cast<Index*>(carries) = before;
  }

  void scan(const Tile& tile, void* carries, const Tile& /*next*/) const override {
    EXPECT_EQ(*static_cast<Index*>(carries), tile.begin);
    ++scans[number(tile)];
    ++scanned;
  }

  bool may_repeat_total() const override { return may_repeat; }

  Index paused;
  bool may_repeat;
  std::chrono::milliseconds pause;
  mutable std::atomic<int> totals[chains * parts] = {};
  mutable std::atomic<int> scans[chains * parts] = {};
  mutable std::atomic<Index> scanned = 0;
  mutable Index scanned_meanwhile = 0;
};

void run_on_threads(const PausingKernel& kernel, int threads) {
  const Workers workers{threads, [](int count, Workers::Job job, void* context) {
                          std::vector<std::jthread> all;
                          all.reserve(count);
                          for (int k = 0; k < count; ++k) all.emplace_back(job, context);
                        }};
  alignas(carry_alignment) std::byte scratch[chains * 2 * carry_alignment];
  run_tiles({parts, chains, 1, 1, chains, parts, 2 * carry_alignment}, kernel, workers, scratch);
  for (const auto& scans : kernel.scans) EXPECT_EQ(scans, 1);
}

TEST(HostScheduler, TakesOverThePausedThreadsTile) {
  for (const int threads : {2, 5}) {
    for (const Index paused : {0, 1, 30, 77}) {
      const PausingKernel kernel(paused, true, std::chrono::seconds(20));
      run_on_threads(kernel, threads);
      EXPECT_EQ(kernel.scanned_meanwhile, chains * parts) << threads << " threads, tile " << paused;
    }
  }
}

TEST(HostScheduler, WaitsWhereATotalMustNotBeRepeated) {
  const PausingKernel kernel(30, false, std::chrono::milliseconds(20));
  run_on_threads(kernel, 3);
  for (const auto& totals : kernel.totals) EXPECT_EQ(totals, 1);
}

}  // namespace
}  // namespace ksscan::impl::host
