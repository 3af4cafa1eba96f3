// Lengths around every packet, wave and tile, for one line, rows and columns.
#include "support/subjects.hpp"

namespace ksscan::test {
namespace {

// More than 32 tiles on a GPU, and a few for each thread on a CPU.
Index most_elements(const Subject& subject) {
  const Index bytes = on_gpu && subject.path == Path::tuned ? 2'400'000 : 1'200'000;
  return bytes / std::max<Index>(subject.widest, 2);
}

void sweep(const Subject& subject, Cases (*list)(Index, Index), int one_in) {
  subject.expect_agreement(list(subject.item_bytes, most_elements(subject)), one_in);
}

using SumEdges = OnEachSubject;
KSSCAN_ON_SUBJECTS(, SumEdges, plain_sums());

TEST_P(SumEdges, OneLine) { sweep(GetParam(), line_cases, 1); }

TEST_P(SumEdges, RowsAndColumns) {
  for (const auto list : {row_cases, column_cases}) {
    sweep(GetParam(), list, GetParam().path == Path::tuned ? 1 : 4);
  }
}

// These share their tiling with the sums, so each takes a different part of the cases.
using OtherEdges = OnEachSubject;
KSSCAN_ON_SUBJECTS(, OtherEdges, other_subjects());

TEST_P(OtherEdges, EveryShape) {
  for (const auto list : {line_cases, row_cases, column_cases}) {
    sweep(GetParam(), list, GetParam().path == Path::tuned ? 2 : 5);
  }
}

using FullDevice = OnEachSubject;
KSSCAN_ON_SUBJECTS(, FullDevice, tuned_sample());

// A CPU has no further routes at this size, so one case will do.
TEST_P(FullDevice, EveryShape) {
  const Cases cases =
      emulated ? shapes_of(300'000 / GetParam().widest) : device_filling_cases(GetParam().widest);
  GetParam().expect_agreement(on_gpu ? cases : Cases{cases[GetParam().seed() % cases.size()]});
}

}  // namespace
}  // namespace ksscan::test
