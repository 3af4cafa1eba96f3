// Every compiled kind on each path, as parameters of a test.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "run.hpp"

namespace ksscan::test {

// Differs between names, and between rounds of --gtest_shuffle.
std::uint64_t seed_of(const std::string& name);

struct Subject {
  std::string name;
  Index item_bytes;  // of the input
  Index widest;      // of input and output
  Path path;
  std::string (*attempt)(const Case& scan, Path path);

  std::uint64_t seed() const { return seed_of(name); }

  // Runs all cases, or a random share of them.
  void expect_agreement(const Cases& cases, int one_in = 1) const;

  friend std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
    return stream << subject.name << '_' << subject.path;
  }
};

// Sums of the twelve types that are compiled into the library.
std::vector<Subject> plain_sums();

// Sums from one type to another, the other built-in operators, and users' own.
std::vector<Subject> other_subjects();

// Tuned subjects with values of each size, for cases too slow to run on all.
std::vector<Subject> tuned_sample();

using OnEachSubject = testing::TestWithParam<Subject>;

#define KSSCAN_ON_SUBJECTS(Prefix, Suite, subjects)                    \
  INSTANTIATE_TEST_SUITE_P(Prefix, Suite, testing::ValuesIn(subjects), \
                           testing::PrintToStringParamName())

}  // namespace ksscan::test
