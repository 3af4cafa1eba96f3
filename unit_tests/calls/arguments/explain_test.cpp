// What `explain` reports. It reads no element, so these Views need no memory behind them.
#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

template <class T>
Plan plan_for(const Case& scan, Path path) {
  const Kokkos::View<T> first("first");
  const ViewOf<T, 2> view(first.data(), layout_of(Geometry::of(scan.extents, scan.in, 0), 2));
  Plan plan;
  on(path, [&](auto... options) {
    inclusive_sum(view, axis(scan.scan_axis()), explain(plan), options...);
  });
  return plan;
}

TEST(Explain, RunsNothing) {
  const auto values = filled(3, 1);
  int sum = 99;
  Plan plan;
  offsets(values, total(sum), explain(plan));
  EXPECT_TRUE(holds(values, {1, 1, 1}));
  EXPECT_EQ(sum, 99);
  EXPECT_EQ(plan.path, tuned_path);
}

TEST(Explain, NamesThePath) {
  for (const Case& scan : shapes_of(1 << 24)) {
    EXPECT_EQ(plan_for<float>(scan, Path::tuned).path, tuned_path) << scan;
    EXPECT_EQ(plan_for<BFloat16>(scan, Path::tuned).path, tuned_path) << scan;
    EXPECT_EQ(plan_for<float>(scan, Path::generic).path, "generic") << scan;
  }
}

TEST(Explain, CountsOneLaunchOnATunedPathWhateverTheShape) {
  for (const Case& scan : shapes_of(1 << 24)) {
    const Plan plan = plan_for<float>(scan, Path::tuned);
    EXPECT_TRUE(plan.launches == 1 || plan.path == "generic") << scan << ": " << plan;
    EXPECT_GE(plan_for<float>(scan, Path::generic).launches, 1) << scan;
  }
  EXPECT_EQ(plan_for<float>({.extents = {0}}, Path::tuned).launches, 0);
}

#if defined(KOKKOS_ENABLE_HIP)
TEST(Explain, SaysThatRowsUseRocprim) {
  const Case rows{.extents = {1000, 4096}};
  for (const Plan& plan :
       {plan_for<float>(rows, Path::tuned), plan_for<BFloat16>(rows, Path::tuned)}) {
    EXPECT_NE(plan.kernel.find("rocprim::block_scan"), std::string::npos) << plan;
  }
}
#endif

// No stride joins the batch axes, so each tile would hold only eight lines.
TEST(Explain, GivesEachLineAThreadOnAGpuForTwoToThe30Batches) {
  const Kokkos::View<std::uint8_t> first("first");
  const Kokkos::View<std::uint8_t*****, Kokkos::LayoutStride> view(
      first.data(), Kokkos::LayoutStride(1 << 30, 32, 2, 15, 2, 7, 2, 3, 2, 1));
  Plan plan;
  inclusive_sum(view, explain(plan));
  EXPECT_EQ(plan.kernel == "a thread per line", on_gpu) << plan;
}

// A sum that wraps does not depend on signedness, so both take the library's kernels.
template <class T>
using TypesOfSum = impl::Types<impl::Signature<impl::Form::inclusive, Kokkos::View<T*>, Plus>>;
static_assert(std::same_as<TypesOfSum<std::int8_t>::Acc, std::uint8_t>);
static_assert(std::same_as<TypesOfSum<int>::In, TypesOfSum<unsigned>::In>);
static_assert(std::same_as<TypesOfSum<long long>::Out, std::uint64_t>);

TEST(Explain, PlansPrint) {
  EXPECT_EQ(testing::PrintToString(Plan{"host", "rows", 2, 512}),
            "host path: rows; 2 launches, 512 bytes of scratch");
}

// A GPU's tile publishes a total for each of its columns. AMD's tiles are small, and a strip that
// starts within a cache line must be wide.
template <class T>
bool takes_an_eighth(const Case& scan, const Plan& plan) {
  const bool aligned = scan.extents[0] * sizeof(T) % 128 == 0;
  return scan.in.order == Order::left && (plan.path == "hip" || (plan.path == "cuda" && !aligned));
}

template <class T>
void expect_little_scratch(Path path) {
  constexpr Index n = Index{1} << 28;
  Cases cases = shapes_of(n);
  for (Index lines = 2; lines < n / 2; lines = lines * 3 / 2) {
    for (const Index count : {lines, lines / 128 * 128 + 128}) {
      cases.push_back({.extents = {count, n / count}});
      cases.push_back({.extents = {count, n / count}, .in = {Order::left}});
    }
  }
  for (const Case& scan : cases) {
    const Plan plan = plan_for<T>(scan, path);
    EXPECT_LT(plan.scratch_bytes, n * sizeof(T) / (takes_an_eighth<T>(scan, plan) ? 8 : 100))
        << sizeof(T) << "-byte items, " << scan
        << (scan.in.order == Order::left ? ", LayoutLeft: " : ": ") << plan;
  }
}

KSSCAN_ON_EACH_PATH(ExtraMemory);

TEST_P(ExtraMemory, IsASmallShareOfALargeDenseInput) {
  expect_little_scratch<std::uint8_t>(GetParam());
  expect_little_scratch<BFloat16>(GetParam());
  expect_little_scratch<float>(GetParam());
  expect_little_scratch<double>(GetParam());
}

TEST_P(ExtraMemory, FitsTheCacheAtAnyPitch) {
  constexpr Index n = Index{1} << 29;
  for (Index lines = 3; lines < n / 2; lines = (lines * 3 / 2) | 1) {
    const Case scan{.extents = {lines, n / lines}, .in = {Order::left}};
    EXPECT_LT(plan_for<BFloat16>(scan, GetParam()).scratch_bytes, impl::max_cached_bytes) << scan;
    EXPECT_LT(plan_for<float>(scan, GetParam()).scratch_bytes, impl::max_cached_bytes) << scan;
  }
}

}  // namespace
}  // namespace ksscan::test
