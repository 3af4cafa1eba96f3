// A CPU's sum of non-negative weights never falls, and gives a weight of 0 no width.
#include <numeric>

#include "host_support.hpp"

namespace ksscan::impl::host_test {
namespace {

class Sampling : public HostTargets {};
INSTANTIATE_TEST_SUITE_P(Each, Sampling, testing::ValuesIn(targets()));

// Half of them are 0, and the others differ by orders of magnitude.
template <class T>
std::vector<T> random_weights(Index count, Random& random) {
  std::vector<T> weights(count);
  for (T& weight : weights)
    weight = random() % 2 == 0
                 ? 0
                 : std::ldexp(fraction(random), -static_cast<int>(random() % 24)) / T{3};
  return weights;
}

template <class T>
void expect_fit_for_sampling(const Box& box, int threads, Random& random) {
  const bool reverse = random() % 2 == 0, exclusive = random() % 2 == 0,
             segmented = random() % 3 == 0;
  SCOPED_TRACE(testing::Message() << box.outer << " x " << box.length << " x " << box.inner
                                  << ", flags " << reverse << exclusive << segmented << ", threads "
                                  << threads);
  const auto starts =
      segmented ? random_starts(box.length, random) : std::vector<Index>{0, box.length};
  const std::vector<T> in = random_weights<T>(box.span(), random);
  auto p = problem_for<ArrayProblem<T, Plus>>(box, reverse);
  std::vector<T> out(in.size()), totals(p.shape.lines * (starts.size() - 1));
  p.source.memory.data = in.data();
  p.source.seeded = true;
  p.source.common_seed = static_cast<T>(random() % 2) / 7;
  p.sink.memory.data = out.data();
  p.sink.exclusive = exclusive;
  p.sink.totals.data = totals.data();
  p.sink.totals.layout.stride[p.shape.batch_rank] = p.shape.lines;
  const HostPath path{{threads, launch_all}};
  if (segmented) run(path, p, starts);
  else run(path, p);

  const Layout& layout = p.sink.memory.layout;
  for (Index number = 0; number < std::ssize(totals); ++number) {
    const Index first = offset_of(p.shape, layout, number % p.shape.lines);
    const Index end = starts[number / p.shape.lines + 1];
    T before = p.source.common_seed;
    long double exact = before;
    for (Index i = starts[number / p.shape.lines]; i < end; ++i) {
      const Index at = first + i * layout.step;
      const T after = !exclusive ? out[at] : i + 1 < end ? out[at + layout.step] : totals[number];
      exact += in[at];
      if (after < before || (in[at] == 0 && after != before) ||
          std::abs(after - exact) > 80 * std::numeric_limits<T>::epsilon() * exact) {
        FAIL() << "element " << i << " adds " << in[at] << " to " << before << " and gets "
               << after - before << " more";
      }
      before = after;
    }
    ASSERT_EQ(totals[number], before);
  }
}

TEST_P(Sampling, InEveryLayout) {
  Random random(1);
  for (int round = 0; round < 120; ++round) {
    const Index length = log_uniform(random, 100'000);
    const Index inner = round % 2 == 0 ? 1 : log_uniform(random, 100'000 / length + 2);
    const Box box{log_uniform(random, 100'000 / (length * inner) + 1), length, inner,
                  round % 5 == 0 ? 2 : 0};
    const auto threads = static_cast<int>(log_uniform(random, 20));
    if (round % 3 == 0) expect_fit_for_sampling<double>(box, threads, random);
    else expect_fit_for_sampling<float>(box, threads, random);
  }
}

TEST(SamplingLongLines, InASinglePass) {
  Random random(2);
  for (const Box& box : {Box{1, 2'200'000, 1}, {1, 2'200'000, 1}, {1, 800'000, 3}, {1, 60'000, 40}})
    expect_fit_for_sampling<float>(box, 2, random);
}

struct WeightSum {
  const float* weights;
  float* sums;

  KOKKOS_FUNCTION void operator()(Index i, float& sum, bool final) const {
    sum += weights[i];
    if (final) sums[i] = sum;
  }
};

std::vector<float> body_sums(const std::vector<float>& weights, int threads) {
  std::vector<float> sums(weights.size());
  float total = 0;
  const Body<WeightSum, float, Index> body{{weights.data(), sums.data()}};
  const host::BodyKernel kernel(body, 0, &total);
  run(HostPath{{threads, launch_all}},
      host::BodyLine{kernel, kernel.traits(), std::ssize(weights)});
  EXPECT_EQ(total, sums.back());
  return sums;
}

TEST(SamplingByABody, GivesZerosAlmostNoWidth) {
  Random random(3);
  for (const int threads : {1, 2, 5, 16}) {
    std::vector<float> weights(100'000);
    for (float& weight : weights) weight = random() % 2 == 0 ? 0 : fraction(random);
    const std::vector<float> sums = body_sums(weights, threads);
    double width = 0;
    for (std::size_t i = 1; i < sums.size(); ++i)
      width += weights[i] == 0 ? std::abs(sums[i] - sums[i - 1]) : 0;
    EXPECT_LT(width, 2e-5 * sums.back()) << threads << " threads";
  }
}

// Each addition of 0.1 rounds the same way for a long time.
TEST(SamplingByABody, StaysWithinTheErrorBound) {
  for (const int threads : {1, 2}) {
    const std::vector<float> sums = body_sums(std::vector(2'200'000, 0.1F), threads);
    double worst = 0;
    for (std::size_t i = 0; i < sums.size(); ++i)
      worst = std::max(worst, std::abs(sums[i] / (double{0.1F} * (i + 1)) - 1));
    EXPECT_LT(worst, 1e-5) << threads << " threads";
  }
}

}  // namespace
}  // namespace ksscan::impl::host_test
