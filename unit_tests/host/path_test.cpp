// What is peculiar to the host path: its instruction sets, blocks, tiles, threads and stores.
#include <array>

#include "host_support.hpp"

namespace ksscan::impl::host_test {
namespace {

// Values whose scan is exact in any bracketing. Extremes keep changing, and pass both zeros.
template <class T, class Op>
std::vector<T> exact_values(Index count, Random& random) {
  std::vector<T> values(count);
  const auto slope = static_cast<Index>(random() % 3) - 1;
  for (Index k = 0; k < count; ++k) {
    const std::uint64_t bits = random();
    const Index trend = OneOf<Op, Plus> ? 0 : slope * (k * 200 / count - 100);
    const auto value = static_cast<float>(trend + static_cast<Index>(bits % 5) - 2);
    const bool tie = OneOf<Op, Maximum> ? value > 0 : OneOf<Op, Minimum> && value < 0;
    const bool zero = value == 0 || (tie && slope == 0);
    values[k] = Real<T> ? convert<T>(zero ? (bits >> 63 ? -0.0F : 0.0F) : value)
                        : convert<T>(bits >> (bits % 1024 == 0 ? 0 : 59));
  }
  return values;
}

// Compares the path with the definition, under random options and at a random alignment.
template <class P, bool segmented = false>
void expect_exact(const Box& box, Random& random, int threads = 0) {
  using In = typename P::In;
  using Out = typename P::Out;
  const auto coin = [&] { return random() % 2 == 0; };
  const bool reverse = coin(), exclusive = coin(), seeded = coin() || exclusive;
  const bool seeds = seeded && coin(), totals = coin() && coin();
  const bool in_place = OneOf<In, Out> && coin() && coin(), streams = coin();
  const auto shift = static_cast<Index>(random() % 64);
  if (threads == 0) threads = static_cast<int>(1 + random() % 4);
  SCOPED_TRACE(testing::Message() << box.outer << " x " << box.length << " x " << box.inner << " + "
                                  << box.gap << ", flags " << reverse << exclusive << seeded
                                  << seeds << totals << in_place << streams << ", threads "
                                  << threads);

  P p = problem_for<P>(box, reverse);
  const auto in = exact_values<In, typename P::Op>(box.span(), random);
  const std::vector<Index> starts =
      segmented ? random_starts(box.length, random) : std::vector<Index>{};
  const Index ends = segmented ? std::ssize(starts) - 1 : p.shape.lines;
  const auto init = exact_values<Out, typename P::Op>(ends, random);
  p.sink.exclusive = exclusive;
  p.source.seeded = seeded;
  if (seeded) p.source.common_seed = convert<typename P::Acc>(init[0]);
  if (seeds) p.source.seeds.data = init.data();

  const auto outcome = [&](const auto& scan) {
    std::vector<Out> out(shift + box.span() + 64 + ends, convert<Out>(77));
    p.source.memory.data = in.data();
    p.sink.memory.data = out.data() + shift;
    if (totals) p.sink.totals.data = out.data() + shift + box.span() + 64;
    if constexpr (OneOf<In, Out>) {
      if (in_place) std::copy(in.begin(), in.end(), p.sink.memory.data);
      if (in_place) p.source.memory.data = p.sink.memory.data;
    }
    if constexpr (segmented) scan(p, starts);
    else scan(p);
    return out;
  };
  const HostPath path{{threads, launch_all}, streams ? Streaming::always : Streaming::never};
  EXPECT_EQ(first_difference(outcome([&](const auto&... problem) { run(path, problem...); }),
                             outcome([](const auto&... problem) { run_serially(problem...); })),
            -1);
}

// Sizes around those of a vector, a block, a panel and a tile.
template <class P>
void expect_exact_on_all_shapes() {
  Random random(sizeof(typename P::In));
  const Index tile = (128 << 10) / sizeof(typename P::Acc) * (Narrow<typename P::In> ? 2 : 1);
  for (const Index size :
       {1,  2,  3,  4,   5,   7,   8,   9,   12,   13,   15,   16,   17,   33,   47,
        48, 64, 65, 255, 256, 257, 511, 513, 1023, 1024, 1025, 2047, 2049, 4100, 8200}) {
    for (const Index gap : {0, 0, 0, 3}) {
      const auto others = static_cast<Index>(2 + random() % (3 + 4000 / size));
      expect_exact<P>({others, size, 1, gap}, random);
      expect_exact<P>({1 + gap / 2, others, size, gap}, random);
    }
  }
  for (const Index inner : {1, 2, 3, 8, 9, 100, 1000}) {
    expect_exact<P>({1, 2 * tile / inner + 1, inner}, random);
    expect_exact<P>({inner % 2 + 1, 3 * tile / inner - 1, inner, inner % 3}, random);
  }
  expect_exact<P>({tile / 8, 33, 1}, random);
  expect_exact<P>({tile / 5, 5, 3, 1}, random);
  expect_exact<P>({tile / 200, 20, 30}, random);
  expect_exact<P>({2, 3, tile / 2 + 1}, random);
}

INSTANTIATE_TEST_SUITE_P(Each, HostTargets, testing::ValuesIn(targets()));

TEST_P(HostTargets, Sums) {
#define KSSCAN_TEST_SUM(T, Op) expect_exact_on_all_shapes<ArrayProblem<T, Op>>();
  KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_TEST_SUM, Plus)
}

template <class In, class Acc, class Out>
using MixedSum = Problem<Source<Acc, Array<const In>, Out>, Sink<Acc, Array<Out>, Out>, Plus>;

TEST_P(HostTargets, MixedSums) {
  expect_exact_on_all_shapes<MixedSum<std::int32_t, std::int64_t, std::int64_t>>();
  expect_exact_on_all_shapes<MixedSum<Half, float, BFloat16>>();
  expect_exact_on_all_shapes<MixedSum<float, double, float>>();
}

// Maps x -> a * x + b, with a in the upper half. It has no SIMD kernel and does not commute.
struct Compose {
  std::uint64_t operator()(std::uint64_t f, std::uint64_t g) const {
    const std::uint64_t a = g >> 32 | 1;
    return (a * (f >> 32 | 1)) << 32 | ((a * f + g) & 0xffffffffU);
  }
};

// Each thread has too much for the caches, so they make a single pass.
TEST(HostPath, LongLines) {
  Random random(4);
  for (const Box& box : {Box{1, 2'200'001, 1}, {1, 800'001, 3}, {1, 30'001, 77, 1}}) {
    expect_exact<ArrayProblem<double, Plus>>(box, random, 3);
    expect_exact<ArrayProblem<std::uint64_t, Compose>>(box, random, 3);
  }
}

TEST_P(HostTargets, Extremes) {
  expect_exact_on_all_shapes<ArrayProblem<BFloat16, Maximum>>();
  expect_exact_on_all_shapes<ArrayProblem<double, Minimum>>();
  expect_exact_on_all_shapes<ArrayProblem<std::int8_t, Minimum>>();
  expect_exact_on_all_shapes<ArrayProblem<std::uint64_t, Maximum>>();
}

TEST_P(HostTargets, Segments) {
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const Box box{1, static_cast<Index>(1 + random() % (round % 4 == 0 ? 300000 : 3000)), 1};
    expect_exact<ArrayProblem<BFloat16, Plus>, true>(box, random);
    expect_exact<ArrayProblem<double, Minimum>, true>(box, random);
  }
}

