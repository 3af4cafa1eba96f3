// Runs trials through the public calls. The kernels for each kind are compiled once, in runs/.
#pragma once

#include <gtest/gtest.h>
#include <ksscan/plan.hpp>

#include <functional>
#include <string>

#include "case_lists.hpp"
#include "kinds.hpp"
#include "trial.hpp"

namespace ksscan::test {

inline constexpr bool on_gpu =
    !Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible;

// What `explain` calls the path of the default execution space.
#if defined(KOKKOS_ENABLE_CUDA)
inline constexpr const char* tuned_path = "cuda";
#elif defined(KOKKOS_ENABLE_HIP)
inline constexpr const char* tuned_path = "hip";
#else
inline constexpr const char* tuned_path = on_gpu ? "generic" : "host";
#endif

// The emulator scans about a million elements a second.
#if defined(KSSCAN_EMULATED)
inline constexpr bool emulated = true;
#else
inline constexpr bool emulated = false;
#endif

// A test's number of elements, cut down for the emulator.
constexpr Index sized(Index elements) { return emulated ? elements / 32 : elements; }

enum class Path : unsigned char { tuned, generic };

inline std::ostream& operator<<(std::ostream& stream, Path path) {
  return stream << (path == Path::tuned ? "tuned" : "generic");
}

template <class K>
Plan run(Trial& trial, Path path);

// Runs `attempt`, which returns what went wrong, on each case. It stops after a few failures. On
// the emulator it runs a sample, seeded by the test's name, that is worth about `budget` elements.
void for_each_case(const Cases& cases, const std::function<std::string(const Case&)>& attempt,
                   Index budget = 150'000);

// The mismatch of a trial that has run, with the plan that it took.
std::string verdict(const Trial& trial, const Plan& plan);

template <class K>
std::string attempt(Trial trial, Path path) {
  if (std::same_as<typename K::Op, LogAddExp>) trial.tolerance = 1e-9;
  const Plan plan = run<K>(trial, path);
  return verdict(trial, plan);
}

// The fixture of tests that run on both paths.
using OnEachPath = testing::TestWithParam<Path>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define KSSCAN_ON_EACH_PATH(Suite)                                               \
  using Suite = OnEachPath;                                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Path::tuned, Path::generic), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ksscan::test
