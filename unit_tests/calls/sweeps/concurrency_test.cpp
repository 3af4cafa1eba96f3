// Host threads that call at once, and calls queued behind each other without a fence.
#include <latch>
#include <thread>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr int callers = 4;
constexpr int rounds = on_gpu && !emulated ? 100 : 12;

// Each round scans the last one's output, so one wrong carry spoils the rest. Lengths differ
// between callers and rounds, and the cached scratch has to grow on the way.
class Caller {
 public:
  explicit Caller(int number)
      : wanted_(tabulate<unsigned>(sized(400'000 + 50'001 * number),
                                   [&](Index i) { return hash(number, i); })),
        values_(to_device(wanted_)) {}

  void scan(const Exec& exec, Path path) {
    for (int round = 0; round < rounds; ++round) {
      const auto part = slice(values_, 0, length(round));
      on(path, [&](auto... options) {
        if (round % 4 == 3) inclusive_sum(exec, part, total(totals_.emplace_back()), options...);
        else inclusive_sum(exec, part, options...);
      });
    }
    exec.fence();
  }

  void verify() {
    std::vector<unsigned> totals;
    for (int round = 0; round < rounds; ++round) {
      const auto load = [&](Index i) { return wanted_[i]; };
      const auto store = [&](Index i, unsigned sum) { wanted_[i] = sum; };
      const auto sum =
          reference_scan<unsigned>(Form::inclusive, false, length(round), load, store, Plus{}, 0U);
      if (round % 4 == 3) totals.push_back(*sum);
    }
    EXPECT_TRUE(holds(values_, wanted_));
    EXPECT_EQ(totals_, totals);
  }

 private:
  Index length(int round) const { return std::ssize(wanted_) >> (rounds - 1 - round) % 6; }

  std::vector<unsigned> wanted_;
  Kokkos::View<unsigned*> values_;
  std::vector<unsigned> totals_;
};

// Callers share the instances in turn.
void call_at_once(const std::vector<Exec>& instances, Path path) {
  std::vector<Caller> all;
  all.reserve(callers);
  for (int number = 0; number < callers; ++number) all.emplace_back(number);

  std::latch ready(callers);
  std::vector<std::thread> threads;
  threads.reserve(callers);
  for (int number = 0; number < callers; ++number) {
    threads.emplace_back([&, number] {
      ready.arrive_and_wait();
      EXPECT_NO_THROW(all[number].scan(instances[number % instances.size()], path));
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (Caller& caller : all) caller.verify();
}

KSSCAN_ON_EACH_PATH(HostThreads);

TEST_P(HostThreads, MayShareAnInstance) { call_at_once({Exec()}, GetParam()); }

TEST_P(HostThreads, MayHaveAnInstanceEach) {
  const std::vector weights(std::min(callers, Exec().concurrency()), 1);
  call_at_once(Kokkos::Experimental::partition_space(Exec(), weights), GetParam());
}

}  // namespace
}  // namespace ksscan::test
