// The emulator itself, on small kernels whose behaviour on the hardware is known.
#include "emulator/emulator.hpp"

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <cstdint>
#include <rocprim/block/block_scan.hpp>
#include <set>
#include <vector>

namespace {

using emulator::Schedule;
using emulator::StartOrder;
using Words = std::vector<unsigned>;

constexpr unsigned threads = 128;

// The distinct outcomes of `kernel` under many schedules, on words that start at zero.
std::set<Words> outcomes(void (*kernel)(unsigned*), unsigned blocks, std::size_t words) {
  std::set<Words> seen;
  for (std::uint32_t seed = 0; seed < 48; ++seed) {
    emulator::schedule = Schedule::from_seed(seed);
    Words data(words);
    kernel<<<blocks, threads>>>(data.data());
    seen.insert(data);
  }
  return seen;
}

template <class Function>
Words tabulate(unsigned n, Function function) {
  Words words(n);
  for (unsigned i = 0; i < n; ++i) words[i] = function(i);
  return words;
}

__global__ void number_threads(unsigned* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] += 1000 * block + __lane_id();
}

TEST(Emulator, LaunchesInThreeDimensions) {
  Words out(24 * 105);
  number_threads<<<dim3(2, 3, 4), dim3(7, 5, 3)>>>(out.data());
  EXPECT_EQ(out, tabulate(out.size(), [](unsigned i) {
              return i / 105 * 1000 + i % 105 % emulator::wave_size();
            }));
}

__global__ void count_company(unsigned* out) {
  const unsigned i = threadIdx.x;
  if (i % 4 == 0) out[i] = __popcll(__ballot(1));
  for (unsigned trip = 0; trip < i % 4; ++trip) out[i] = 100 * out[i] + __popcll(__ballot(1));
  out[threads + i] = __popcll(__ballot(1));
}

TEST(Emulator, LanesPartAtBranchesAndLoopsAndMeetAgain) {
  const unsigned quarter = emulator::wave_size() / 4;
  const Words parted{quarter, 3 * quarter, 302 * quarter, 30201 * quarter};
  const auto expected = [&](unsigned i) { return i < threads ? parted[i % 4] : 4 * quarter; };
  EXPECT_EQ(outcomes(count_company, 1, 2 * threads), std::set{tabulate(2 * threads, expected)});
}

__global__ void read_idle_neighbour(unsigned* out) {
  if (threadIdx.x % 2 == 0) out[threadIdx.x / 2] = __shfl_xor(threadIdx.x, 1);
}

TEST(Emulator, AnInactiveLaneYieldsJunk) {
  EXPECT_EQ(outcomes(read_idle_neighbour, 1, 64), std::set{Words(64, emulator::junk)});
}

__global__ void scan_with_rocprim(unsigned* out) {
  using Scan = rocprim::block_scan<unsigned, threads>;
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"  // rocPRIM 6.4 warns of its own type.
  __shared__ Scan::storage_type storage;
#pragma clang diagnostic pop
  unsigned carry = 0;
  auto chain = [&](unsigned total) { return (carry += total) - total; };
  for (unsigned i = threadIdx.x; i < 3 * threads; i += threads) {
    Scan().inclusive_scan(i, out[i], storage, chain, rocprim::plus<unsigned>());
    __syncthreads();
  }
}

// With a prefix callback, rocPRIM relies on the lanes of a wave running in lock-step.
TEST(Emulator, RunsRocprimsBlockScan) {
  EXPECT_EQ(outcomes(scan_with_rocprim, 1, 3 * threads),
            std::set{tabulate(3 * threads, [](unsigned i) { return i * (i + 1) / 2; })});
}

template <bool WithBarrier>
__global__ void mirror_through_lds(unsigned* out) {
  __shared__ unsigned lds[threads];
  lds[threadIdx.x] = blockIdx.x * threads + threadIdx.x;
  if (WithBarrier) __syncthreads();
  out[blockIdx.x * threads + threadIdx.x] = lds[threads - 1 - threadIdx.x];
}

