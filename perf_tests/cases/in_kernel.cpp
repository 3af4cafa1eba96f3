// Scans inside a kernel: a team's against Kokkos's, and one in registers against CUB's.
#include <ksscan/block.hpp>
#include <ksscan/team.hpp>

#include <string>
#include <vector>

#include "harness/data.hpp"
#include "harness/race.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cub/block/block_scan.cuh>
#endif

namespace bench {
namespace {

using Policy = Kokkos::TeamPolicy<Exec>;
using Team = Policy::member_type;
using Rows = Lines<float>;

Rows prepare_rows(Race& race, Index length) {
  const Index rows = Kokkos::max<Index>(default_elements() / length, 1);
  const Index n = rows * length;
  race.moves(n, 4 * n, 4 * n);
  const Rows job{race.in<float>(), race.out<float>(), {rows, length, 1}};
  fill(job, race.in<float>());
  race.check = [job] { return is_right(job); };
  return job;
}

template <class Handle>
KOKKOS_FORCEINLINE_FUNCTION void scan_row(const Handle& handle, const Rows& job, Index row) {
  const Index length = job.shape.length;
  ksscan::inclusive_sum(handle, Unmanaged<const float*>(job.in + row * length, length),
                        Unmanaged<float*>(job.out + row * length, length));
}

struct ByTeam {
  Rows job;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    scan_row(team, job, team.league_rank());
  }
};

struct ByLanes {
  Rows job;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index row = Index{team.league_rank()} * team.team_size() + team.team_rank();
    if (row < job.shape.outer) scan_row(ksscan::vector_lanes(team), job, row);
  }
};

struct ByKokkosTeam {
  Rows job;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const float* const in = job.in + team.league_rank() * job.shape.length;
    float* const out = job.out + team.league_rank() * job.shape.length;
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, static_cast<int>(job.shape.length)),
                          [&](int i, float& sum, bool final) {
                            sum += in[i];
                            if (final) out[i] = sum;
                          });
  }
};

template <class Body>
Race::Action teams(Index count, int threads, int lanes, const Body& body) {
  return [=] {
    Kokkos::parallel_for("bench::teams", Policy(static_cast<int>(count), threads, lanes), body);
  };
}

// Each side has its best team size, and on a GPU also the usual one.
void race_teams(Race& race, Index length) {
  const Rows job = prepare_rows(race, length);
  const Index rows = job.shape.outer;
  for (const int threads : on_host ? std::vector{1} : std::vector{32, 64, 128, 256, 512}) {
    race.add("ksscan", teams(rows, threads, 1, ByTeam{job}));
    race.add("kokkos_team", teams(rows, threads, 1, ByKokkosTeam{job}));
  }
  if (on_host) return;
  race.add("ksscan_128", teams(rows, 128, 1, ByTeam{job}));
  race.add("kokkos_team_128", teams(rows, 128, 1, ByKokkosTeam{job}));
  for (const int lanes : {8, 32}) {
    const int threads = 128 / lanes;
    race.add("ksscan_lanes", teams((rows + threads - 1) / threads, threads, lanes, ByLanes{job}));
  }
}

#if defined(KOKKOS_ENABLE_CUDA)

constexpr int block_threads = 256;

struct RunningSum {
  float sum = 0;

  __device__ float operator()(float tile_total) {
    const float before = sum;
    sum += tile_total;
    return before;
  }
};

template <ksscan::BlockAlgorithm algorithm>
struct WithKsscan {
  template <int n, class... Chain>
  __device__ static void scan(float (&items)[n], Chain&... chain) {
    ksscan::BlockScan<float, block_threads, algorithm>().inclusive_sum(items, items,
                                                                       ksscan::prefix(chain)...);
  }
};

template <cub::BlockScanAlgorithm algorithm>
struct WithCub {
  template <int n, class... Chain>
  __device__ static void scan(float (&items)[n], Chain&... chain) {
    cub::BlockScan<float, block_threads, algorithm>().InclusiveSum(items, items, chain...);
    if (sizeof...(chain) > 0) __syncthreads();  // CUB needs this before the next scan
  }
};

// A block scans a row of `tiles` tiles.
template <class Library, int n, int tiles>
__global__ __launch_bounds__(block_threads) void scan_tiles(const float* in, float* out) {
  struct alignas(4 * n) Items {
    float values[n];
  };
  [[maybe_unused]] RunningSum chain;
  for (int tile = 0; tile < tiles; ++tile) {
    const Index i = (Index{blockIdx.x} * tiles + tile) * block_threads + threadIdx.x;
    Items items = reinterpret_cast<const Items*>(in)[i];
    if constexpr (tiles > 1) Library::scan(items.values, chain);
    else Library::scan(items.values);
    reinterpret_cast<Items*>(out)[i] = items;
  }
}

template <int n, int tiles>
void race_blocks(Race& race) {
  const Rows job = prepare_rows(race, block_threads * n * tiles);
  const auto enter = [&](const char* name, void (*kernel)(const float*, float*)) {
    race.add(name, [=] {
      kernel<<<job.shape.outer, block_threads, 0, Exec().cuda_stream()>>>(job.in, job.out);
    });
  };
  enter("ksscan", scan_tiles<WithKsscan<ksscan::BlockAlgorithm::warp_scans>, n, tiles>);
  enter("cub", scan_tiles<WithCub<cub::BLOCK_SCAN_WARP_SCANS>, n, tiles>);
  enter("ksscan_raking", scan_tiles<WithKsscan<ksscan::BlockAlgorithm::raking>, n, tiles>);
  enter("cub_raking", scan_tiles<WithCub<cub::BLOCK_SCAN_RAKING>, n, tiles>);
}

#endif

const Cases cases([] {
  for (const Index length : {72, 73, 1000, 1001, 4096}) {
    add_case("team/float/rows_" + std::to_string(length),
             [length](Race& race) { race_teams(race, length); });
  }
#if defined(KOKKOS_ENABLE_CUDA)
  add_case("block/float/items_1", race_blocks<1, 1>);
  add_case("block/float/items_4", race_blocks<4, 1>);
  add_case("block/float/items_1_chained", race_blocks<1, 16>);
  add_case("block/float/items_4_chained", race_blocks<4, 16>);
#endif
});

}  // namespace
}  // namespace bench
