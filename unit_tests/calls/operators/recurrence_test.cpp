// `recurrence` against a serial loop.
#include <limits>

#include "support/tensor.hpp"

namespace ksscan::test {
namespace {

using Complex = Kokkos::complex<double>;

// Factors of -1, 0 and 1, and of +-i, keep every bracketing exact. Zeros are as rare as the lines
// are long, so that the state crosses tiles.
template <class T>
Tensor<T> random_factors(const TensorScan& scan, std::mt19937& random) {
  Extents extents = scan.extents;
  for (Index& extent : extents) extent = random() % 4 == 0 ? 1 : extent;
  const Index rarity = 4 * log_uniform(random, scan.length());
  return Tensor<T>(extents, scan.layout.or_another(random), [&]() -> T {
    const float sign = random() % rarity == 0 ? 0.0F : random() % 2 == 0 ? 1.0F : -1.0F;
    if constexpr (impl::is_complex<T>) return random() % 2 == 0 ? T(sign, 0) : T(0, sign);
    else return sign;
  });
}

// Checks call(scan, random, a, b, h, init, total), which gets Tensors, and returns whether it has
// used the last two.
template <class A, class B, class H, class Call>
void check_random_recurrences(bool segmented, Call call) {
  using State = impl::widened_t<H>;
  for_random_scans(segmented, [&](const TensorScan& scan, std::mt19937& random) {
    const auto draw = [&] { return static_cast<float>(random() % 7) - 3; };
    Tensor<A> a = random_factors<A>(scan, random);
    Tensor<B> b(scan.extents, scan.layout, draw);
    Tensor<H> h(scan.extents, scan.layout.or_another(random), draw);
    Tensor<State> seeds(scan.ends(), scan.layout.or_another(random), draw);
    Tensor<State> totals(scan.ends(), scan.layout.or_another(random), draw);
    h.view();
    totals.view();
    const bool has_ends = call(scan, random, a, b, h, seeds, totals);

    scan.for_each_segment([&](const Extents& end, const std::vector<Extents>& elements) {
      State state = has_ends ? seeds[end] : State(0);
      for (const Extents& at : elements) h[at] = state = State(a[at]) * state + State(b[at]);
      if (has_ends) totals[end] = state;
    });
    EXPECT_TRUE(h.agrees());
    EXPECT_TRUE(totals.agrees());
  });
}

// With or without `init` and `total`, and with these other options.
template <class... Options>
auto along_lines(Options... options) {
  return [=](const TensorScan& scan, std::mt19937& random, auto& a, auto& b, auto& h, auto& seeds,
             auto& totals) {
    const auto run = [&](const auto&... ends) {
      recurrence(a.view(), b.view(), h.view(), axis(scan.axis), reverse(scan.reverse), options...,
                 ends...);
    };
    const bool has_ends = random() % 2 == 0;
    if (has_ends) run(init(seeds.view_without(scan.axis)), total(totals.view_without(scan.axis)));
    else run();
    return has_ends;
  };
}

TEST(Recurrence, OfFloats) { check_random_recurrences<float, float, float>(false, along_lines()); }

TEST(Recurrence, OnTheGenericPath) {
  check_random_recurrences<float, float, float>(false, along_lines(generic));
}

TEST(Recurrence, OfComplexFactorsAndRealTerms) {
  check_random_recurrences<Complex, float, Complex>(false, along_lines());
}

TEST(Recurrence, OfPackedSixteenBitSequences) {
  check_random_recurrences<Half, BFloat16, BFloat16>(
      true, [](const TensorScan& scan, std::mt19937&, auto& a, auto& b, auto& h, auto& seeds,
               auto& totals) {
        recurrence(a.view(), b.view(), h.view(), axis(scan.axis), reverse(scan.reverse),
                   segments(to_device(scan.offsets)), init(seeds.view()), total(totals.view()));
        return true;
      });
}

// Without `init`, the first factor of each segment is ignored.
TEST(Recurrence, RestartsAtKeysWhateverTheFirstFactor) {
  for_random_scans(true, [](const TensorScan& scan, std::mt19937& random) {
    Tensor<float> a(scan.extents, scan.layout, [&] { return random() % 2 == 0 ? 1 : -1; });
    Tensor<float> h(scan.extents, scan.layout, [&] { return random() % 4; });
    std::vector<int> numbers;
    for (std::size_t k = 1; k < scan.offsets.size(); ++k) numbers.resize(scan.offsets[k], int(k));
    scan.for_each_segment([&](const Extents& /*end*/, const std::vector<Extents>& elements) {
      if (!elements.empty()) a[elements[0]] = std::numeric_limits<float>::quiet_NaN();
    });
    recurrence(a.view(), h.view(), h.view(), axis(scan.axis), reverse(scan.reverse),
               keys(to_device(numbers)));
    scan.for_each_segment([&](const Extents& /*end*/, const std::vector<Extents>& elements) {
      for (std::size_t k = 1; k < elements.size(); ++k)
        h[elements[k]] += a[elements[k]] * h[elements[k - 1]];
    });
    EXPECT_TRUE(h.agrees());
  });
}

TEST(Recurrence, WithOneFactorInPlace) {
  for_random_scans(false, [](const TensorScan& scan, std::mt19937& random) {
    Tensor<double> h(scan.extents, scan.layout, [&] { return random() % 100; });
    recurrence(-1, h.view(), h.view(), axis(scan.axis), reverse(scan.reverse), init(7));
    scan.for_each_segment([&](const Extents& /*end*/, const std::vector<Extents>& elements) {
      double state = 7;
      for (const Extents& at : elements) h[at] = state = h[at] - state;
    });
    EXPECT_TRUE(h.agrees());
  });
}

// Factors that are powers of two give the same bits whether or not the compiler fuses a * h + b.
TEST(Recurrence, IsASerialLoopWithSequential) {
  for_random_scans(false, [](const TensorScan& scan, std::mt19937& random) {
    Tensor<float> a(scan.extents, scan.layout, [&] { return random() % 8 == 0 ? 0.5 : 1; });
    Tensor<float> h(scan.extents, scan.layout,
                    [&] { return 1e-9 * static_cast<double>(random()); });
    recurrence(a.view(), h.view(), h.view(), axis(scan.axis), reverse(scan.reverse), sequential);
    scan.for_each_segment([&](const Extents& /*end*/, const std::vector<Extents>& elements) {
      float state = 0;
      for (const Extents& at : elements) h[at] = state = a[at] * state + h[at];
    });
    EXPECT_TRUE(h.agrees());
  });
}

TEST(Recurrence, RestartsAtSegmentsAndKeys) {
  const auto b = to_device<float>({1, 2, 4, 8}), h = filled(4, 0.0F), g = filled(4, 0.0F);
  recurrence(0.5F, b, h, reverse, segments(to_device<int>({0, 2, 4})));
  recurrence(0.5F, b, g, reverse, keys(to_device<int>({5, 5, 3, 3})));
  EXPECT_TRUE(holds(h, {2, 2, 8, 8}));
  EXPECT_TRUE(holds(g, {2, 2, 8, 8}));
}

// On both paths, in one line and in three side by side.
void expect_states(const std::vector<float>& a, const std::vector<float>& b,
                   const std::vector<float>& wanted) {
  using Matrix = Kokkos::View<float**, Kokkos::LayoutRight>;
  const auto n = std::ssize(a);
  for (const Index lines : {1, 3}) {
    const auto spread = [&](const std::vector<float>& x) {
      return tabulate<float>(n * lines, [&](Index i) { return x[i / lines]; });
    };
    for (const Path path : {Path::tuned, Path::generic}) {
      const auto factors = to_device(spread(a)), h = to_device(spread(b));
      const Matrix states(h.data(), n, lines);
      on(path, [&](auto... options) {
        recurrence(Matrix(factors.data(), n, lines), states, states, axis(0), options...);
      });
      EXPECT_TRUE(holds(h, spread(wanted))) << lines << " lines";
    }
  }
}

TEST(Recurrence, StaysAtZeroWhileTheFactorsOverflow) {
  std::vector<float> b(sized(100'000) + 1, 0);
  b.back() = 1;
  expect_states(std::vector<float>(b.size(), 2), b, b);
}

TEST(Recurrence, FollowsAStateThroughTheWholeRangeOfFloat) {
  std::vector<float> a(sized(200'000)), b(a.size(), 0), wanted(a.size());
  b[0] = 0x1p-120F;
  float state = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = (i + 13) / 12 % 2 == 1 ? 0x1p20F : 0x1p-20F;
    if (i > 0 && i < 11) a[i] = 0x1p24F;
    wanted[i] = state = a[i] * state + b[i];
  }
  ASSERT_GT(state, 0);
  expect_states(a, b, wanted);
}

TEST(Recurrence, KeepsTheSmallestState) {
  constexpr float smallest = std::numeric_limits<float>::denorm_min();
  std::vector<float> b(sized(100'000), 0);
  b[0] = smallest;
  expect_states(std::vector<float>(b.size(), 1), b, std::vector<float>(b.size(), smallest));
}

// On a GPU, so many channels get a block for each narrow strip.
TEST(Recurrence, OfManyChannels) {
  constexpr Index channels = 12'320, length = 300;
  const auto h = filled(channels * length, 1.0F);
  const Kokkos::View<float**, Kokkos::LayoutRight> states(h.data(), length, channels);
  const auto signs = to_device(tabulate<float>(channels, [](Index k) { return k % 3 - 1; }));
  recurrence(decltype(states)(signs.data(), 1, channels), states, states, axis(0));
  EXPECT_TRUE(holds(h, tabulate<float>(channels * length, [](Index i) {
                      const Index t = i / channels, kind = i % channels % 3;
                      return kind == 0 ? 1 - t % 2 : kind == 1 ? 1 : t + 1;
                    })));
}

TEST(Recurrence, IgnoresTheFirstFactorWithoutInit) {
  std::vector<float> a(sized(100'000), 1);
  a[0] = std::numeric_limits<float>::quiet_NaN();
  expect_states(a, std::vector<float>(a.size(), 1),
                tabulate<float>(std::ssize(a), [](Index i) { return i + 1; }));
}

TEST(Recurrence, HasTheDocumentedError) {
  std::mt19937 random(1);
  const Index n = sized(1'000'000);
  for (const double memory : {2.0, 100.0, 1e4}) {
    const auto uniform = [&] { return static_cast<double>(random()) * 0x1p-32; };
    const auto a = tabulate<float>(n, [&](Index) { return 1 - (1 + uniform()) / memory; });
    const auto b = tabulate<float>(n, [&](Index) { return uniform(); });
    const auto h = to_device(b);
    recurrence(to_device(a), h, h);
    const std::vector<float> got = to_host(h);
    double state = 0, largest = 0, error = 0;
    for (Index i = 0; i < n; ++i) {
      state = a[i] * state + b[i];
      largest = std::max(largest, state);
      error = std::max(error, std::abs(got[i] - state));
    }
    EXPECT_LE(error, 0x1p-21 * memory * largest) << memory;
  }
}

TEST(Recurrence, GivesItsLastStateAsAScalar) {
  const auto h = to_device<float>({1, 2, 4});
  float last = -1;
  recurrence(0.5F, h, h, init(2), total(last));
  EXPECT_EQ(last, 5.5F);
  recurrence(0.5F, slice(h, 0, 0), slice(h, 0, 0), total(last));
  EXPECT_EQ(last, 0);
}

TEST(Recurrence, RefusesBadViewsBeforeItWrites) {
  const auto memory = filled(8, 1.0F, "memory"), a = filled(4, 1.0F, "gates");
  const auto low = slice(memory, 0, 4), middle = slice(memory, 2, 6), high = slice(memory, 4, 8);
  EXPECT_EQ(thrown_by([&] { recurrence(slice(a, 0, 2), low, high); }),
            R"(ksscan::recurrence: a "gates" has extents (2), which do not broadcast to (4) of )"
            R"(b "memory"; each must be the same or 1)");
  for (const std::string& text : {thrown_by([&] { recurrence(high, low, high); }),
                                  thrown_by([&] { recurrence(slice(high, 1, 2), low, high); }),
                                  thrown_by([&] { recurrence(a, low, middle); })}) {
    EXPECT_NE(text.find("overlap"), std::string::npos) << text;
  }
  EXPECT_TRUE(holds(memory, std::vector<float>(8, 1)));
}

}  // namespace
}  // namespace ksscan::test
