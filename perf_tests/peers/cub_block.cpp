// The kernel that people write by hand: a block for each row, with cub::BlockScan on each tile.
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "peers/vendor.hpp"

namespace bench {
namespace {

template <class V>
struct RunningTotal {
  __device__ V operator()(V tile_total) {
    const V before = total;
    total += tile_total;
    return before;
  }
  V total = 0;
};

template <int threads, class T, int items>
__device__ void scan_tile(T (&tile)[items], RunningTotal<Wide<T>>& running) {
  using Scan = cub::BlockScan<Wide<T>, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Wide<T> values[items];
  for (int i = 0; i < items; ++i) values[i] = tile[i];
  Scan(storage).InclusiveSum(values, values, running);
  for (int i = 0; i < items; ++i) tile[i] = values[i];
  __syncthreads();
}

template <class T>
struct alignas(16) Packet {
  T values[16 / sizeof(T)];
};

// For rows that are whole, aligned packets. The next tile's load overlaps this one's scan.
template <int threads, class T>
__global__ void __launch_bounds__(threads)
    scan_packets(const Packet<T>* in, Packet<T>* out, int length) {
  in += Index{blockIdx.x} * length;
  out += Index{blockIdx.x} * length;
  RunningTotal<Wide<T>> running;
  int i = threadIdx.x;
  Packet<T> next = i < length ? in[i] : Packet<T>{};
  for (int first = 0; first < length; first += threads, i += threads) {
    Packet<T> packet = next;
    if (i + threads < length) next = in[i + threads];
    scan_tile<threads>(packet.values, running);
    if (i < length) out[i] = packet;
  }
}

template <int threads, int items, class T>
__global__ void __launch_bounds__(threads) scan_elements(const T* in, T* out, int length) {
  using Load = cub::BlockLoad<T, threads, items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<T, threads, items, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
  } storage;
  in += Index{blockIdx.x} * length;
  out += Index{blockIdx.x} * length;
  RunningTotal<Wide<T>> running;
  for (int first = 0; first < length; first += threads * items) {
    T tile[items];
    Load(storage.load).Load(in + first, tile, length - first, T{});
    scan_tile<threads>(tile, running);
    Store(storage.store).Store(out + first, tile, length - first);
    __syncthreads();
  }
}

template <int threads, class T>
void enter_blocks(Race& race, const Lines<T>& job) {
  const cudaStream_t stream = Exec().cuda_stream();
  const int rows = job.shape.outer, length = job.shape.length;
  const int bytes = length * sizeof(T);
  if (bytes % 16 == 0 && reinterpret_cast<std::uintptr_t>(job.in) % 16 == 0) {
    race.add("block_per_row", [=] {
      scan_packets<threads>
          <<<rows, threads, 0, stream>>>(reinterpret_cast<const Packet<T>*>(job.in),
                                         reinterpret_cast<Packet<T>*>(job.out), bytes / 16);
    });
  } else {
    race.add("block_per_row", [=] {
      scan_elements<threads, 9><<<rows, threads, 0, stream>>>(job.in, job.out, length);
    });
  }
}

struct CubBlock {
  template <class T>
  static void enter(Race& race, const Lines<T>& job) {
    if (!suits_a_block_per_row(job)) return;
    const Index length = job.shape.length;
    if (length <= 1025) enter_blocks<32>(race, job);
    if (length >= 1000 && length <= 4096) enter_blocks<128>(race, job);
    if (length >= 4096) enter_blocks<512>(race, job);
  }
};

const Entrant<CubBlock> entrant;

}  // namespace
}  // namespace bench
