#include "subjects.hpp"

#include <algorithm>
#include <cstdint>
#include <set>

namespace ksscan::test {
namespace {

template <class K>
void add(std::vector<Subject>& subjects, const char* name) {
  constexpr Index item_bytes = sizeof(typename K::In);
  constexpr Index widest = std::max<Index>(item_bytes, sizeof(typename K::Out));
  for (const Path each : {Path::tuned, Path::generic}) {
    subjects.push_back({name, item_bytes, widest, each, [](const Case& scan, Path path) {
                          return attempt<K>(make_trial<K>(scan), path);
                        }});
  }
}

}  // namespace

std::uint64_t seed_of(const std::string& name) {
  std::uint64_t bits =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  for (const char letter : name) bits = hash(bits, letter);
  return bits;
}

void Subject::expect_agreement(const Cases& cases, int one_in) const {
  const std::uint64_t key = seed();
  Cases chosen;
  for (std::size_t k = 0; k < cases.size(); ++k) {
    if (hash(key, k) % one_in == 0) chosen.push_back(cases[k]);
  }
  for_each_case(chosen, [&](const Case& scan) { return attempt(scan, path); });
}

std::vector<Subject> plain_sums() {
  std::vector<Subject> subjects;
  add<Sum<Half>>(subjects, "half");
  add<Sum<BFloat16>>(subjects, "bf16");
  add<Sum<float>>(subjects, "float");
  add<Sum<double>>(subjects, "double");
  add<Sum<std::int8_t>>(subjects, "int8");
  add<Sum<std::uint8_t>>(subjects, "uint8");
  add<Sum<std::int16_t>>(subjects, "int16");
  add<Sum<std::uint16_t>>(subjects, "uint16");
  add<Sum<std::int32_t>>(subjects, "int32");
  add<Sum<std::uint32_t>>(subjects, "uint32");
  add<Sum<std::int64_t>>(subjects, "int64");
  add<Sum<std::uint64_t>>(subjects, "uint64");
  return subjects;
}

std::vector<Subject> other_subjects() {
  std::vector<Subject> subjects;
  add<Sum<std::uint8_t, std::uint64_t>>(subjects, "uint8_to_uint64");
  add<Sum<bool, int>>(subjects, "bool_to_int");
  add<Sum<std::int32_t, std::int64_t>>(subjects, "int32_to_int64");
  add<Sum<BFloat16, float>>(subjects, "bf16_to_float");
  add<Sum<Kokkos::complex<double>>>(subjects, "complex");
  add<Kind<Maximum, float>>(subjects, "max_float");
  add<Kind<Minimum, Half>>(subjects, "min_half");
  add<Kind<Minimum, std::int16_t>>(subjects, "min_int16");
  add<Kind<Multiplies, std::int32_t>>(subjects, "product_int32");
  add<Kind<LogAddExp, double>>(subjects, "log_add_exp");
  add<Kind<BitAnd, std::uint64_t>>(subjects, "and_uint64");
  add<Kind<BitOr, std::int64_t>>(subjects, "or_int64");
  add<Kind<BitXor, std::uint8_t>>(subjects, "xor_uint8");
  add<Kind<Compose, Affine>>(subjects, "affine");
  add<Kind<ComposeSealed, SixBytes>>(subjects, "six_bytes");
  add<Kind<ComposeSealed, SixtyFourBytes>>(subjects, "sixty_four_bytes");
  add<Kind<LastNonZero, std::int16_t>>(subjects, "fill_forward");
  return subjects;
}

std::vector<Subject> tuned_sample() {
  const std::set<std::string> names{"uint8",          "bf16",   "float",     "double",
                                    "int32_to_int64", "affine", "six_bytes", "sixty_four_bytes"};
  std::vector<Subject> sample;
  for (const std::vector<Subject>& subjects : {plain_sums(), other_subjects()}) {
    for (const Subject& subject : subjects) {
      if (subject.path == Path::tuned && names.contains(subject.name)) sample.push_back(subject);
    }
  }
  return sample;
}

}  // namespace ksscan::test
