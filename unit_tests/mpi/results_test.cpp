// Scans across ranks, against a serial scan of the whole. No test returns early, as the other ranks
// would wait for it.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>

#include "pieces.hpp"

namespace ksscan::mpi_test {
namespace {

using Word = std::int64_t;

// A rank-3 array whose axes lie in memory in the given order, the first fastest.
class Block {
 public:
  Block(std::array<int, 3> extents, std::array<int, 3> order)
      : layout_(Kokkos::LayoutStride::order_dimensions(3, order.data(), extents.data())),
        values_(static_cast<std::size_t>(extents[0]) * extents[1] * extents[2], -7) {}

  Word& operator()(int i, int j, int k) {
    return values_[i * layout_.stride[0] + j * layout_.stride[1] + k * layout_.stride[2]];
  }

  const std::vector<Word>& values() const { return values_; }

  Kokkos::View<Word***, Kokkos::LayoutStride> over(const Kokkos::View<Word*>& memory) const {
    return Kokkos::View<Word***, Kokkos::LayoutStride>(memory.data(), layout_);
  }

 private:
  Kokkos::LayoutStride layout_;
  std::vector<Word> values_;
};

TEST(Across, BatchesMatchASerialScanWhateverEachRanksLayout) {
  std::mt19937 random(1);
  std::mt19937 own_random(my_rank());
  for (int trial = 0; trial < 24; ++trial) {
    SCOPED_TRACE(trial);
    enum Form { inclusive, exclusive, with_ends };
    const auto form = static_cast<Form>(trial % 3);
    const bool backwards = trial % 2 == 1;
    const Span span = random_span(random, trial < 18 ? 9 : 5000);
    const int rows = 1 + static_cast<int>(random() % 3);
    const int columns = 1 + static_cast<int>(random() % 4);
    const int slots = span.size() + (form == with_ends ? 1 : 0);

    std::array order{0, 1, 2};
    std::shuffle(order.begin(), order.end(), own_random);
    Block in({rows, span.size(), columns}, order);
    std::shuffle(order.begin(), order.end(), own_random);
    Block expected({rows, slots, columns}, order);
    const auto out = to_device(expected.values());
    std::vector<Word> inits;
    std::vector<Word> totals;
    for (int line = 0; line < rows * columns; ++line) {
      std::vector<Word> x(span.length);
      for (Word& value : x) value = static_cast<Word>(random()) - (1 << 30);
      inits.push_back(static_cast<Word>(random()));
      // edge[i] is the result between elements i - 1 and i.
      std::vector<Word> edge(span.length + 1, inits.back());
      if (backwards) {
        for (int i = span.length; i > 0; --i) edge[i - 1] = edge[i] + x[i - 1];
      } else {
        for (int i = 0; i < span.length; ++i) edge[i + 1] = edge[i] + x[i];
      }
      totals.push_back(backwards ? edge.front() : edge.back());
      const int shift = form != with_ends && (form == inclusive) != backwards ? 1 : 0;
      for (int i = 0; i < slots; ++i) {
        if (i < span.size()) in(line / columns, i, line % columns) = x[span.begin + i];
        expected(line / columns, i, line % columns) = edge[span.begin + i + shift];
      }
    }

    const auto input = to_device(in.values());
    const auto starts = to_device(inits);
    const auto ends = to_device(std::vector<Word>(totals.size(), -7));
    const auto by_line = [&](const Kokkos::View<Word*>& memory) {
      return Kokkos::View<Word**, Kokkos::LayoutRight>(memory.data(), rows, columns);
    };
    const auto scan = [&](const auto&... arguments) {
      if (form == inclusive) inclusive_sum(arguments...);
      if (form == exclusive) exclusive_sum(arguments...);
      if (form == with_ends) offsets(arguments...);
    };
    scan(in.over(input), expected.over(out), axis(1), reverse(backwards), init(by_line(starts)),
         total(by_line(ends)), world());
    EXPECT_EQ(to_host(out), expected.values());
    EXPECT_EQ(to_host(ends), totals);
  }
}

TEST(Across, ManyLinesTakeSeveralMessages) {
  const int lines = (1 << 19) + 3;
  std::vector<Word> values(lines);
  std::iota(values.begin(), values.end(), 0);
  const auto memory = to_device(values);
  inclusive_sum(Kokkos::View<Word**>(memory.data(), lines, 1), world());
  for (Word& value : values) value *= my_rank() + 1;
  EXPECT_TRUE(to_host(memory) == values);
}

// x -> a x + b. Zero is no identity, and the order of composition matters.
struct Affine {
  std::uint32_t a;
  std::uint32_t b;

  bool operator==(const Affine&) const = default;
};

// Reads device memory, so the host could not call it in a GPU build.
struct Compose {
  Kokkos::View<const std::uint32_t*> one;

