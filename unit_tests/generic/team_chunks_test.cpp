// The generic path's team kernel, which dispatch picks only on devices, on whatever is at hand.
#include <ksscan/impl_generic/teams.hpp>

#include <algorithm>
#include <bit>

#include "support/device_trial.hpp"
#include "support/run.hpp"

namespace ksscan::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

// An inclusive sum of each row, in chunks of 100.
template <class T>
void sum_in_teams(Trial& trial) {
  namespace generic_path = impl::generic_path;
  using Problem = impl::ArrayProblem<T, Plus, impl::ThisFile>;
  const DeviceTrial device(trial);
  const Index lines = trial.scan.extents[0];
  const Index length = trial.scan.length();
  const impl::Layout layout{.stride = {length}};

  Problem problem{.shape = {length, lines, 1, {lines}}, .source = {}, .sink = {}, .op = {}};
  problem.source.memory = {view_of<T, 2>(device.in, trial.in.geometry).data(), layout};
  problem.source.common_seed = impl::neutral<Plus, T>();
  problem.sink.memory = {view_of<T, 2>(device.out, trial.out.geometry).data(), layout};

  const generic_path::Chunks chunks{100, impl::divide_up<Index>(length, 100)};
  const Kokkos::View<generic_path::CarryOf<Problem>*> slots("totals", lines * chunks.count);
  const generic_path::Totals<Plus, generic_path::CarryOf<Problem>> totals{
      slots.data(), lines, chunks.count - 1, 4, {}};
  const auto threads = static_cast<unsigned>(std::min(Exec().concurrency(), 8));
  const auto visit = [&](generic_path::Pass pass) {
    generic_path::visit_in_teams("test", Exec(), static_cast<int>(std::bit_floor(threads)),
                                 generic_path::TeamChunk<Problem>{problem, chunks, totals, pass});
  };
  visit(generic_path::Pass::total);
  generic_path::fold_levels("test", Exec(), totals);
  visit(generic_path::Pass::scan);
  device.copy_back();
}

TEST(TeamChunks, AgreeWithTheReference) {
  for (const Index length : {1, 7, 100, 101, 1600, 1701, 6543}) {
    Trial reals = make_trial<Sum<float>>({.extents = {3, length}});
    sum_in_teams<float>(reals);
    EXPECT_EQ(reals.mismatch(), "");
    Trial integers = make_trial<Sum<int>>({.extents = {3, length}});
    sum_in_teams<int>(integers);
    EXPECT_EQ(integers.mismatch(), "");
  }
}

TEST(TeamChunks, KeepNegativeZeroUntilAPositiveOne) {
  Trial trial = make_trial<Sum<float>>(
      {.extents = {20, 300}}, [](Index line, Index i) { return i == 13 * line ? 0.0F : -0.0F; });
  sum_in_teams<float>(trial);
  EXPECT_EQ(trial.mismatch(), "");
}

}  // namespace
}  // namespace ksscan::test
