// Runs Problems on the host path directly, with any threads and instruction set.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <ksscan/ksscan.hpp>
#include <ksscan/problem/line.hpp>
#include <random>
#include <string>
#include <thread>
#include <vector>

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <hwy/targets.h>
#endif

namespace ksscan::impl::host_test {

using host::Streaming;
using host::Workers;

inline void launch_all(int count, Workers::Job job, void* context) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k) threads.emplace_back(job, context);
  for (std::thread& thread : threads) thread.join();
}

inline void launch_one(int /*count*/, Workers::Job job, void* context) { job(context); }

template <class Path, class P>
void run(const Path& path, const P& problem) {
  struct alignas(scratch_alignment) Page {
    std::byte bytes[scratch_alignment];
  };
  const auto plan = path.plan(problem);
  const std::size_t bytes = plan.scratch_bytes;
  std::vector<Page> pages(divide_up(bytes, sizeof(Page)), {{std::byte{1}, std::byte{2}}});
  path.run(problem, plan, {reinterpret_cast<std::byte*>(pages.data()), bytes});
}

// The definition of a Problem.
template <class P>
void run_serially(const P& p) {
  for (Index line = 0; line < p.shape.lines; ++line)
    Line(p, line).scan(0, p.shape.length, p.seed(line));
}

// The index of the first element whose bits differ, or -1.
template <class T>
Index first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  using Bits = unsigned_t<sizeof(T)>;
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (impl::bit_cast<Bits>(a[k]) != impl::bit_cast<Bits>(b[k])) return static_cast<Index>(k);
  }
  return -1;
}

// Runs a test once for each instruction set of this CPU.
class HostTargets : public testing::TestWithParam<std::int64_t> {
#if defined(KSSCAN_HAVE_HIGHWAY)
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
#endif
};

inline std::vector<std::int64_t> targets() {
#if defined(KSSCAN_HAVE_HIGHWAY)
  // A target that the library was not compiled for would give its baseline.
  const std::int64_t supported = hwy::SupportedTargets();
  if ((supported & HWY_AVX3) != 0) return {HWY_AVX3, HWY_AVX2, HWY_SSE2};
  if ((supported & HWY_AVX2) != 0) return {HWY_AVX2, HWY_SSE2};
#endif
  return {0};
}

}  // namespace ksscan::impl::host_test