  KOKKOS_FUNCTION Affine operator()(const Affine& f, const Affine& g) const {
    return {f.a * g.a * one(0), f.b * g.a + g.b};
  }
};

TEST(Across, AnOperatorNeedsNeitherIdentityNorCommutativity) {
  const Compose compose{to_device<std::uint32_t>({1})};
  const auto serial = [](Affine f, Affine g) { return Affine{f.a * g.a, f.b * g.a + g.b}; };
  std::mt19937 random(2);
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    const bool backwards = trial % 2 == 1;
    const Span span = trial == 0 ? Span{} : random_span(random, trial < 16 ? 5 : 40000);
    std::vector<Affine> x(span.length);
    for (Affine& f : x) {
      f = {static_cast<std::uint32_t>(random()) | 1, static_cast<std::uint32_t>(random())};
    }
    auto expected = x;
    if (backwards) {
      std::partial_sum(x.rbegin(), x.rend(), expected.rbegin(), serial);
    } else {
      std::partial_sum(x.begin(), x.end(), expected.begin(), serial);
    }

    const Affine untouched{12, 34};
    Affine all = untouched;
    const auto view = to_device(part(x, span));
    if (trial % 4 < 2) {
      inclusive_scan(view, compose, reverse(backwards), total(all), world());
    } else {
      inclusive_scan(view, compose, reverse(backwards), total(all), world(), generic);
    }
    EXPECT_TRUE(to_host(view) == part(expected, span));
    EXPECT_EQ(all, x.empty() ? untouched : backwards ? expected.front() : expected.back());
  }
}

TEST(Across, OnlyTheFirstRanksInitCounts) {
  const auto view = to_device<Word>({1});
  Word all = 0;
  exclusive_sum(view, init(100 * (my_rank() + 1)), total(all), world());
  EXPECT_EQ(to_host(view)[0], 100 + my_rank());
  EXPECT_EQ(all, 100 + rank_count());
}

TEST(Across, ALineThatIsEmptyEverywhereTotalsToTheIdentity) {
  Word all = 5;
  inclusive_sum(Kokkos::View<Word*>(), total(all), world());
  EXPECT_EQ(all, 0);
}

TEST(Across, FloatCarriesDoNotStall) {
  const auto view = to_device<float>({my_rank() == 0 ? 0x1p24F : 1});
  float all = 0;
  inclusive_sum(view, total(all), world());
  EXPECT_EQ(all, static_cast<float>(0x1p24 + rank_count() - 1));
  EXPECT_NEAR(to_host(view)[0], 0x1p24 + my_rank(), 2);
}

TEST(Across, NegativeZeroSurvives) {
  const auto view = to_device(std::vector<float>(my_rank() == 1 ? 0 : 2, -0.0F));
  float all = 0;
  inclusive_sum(view, total(all), world());
  EXPECT_TRUE(std::signbit(all));
  for (const float value : to_host(view)) EXPECT_TRUE(std::signbit(value));
}

TEST(Across, SequentialHasTheBitsOfOneLoop) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 6; ++trial) {
    SCOPED_TRACE(trial);
    const bool backwards = trial % 2 == 1;
    const Span span = random_span(random, 300);
    std::vector<float> x(span.length);
    for (float& value : x) value = std::lognormal_distribution<float>(0, 3)(random);
    auto expected = x;
    float sum = 0.3F;
    for (int k = 0; k < span.length; ++k) {
      const int i = backwards ? span.length - 1 - k : k;
      expected[i] = sum += x[i];
    }

    const auto view = to_device(part(x, span));
    float all = 0;
    inclusive_sum(view, init(0.3F), reverse(backwards), total(all), sequential, world());
    EXPECT_EQ(to_host(view), part(expected, span));
    EXPECT_EQ(all, sum);
  }
}

struct CountedLoad {
  Kokkos::View<Word*> calls;

  KOKKOS_FUNCTION Word operator()(std::int64_t i) const {
    Kokkos::atomic_inc(&calls(i));
    return i;
  }
};

struct Store {
  Kokkos::View<Word*> out;

  KOKKOS_FUNCTION void operator()(std::int64_t i, Word value) const { out(i) += value; }
};

TEST(Across, ATransformLoadsAndStoresOnceInTheCallersScratch) {
  const Word n = 200000;
  const CountedLoad load{Kokkos::View<Word*>("calls", n)};
  const Store store{Kokkos::View<Word*>("out", n)};
  Plan plan;
  transform_exclusive_scan(n, load, store, Plus{}, reverse, world(), explain(plan));
  const Kokkos::View<char*> bytes("bytes", plan.scratch_bytes);
  transform_exclusive_scan(n, load, store, Plus{}, reverse, world(), scratch(bytes));

  std::vector<Word> expected(n);
  Word sum = (rank_count() - 1 - my_rank()) * (n * (n - 1) / 2);
  for (Word i = n - 1; i >= 0; sum += i--) expected[i] = sum;
  EXPECT_TRUE(to_host(store.out) == expected);
  EXPECT_TRUE(to_host(load.calls) == std::vector<Word>(n, 1));
}

TEST(Across, StaysWithinItsCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank() % 2, 0, &half);
  const auto view = to_device<Word>({1});
  inclusive_sum(view, across(half));
  EXPECT_EQ(to_host(view)[0], my_rank() / 2 + 1);
  MPI_Comm_free(&half);
}

TEST(Across, ContinuesARecurrence) {
  std::mt19937 random(11);
  for (int trial = 0; trial < 20; ++trial) {
    const Span span = random_span(random, 3000);
    const auto a =
        test::tabulate<float>(span.length, [&](auto) { return random() % 2 == 0 ? 1 : -1; });
    auto h = test::tabulate<float>(span.length, [&](auto) { return random() % 5; });
    const auto view = to_device(part(h, span));
    const bool backwards = trial % 2 == 1;
    float last = -1;
    recurrence(to_device(part(a, span)), view, view, init(3), total(last), reverse(backwards),
               world());

    float state = 3;
    for (int k = 0; k < span.length; ++k) {
      const int i = backwards ? span.length - 1 - k : k;
      h[i] = state = a[i] * state + h[i];
    }
    EXPECT_EQ(to_host(view), part(h, span));
    EXPECT_EQ(last, state);
  }
}

TEST(Across, APiecesOverflowDoesNotSpoilAProduct) {
  std::vector<float> values(1000, 7);
  if (my_rank() == 0) values[0] = 0;
  const auto view = to_device(values);
  inclusive_product(view, world());
  EXPECT_EQ(to_host(view), std::vector<float>(1000, 0));
}

}  // namespace
}  // namespace ksscan::mpi_test
