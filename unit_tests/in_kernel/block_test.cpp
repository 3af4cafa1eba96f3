// Scans in registers over raw blocks and Kokkos teams.
#include <gtest/gtest.h>
#include <ksscan/block.hpp>

#include <cstdint>
#include <random>
#include <vector>

#include "expected.hpp"
#include "launch.hpp"

namespace ksscan::test {
namespace {

using enum BlockAlgorithm;

// Four scans back to back on one storage, each over a tile of `n` items a thread: inclusive,
// exclusive from `seed`, and two that a callback chains from `seed`.
template <class T, class Acc, class Op, int n>
struct Tiles {
  const T* in;
  T* out;
  Acc* totals;  // four for each lane
  Acc seed;
  int threads;
  bool backwards;
  int* saw_junk;

  template <class Scan>
  KOKKOS_FUNCTION void scan(const Scan& block, int rank, T (&items)[4][n],
                            Acc (&results)[4]) const {
    for (int k = 0; k < 4 * n; ++k) items[k / n][k % n] = in[(k / n * threads + rank) * n + k % n];
    const Op op = make_operator<Op>(saw_junk);
    Acc running = seed;
    auto chain = [&](const Acc& tile_total) {
      const Acc before = running;
      running = op(running, tile_total);
      return before;
    };
    block.inclusive_scan(items[0], items[0], op, total(results[0]), reverse(backwards));
    block.exclusive_scan(items[1], items[1], op, init(seed), total(results[1]), reverse(backwards));
    block.inclusive_scan(items[2], items[2], op, prefix(chain), total(results[2]));
    block.exclusive_scan(items[3], items[3], op, prefix(chain), total(results[3]));
  }

  KOKKOS_FUNCTION void store(int lane, int lanes, int rank, const T (&items)[4][n],
                             const Acc (&results)[4]) const {
    for (int k = 0; k < 4 * n; ++k) {
      out[((lane * 4 + k / n) * threads + rank) * n + k % n] = items[k / n][k % n];
    }
    for (int k = 0; k < 4; ++k) totals[(rank * lanes + lane) * 4 + k] = results[k];
  }
};

// Gives `launch` the Tiles, and checks what each vector lane of each thread got.
template <class T, class Acc, class Op, int n, class Launch>
void check(TeamShape shape, const Launch& launch) {
  std::mt19937_64 random(shape.threads);
  const int tile = shape.threads * n;
  for (const bool backwards : {false, true}) {
    const auto input = random_values<T>(4 * tile, random);
    const Acc seed = random_values<Acc>(1, random)[0];
    std::vector<T> outputs;
    std::vector<Acc> totals;
    for (int k = 0; k < 4; ++k) {
      std::optional<Acc> first;
      if (k > 0) first = k == 3 ? totals.back() : seed;
      const std::vector<T> elements(input.begin() + k * tile, input.begin() + (k + 1) * tile);
      const auto scan = serial_scan<Acc, Op>(elements, k % 2 == 1, backwards && k < 2, first);
      outputs.insert(outputs.end(), scan.outputs.begin(), scan.outputs.end());
      totals.push_back(*scan.total);
    }
    for (int k = 4 * tile; k < 4 * tile * shape.lanes; ++k)
      outputs.push_back(outputs[k - 4 * tile]);
    for (int k = 4; k < 4 * shape.threads * shape.lanes; ++k) totals.push_back(totals[k - 4]);

    Buffer<T> in(input);
    Buffer<T> out(random_values<T>(outputs.size(), random));
    Buffer<Acc> got_totals(random_values<Acc>(totals.size(), random));
    Buffer<int> saw_junk({0});
    launch(Tiles<T, Acc, Op, n>{in.data(), out.data(), got_totals.data(), seed, shape.threads,
                                backwards, saw_junk.data()});
    EXPECT_TRUE(same_bits(out.values(), outputs)) << shape << ", reverse " << backwards;
    EXPECT_TRUE(same_bits(got_totals.values(), totals)) << shape << ", reverse " << backwards;
    EXPECT_EQ(saw_junk.values()[0], 0) << shape;
  }
}

template <class Scan, bool own_storage, class T, class Acc, class Op, int n>
struct InTeam {
  Tiles<T, Acc, Op, n> tiles;
  int lanes;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    using Storage = typename Scan::Storage;
    T items[4][n];
    Acc results[4];
    if constexpr (own_storage) {
      void* const memory = team.team_shmem().get_shmem_aligned(sizeof(Storage), alignof(Storage));
      tiles.scan(Scan::of(team, *static_cast<Storage*>(memory)), team.team_rank(), items, results);
    } else {
      tiles.scan(Scan::of(team), team.team_rank(), items, results);
    }
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, lanes), [&](int lane) {
      tiles.store(lane, lanes, team.team_rank(), items, results);
    });
  }
};

