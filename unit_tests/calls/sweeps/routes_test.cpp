// The fewest cases that reach every kernel, for slow tools such as compute-sanitizer. The tests
// named *Quick* in segments_test, select_test and transform_test complete them.
#include "support/device_trial.hpp"
#include "support/subjects.hpp"

namespace ksscan::test {
namespace {

Cases cases_for(Index item_bytes) {
  reuse_buffers = false;
  return route_cases(
      std::max<Index>((emulated ? 40'000 : 160'000) / item_bytes, emulated ? 2000 : 8000));
}

using TunedRoutes = OnEachSubject;
KSSCAN_ON_SUBJECTS(, TunedRoutes, tuned_sample());

TEST_P(TunedRoutes, AgreeWithTheReference) {
  const Subject& subject = GetParam();
  const auto attempt = [&](const Case& scan) { return subject.attempt(scan, subject.path); };
  for_each_case(cases_for(subject.widest), attempt, 2'000'000);  // all of them
}

template <class K>
void expect_generic_routes() {
  for_each_case(cases_for(sizeof(typename K::In)),
                [](const Case& scan) { return attempt<K>(make_trial<K>(scan), Path::generic); });
}

TEST(GenericRoutes, AgreeWithTheReference) {
  expect_generic_routes<Sum<float>>();
  expect_generic_routes<Kind<Compose, Affine>>();
}

}  // namespace
}  // namespace ksscan::test
