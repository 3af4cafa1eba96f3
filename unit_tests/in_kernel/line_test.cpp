// Scans of a line by a team and by vector lanes, on seeded random shapes.
#include <gtest/gtest.h>
#include <ksscan/team.hpp>

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "expected.hpp"
#include "launch.hpp"

namespace ksscan::test {
namespace {

template <class T>
using Line = Kokkos::View<T*, Kokkos::LayoutStride, Kokkos::MemoryUnmanaged>;

enum class CallKind : unsigned char { inclusive, exclusive, offsets, select };

// What a subject's call is given.
template <class In, class Out, class Acc, class Op>
struct Arguments {
  Line<const In> in;
  Line<Out> out;
  Op op;
  Acc seed;
  bool backwards;
};

template <class InType, class OutType, class AccType, class Operator, CallKind kind, bool has_init>
struct Subject {
  using In = InType;
  using Out = OutType;
  using Acc = AccType;
  using Op = Operator;
  using Given = Arguments<In, Out, Acc, Op>;
  static constexpr CallKind form = kind;
  using Seeded = std::bool_constant<has_init>;
};

struct FloatSum : Subject<float, float, float, Plus, CallKind::inclusive, false> {
  template <class Handle>
  KOKKOS_FUNCTION static void scan(const Handle& handle, const Given& a, Acc& result) {
    inclusive_sum(handle, a.in, a.out, reverse(a.backwards), total(result));
  }
};

struct BFloat16InFloat : Subject<BFloat16, BFloat16, float, Plus, CallKind::exclusive, false> {
  template <class Handle>
  KOKKOS_FUNCTION static void scan(const Handle& handle, const Given& a, Acc& result) {
    exclusive_sum(handle, a.in, a.out, total(result), reverse(a.backwards));
  }
};

struct WideningOffsets : Subject<int, std::int64_t, std::int64_t, Plus, CallKind::offsets, true> {
  template <class Handle>
  KOKKOS_FUNCTION static void scan(const Handle& handle, const Given& a, Acc& result) {
    offsets(handle, a.in, a.out, reverse(a.backwards), init(a.seed), total(result));
  }
};

struct NoIdentity
    : Subject<SixBytes, SixBytes, SixBytes, ComposeSealed, CallKind::inclusive, false> {
  template <class Handle>
  KOKKOS_FUNCTION static void scan(const Handle& handle, const Given& a, Acc& result) {
    inclusive_scan(handle, a.in, a.out, a.op, reverse(a.backwards), total(result));
  }
};

struct WideTransform : Subject<SixtyFourBytes, SixtyFourBytes, SixtyFourBytes, ComposeSealed,
                               CallKind::exclusive, true> {
  template <class Handle>
  KOKKOS_FUNCTION static void scan(const Handle& handle, const Given& a, Acc& result) {
    transform_exclusive_scan(
        handle, a.in.extent(0), [&](std::int64_t i) { return a.in(i); },
        [&](std::int64_t i, const Acc& value) { a.out(i) = value; }, a.op, init(a.seed),
        reverse(a.backwards), total(result));
  }
};

struct Selection : Subject<float, int, std::int64_t, Plus, CallKind::select, false> {
  template <class Handle>
  KOKKOS_FUNCTION static void scan(const Handle& handle, const Given& a, Acc& result) {
    select_indices(
        handle, a.in.extent(0), [&](std::int64_t i) { return a.in(i) > 4; }, a.out,
        reverse(a.backwards), total(result));
  }
};

// Line k starts at offset + k * pitch. Lengths differ, so that the lanes of a wave part ways.
struct Case {
  TeamShape shape;
  bool by_lanes;
  bool backwards;
  bool in_place;
  int longest;
  int offset;
  int stride;

  static constexpr int teams = 2;

  int lines() const { return by_lanes ? teams * shape.threads : teams; }
  KOKKOS_FUNCTION int pitch() const { return ((longest + 1) * stride + offset + 16) / 8 * 8; }
  KOKKOS_FUNCTION int start(int line) const { return offset + line * pitch(); }
  KOKKOS_FUNCTION int length(int line) const { return Kokkos::max(longest - line % 3 * 24, 0); }

  // A selection often has too little room.
  KOKKOS_FUNCTION int out_length(int line, CallKind form) const {
    if (form == CallKind::select) return length(line) / 2;
    return length(line) + (form == CallKind::offsets ? 1 : 0);
  }

  friend std::ostream& operator<<(std::ostream& stream, const Case& c) {
    return stream << c.shape << (c.by_lanes ? ", by lanes" : "") << (c.backwards ? ", reverse" : "")
                  << (c.in_place ? ", in place" : "") << ", length " << c.longest << ", offset "
                  << c.offset << ", stride " << c.stride;
  }
};

template <class S>
struct ScanLines {
  Case c;
  const typename S::In* in;
  typename S::Out* out;
  typename S::Acc* totals;  // of every lane
  typename S::Acc seed;
  int* saw_junk;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int thread = team.league_rank() * team.team_size() + team.team_rank();
    const int line = c.by_lanes ? thread : team.league_rank();
    const typename S::Given given{
        Line<const typename S::In>(in + c.start(line),
                                   Kokkos::LayoutStride(c.length(line), c.stride)),
        Line<typename S::Out>(out + c.start(line),
                              Kokkos::LayoutStride(c.out_length(line, S::form), c.stride)),
        make_operator<typename S::Op>(saw_junk), seed, c.backwards};
    auto result = seed;
    if (c.by_lanes) S::scan(vector_lanes(team), given, result);
    else S::scan(team, given, result);
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, c.shape.lanes),
                         [&](int lane) { totals[thread * c.shape.lanes + lane] = result; });
  }
};

