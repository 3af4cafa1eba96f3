// Random rank, axis, layout, type and options against the serial reference.
// --gtest_shuffle --gtest_repeat=N draws new cases each round.
#include "support/subjects.hpp"

namespace ksscan::test {
namespace {

using Differential = OnEachSubject;

TEST_P(Differential, AgreesWithTheReference) {
  std::uint64_t seed =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  for (const char letter : GetParam().name) seed = hash(seed, letter);
  GetParam().expect_agreement(random_cases(100, 200'000 / GetParam().widest, seed));
}

KSSCAN_ON_SUBJECTS(Sums, Differential, plain_sums());
KSSCAN_ON_SUBJECTS(Others, Differential, other_subjects());

}  // namespace
}  // namespace ksscan::test