// Each value is added to a float seed, so that the sum must be rounded. Ties and NaNs abound.
template <class T>
void expect_scalar_rounding(const Box& box) {
  std::vector<T> in(box.span()), out(box.span()), expected(box.span());
  const Index pitch = box.inner > 1 ? 1 : box.length;
  for (Index k = 0; k < 65536; ++k)
    in[k * pitch] = impl::bit_cast<T>(static_cast<std::uint16_t>(k));
  auto p = problem_for<ArrayProblem<T, Plus>>(box, false);
  p.source.memory.data = in.data();
  for (const float seed : {-0.0F, 0x1p-25F, 0x1.02p-8F, 1.0F, 16.0F, 0x1p119F, 0x1p-134F,
                           impl::bit_cast<float>(0x7fffffffU)}) {
    p.source.common_seed = seed;
    p.sink.memory.data = expected.data();
    run_serially(p);
    p.sink.memory.data = out.data();
    run(HostPath{}, p);
    for (Index k = 0; k < box.span(); ++k) {
      if (is_nan(out[k]) && is_nan(expected[k])) out[k] = expected[k];
    }
    EXPECT_EQ(first_difference(out, expected), -1) << "seed " << seed;
  }
}

TEST_P(HostTargets, SixteenBitConversionsMatchTheScalarOnes) {
  for (const Box& box : {Box{1, 1, 65536}, Box{65536, 2, 1}, Box{65536, 16, 1}}) {
    expect_scalar_rounding<Half>(box);
    expect_scalar_rounding<BFloat16>(box);
  }
}