TEST(Emulator, EachBlockHasItsOwnLds) {
  EXPECT_EQ(outcomes(mirror_through_lds<true>, 5, 5 * threads),
            std::set{tabulate(5 * threads, [](unsigned i) { return i ^ (threads - 1); })});
}

TEST(Emulator, AMissingBarrierExposesJunk) {
  std::set<unsigned> firsts;
  for (const Words& out : outcomes(mirror_through_lds<false>, 1, threads)) firsts.insert(out[0]);
  EXPECT_EQ(firsts, (std::set{threads - 1, emulator::junk}));
}

template <bool Atomically>
__global__ void count_blocks(unsigned* count) {
  if (threadIdx.x != 0) return;
  if (Atomically) {
    atomicAdd(count, 1);
  } else {
    ++*count;
  }
}

TEST(Emulator, BlocksRace) {
  EXPECT_EQ(outcomes(count_blocks<true>, 20, 1), std::set{Words{20}});
  EXPECT_GT(outcomes(count_blocks<false>, 20, 1).size(), 1u);
}

// Each block waits for the one before it. words[0] counts tickets.
template <bool DrawTicket>
__global__ void relay(unsigned* words) {
  if (threadIdx.x != 0) return;
  const unsigned place = DrawTicket ? atomicAdd(words, 1) : blockIdx.x;
  while (__hip_atomic_load(words + 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) != place) {
    __builtin_amdgcn_s_sleep(1);
  }
  atomicAdd(words + 1, 1);
}

TEST(Emulator, WaitingForALowerTicketEnds) {
  EXPECT_EQ(outcomes(relay<true>, 20, 2), (std::set{Words{20, 20}}));
}

TEST(EmulatorDeathTest, WaitingForALowerBlockIndexHangs) {
  Words words(2);
  emulator::schedule = Schedule{.resident_blocks = 1, .start_order = StartOrder::ascending};
  relay<false><<<20, threads>>>(words.data());
  EXPECT_EQ(words[1], 20u);
  words[1] = 0;
  emulator::schedule = Schedule{.resident_blocks = 8, .start_order = StartOrder::descending};
  EXPECT_DEATH((relay<false><<<20, threads>>>(words.data())), "hang");
}

__global__ void barrier_for_some(unsigned count, unsigned* out) {
  if (threadIdx.x < count) __syncthreads();
  *out = count;
}

TEST(EmulatorDeathTest, ADivergentBarrierStops) {
  unsigned word = 0;
  EXPECT_DEATH((barrier_for_some<<<1, threads>>>(5, &word)), "part of a wave");
}

__global__ void fill_dynamic_lds() {
  extern __shared__ unsigned dynamic[];
  dynamic[threadIdx.x] = 1;
}

TEST(EmulatorDeathTest, DynamicLdsIsBounded) {
  fill_dynamic_lds<<<1, threads, 4 * threads>>>();
  EXPECT_EQ(hipGetLastError(), hipSuccess);
  fill_dynamic_lds<<<1, threads, 65 << 10>>>();
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidValue);
  EXPECT_DEATH((fill_dynamic_lds<<<1, threads, 4 * threads - 4>>>()), "past the end");
}

TEST(EmulatorDeathTest, DeviceMemoryIsBounded) {
  unsigned* out = nullptr;
  ASSERT_EQ(hipMalloc(&out, 400), hipSuccess);
  EXPECT_EQ(out[99], emulator::junk);
  number_threads<<<1, 100>>>(out);
  EXPECT_DEATH((number_threads<<<1, 101>>>(out)), "");
  EXPECT_EQ(hipFree(out), hipSuccess);
}

__global__ void use_exotic(bool assembly, unsigned* out) {
  if (assembly) {
    asm volatile("s_nop 7");
  } else {
    *out = __builtin_amdgcn_sad_u8(*out, threadIdx.x, 0);
  }
}

TEST(EmulatorDeathTest, AnInstructionWithoutAModelIsNamed) {
  unsigned word = 0;
  EXPECT_DEATH((use_exotic<<<1, 1>>>(false, &word)), "no model of llvm.amdgcn.sad.u8");
  EXPECT_DEATH((use_exotic<<<1, 1>>>(true, &word)), "no model of s_nop 7");
}

}  // namespace
