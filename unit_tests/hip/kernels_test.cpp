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

  void expect_agreement(Cases cases) const {
    std::erase_if(cases, [](const Case& scan) {
      const Index size = Geometry::of(scan.extents, {}, 0).size();
      // Paths never see an empty problem, and thousands of nearly empty tiles take too long.
      return size == 0 || (scan.rank() > 2 && size > 200 * scan.length());
    });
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

std::vector<Kernel> library_sums() {
  return {kernel<Sum<Half>>("half"),
          kernel<Sum<BFloat16>>("bf16"),
          kernel<Sum<float>>("float"),
          kernel<Sum<double>>("double"),
          kernel<Sum<std::uint8_t>>("uint8"),
          kernel<Sum<std::uint16_t>>("uint16"),
          kernel<Sum<std::uint32_t>>("uint32"),
          kernel<Sum<std::uint64_t>>("uint64")};
}

std::vector<Kernel> shipped() {
  std::vector<Kernel> kernels = library_sums();
  kernels.insert(kernels.end(), {kernel<Sum<std::uint8_t, std::uint64_t>>("uint8_to_uint64"),
                                 kernel<Kind<Minimum, Half>>("min_half"),
                                 kernel<Kind<ComposeSealed, SixBytes>>("six_bytes"),
                                 kernel<Kind<ComposeSealed, SixtyFourBytes>>("sixty_four_bytes")});
  return kernels;
}

using Shipped = testing::TestWithParam<Kernel>;

INSTANTIATE_TEST_SUITE_P(, Shipped, testing::ValuesIn(shipped()),
                         testing::PrintToStringParamName());

TEST_P(Shipped, EveryRoute) { GetParam().expect_agreement(route_cases(GetParam().items(40'000))); }

TEST_P(Shipped, RandomCases) {
  const auto seed = static_cast<std::uint64_t>(GetParam().name[0] + GetParam().item_bytes);
  GetParam().expect_agreement(random_cases(12, GetParam().items(30'000), seed));
}

TEST(SignedSums, ShareTheUnsignedKernels) {
  for (const Kernel& sum : {signed_sum<std::int8_t>("int8"), signed_sum<std::int16_t>("int16"),
                            signed_sum<std::int32_t>("int32"), signed_sum<std::int64_t>("int64")}) {
    SCOPED_TRACE(sum.name);
    sum.expect_agreement(shapes_of(sum.items(30'000)));
  }
}

using LibrarySum = testing::TestWithParam<Kernel>;

INSTANTIATE_TEST_SUITE_P(, LibrarySum, testing::ValuesIn(library_sums()),
                         testing::PrintToStringParamName());

TEST_P(LibrarySum, MovesAlignedInputSixteenBytesAtATime) {
  for (const Order order : {Order::right, Order::left}) {
    const Index lines = GetParam().items(2048), packets = 2048;
    GetParam().expect_agreement({{.extents = {lines, 16}, .in = {order}, .out = {order}}});
    EXPECT_EQ(emulator::last_launch.loads, packets);
    EXPECT_EQ(emulator::last_launch.stores, packets);
  }
}

TEST_P(LibrarySum, ScansRowsWithRocprim) {
  GetParam().expect_agreement({{.extents = {5, 1000}}});
  EXPECT_GT(emulator::last_launch.dpp_moves, 0);
}

TEST_P(LibrarySum, LeavesLdsForASecondBlock) {
  GetParam().expect_agreement({{.extents = {GetParam().items(20'000)}}});
  const std::size_t lds = emulator::wave_size() == 64 ? 64 << 10 : 128 << 10;  // CDNA or RDNA
  EXPECT_LE(2 * emulator::last_launch.lds_bytes, lds);
}

TEST(ShippedTree, ALineOfManyTiles) {
  kernel<Sum<std::uint64_t>>("").expect_agreement({{.extents = {60'001}, .in_place = true}});
}

TEST(Wrapped, Segments) {
  kernel<Sum<float>, Tiles::shipped, Wrapping::segmented>("").expect_agreement(
      segment_cases(4, 9000));
}

TEST(Wrapped, Transform) {
  kernel<Sum<double>, Tiles::shipped, Wrapping::transform>("").expect_agreement(
      line_cases(8, 5000));
}

TEST(Wrapped, Checked) {
  Kernel{"", 4, attempt_on_hip<Sum<int>, Tiles::shipped, Wrapping::checked, WideSum>}
      .expect_agreement(route_cases(5000));
}

using Shrunk = testing::TestWithParam<Kernel>;

INSTANTIATE_TEST_SUITE_P(, Shrunk,
                         testing::Values(kernel<Sum<float>, Tiles::shrunk>("float"),
                                         kernel<Kind<Compose, Affine>, Tiles::shrunk>("affine")),
                         testing::PrintToStringParamName());

TEST_P(Shrunk, Lines) { GetParam().expect_agreement(line_cases(GetParam().item_bytes, 9000)); }
TEST_P(Shrunk, Rows) { GetParam().expect_agreement(row_cases(GetParam().item_bytes, 4000)); }
TEST_P(Shrunk, Columns) { GetParam().expect_agreement(column_cases(GetParam().item_bytes, 4000)); }
TEST_P(Shrunk, RandomCases) { GetParam().expect_agreement(random_cases(80, 5000, 1)); }

TEST_P(Shrunk, ManyColumnsThatStartOffAlignment) {
  Cases cases;
  for (const Index offset : {1, 2, 3}) {
    const Placement out{Order::left, offset};
    cases.push_back({.extents = {2400, 3},
                     .in = offset == 2 ? Placement{Order::left} : out,
                     .out = out,
                     .reverse = offset == 3,
                     .extras = Extras::own_init});
  }
  GetParam().expect_agreement(cases);
}

TEST_P(Shrunk, OneLineUnderManySchedules) {
  GetParam().expect_agreement(Cases(12, {.extents = {GetParam().items(70'001)}, .in_place = true}));
}

}  // namespace
}  // namespace ksscan::test
