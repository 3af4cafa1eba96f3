// Inputs for the scans in a kernel, and the serial scan that they must equal.
#pragma once

#include <gtest/gtest.h>
#include <ksscan/half.hpp>
#include <ksscan/operators.hpp>

#include <cstddef>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "support/reference.hpp"
#include "support/user_operators.hpp"

namespace ksscan::test {

// Numbers are small integers, so that every bracketing of a float sum gives the same bits.
template <class T>
std::vector<T> random_values(std::size_t count, std::mt19937_64& random) {
  std::vector<T> values(count);
  for (T& value : values) {
    if constexpr (requires { T::from(0); }) value = T::from(random());
    else value = static_cast<T>(static_cast<int>(random() % 21) - 6);
  }
  return values;
}

// The operator of a test, which sets *saw_junk if it can tell that an operand is junk.
template <class Op>
KOKKOS_FUNCTION Op make_operator([[maybe_unused]] int* saw_junk) {
  if constexpr (std::is_same_v<Op, ComposeSealed>) return {saw_junk};
  else return {};
}

template <class Acc>
struct SerialScan {
  std::vector<Acc> outputs;
  std::optional<Acc> total;
};

template <class Acc, class Op, class In>
SerialScan<Acc> serial_scan(const std::vector<In>& in, bool exclusive, bool reverse,
                            std::optional<Acc> running) {
  int saw_junk = 0;
  const Op op = make_operator<Op>(&saw_junk);
  std::vector<Acc> outputs(in.size());
  const auto total = reference_scan(
      exclusive ? Form::exclusive : Form::inclusive, reverse, std::ssize(in),
      [&](Index i) { return static_cast<Acc>(in[i]); },
      [&](Index i, const Acc& x) { outputs[i] = x; }, op, running);
  return {outputs, total};
}

template <class T>
testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& expected) {
  if (got.size() != expected.size()) return testing::AssertionFailure() << "the lengths differ";
  for (std::size_t i = 0; i < got.size(); ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the sign of a zero counts
    if (std::memcmp(&got[i], &expected[i], sizeof(T)) != 0) {
      return testing::AssertionFailure() << "element " << i << " of " << got.size() << " is "
                                         << got[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ksscan::test