// The outputs of one line, and its total. With neither init nor identity, an empty line leaves the
// total as it was.
template <class S, class Acc = typename S::Acc>
SerialScan<Acc> expected_line(const std::vector<typename S::In>& in, bool backwards, Acc seed) {
  if constexpr (S::form == CallKind::select) {
    const auto n = static_cast<Acc>(in.size());
    std::vector<Acc> indices;
    for (Acc k = 0; k < n; ++k) {
      const Acc i = backwards ? n - 1 - k : k;
      if (in[i] > 4) indices.push_back(i);
    }
    return {indices, static_cast<Acc>(indices.size())};
  } else {
    std::optional<Acc> first;
    constexpr bool seeded = S::Seeded::value;
    if (seeded || std::is_same_v<typename S::Op, Plus>) first = seeded ? seed : Acc();
    const bool exclusive =
        S::form == CallKind::offsets ? !backwards : S::form == CallKind::exclusive;
    auto scan = serial_scan<Acc, typename S::Op>(in, exclusive, backwards, first);
    if (S::form == CallKind::offsets) scan.outputs.push_back(backwards ? seed : *scan.total);
    return {scan.outputs, scan.total.value_or(seed)};
  }
}

template <class S>
void check(const Case& c, std::mt19937_64& random) {
  using In = typename S::In;
  using Out = typename S::Out;
  using Acc = typename S::Acc;
  const int lanes = Case::teams * c.shape.threads * c.shape.lanes;
  const auto input = random_values<In>(c.start(c.lines()), random);
  auto output = random_values<Out>(input.size(), random);
  auto totals = random_values<Acc>(lanes, random);
  const Acc seed = random_values<Acc>(1, random)[0];

  Buffer<In> in(input);
  const In* source = in.data();
  if constexpr (std::is_same_v<In, Out>) {
    if (c.in_place) output = input;
  }
  Buffer<Out> out(output);
  if constexpr (std::is_same_v<In, Out>) {
    if (c.in_place) source = out.data();
  }
  Buffer<Acc> got_totals(totals);
  Buffer<int> saw_junk({0});
  launch_teams(Case::teams, c.shape,
               ScanLines<S>{c, source, out.data(), got_totals.data(), seed, saw_junk.data()});

  for (int line = 0; line < c.lines(); ++line) {
    std::vector<In> elements(c.length(line));
    for (int i = 0; i < c.length(line); ++i) elements[i] = input[c.start(line) + i * c.stride];
    const auto scan = expected_line<S>(elements, c.backwards, seed);
    const int written = std::min<int>(scan.outputs.size(), c.out_length(line, S::form));
    for (int i = 0; i < written; ++i) {
      output[c.start(line) + i * c.stride] = static_cast<Out>(scan.outputs[i]);
    }
    std::fill_n(totals.begin() + line * (lanes / c.lines()), lanes / c.lines(), *scan.total);
  }
  ASSERT_TRUE(same_bits(out.values(), output)) << c;
  ASSERT_TRUE(same_bits(got_totals.values(), totals)) << c;
  ASSERT_EQ(saw_junk.values()[0], 0) << c;
}

template <class S>
class LineScan : public testing::Test {};
using Subjects = testing::Types<FloatSum, BFloat16InFloat, WideningOffsets, NoIdentity,
                                WideTransform, Selection>;
TYPED_TEST_SUITE(LineScan, Subjects, );

TYPED_TEST(LineScan, EqualsTheSerialScan) {
  std::mt19937_64 random(6);
  const auto draw = [&](int count) { return static_cast<int>(random() % count); };
  for (const TeamShape shape : team_shapes()) {
    for (const bool by_lanes : {false, true}) {
      // A GPU's largest tile, or enough for CPU threads to share.
      const int lanes = shape.lanes * (by_lanes ? 1 : shape.threads);
      const int per_lane = sizeof(typename TypeParam::Acc) > 16 ? 2 : 16;
      const int tile = wave_size() == 1 ? 400 : per_lane * lanes;
      for (const int length :
           {0, 1, 72, tile, draw(tile), 2 * tile + 8 * draw(9), draw(3 * tile)}) {
        const bool packed = length % 8 == 0 && draw(4) > 0;
        check<TypeParam>({shape, by_lanes, draw(2) == 0, draw(2) == 0, length, packed ? 0 : draw(4),
                          packed ? 1 : 1 + draw(2)},
                         random);
        if (this->HasFailure()) return;
      }
    }
  }
}

}  // namespace
}  // namespace ksscan::test
