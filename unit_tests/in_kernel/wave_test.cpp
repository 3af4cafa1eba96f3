// Scans among the lanes of a wave, under masks.
#include <gtest/gtest.h>
#include <ksscan/wave.hpp>

#include <cstdint>
#include <random>
#include <vector>

#include "expected.hpp"
#include "launch.hpp"

namespace ksscan::test {
namespace {

constexpr int results = 5;  // prefix scan, suffix scan, exclusive suffix scan, its total, reduction

// Team k scans under masks[k]. The other lanes do so at the same time, in a branch of their own.
template <class T, class Op>
struct UnderMasks {
  const std::uint64_t* masks;
  const T* in;
  T* out;
  T seed;
  int* saw_junk;

  KOKKOS_FUNCTION void scan(const Wave& wave, int i) const {
    const Op op = make_operator<Op>(saw_junk);
    T* const own = out + results * i;
    wave.inclusive_scan(in[i], own[0], op);
    wave.inclusive_scan(in[i], own[1], op, reverse);
    wave.exclusive_scan(in[i], own[2], op, reverse, init(seed), total(own[3]));
    own[4] = wave.reduce(in[i], op);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int i = team.league_rank() * Wave::size() + Wave::lane();
    const std::uint64_t mask = masks[team.league_rank()];
    const bool chosen = (mask >> Wave::lane() & 1) != 0;
    const Wave others = Wave(~0ULL).where(!chosen);
    if (chosen) scan(Wave(mask), i);
    else scan(others, i);
  }
};

template <class T, class Op>
void check_masks() {
  std::mt19937_64 random(3);
  const int size = wave_size();
  std::vector<std::uint64_t> masks{~0ULL, 0b10110010, 0x5555555555555555, 1 | 1ULL << (size - 1)};
  for (int lane = 0; lane < size; lane += 7) masks.push_back(1ULL << lane);
  for (int k = 0; k < 24; ++k) masks.push_back(random() & (k % 2 == 0 ? random() : ~0ULL));
  const auto input = random_values<T>(masks.size() * size, random);
  const T seed = random_values<T>(1, random)[0];

  std::vector<T> expected(results * input.size());
  for (std::size_t part = 0; part < 2 * masks.size(); ++part) {
    std::vector<std::size_t> lanes;
    std::vector<T> values;
    for (int lane = 0; lane < size; ++lane) {
      if ((masks[part / 2] >> lane & 1) != part % 2) continue;
      lanes.push_back(part / 2 * size + lane);
      values.push_back(input[lanes.back()]);
    }
    const auto forwards = serial_scan<T, Op>(values, false, false, std::nullopt);
    const auto backwards = serial_scan<T, Op>(values, false, true, std::nullopt);
    const auto seeded = serial_scan<T, Op>(values, true, true, seed);
    for (std::size_t k = 0; k < lanes.size(); ++k) {
      const T own[results]{forwards.outputs[k], backwards.outputs[k], seeded.outputs[k],
                           *seeded.total, *forwards.total};
      std::copy_n(own, results, expected.begin() + results * lanes[k]);
    }
  }

  Buffer<std::uint64_t> device_masks(masks);
  Buffer<T> in(input);
  Buffer<T> out(random_values<T>(expected.size(), random));
  Buffer<int> saw_junk({0});
  launch_teams(
      static_cast<int>(masks.size()), {size, 1},
      UnderMasks<T, Op>{device_masks.data(), in.data(), out.data(), seed, saw_junk.data()});
  EXPECT_TRUE(same_bits(out.values(), expected));
  EXPECT_EQ(saw_junk.values()[0], 0);
}

TEST(WaveScan, Int32) { check_masks<std::int32_t, Plus>(); }
TEST(WaveScan, UInt64) { check_masks<std::uint64_t, Minimum>(); }
TEST(WaveScan, Float) { check_masks<float, Maximum>(); }
TEST(WaveScan, Double) { check_masks<double, Plus>(); }
TEST(WaveScan, OperatorThatDoesNotCommute) { check_masks<SixBytes, ComposeSealed>(); }

// Whichever lanes run together, each knows its place among them. bf16 cannot hold the sums.
struct AmongActiveLanes {
  int* wrong;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    if (team.team_rank() % 3 == 1) return;
    const Wave wave;
    const int place = Kokkos::popcount(wave.mask() & ((std::uint64_t{1} << Wave::lane()) - 1));
    const BFloat16 items[2]{256.0F, 1.0F};
    float sums[2];
    wave.exclusive_sum(items, sums);
    wrong[team.team_rank()] = sums[0] != 257.0F * place || sums[1] != sums[0] + 256 ||
                              wave.reduce(1) != Kokkos::popcount(wave.mask());
  }
};

TEST(WaveScan, ArraysOfBFloat16AmongTheActiveLanes) {
  const int threads = 2 * wave_size() - 1;
  std::vector<int> expected(threads);
  for (int k = 1; k < threads; k += 3) expected[k] = -1;
  Buffer<int> wrong(std::vector<int>(threads, -1));
  launch_teams(1, {threads, 1}, AmongActiveLanes{wrong.data()});
  EXPECT_TRUE(same_bits(wrong.values(), expected));
}

}  // namespace
}  // namespace ksscan::test