TEST_P(HostTargets, BitsIgnoreAlignmentStreamingAndMissingThreads) {
  Random random(2);
  for (const Box& box : {Box{1, 200001, 1}, {1, 50001, 3}, {1, 2001, 70}, {150, 1025, 1}}) {
    std::vector<float> values(box.span());
    for (float& value : values) value = std::generate_canonical<float, 24>(random);
    const auto scanned = [&](const HostPath& path, Index shift) {
      std::vector<float> in(shift), out(2 * shift + box.span());
      in.insert(in.end(), values.begin(), values.end());
      auto p = problem_for<ArrayProblem<float, Plus>>(box, false);
      p.source.memory.data = in.data() + shift;
      p.sink.memory.data = out.data() + 2 * shift;
      run(path, p);
      return std::vector(out.begin() + 2 * shift, out.end());
    };
    const auto first = scanned(HostPath{{4, launch_all}}, 0);
    EXPECT_EQ(first_difference(first, scanned(HostPath{{4, launch_one}}, 1)), -1);
    EXPECT_EQ(first_difference(first, scanned(HostPath{{4, launch_all}, Streaming::always}, 3)),
              -1);
  }
}

TEST_P(HostTargets, AUsersOperator) {
  expect_exact_on_all_shapes<ArrayProblem<std::uint64_t, Compose>>();
}

struct FlagAt {
  const char* flags;

  KOKKOS_FUNCTION char operator()(Index i) const { return flags[i]; }
};

TEST_P(HostTargets, SelectionAcrossTiles) {
  Random random(3);
  for (const Index n : {1, 63, 64, 65, 32705, 65408, 100000, 100001, 100002}) {
    for (const int threads : {1, 3}) {
      const std::uint64_t percent = std::array{0, 3, 50, 100}[(n + threads + random() % 2) % 4];
      std::vector<char> flags(n);
      for (char& flag : flags) flag = static_cast<char>(random() % 100 < percent);
      const FlagAt flag{flags.data()};
      const Layout order = threads == 1 ? Layout{} : Layout{n - 1, -1};
      const auto selection = [&]<class Predicate, class Emit>(Predicate predicate, Emit emit,
                                                              Index* total) {
        using Counts = Source<Index, Loader<bool, Predicate>, Index>;
        using Places = Sink<Index, Emitter<Emit>, Index>;
        const Places places{{emit, 0, order}, true, {}, total};
        return make_problem({n}, Counts{{predicate, 0, order}, true, 2},
                            SelectSink<Places, Index>{places}, Plus{});
      };
      std::vector<Index> got(n + 1, -1);
      std::vector<Index> wanted = got;
      const IndexWriter<Index> writer{got.data(), 1, n - n / 4};
      run(HostPath{{threads, launch_all}},
          selection(host::ErasedPredicate(&flag), host::ErasedEmit(&writer), &got.back()));
      run_serially(
          selection(flag, IndexWriter<Index>{wanted.data(), 1, n - n / 4}, &wanted.back()));
      EXPECT_EQ(got, wanted);
    }
  }
}

TEST(HostPath, ScratchIsUnderAHundredthOfALargeInput) {
  for (const int threads : {2, 7, 256}) {
    for (Index lines = 1; lines < 1 << 20; lines += 1 + lines / 3) {
      const Box box{1, (Index{1} << 30) / lines, lines};
      const auto p = problem_for<ArrayProblem<Half, Plus>>(box, false);
      const auto bytes = static_cast<Index>(HostPath{{threads, launch_one}}.plan(p).scratch_bytes);
      EXPECT_LT(100 * bytes, 2 * box.span()) << lines << " lines, " << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace ksscan::impl::host_test
