// Random rank, axis, layout, type and options against the serial reference.
// --gtest_shuffle --gtest_repeat=N draws new cases each round.
#include "support/subjects.hpp"

namespace ksscan::test {
namespace {

using Differential = OnEachSubject;

TEST_P(Differential, AgreesWithTheReference) {
  const Subject& subject = GetParam();
  subject.expect_agreement(random_cases(50, 200'000 / subject.widest, subject.seed()));
}

KSSCAN_ON_SUBJECTS(Sums, Differential, plain_sums());
KSSCAN_ON_SUBJECTS(Others, Differential, other_subjects());

}  // namespace
}  // namespace ksscan::test
