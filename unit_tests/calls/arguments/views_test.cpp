// The kinds of View and instance that users pass. The sweeps only use LayoutStride.
#include <utility>

#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;

template <class Layout, std::size_t... axes>
void expect_every_axis(std::index_sequence<axes...>) {
  constexpr int rank = sizeof...(axes);
  constexpr Order order = std::same_as<Layout, LayoutLeft> ? Order::left : Order::right;
  Cases cases;
  for (int k = -rank; k < rank; ++k) {
    cases.push_back({.extents = {Index{2 + (axes * 5 + rank) % 4}...},
                     .axis = k,
                     .in = {order},
                     .out = {order}});
  }
  for_each_case(cases, [](const Case& scan) {
    Trial trial = make_trial<Sum<int>>(scan);
    const DeviceTrial device(trial);
    const auto view = [&](const Bytes& bytes) {
      return ViewOf<int, rank, Layout>(reinterpret_cast<int*>(bytes.data()) + guard,
                                       scan.extents[axes]...);
    };
    inclusive_sum(view(device.in), view(device.out), axis(scan.axis));
    device.copy_back();
    return trial.mismatch();
  });
}

TEST(Views, EveryRankScansAlongEveryAxis) {
  expect_every_axis<LayoutLeft>(std::make_index_sequence<1>());
  expect_every_axis<LayoutLeft>(std::make_index_sequence<2>());
  expect_every_axis<LayoutRight>(std::make_index_sequence<2>());
  expect_every_axis<LayoutRight>(std::make_index_sequence<3>());
  expect_every_axis<LayoutLeft>(std::make_index_sequence<4>());
  expect_every_axis<LayoutRight>(std::make_index_sequence<5>());
  expect_every_axis<LayoutLeft>(std::make_index_sequence<6>());
  expect_every_axis<LayoutRight>(std::make_index_sequence<7>());
  expect_every_axis<LayoutLeft>(std::make_index_sequence<8>());
}

TEST(Views, TheDefaultAxisIsTheLastInEveryLayout) {
  const auto left = filled(6, 1);
  const auto right = filled(6, 1);
  inclusive_sum(Kokkos::View<int**, LayoutLeft>(left.data(), 2, 3));
  exclusive_sum(Exec(), Kokkos::View<int**, LayoutRight>(right.data(), 2, 3));
  EXPECT_TRUE(holds(left, {1, 1, 2, 2, 3, 3}));
  EXPECT_TRUE(holds(right, {0, 1, 2, 0, 1, 2}));
}

TEST(Views, InputMayBeConstUnmanagedAndLaidOutDifferently) {
  const auto values = to_device<int>({1, 2, 3, 4, 5, 6});
  using Traits = Kokkos::MemoryTraits<Kokkos::Unmanaged | Kokkos::RandomAccess>;
  const Kokkos::View<const int* [3], LayoutRight, Traits> in(values.data(), 2);
  const Kokkos::View<int**, LayoutLeft> out("out", 2, 3);
  inclusive_sum(Exec(), in, out);
  EXPECT_TRUE(holds(out, {1, 4, 3, 9, 6, 15}));
}

TEST(Views, PaddingIsLeftAlone) {
  const Kokkos::View<int**, LayoutLeft> padded(Kokkos::view_alloc("padded", Kokkos::AllowPadding),
                                               1001, 3);
  const Kokkos::View<int*> memory(padded.data(), padded.span());
  Kokkos::deep_copy(memory, 1);
  inclusive_sum(padded);
  const auto pitch = static_cast<Index>(padded.stride(1));
  EXPECT_TRUE(holds(memory, tabulate<int>(memory.extent(0), [&](Index i) {
                      return i % pitch < 1001 ? i / pitch + 1 : 1;
                    })));
}

