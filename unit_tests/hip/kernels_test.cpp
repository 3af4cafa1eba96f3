// The HIP kernels against the serial reference, on the cases of the ordinary suite.
#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "attempt.hpp"
#include "support/run.hpp"

namespace ksscan::test {
namespace {

struct Kernel {
  const char* name;
  Index item_bytes;
  std::string (*attempt)(const Case&);

  // Paths never see an empty problem.
  void expect_agreement(Cases cases) const {
    std::erase_if(cases, [](const Case& scan) { return std::ranges::count(scan.extents, 0) > 0; });
    for_each_case(cases, attempt);
  }

  // As many elements as fill `bytes`.
  Index items(Index bytes) const { return bytes / item_bytes; }

  friend std::ostream& operator<<(std::ostream& stream, const Kernel& kernel) {
    return stream << kernel.name;
  }
};

template <class K, Tiles tiles = Tiles::shipped, Wrapping wrapping = Wrapping::plain>
Kernel kernel(const char* name) {
  return {name, sizeof(typename K::Out), attempt_on_hip<K, tiles, wrapping>};
}

template <class T>
Kernel signed_sum(const char* name) {
  using Unsigned = Sum<std::make_unsigned_t<T>>;
  return {name, sizeof(T), attempt_on_hip<Sum<T>, Tiles::shipped, Wrapping::plain, Unsigned>};
}

using Shipped = testing::TestWithParam<Kernel>;

INSTANTIATE_TEST_SUITE_P(
    , Shipped,
    testing::Values(kernel<Sum<Half>>("half"), kernel<Sum<BFloat16>>("bf16"),
                    kernel<Sum<float>>("float"), kernel<Sum<double>>("double"),
                    signed_sum<std::int8_t>("int8"), kernel<Sum<std::uint8_t>>("uint8"),
                    signed_sum<std::int16_t>("int16"), kernel<Sum<std::uint16_t>>("uint16"),
                    signed_sum<std::int32_t>("int32"), kernel<Sum<std::uint32_t>>("uint32"),
                    signed_sum<std::int64_t>("int64"), kernel<Sum<std::uint64_t>>("uint64"),
                    kernel<Sum<std::uint8_t, std::uint64_t>>("uint8_to_uint64"),
                    kernel<Kind<Minimum, Half>>("min_half"),
                    kernel<Kind<ComposeSealed, SixBytes>>("six_bytes"),
                    kernel<Kind<ComposeSealed, SixtyFourBytes>>("sixty_four_bytes")),
    testing::PrintToStringParamName());

TEST_P(Shipped, EveryRoute) { GetParam().expect_agreement(route_cases(GetParam().items(80'000))); }

TEST_P(Shipped, RandomCases) {
  const auto seed = static_cast<std::uint64_t>(GetParam().name[0] + GetParam().item_bytes);
  GetParam().expect_agreement(random_cases(25, GetParam().items(30'000), seed));
}

TEST(ShippedTree, ALineOfManyTiles) {
  kernel<Sum<std::uint64_t>>("").expect_agreement({{.extents = {150'001}, .in_place = true}});
}

TEST(Wrapped, Segments) {
  kernel<Sum<float>, Tiles::shipped, Wrapping::segmented>("").expect_agreement(
      segment_cases(4, 20'000));
}

TEST(Wrapped, Transform) {
  kernel<Sum<double>, Tiles::shipped, Wrapping::transform>("").expect_agreement(
      line_cases(8, 10'000));
}

using Shrunk = testing::TestWithParam<Kernel>;

INSTANTIATE_TEST_SUITE_P(, Shrunk,
                         testing::Values(kernel<Sum<float>, Tiles::shrunk>("float"),
                                         kernel<Kind<Compose, Affine>, Tiles::shrunk>("affine")),
                         testing::PrintToStringParamName());

TEST_P(Shrunk, Lines) { GetParam().expect_agreement(line_cases(GetParam().item_bytes, 20'000)); }
TEST_P(Shrunk, Rows) { GetParam().expect_agreement(row_cases(GetParam().item_bytes, 6000)); }
TEST_P(Shrunk, Columns) { GetParam().expect_agreement(column_cases(GetParam().item_bytes, 6000)); }
TEST_P(Shrunk, RandomCases) { GetParam().expect_agreement(random_cases(150, 8000, 1)); }

TEST_P(Shrunk, OneLineUnderManySchedules) {
  GetParam().expect_agreement(Cases(24, {.extents = {GetParam().items(70'001)}, .in_place = true}));
}

}  // namespace
}  // namespace ksscan::test
