// Scans of more than 2^32 elements, which need a little over 4 GiB, and of 2^27 floats.
#include "support/views.hpp"

namespace ksscan::test {
namespace {

using Range = Kokkos::RangePolicy<Kokkos::IndexType<Index>>;
using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;

// The bytes are seen as blocks, of a size that no tile lines up with.
constexpr Index width = 4099;
constexpr Index blocks = (Index{1} << 32) / width + 300;

// Ones, with a two at the start of every line or block. Sums of ones alone would hide a carry that
// is lost at a multiple of 256.
void fill(const Kokkos::View<std::uint8_t*>& bytes, Index twos, Index spacing) {
  Kokkos::parallel_for(
      "ones", Range(0, blocks), KOKKOS_LAMBDA(Index block) {
        std::uint8_t* const first = &bytes(block * width);
        for (Index i = 0; i < width; ++i) first[i] = 1;
      });
  Kokkos::parallel_for("twos", Range(0, twos), KOKKOS_LAMBDA(Index k) { bytes(k * spacing) = 2; });
}

// Element i of a block must hold 2 + per_block * block + per_item * i. Gives `blocks` if all do.
Index first_wrong_block(const Kokkos::View<std::uint8_t*>& bytes, Index per_block, int per_item) {
  Index result = 0;
  Kokkos::parallel_reduce(
      "check", Range(0, blocks),
      KOKKOS_LAMBDA(Index block, Index & first_wrong) {
        const std::uint8_t* const first = &bytes(block * width);
        auto wanted = static_cast<std::uint8_t>(2 + per_block * block);
        std::uint8_t differences = 0;
        for (Index i = 0; i < width; ++i, wanted += per_item) differences |= first[i] ^ wanted;
        first_wrong = Kokkos::min(first_wrong, differences != 0 ? block : Index{blocks});
      },
      Kokkos::Min<Index>(result));
  return result;
}

KSSCAN_ON_EACH_PATH(Large);

TEST_P(Large, LinesAndBatchesGoPastTwoToThe32) {
  const Kokkos::View<std::uint8_t*> bytes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bytes"),
                                          blocks * width);
  on(GetParam(), [&](auto... path) {
    fill(bytes, blocks, width);
    inclusive_sum(bytes, path...);
    EXPECT_EQ(first_wrong_block(bytes, width + 1, 1), blocks) << "one line";

    fill(bytes, blocks, width);
    inclusive_sum(Kokkos::View<std::uint8_t**, LayoutRight>(bytes.data(), blocks, width), path...);
    EXPECT_EQ(first_wrong_block(bytes, 0, 1), blocks) << "rows";

    // A thread for each of these columns would keep a CPU busy for minutes.
    const bool on_cpu = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
    if (on_cpu && GetParam() != Path::tuned) return;
    fill(bytes, width, 1);
    inclusive_sum(Kokkos::View<std::uint8_t**, LayoutLeft>(bytes.data(), width, blocks), path...);
    EXPECT_EQ(first_wrong_block(bytes, 1, 0), blocks) << "columns";
  });
}

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
Index count_wrong_batches(const Kokkos::View<std::uint64_t*>& batches) {
  Index wrong = 0;
  Kokkos::parallel_reduce(
      "check", Range(0, batches.size()),
      KOKKOS_LAMBDA(Index k, Index & sum) { sum += batches(k) != 0x0101010201010201U; }, wrong);
  return wrong;
}

// Each batch is two lines of two bytes, in a word of ones.
TEST(LargeBatches, TwoToThe30ThatNoStrideJoins) {
  const Kokkos::View<std::uint64_t*> batches("batches", 1 << 30);
  Kokkos::deep_copy(batches, 0x0101010101010101U);
  inclusive_sum(Kokkos::View<std::uint8_t***, Kokkos::LayoutStride>(
      reinterpret_cast<std::uint8_t*>(batches.data()),
      Kokkos::LayoutStride(1 << 30, 8, 2, 3, 2, 1)));
  EXPECT_EQ(count_wrong_batches(batches), 0);
}
#endif

// A little over 2^31 items, in rows or runs of which the last starts past 2^31. Two cores would
// take half a minute.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
constexpr Index boundary = (Index{1} << 31) + 5;
constexpr Index items = boundary + 1000;

struct Side {
  KOKKOS_FUNCTION int operator()(Index i) const { return i < boundary; }
};

// Keeps what a call tells it of the last index.
struct KeepLast {
  Kokkos::View<Index*> seen;

  KOKKOS_FUNCTION void operator()(Index place, Index i) const {
    if (i == items - 1) seen(0) = place;
    if (i == boundary - 1) seen(1) = place;
  }
  KOKKOS_FUNCTION void operator()(Index run, Index first, Index sum) const {
    seen(run) = first + sum;
  }
};

struct AllButOne {
  KOKKOS_FUNCTION bool operator()(Index i) const { return i != boundary; }
};

TEST(LargeAlgorithms, GoPastTwoToThe31) {
  const auto three = filled<Index>(3, -1);
  const KeepLast last{filled<Index>(2, -1)};
  group_by(items, Side{}, three, last);
  EXPECT_TRUE(holds(three, {0, 1000, items}));
  EXPECT_TRUE(holds(last.seen, {999, items - 1}));

  runs(items, Side{}, three);
  EXPECT_TRUE(holds(three, {0, boundary, items}));
  reduce_by_key(items, Side{}, AllButOne{}, last, Plus{});
  EXPECT_TRUE(holds(last.seen, {boundary, items - 1}));

  Index left = 0;
  fill_holes(items, AllButOne{}, last, total(left));
  EXPECT_EQ(left, items - 1);
  EXPECT_EQ(to_host(last.seen)[0], boundary);

  const Kokkos::View<std::uint8_t*> rows(Kokkos::view_alloc(Kokkos::WithoutInitializing, "rows"),
                                         items);
  const auto row_map = to_device<Index>({0, 0, boundary, items});
  expand(row_map, rows);
  reduce(rows, three, Plus{}, segments(row_map));
  EXPECT_TRUE(holds(three, {0, boundary, 2000}));
}
#endif

TEST_P(Large, TwoToThe27FloatOnesEndAtTwoToThe27) {
  constexpr Index n = Index{1} << 27;
  const Kokkos::View<float*> ones("ones", n);
  Kokkos::deep_copy(ones, 1.0F);
  float sum = 0;
  on(GetParam(), [&](auto... path) { inclusive_sum(ones, total(sum), path...); });
  EXPECT_EQ(sum, 0x1p27F);
  EXPECT_TRUE(holds(slice(ones, n - 1, n), {0x1p27F}));
}

}  // namespace
}  // namespace ksscan::test
