// Offsets, selection and segments.
#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/data.hpp"

namespace bench {
namespace {

bool offsets_are_right(const Offsets& job) {
  const auto is_wrong = KOKKOS_LAMBDA(Index i) {
    return job.out[i] != (i == 0 ? 0 : job.out[i - 1] + job.counts[i - 1]);
  };
  return count_if(job.n + 1, is_wrong) == 0;
}

void prepare_offsets(Race& race) {
  const Index n = default_elements();
  race.moves(n, n * sizeof(std::int32_t), (n + 1) * sizeof(Index));
  auto* const counts = race.in<std::int32_t>();
  Kokkos::parallel_for(
      "bench::fill", Range(0, n), KOKKOS_LAMBDA(Index i) { counts[i] = random_bits(i) % 64; });
  const Offsets job{counts, race.out<Index>(), n};
  race.check = [job] { return offsets_are_right(job); };
  invite(race, job);
}

// As many as should be kept, all rising and all to be kept, can only be the right ones.
bool selection_is_right(const Selection& job) {
  const auto is_wrong = KOKKOS_LAMBDA(Index k) {
    const Index i = job.out[k];
    if (i < 0 || i >= job.n || *job.count != job.room) return true;
    return !job.keep(i) || (k > 0 && job.out[k - 1] >= i);
  };
  return count_if(job.room, is_wrong) == 0;
}

// About half of the elements are kept, at random.
void prepare_selection(Race& race) {
  const Index n = default_elements();
  const Index kept = count_if(n, KOKKOS_LAMBDA(Index i) { return random_sum(i) > 0; });
  race.moves(n, n * sizeof(float), (kept + 1) * sizeof(Index));
  auto* const values = race.in<float>();
  Kokkos::parallel_for(
      "bench::fill", Range(0, n), KOKKOS_LAMBDA(Index i) { values[i] = random_sum(i); });
  const Selection job{{values}, race.out<Index>(), race.out<Index>() + kept, n, kept};
  race.check = [job] { return selection_is_right(job); };
  invite(race, job);
}

// Pareto lengths: at least 4, and longer than x with probability (4 / x)^1.1. At 2^28 elements the
// mean is about 35 and the longest run to millions.
Index power_law(Index segment, Index /*begin*/, Index n) {
  const double uniform = (random_bits(segment + 1) + 1.0) / 0x1p32;
  return std::min(static_cast<Index>(4 * std::pow(uniform, -1 / 1.1)), n / 16);
}

// The second quarter is one segment, and the others have 1 to 5 elements.
Index one_long(Index segment, Index begin, Index n) {
  return begin >= n / 4 && begin < n / 2 ? n / 4 : 1 + random_bits(segment) % 5;
}

template <auto length_of>
void prepare_segments(Race& race) {
  const Index n = default_elements();
  std::vector<Index> starts = {0};
  while (starts.back() < n)
    starts.push_back(
        std::min(starts.back() + length_of(std::ssize(starts) - 1, starts.back(), n), n));
  const Kokkos::View<Index*, Exec> offsets("bench::offsets", starts.size());
  Kokkos::deep_copy(offsets, Kokkos::View<Index*, Kokkos::HostSpace>(starts.data(), starts.size()));
  const Index count = offsets.size() - 1;
  race.moves(n, n * sizeof(float) + offsets.size() * sizeof(Index), n * sizeof(float));
  auto* const in = race.in<float>();
  const Lines<float> whole{in, race.out<float>(), {1, n, 1}};
  fill(whole, in);
  Kokkos::parallel_for(
      "bench::restart", Range(0, count),
      KOKKOS_LAMBDA(Index s) { in[offsets(s)] = random_sum(offsets(s)); });
  // The capture keeps the offsets alive for as long as the race.
  race.check = [whole, offsets] { return offsets.is_allocated() && is_right(whole); };
  invite(race, Segments{in, whole.out, offsets.data(), n, count});
}

const Cases cases([] {
  add_case("offsets/int32/line", prepare_offsets);
  add_case("select/float/line", prepare_selection);
  add_case("segments/float/power_law", prepare_segments<power_law>);
  add_case("segments/float/one_long", prepare_segments<one_long>);
});

}  // namespace
}  // namespace bench
