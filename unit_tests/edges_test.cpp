// Lengths around every packet, wave and tile, for one line, rows and columns.
#include "support/subjects.hpp"

namespace ksscan::test {
namespace {

using Edges = OnEachSubject;

// A GPU totals tiles 8 MB ahead of those it scans; a CPU needs a few tiles per thread.
Index most_elements(const Subject& subject) {
  const Index bytes = on_gpu && subject.path == Path::tuned ? 20'000'000 : 1'200'000;
  return bytes / std::max<Index>(subject.widest, 2);
}

TEST_P(Edges, OneLine) {
  GetParam().expect_agreement(line_cases(GetParam().item_bytes, most_elements(GetParam())));
}

TEST_P(Edges, Rows) {
  GetParam().expect_agreement(row_cases(GetParam().item_bytes, most_elements(GetParam())));
}

TEST_P(Edges, Columns) {
  GetParam().expect_agreement(column_cases(GetParam().item_bytes, most_elements(GetParam())));
}

KSSCAN_ON_SUBJECTS(Sums, Edges, plain_sums());
KSSCAN_ON_SUBJECTS(Others, Edges, other_subjects());

}  // namespace
}  // namespace ksscan::test
