#include "run.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <random>
#include <string_view>
#include <tuple>

namespace ksscan::test {
namespace {

thread_local std::string last_words;

// Kokkos aborts on a device fault, and `timeout` ends a hang. Either way the log needs the case.
extern "C" void name_running_case(int signal) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::string describe(const Case& scan) {
  std::ostringstream text;
  text << scan << "\n  in " << Geometry::of(scan.extents, scan.in, scan.seed) << "; out "
       << Geometry::of(scan.extents, scan.out, scan.seed);
  return text.str();
}

// In elements. A launch has a cost of its own, and so has each tile, however empty.
Index cost(const Case& scan) {
  const Index size = Geometry::of(scan.extents, {}, 0).size();
  const Index lines = size / std::max<Index>(scan.length(), 1);
  return 3000 + size + (scan.rank() > 2 ? 300 * lines : 0);
}

Cases sample(Cases cases, Index budget) {
  std::uint64_t key = 0;
  const auto& test = *testing::UnitTest::GetInstance()->current_test_info();
  for (const char letter : std::string_view(test.name())) key = hash(key, letter);
  std::ranges::shuffle(cases, std::mt19937_64(key));
  Cases chosen;
  for (const Case& scan : cases) {
    if (cost(scan) > budget) continue;
    budget -= cost(scan);
    chosen.push_back(scan);
  }
  return chosen.empty() ? Cases{std::ranges::min(cases, {}, cost)} : chosen;
}

}  // namespace

void for_each_case(const Cases& cases, const std::function<std::string(const Case&)>& attempt,
                   Index budget) {
  ASSERT_FALSE(cases.empty());
  for (const int signal : {SIGABRT, SIGTERM}) std::signal(signal, name_running_case);
  int failures = 0;
  for (const Case& scan : emulated ? sample(cases, budget) : cases) {
    last_words = "stopped in " + describe(scan) + '\n';
    std::string failure;
    try {
      failure = attempt(scan);
    } catch (const std::exception& error) {
      failure = describe(scan) + "\n  threw: " + error.what();
    }
    last_words.clear();
    if (failure.empty()) continue;
    ADD_FAILURE() << failure;
    if (++failures == 4) return;
  }
}

std::string verdict(const Trial& trial, const Plan& plan) {
  const std::string mismatch = trial.mismatch();
  return mismatch.empty() ? "" : mismatch + "\n  " + testing::PrintToString(plan);
}

}  // namespace ksscan::test
