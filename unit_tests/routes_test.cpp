// The fewest cases that reach every kernel, for slow tools such as compute-sanitizer.
#include "support/subjects.hpp"

namespace ksscan::test {
namespace {

using Routes = OnEachSubject;

TEST_P(Routes, AgreeWithTheReference) {
  GetParam().expect_agreement(route_cases(std::max<Index>(160'000 / GetParam().widest, 8000)));
}

KSSCAN_ON_SUBJECTS(Sums, Routes, plain_sums());
KSSCAN_ON_SUBJECTS(Others, Routes, other_subjects());

}  // namespace
}  // namespace ksscan::test