TEST(Views, ABlockOfAMatrixIsScannedAlone) {
  const auto values = filled(12, 1);
  const Kokkos::View<int**, LayoutRight> matrix(values.data(), 3, 4);
  inclusive_sum(Kokkos::subview(matrix, std::pair(1, 3), std::pair(1, 3)), axis(0), reverse);
  EXPECT_TRUE(holds(values, {1, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1, 1}));
}

TEST(Views, TwoColumnsOfOneMatrixShareNothing) {
  constexpr Index rows = 100'000;
  const auto values = filled(2 * rows, 1);
  const Kokkos::View<int**, LayoutRight> matrix(values.data(), rows, 2);
  exclusive_sum(Kokkos::subview(matrix, Kokkos::ALL, 0), Kokkos::subview(matrix, Kokkos::ALL, 1));
  EXPECT_TRUE(
      holds(values, tabulate<int>(2 * rows, [](Index i) { return i % 2 == 0 ? 1 : i / 2; })));
}

TEST(Views, UnallocatedOnesAreEmpty) {
  int sum = 99;
  inclusive_sum(Kokkos::View<int*>(), total(sum));
  EXPECT_EQ(sum, 0);
}

TEST(Views, OffsetsInPlaceNeverReadTheLastSlot) {
  const auto forward = to_device<int>({1, 2, 3, 99});
  const auto backward = to_device<int>({1, 2, 3, 99});
  const Kokkos::View<int> sum("sum");
  offsets(forward, total(sum));
  offsets(backward, init(10), reverse);
  EXPECT_TRUE(holds(forward, {0, 1, 3, 6}));
  EXPECT_TRUE(holds(sum, {6}));
  EXPECT_TRUE(holds(backward, {16, 15, 13, 10}));
}

TEST(Views, OffsetsInPlaceWorkAlongAnyAxis) {
  const auto values = to_device<int>({1, 2, 3, 4, 99, 99});
  offsets(Kokkos::View<int**, LayoutRight>(values.data(), 3, 2), axis(0));
  EXPECT_TRUE(holds(values, {0, 0, 1, 2, 4, 6}));
}

TEST(Views, LongAndLongLongAreBothSixtyFourBitSums) {
  const auto values = to_device<long long>({1LL << 40, -1});
  inclusive_sum(values);
  EXPECT_TRUE(holds(values, {1LL << 40, (1LL << 40) - 1}));
}

TEST(Alignment, ChangesNoBitOfStridedLines) {
  for (const auto& [lines, length] :
       {std::pair<Index, Index>(4096, 200), {4096, 70}, {4096, 16}, {3520, 1000}, {20000, 450}}) {
    const auto scanned = [&](Index shift) {
      const Index n = lines * length;
      const auto memory = to_device(tabulate<float>(
          shift + n, [&](Index i) { return 1.0 / double((i + 97 - shift) % 97 + 3); }));
      inclusive_sum(
          Kokkos::View<float**, Kokkos::LayoutLeft>(memory.data() + shift, lines, length));
      return slice(memory, shift, shift + n);
    };
    EXPECT_TRUE(holds(scanned(1), to_host(scanned(0)))) << lines << " lines of " << length;
  }
}

template <class... Instance>
void expect_on_the_host(const Instance&... instance) {
  std::vector<double> values(300'000, 1);
  const Kokkos::View<double*, Kokkos::HostSpace> view(values.data(), values.size());
  Plan plan;
  inclusive_sum(instance..., view, explain(plan));
  inclusive_sum(instance..., view);
  Kokkos::fence();
  EXPECT_EQ(plan.path, "host");
  EXPECT_TRUE(values == tabulate<double>(300'000, [](Index i) { return i + 1; }));
}

TEST(Instances, AHostViewIsScannedOnTheHost) { expect_on_the_host(); }

#if defined(KOKKOS_ENABLE_SERIAL)
TEST(Instances, SerialServesBesideTheDefault) { expect_on_the_host(Kokkos::Serial()); }
#endif

}  // namespace
}  // namespace ksscan::test
