// Segments and keys along any axis of a View of rank 3.
#include <numeric>
#include <utility>

#include "support/bracketing.hpp"
#include "support/tensor.hpp"

namespace ksscan::test {
namespace {

auto small_numbers(std::mt19937& random) {
  return [&random] { return static_cast<int>(random() % 19) - 9; };
}

TEST(BatchedSegments, HaveAnInitAndATotalForEachLineAndSegment) {
  for_random_scans(true, [](const TensorScan& scan, std::mt19937& random) {
    const auto draw = small_numbers(random);
    Tensor<float> in(scan.extents, scan.layout, draw);
    Tensor<float> out(scan.extents, scan.layout.or_another(random), draw);
    Tensor<float> seeds(scan.ends(), scan.layout.or_another(random), draw);
    Tensor<float> totals(scan.ends(), scan.layout.or_another(random), draw);
    on(random() % 4 == 0 ? Path::generic : Path::tuned, [&](auto... path) {
      exclusive_sum(in.view(), out.view(), axis(scan.axis), reverse(scan.reverse),
                    segments(to_device(scan.offsets)), init(seeds.view()), total(totals.view()),
                    path...);
    });

    scan.for_each_segment([&](const Extents& end, const std::vector<Extents>& elements) {
      float sum = seeds[end];
      for (const Extents& at : elements) out[at] = std::exchange(sum, sum + in[at]);
      totals[end] = sum;
    });
    EXPECT_TRUE(out.agrees());
    EXPECT_TRUE(totals.agrees());
  });
}

// Calls use(keys) with one key for each index of the axis or for each element, which is expected to
// scan `data` in place. `scan_run` does that to one run of equal keys.
template <class Use, class ScanRun>
void check_keys(const TensorScan& scan, std::mt19937& random, Tensor<float>& data, Use use,
                ScanRun scan_run) {
  const bool shared = random() % 2 == 0;
  const Index run = log_uniform(random, scan.length());
  Tensor<short> labels(shared ? scan.along({1, 1, 1}, scan.length()) : scan.extents,
                       scan.layout.or_another(random), [&] { return random() % run == 0; });
  const auto view = labels.view();
  if (shared) {
    use(keys(Kokkos::View<short*, Kokkos::LayoutStride>(
        view.data(), Kokkos::LayoutStride(scan.length(), view.stride(scan.axis)))));
  } else {
    use(keys(view));
  }

  scan.for_each_segment([&](const Extents& /*end*/, const std::vector<Extents>& line) {
    std::vector<float> values;
    for (std::size_t i = 0; i < line.size(); ++i) {
      values.push_back(data[line[i]]);
      if (i + 1 < line.size() && labels[line[i + 1]] == labels[line[i]]) continue;
      scan_run(values);
      for (std::size_t k = 0; k < values.size(); ++k)
        data[line[i + 1 - values.size() + k]] = values[k];
      values.clear();
    }
  });
  EXPECT_TRUE(data.agrees());
}

TEST(BatchedKeys, RunAlongTheAxisOrHaveTheExtentsOfTheInput) {
  for_random_scans(false, [](const TensorScan& scan, std::mt19937& random) {
    Tensor<float> data(scan.extents, scan.layout, small_numbers(random));
    const auto use = [&](const auto& restart) {
      inclusive_sum(data.view(), axis(scan.axis), reverse(scan.reverse), restart);
    };
    check_keys(scan, random, data, use,
               [](std::vector<float>& x) { std::partial_sum(x.begin(), x.end(), x.begin()); });
  });
}

TEST(BatchedKeys, NeedNoMaskOnATunedPath) {
  const Kokkos::LayoutStride rows(1 << 20, 2, 1, 2, 2, 1);
  Plan plan;
  inclusive_sum(Tensor<float>::View("values", rows), axis(2), reverse(false),
                keys(Tensor<short>::View("keys", rows)), explain(plan));
  EXPECT_TRUE(plan.path == "generic" || (plan.launches == 1 && plan.scratch_bytes < 1 << 16))
      << plan;
}

TEST(BatchedKeys, KeepTheBitsOfReproducible) {
  for_random_scans(false, [](const TensorScan& scan, std::mt19937& random) {
    Tensor<float> data(scan.extents, scan.layout,
                       [&] { return 1e-9 * static_cast<double>(random()); });
    const auto use = [&](const auto& restart) {
      inclusive_sum(data.view(), axis(scan.axis), reverse(scan.reverse), restart, reproducible);
    };
    check_keys(scan, random, data, use,
               [](std::vector<float>& x) { bracketed_sum(x.data(), std::ssize(x)); });
  });
}

TEST(BatchedSegments, MayHaveNoLines) {
  const Kokkos::View<float**> none("none", 0, 10);
  const auto guard = filled(2, 7.0F);
  inclusive_sum(none, segments(to_device<int>({0, 4, 10})),
                total(Kokkos::View<float**>(guard.data(), 0, 2)));
  EXPECT_TRUE(holds(guard, {7, 7}));
}

TEST(BatchedSegments, NameTheExtentsThatDoNotFit) {
  const Kokkos::View<float**> in("in", 4, 3), few("few", 1, 3), narrow("narrow", 2, 2);
  const auto rows = segments(to_device<int>({0, 1, 4}, "rows"));
  const auto message = [&](const auto&... options) {
    const std::string text = thrown_by([&] { inclusive_sum(in, axis(0), options...); });
    return text.substr(text.find(' ') + 1);
  };
  EXPECT_EQ(message(rows, total(few)),
            R"(total "few" has extents (1, 3) but needs (2, 3), as segments "rows" has (3))");
  EXPECT_EQ(message(rows, total(narrow)),
            R"(total "narrow" has extents (2, 2) but needs (2, 3), as in "in" has (4, 3))");
  EXPECT_EQ(message(keys(filled(3, 0, "short"))),
            R"(keys "short" has extents (3) but needs (4), as in "in" has (4, 3))");
  EXPECT_EQ(message(keys(few)),
            R"(keys "few" has extents (1, 3) but needs (4, 3), as in "in" has (4, 3))");
  EXPECT_EQ(
      message(segments(to_device<int>({0, 3}, "columns")), checked),
      R"(segments "columns" must start at 0, never fall, and end at 4, the length of in "in", but offset 1 is 3)");
}

}  // namespace
}  // namespace ksscan::test