template <class T, class Acc, class Op, int n, BlockAlgorithm algorithm, bool own_storage>
void check_teams() {
  using Scan = BlockScan<T, 128, algorithm>;
  using Storage = typename Scan::Storage;
  for (const TeamShape shape : team_shapes()) {
    check<T, Acc, Op, n>(shape, [&](const Tiles<T, Acc, Op, n>& tiles) {
      launch_teams(1, shape, InTeam<Scan, own_storage, T, Acc, Op, n>{tiles, shape.lanes},
                   own_storage ? sizeof(Storage) + alignof(Storage) : 0);
    });
  }
}

TEST(TeamBlockScan, BFloat16InFloat) { check_teams<BFloat16, float, Plus, 3, warp_scans, false>(); }

TEST(TeamBlockScan, OperatorThatDoesNotCommute) {
  check_teams<SixBytes, SixBytes, ComposeSealed, 1, raking, true>();
}

struct CountAndPlace {
  int* out;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto block = BlockScan<int, 128>::of(team);
    int place = 0;
    int sum = 0;
    block.exclusive_sum(1, place);
    block.inclusive_sum(place, sum);
    out[team.team_rank()] = sum;
  }
};

TEST(TeamBlockScan, SumsOfSingleValues) {
  for (const TeamShape shape : team_shapes()) {
    std::vector<int> expected(shape.threads);
    Buffer<int> out(expected);
    launch_teams(1, shape, CountAndPlace{out.data()});
    for (int k = 0; k < shape.threads; ++k) expected[k] = k * (k + 1) / 2;
    EXPECT_TRUE(same_bits(out.values(), expected)) << shape;
  }
}

struct CountInHalves {
  Half* out;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    Half value = 0.5F;
    Half sum = 0.0F;
    BlockScan<Half, 128>::of(team).inclusive_sum(value, value, total(sum));
    out[team.team_rank()] = sum;
  }
};

TEST(TeamBlockScan, ATotalAsNarrowAsTheOutput) {
  for (const TeamShape shape : team_shapes()) {
    const std::vector<Half> expected(shape.threads, 0.5F * static_cast<float>(shape.threads));
    Buffer<Half> out(std::vector<Half>(shape.threads, 0.0F));
    launch_teams(1, shape, CountInHalves{out.data()});
    EXPECT_TRUE(same_bits(out.values(), expected)) << shape;
  }
}

#if defined(KSSCAN_TEST_GPU)
template <class Scan, bool own_storage, class T, class Acc, class Op, int n>
struct InBlock {
  Tiles<T, Acc, Op, n> tiles;

  __device__ void operator()(int rank) const {
    T items[4][n];
    Acc results[4];
    if constexpr (own_storage) {
      __shared__ typename Scan::Storage storage;
      tiles.scan(Scan(storage), rank, items, results);
    } else {
      tiles.scan(Scan(), rank, items, results);
    }
    tiles.store(0, 1, rank, items, results);
  }
};

template <class T, class Op, int n, int x, BlockAlgorithm algorithm, int y = 1, int z = 1>
void check_block() {
  check<T, T, Op, n>({x * y * z, 1}, [](const Tiles<T, T, Op, n>& tiles) {
    using Scan = BlockScan<T, x, algorithm, y, z>;
    launch_block(x, y, z, InBlock<Scan, y == 1, T, T, Op, n>{tiles});
  });
}

TEST(RawBlockScan, BuiltInOperatorsByWarpScans) {
  check_block<float, Plus, 1, 256, warp_scans>();
  check_block<int, Plus, 4, 7, warp_scans, 5, 3>();
  check_block<std::int64_t, Maximum, 1, 3, warp_scans>();
}

TEST(RawBlockScan, BuiltInOperatorsByRaking) {
  check_block<double, Plus, 2, 32, raking, 6>();
  check_block<int, BitXor, 1, 127, raking>();
}

TEST(RawBlockScan, OperatorThatDoesNotCommute) {
  check_block<SixBytes, ComposeSealed, 2, 9, warp_scans, 4, 5>();
  check_block<SixtyFourBytes, ComposeSealed, 1, 100, raking>();
}
#endif

}  // namespace
}  // namespace ksscan::test
