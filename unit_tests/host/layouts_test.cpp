// The host's kernels against the definition of a Problem, in random layouts.
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

#include "host_support.hpp"
#include "support/bracketing.hpp"

namespace ksscan::impl::host_test {
namespace {

class Layouts : public HostTargets {};
INSTANTIATE_TEST_SUITE_P(Each, Layouts, testing::ValuesIn(targets()));

// A length and up to three batch axes, of which the first is often short or just over a group.
Shape random_shape(Random& random) {
  Shape shape{.batch_rank = static_cast<int>(random() % 4)};
  Index room = 1000 * log_uniform(random, 150);
  if (random() % 2 == 0) room /= shape.length = log_uniform(random, 700);
  for (int axis = 0; axis < shape.batch_rank; ++axis) {
    const bool takes_the_rest = shape.length > 0 && axis + 1 == shape.batch_rank;
    shape.extent[axis] = 1 + (takes_the_rest ? room : log_uniform(random, room / 2 + 1));
    shape.lines *= shape.extent[axis];
    room /= shape.extent[axis];
  }
  shape.length = std::max<Index>(shape.length, 1) * std::max<Index>(room, 1);
  return shape;
}

// A few strips of lines that have up to a few vectors, and often less than one.
Shape short_lines(Random& random) {
  const Index lines = 1 + static_cast<Index>(random() % 70);
  Shape shape{log_uniform(random, 70), lines, 1};
  shape.extent[0] = lines;
  return shape;
}

// An array with guard cells, whose scanned axis comes at `place` among the others.
struct Placed {
  Layout layout;
  Index span = 0;
};

Placed random_layout(const Shape& shape, int place, bool reverse, Random& random) {
  const bool gaps = random() % 3 == 0;
  Placed array{{.origin = static_cast<Index>(1 + random() % 70)}};
  Index pitch = random() % 16 == 0 ? 2 : 1;
  for (int k = 0; k <= shape.batch_rank; ++k) {
    const int axis = k < place ? k : k - 1;
    (k == place ? array.layout.step : array.layout.stride[axis]) = pitch;
    pitch *= (k == place ? shape.length : shape.extent[axis]) + (gaps ? random() % 3 : 0);
  }
  array.span = array.layout.origin + pitch + 70;
  if (reverse) array.layout.origin += (shape.length - 1) * array.layout.step;
  if (reverse) array.layout.step *= -1;
  return array;
}

Layout one_for_each_line(const Shape& shape) {
  Layout layout;
  std::exclusive_scan(shape.extent, shape.extent + max_rank, layout.stride, Index{1},
                      std::multiplies{});
  return layout;
}

// Scans random arrays of draw(random), with random options, on a Path. `wrap` completes the
// problem, and `agree` compares two outputs.
template <class P, class Path = HostPath, bool segmented = false, class Draw, class Wrap,
          class Agree>
void expect_agreement(int rounds, Draw draw, Wrap wrap, Agree agree,
                      Shape (*shape_of)(Random&) = random_shape) {
  using T = typename P::In;
  using Acc = typename P::Acc;
  Random random(rounds);
  for (int round = 0; round < rounds; ++round) {
    const auto coin = [&] { return random() % 2 == 0; };
    const auto values = [&](Index count) {
      std::vector<T> all(count);
      for (T& value : all) value = draw(random);
      return all;
    };
    P p{shape_of(random), {}, {}, {}};
    const auto any_place = [&] { return static_cast<int>(random() % (p.shape.batch_rank + 1)); };
    const int place = any_place();
    const bool reverse = coin(), in_place = coin() && coin(), totals = coin();
    const Placed from = random_layout(p.shape, place, reverse, random);
    const Placed to =
        in_place ? from : random_layout(p.shape, coin() ? place : any_place(), reverse, random);
    const std::vector<Index> starts = random_starts(p.shape.length, random);
    const Shape ends = segmented ? by_segment(p, std::ssize(starts) - 1).shape : p.shape;
    const std::vector<T> in = values(from.span), init = values(ends.lines), junk = values(1);

    p.source.memory.layout = from.layout;
    p.sink.memory.layout = to.layout;
    p.sink.exclusive = !is_affine<Acc> && coin();
    p.source.seeded = p.sink.exclusive || coin();
    p.source.common_seed = seed_value<typename P::Op, Acc, false>();
    if (p.source.seeded) p.source.common_seed = convert<Acc>(init[0]);
    p.source.seeds = {p.source.seeded && coin() ? init.data() : nullptr, one_for_each_line(ends)};
    const Path path{{static_cast<int>(1 + random() % 3), launch_all},
                    coin() ? Streaming::always : Streaming::never};
    SCOPED_TRACE(testing::Message() << "round " << round << ": " << p.shape.length << " by "
                                    << p.shape.extent[0] << " of " << p.shape.lines << ", steps "
                                    << from.layout.step << " and " << to.layout.step);

    const auto outcome = [&, seed = random()](const auto& scan) {
      std::vector<T> out = in_place ? in : std::vector<T>(to.span, junk[0]);
      out.resize(to.span + ends.lines, junk[0]);
      p.source.memory.data = in_place ? out.data() : in.data();
      p.sink.memory.data = out.data();
      p.sink.totals = {totals ? out.data() + to.span : nullptr, one_for_each_line(ends)};
      wrap(p, reverse, Random(seed), [&](const auto& whole) {
        if constexpr (segmented) scan(whole, starts);
        else scan(whole);
      });
      return out;
    };
    const auto wanted = outcome([](const auto&... problem) { run_serially(problem...); });
    const auto got = outcome([&](const auto&... problem) { run(path, problem...); });
    ASSERT_EQ(std::ranges::mismatch(got, wanted, agree).in1 - got.begin(), std::ssize(got));
  }
}

constexpr auto as_it_is = [](const auto& problem, bool /*reverse*/, const Random& /*random*/,
                             const auto& scan) { scan(problem); };
constexpr auto same_bytes = [](const auto& a, const auto& b) {
  using Bytes = std::array<std::byte, sizeof a>;
  return impl::bit_cast<Bytes>(a) == impl::bit_cast<Bytes>(b);
};

template <class T, class Op, class Acc = working_t<Op, T>>
using ProblemOf = Problem<Source<Acc, Array<const T>, T>, Sink<Acc, Array<T>, T>, Op>;

// Maps x -> scale * x + shift. They do not commute, and an even scale can only be junk.
template <class Word>
struct OddMap {
  Word scale, shift;
};

std::atomic<bool> saw_junk = false;

struct ComposeOdd {
  template <class Word>
  OddMap<Word> operator()(const OddMap<Word>& f, const OddMap<Word>& g) const {
    if ((f.scale & g.scale & 1) == 0) saw_junk = true;
    const std::uint64_t scale = g.scale;
    return {static_cast<Word>(f.scale * scale), static_cast<Word>(f.shift * scale + g.shift)};
  }
};

template <class Word, bool segmented = false>
void expect_composition(int rounds) {
  const auto draw = [](Random& random) {
    const std::uint64_t bits = random();
    return OddMap<Word>{static_cast<Word>(bits | 1), static_cast<Word>(bits >> 20)};
  };
  expect_agreement<ProblemOf<OddMap<Word>, ComposeOdd>, HostPath, segmented>(rounds, draw, as_it_is,
                                                                             same_bytes);
  EXPECT_FALSE(saw_junk);
}

TEST_P(Layouts, TakeElementsOfEachSize) {
  expect_agreement<ProblemOf<std::uint8_t, BitXor>>(
      60, [](Random& random) { return static_cast<std::uint8_t>(random()); }, as_it_is, same_bytes);
  expect_composition<std::uint8_t>(61);
  expect_composition<std::uint16_t>(150);
  expect_composition<std::uint32_t>(62);
  expect_composition<std::uint64_t>(40);
}

// Small integers, whose sums are exact in any bracketing.
template <class T>
void expect_exact_sums(int rounds, Shape (*shape_of)(Random&) = random_shape) {
  const auto draw = [](Random& random) { return convert<T>(static_cast<int>(random() % 9) - 3); };
  expect_agreement<ArrayProblem<T, Plus>>(rounds, draw, as_it_is, same_bytes, shape_of);
}

TEST_P(Layouts, Sum) {
  expect_exact_sums<BFloat16>(120);
  expect_exact_sums<double>(121);
  expect_exact_sums<std::uint32_t>(122);
}

TEST_P(Layouts, SumShortLines) {
  expect_exact_sums<BFloat16>(600, short_lines);
  expect_exact_sums<float>(601, short_lines);
  expect_exact_sums<double>(602, short_lines);
  expect_exact_sums<std::uint16_t>(603, short_lines);
}

TEST_P(Layouts, RestartAtHeads) {
  expect_composition<std::uint16_t, true>(100);
  const auto draw = [](Random& random) { return static_cast<float>(random() % 9) - 3; };
  expect_agreement<ArrayProblem<float, Plus>, HostPath, true>(101, draw, as_it_is, same_bytes);
  expect_agreement<ProblemOf<float, Plus>, HostSequentialPath, true>(40, fraction, as_it_is,
                                                                     same_bytes);
}

TEST_P(Layouts, KeepTheBitsOfASequentialSum) {
  expect_agreement<ProblemOf<float, Plus>, HostSequentialPath>(60, fraction, as_it_is, same_bytes);
}

TEST_P(Layouts, KeepTheReproducibleBracketing) {
  Random random(1);
  for (int round = 0; round < 260; ++round) {
    ProblemOf<float, Plus> p{round < 60 ? random_shape(random) : short_lines(random), {}, {}, {}};
    const auto place = static_cast<int>(random() % (p.shape.batch_rank + 1));
    const auto [layout, span] = random_layout(p.shape, place, round % 2 == 0, random);
    std::vector<float> in(span), wanted(span), got(span);
    for (float& value : in) value = fraction(random);
    p.source = {{in.data(), layout}, true, 0.1F};
    p.sink.memory = {got.data(), layout};
    run(HostReproduciblePath{{1 + round % 4, launch_all},
                             round % 3 == 0 ? Streaming::never : Streaming::always},
        p);
    for (Index line = 0; line < p.shape.lines; ++line) {
      const auto at = [&, first = offset_of(p.shape, p.sink.memory.layout, line)](Index i) {
        return first + i * p.sink.memory.layout.step;
      };
      std::vector<float> sums(p.shape.length);
      for (Index i = 0; i < p.shape.length; ++i) sums[i] = in[at(i)];
      test::bracketed_sum(sums.data(), p.shape.length);
      for (Index i = 0; i < p.shape.length; ++i) wanted[at(i)] = 0.1F + sums[i];
    }
    ASSERT_TRUE(got == wanted) << "round " << round;
  }
}

TEST_P(Layouts, Multiply) {
  const auto sign = [](Random& random) { return random() % 2 == 0 ? 1.0F : -1.0F; };
  expect_agreement<ProblemOf<float, Multiplies>>(60, sign, as_it_is, same_bytes);
}

// The factors have a layout of their own, and may be the same along any axes.
TEST_P(Layouts, Recurrences) {
  const auto with_signs = [](const auto& p, bool reverse, Random random, const auto& scan) {
    const auto place = static_cast<int>(random() % (p.shape.batch_rank + 1));
    auto [layout, span] = random_layout(p.shape, place, reverse, random);
    if (random() % 4 == 0) layout.step = 0;
    for (Index& stride : layout.stride) stride = random() % 4 == 0 ? 0 : stride;
    std::vector<double> signs(span);
    for (double& sign : signs) sign = random() % 2 == 0 ? 1 : -1;
    scan(make_problem(p.shape, with_factors(p.source, Array<const double>{signs.data(), layout}),
                      p.sink, Recur{}));
  };
  const auto digit = [](Random& random) { return static_cast<float>(random() % 10); };
  using P = ProblemOf<float, Recur, Affine<float>>;
  expect_agreement<P>(100, digit, with_signs, std::equal_to{});
  expect_agreement<P>(400, digit, with_signs, std::equal_to{}, short_lines);
  expect_agreement<P, HostPath, true>(50, digit, with_signs, std::equal_to{});
}

TEST_P(Layouts, AddLogarithms) {
  const auto logit = [](Random& random) {
    return random() % 8 == 0 ? -HUGE_VAL : 200 * std::pow(fraction(random), 8) - 100;
  };
  const auto close = [](double a, double b) { return a == b || std::abs(a - b) < 1e-11; };
  expect_agreement<ProblemOf<double, LogAddExp>>(30, logit, as_it_is, close);
  expect_agreement<ProblemOf<double, LogAddExp>, HostPath, true>(20, logit, as_it_is, close);
}

// From a reference of 0, a step gives log(1 + rest + exp(x)). Half of the lanes have no rest, and
// half no term.
template <class T>
void expect_accurate_exp_and_log() {
  Random random(1);
  for (int round = 0; round < 10000; ++round) {
    host::LogSumLanes<T> lanes{};
    T x[host::log_sum_lanes];
    long double sums[host::log_sum_lanes];
    for (int k = 0; k < host::log_sum_lanes; ++k) {
      x[k] = static_cast<T>(k % 2 == 0 ? 1 - 80 * std::pow(fraction(random), 3) : -HUGE_VAL);
      if (k % 4 == 1) lanes.rest[k] = static_cast<T>(std::exp(100 * fraction(random) - 60));
      if (k % 4 == 3) lanes.rest[k] = static_cast<T>(-0.4 * std::exp(-60 * fraction(random)));
      sums[k] = lanes.rest[k] + std::exp(static_cast<long double>(x[k]));
    }
    std::get<host::LogSumSteps<T>>(host::best_target().log_sum_steps)(lanes, x, 1, true);
    for (int k = 0; k < host::log_sum_lanes; ++k) {
      ASSERT_LT(std::abs(x[k] / std::log1p(sums[k]) - 1), 4 * std::numeric_limits<T>::epsilon())
          << sums[k];
    }
  }
}

TEST_P(Layouts, TakeExpAndLogToAFewUnitsInTheLastPlace) {
  expect_accurate_exp_and_log<float>();
  expect_accurate_exp_and_log<double>();
}

}  // namespace
}  // namespace ksscan::impl::host_test
