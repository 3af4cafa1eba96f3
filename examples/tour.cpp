// Two everyday scans at full size, each checked, and timed beside a copy and plain Kokkos.
#include <ksscan/ksscan.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>

#include "example.hpp"

using Exec = Kokkos::DefaultExecutionSpace;
using Index = std::int64_t;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
using Batch = Kokkos::View<ksscan::BFloat16**, Kokkos::LayoutRight>;

constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

// An arbitrary number from 0 to 15.
KOKKOS_INLINE_FUNCTION int scramble(Index i) {
  return static_cast<int>(static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15 >> 60);
}

template <class Work>
double best_seconds(const Work& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 5; ++run) {
    const Kokkos::Timer timer;
    work();
    Kokkos::fence();
    best = std::min(best, timer.seconds());
  }
  return best;
}

// The fastest copy at hand: the vendor's on a GPU, memcpy on every thread on a CPU.
template <class T>
void copy(const T* from, T* to, Index n) {
  if constexpr (on_host) {
    using Host = Kokkos::DefaultHostExecutionSpace;
    const Index threads = Host().concurrency();
    Kokkos::parallel_for("copy", Kokkos::RangePolicy<Host>(0, threads), [=](Index t) {
      const Index first = n * t / threads;
      std::memcpy(to + first, from + first, (n * (t + 1) / threads - first) * sizeof(T));
    });
  } else {
    Kokkos::deep_copy(Exec(), Kokkos::View<T*>(to, n), Kokkos::View<const T*>(from, n));
  }
}

// Runs `ours` last, so that `out` holds its result.
template <class View, class Theirs, class Ours>
void compare(const View& in, const View& out, const Theirs& theirs, const Ours& ours) {
  const double kokkos = best_seconds(theirs);
  const double limit = best_seconds([&] { copy(in.data(), out.data(), in.size()); });
  const double scan = best_seconds(ours);
  ksscan::Plan plan;
  ours(ksscan::explain(plan));
  std::printf("  path: %s (%s)\n", plan.path.c_str(), plan.kernel.c_str());
  const auto report = [&](const char* name, double seconds) {
    std::printf("  %-22s %8.3f ms   %.2f of copy speed\n", name, 1e3 * seconds, limit / seconds);
  };
  report("copy", limit);
  report("Kokkos::parallel_scan", kokkos);
  report("ksscan", scan);
}

void kokkos_offsets(const Kokkos::View<int*>& counts, const Kokkos::View<int*>& row_map) {
  const Index rows = counts.size();
  Kokkos::parallel_scan(
      "offsets", Range(0, rows + 1), KOKKOS_LAMBDA(Index i, int& sum, bool final) {
        if (final) row_map(i) = sum;
        if (i < rows) sum += counts(i);
      });
}

void row_offsets(Index rows) {
  std::cout << "Row offsets of a sparse matrix with " << rows << " rows" << std::endl;
  const Kokkos::View<int*> counts("counts", rows), row_map("row_map", rows + 1);
  Kokkos::parallel_for(
      "count", Range(0, rows), KOKKOS_LAMBDA(Index i) { counts(i) = scramble(i); });

  compare(
      counts, row_map, [&] { kokkos_offsets(counts, row_map); },
      [&](const auto&... options) { ksscan::offsets(counts, row_map, options...); });

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), row_map);
  int sum = 0;
  bool right = true;
  for (Index i = 0; i <= rows; sum += scramble(i++)) right &= result(i) == sum;
  expect(right, "row offsets");
  std::cout << "  checked: the matrix has " << result(rows) << " entries\n\n";
}

void kokkos_cdfs(const Batch& weights, const Batch& cdfs) {
  using Teams = Kokkos::TeamPolicy<Exec>;
  Kokkos::parallel_for(
      "cdfs", Teams(weights.extent_int(0), Kokkos::AUTO),
      KOKKOS_LAMBDA(const Teams::member_type& team) {
        const int row = team.league_rank();
        Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, weights.extent_int(1)),
                              [&](int i, float& sum, bool final) {
                                sum += weights(row, i);
                                if (final) cdfs(row, i) = sum;
                              });
      });
}

void row_cdfs(Index rows, Index length) {
  std::cout << "CDFs of " << rows << " rows of " << length << " bf16 weights" << std::endl;
  const Batch weights("weights", rows, length), cdfs("cdfs", rows, length);
  const float unit = 1.0f / 32768;  // a row's weights add up to about 1
  Kokkos::parallel_for(
      "weigh", Range(0, rows * length),
      KOKKOS_LAMBDA(Index i) { weights.data()[i] = unit * static_cast<float>(scramble(i)); });

  compare(
      weights, cdfs, [&] { kokkos_cdfs(weights, cdfs); },
      [&](const auto&... options) { ksscan::inclusive_sum(weights, cdfs, options...); });

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), cdfs);
  bool right = true;
  for (Index row = 0; row < rows; ++row) {
    double sum = 0;
    for (Index i = 0; i < length; ++i) {
      sum += unit * static_cast<float>(scramble(row * length + i));
      right &= std::abs(result(row, i) - sum) <= sum / 256;
    }
  }
  expect(right, "CDFs");
  std::cout << "  checked: every value is within one bf16 rounding of the exact sum\n";
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Index n = argc > 1 ? std::stoll(argv[1]) : Index{1} << 26;
  std::cout << "Kokkos runs on " << Exec::name() << "\n\n";
  row_offsets(n);
  row_cdfs(n / 4096, 4096);
}
