#include "run.hpp"

#include <unistd.h>

#include <csignal>
#include <exception>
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

}  // namespace

void for_each_case(const Cases& cases, const std::function<std::string(const Case&)>& attempt) {
  ASSERT_FALSE(cases.empty());
  for (const int signal : {SIGABRT, SIGTERM}) std::signal(signal, name_running_case);
  int failures = 0;
  for (const Case& scan : cases) {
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
