// Runs Problems on the host path directly, with any threads and instruction set.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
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
  for (int k = 0; k < count; ++k) threads.emplace_back(job, context, k, count);
  for (std::thread& thread : threads) thread.join();
}

inline void launch_one(int /*count*/, Workers::Job job, void* context) { job(context, 0, 1); }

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
  for (Index line = 0; line < p.shape.lines; ++line) {
    const auto last = Line(p, line).scan(0, p.shape.length, p.seed(line), true);
    if (p.sink.wants_total()) p.finish(line, last);
  }
}

// The same for each segment between `starts`, in the order of the scan.
template <class P>
void run_serially(const P& problem, const std::vector<Index>& starts) {
  const P by_line = by_segment(problem, std::ssize(starts) - 1);
  for (Index number = 0; number < by_line.shape.lines; ++number) {
    const Line line(problem, number % problem.shape.lines);
    const Index begin = starts[number / problem.shape.lines];
    const Index end = starts[number / problem.shape.lines + 1];
    auto result = by_line.seed(number);
    for (Index i = begin; i < end; ++i) {
      const auto before = result;
      result =
          i > begin || problem.seeded() ? combine(problem.op, before, line.read(i)) : line.read(i);
      line.write(i, before, result);
    }
    if (begin < end) by_line.finish(number, result);
    else by_line.finish_empty(number);
  }
}

template <class Path, class P>
void run(const Path& path, const P& problem, const std::vector<Index>& starts) {
  const host::OffsetHeads<Index> heads(
      {{starts.data(), {}}, std::ssize(starts) - 1, starts.back(), false}, false);
  run(path, host::Segmented<P>{problem, heads});
  EXPECT_FALSE(heads.rejected());
}

using Random = std::mt19937_64;

inline float fraction(Random& random) { return static_cast<float>(random() >> 40) * 0x1p-24F; }

inline Index log_uniform(Random& random, Index most) {
  return std::llround(std::pow(most, static_cast<double>(random() >> 11) * 0x1p-53));
}

// The offsets of segments, of which some are empty and a few may be far longer than the rest.
inline std::vector<Index> random_starts(Index length, Random& random) {
  const Index usual = log_uniform(random, 2 * length);
  std::vector<Index> starts{0};
  while (starts.back() < length || random() % 4 == 0) {
    const Index longest = random() % 512 == 0 ? length : usual;
    starts.push_back(
        std::min(length, starts.back() + static_cast<Index>(random() % (longest + 1))));
  }
  return starts;
}

// A row-major array of outer x length x inner, scanned along the middle axis.
struct Box {
  Index outer;
  Index length;
  Index inner;
  Index gap = 0;  // after each run of neighbouring elements

  Index pitch() const { return inner > 1 ? inner + gap : 1; }
  Index sheet() const { return inner > 1 ? length * pitch() : length + gap; }
  Index span() const { return outer * sheet(); }
};

template <class P>
P problem_for(const Box& box, bool reverse) {
  P p{};
  Layout layout{reverse ? (box.length - 1) * box.pitch() : 0, reverse ? -box.pitch() : box.pitch()};
  p.shape = {box.length, box.outer * box.inner};
  for (const auto& [extent, stride] : {std::pair(box.inner, Index{1}), {box.outer, box.sheet()}}) {
    if (extent == 1) continue;
    p.shape.extent[p.shape.batch_rank] = extent;
    layout.stride[p.shape.batch_rank++] = stride;
  }
  p.source.memory.layout = p.sink.memory.layout = layout;
  p.source.seeds.layout = p.sink.totals.layout = Layout{.stride = {1, box.inner}};
  if constexpr (BuiltInNumeric<typename P::Op, typename P::Acc>) {
    p.source.common_seed = neutral<typename P::Op, typename P::Acc>();
  }
  return p;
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
