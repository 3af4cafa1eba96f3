// Random calls, types, options, layouts, sizes and thread counts against the serial reference.
// --gtest_shuffle --gtest_repeat=N draws new cases each round.
#include "support/invoke.hpp"
#include "support/subjects.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr Index most_drawn_bytes = 2'400'000;

using Differential = OnEachSubject;

TEST_P(Differential, AgreesWithTheReference) {
  const Subject& subject = GetParam();
  const Index most = most_drawn_bytes / std::max<Index>(subject.widest, 4);
  // The generic path has its other Extras below.
  subject.expect_agreement(subject.path == Path::tuned
                               ? with_all_extras(random_cases(250, most, subject.seed()))
                               : random_cases(50, most, subject.seed()));
}

KSSCAN_ON_SUBJECTS(Sums, Differential, plain_sums());
KSSCAN_ON_SUBJECTS(Others, Differential, other_subjects());

// The calls and options below compile kernels of their own, so each takes one or two kinds.

Cases drawn_cases(int max_rank = 8) {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  return with_all_extras(random_cases(200, most_drawn_bytes / 4, seed_of(name), max_rank));
}

template <class K, int rank = 8, int end_rank = rank - 1, class Calls = ViewCalls, class... Options>
std::string attempt_with(const Case& scan, const Options&... options) {
  Trial trial = make_trial<K>(scan);
  const Plan plan =
      Invocation<K, rank, end_rank, true, Calls>(trial)(instance_for(scan), options...);
  return verdict(trial, plan);
}

template <class K, class... Options>
void expect_agreement_with(const Options&... options) {
  for_each_case(drawn_cases(), [&](const Case& scan) { return attempt_with<K>(scan, options...); });
}

TEST(DifferentialOptions, Generic) { expect_agreement_with<Sum<std::int16_t>>(generic); }
TEST(DifferentialOptions, Sequential) { expect_agreement_with<Sum<float>>(sequential); }
TEST(DifferentialOptions, Reproducible) { expect_agreement_with<Sum<float>>(reproducible); }
TEST(DifferentialOptions, ReproducibleAndGeneric) {
  expect_agreement_with<Sum<float>>(reproducible, generic);
}
TEST(DifferentialOptions, AccumulateIn) { expect_agreement_with<Sum<Half>>(accumulate_in<double>); }
TEST(DifferentialOptions, Checked) { expect_agreement_with<Sum<int, std::int64_t>>(checked); }

TEST(DifferentialOptions, Segments) {
  for_each_case(drawn_cases(), [](const Case& drawn) {
    const Case scan = with_any_segments(drawn);
    return attempt_with<Sum<std::int16_t>, 8, 8>(scan, segments(to_device(scan.segments)));
  });
}

TEST(DifferentialOptions, Keys) {
  for_each_case(drawn_cases(), [](const Case& drawn) {
    Case scan = with_any_segments(drawn);
    scan.extras = scan.has_init() ? Extras::common_init : Extras::none;
    std::vector<int> numbers;
    for (const Index end : scan.segments) numbers.resize(end, static_cast<int>(end));
    return attempt_with<Kind<Maximum, double>, 8, 8>(scan, keys(to_device(numbers)));
  });
}

// With a factor of 1 it is a sum. Other factors have tests of their own.
struct RecurrenceCalls {
  template <Form form, class... Args>
  static void call(Plus /*op*/, const Args&... args) {
    if constexpr (form == Form::inclusive) recurrence(1.0F, args...);
  }
};

TEST(DifferentialCalls, Recurrence) {
  for_each_case(drawn_cases(), [](Case scan) {
    scan.form = Form::inclusive;
    return attempt_with<Sum<float>, 8, 7, RecurrenceCalls>(scan);
  });
}

template <class T>
struct StoreInLine {
  ViewOf<T, 1> out;

  KOKKOS_FUNCTION void operator()(Index i, const T& value) const { out(i) = value; }
};

struct TransformCalls {
  template <Form form, class Op, class In, class Out, class Axis, class... Options>
  static void call(const Op& op, const In& in, const Out& out, Axis /*axis*/,
                   const Options&... options) {
    const StoreInLine<typename Out::value_type> store{out};
    if constexpr (form == Form::inclusive) {
      transform_inclusive_scan(in.size(), in, store, op, options...);
    } else if constexpr (form == Form::exclusive) {
      transform_exclusive_scan(in.size(), in, store, op, options...);
    }
  }
};

TEST(DifferentialCalls, Transform) {
  for_each_case(drawn_cases(1), [](Case scan) {
    if (scan.form == Form::offsets) scan.form = Form::exclusive;
    return attempt_with<Sum<int>, 1, 0, TransformCalls>(scan);
  });
}

struct ExclusiveSumBody {
  ViewOf<float, 1> in;
  ViewOf<float, 1> out;

  KOKKOS_FUNCTION void operator()(Index i, float& sum, bool final) const {
    const float x = in(i);
    if (final) out(i) = sum;
    sum += x;
  }
};

TEST(DifferentialCalls, ParallelScan) {
  for_each_case(drawn_cases(1), [](Case scan) {
    scan.form = Form::exclusive;
    scan.reverse = false;
    scan.extras = scan.has_total() ? Extras::total : Extras::none;
    Trial trial = make_trial<Sum<float>>(scan);
    const DeviceTrial device(trial);
    const Kokkos::RangePolicy<Exec> range(instance_for(scan), 0, scan.length());
    const ExclusiveSumBody body{view_of<float, 1>(device.in, trial.in.geometry),
                                view_of<float, 1>(device.out, trial.out.geometry)};
    const auto result = view_of<float, 0>(device.total, trial.total.geometry);
    if (scan.has_total()) ksscan::parallel_scan(range, body, result);
    else ksscan::parallel_scan(range, body);
    device.copy_back();
    return trial.mismatch();
  });
}

TEST(DifferentialCalls, Selection) {
  for_each_case(drawn_cases(1), [](const Case& scan) -> std::string {
    const Index n = scan.length();
    const std::uint64_t rarity = 1 + scan.seed % 4 * (scan.seed % 97);
    const auto flags = tabulate<int>(n, [&](Index i) { return hash(scan.seed, i) % rarity == 0; });
    const Index first = scan.has_init() ? 3 : 0;
    std::vector<Index> wanted(first, -1);
    for (Index k = 0; k < n; ++k) {
      if (const Index i = scan.reverse ? n - 1 - k : k; flags[i] != 0) wanted.push_back(i);
    }
    const Index wanted_count = std::ssize(wanted);
    wanted.resize(first + n + guard, -1);

    const auto out = filled<Index>(std::ssize(wanted), -1);
    Index count = -1;
    const auto options =
        std::tuple(instance_for(scan), reverse(scan.reverse), init(first), total(count));
    std::apply(
        [&](const auto&... all) {
          if (scan.in_place) select_indices(n, to_device(flags), out, all...);
          else compact(n, to_device(flags), StoreInLine<Index>{out}, all...);
        },
        options);
    const testing::AssertionResult agrees = holds(out, wanted);
    if (agrees && count == wanted_count) return "";
    return testing::PrintToString(scan) + ": counted " + std::to_string(count) + "; " +
           agrees.message();
  });
}

}  // namespace
}  // namespace ksscan::test
