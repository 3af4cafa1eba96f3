#include "case_lists.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <set>

namespace ksscan::test {
namespace {

class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  Index below(Index bound) { return static_cast<Index>(hash(seed_, drawn_++) % bound); }
  bool one_in(Index n) { return below(n) == 0; }
  Index among(const std::vector<Index>& values) { return values[below(std::ssize(values))]; }

  // From 1 to `most`, with every magnitude as likely.
  Index up_to(Index most) {
    return static_cast<Index>(std::pow(static_cast<double>(most + 1), 1e-3 * below(1000)));
  }

  // The same, and half of the time at most one away from a power of two.
  Index extent(Index most) {
    const Index any = up_to(most);
    const auto power = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(any)));
    return one_in(2) ? any : std::clamp<Index>(power - 1 + below(3), 1, most);
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

Case with_any_options(Case scan, Random& random) {
  scan.form = static_cast<Form>(random.below(5) / 2);
  scan.reverse = random.one_in(3);
  scan.in_place = random.one_in(3);
  scan.extras = static_cast<Extras>(random.below(4));
  scan.seed = random.below(1'000'000);
  return scan;
}

// Dense, or with lines of `width` padded to a multiple of 16, or anyhow.
Placement any_placement(Order order, Index width, Random& random) {
  const Index style = random.below(5);
  if (style < 2) return {order};
  if (style == 2) return {.order = order, .padding = 16 - width % 16};
  if (style == 3) return {.order = order, .offset = 1 + random.below(15)};
  return {order, random.below(16), random.below(4), random.one_in(4) ? 2 : 1};
}

Case matrix(Index lines, Index length, Order order, Random& random) {
  const Index width = order == Order::right ? length : lines;
  Case scan{.extents = {lines, length}, .in = any_placement(order, width, random)};
  scan.out = random.one_in(4) ? any_placement(order, width, random) : scan.in;
  return with_any_options(scan, random);
}

std::vector<Index> any_segments(Index length, Index longest, Random& random) {
  std::vector<Index> offsets{0};
  const bool even = random.one_in(3);
  while (offsets.back() < length || random.one_in(3)) {
    const Index size = even ? longest : random.one_in(4) ? 0 : random.up_to(longest);
    offsets.push_back(std::min(length, offsets.back() + size));
  }
  return offsets;
}

// Many short columns whose rows are all equally far from alignment.
Case shifted_columns(Index item_bytes, Random& random) {
  const Index lines = 2100 + random.below(200);
  const Index offset = 1 + random.below(std::max<Index>(16 / item_bytes - 1, 1));
  const Placement shifted{Order::left, offset, 16 - lines % 16};
  Case scan{.extents = {lines, 1 + random.below(20)}, .in = shifted, .out = shifted};
  if (random.one_in(3)) scan.in.offset = 0;
  return with_any_options(scan, random);
}

}  // namespace

std::vector<Index> edge_lengths(Index item_bytes, Index most) {
  std::set<Index> edges;
  for (Index power = 1; power < most; power *= 2) edges.insert(power);

  // A GPU thread takes about 132 bytes, or 82 items of a 16-bit row. Tiles combine 32 at a time.
  const Index per_thread = item_bytes == 8 ? 17 : std::max<Index>(132 / item_bytes, 1);
  for (const Index threads : {1, 32, 64, 128, 256, 2 * 256, 3 * 256, 32 * 128, 32 * 256, 33 * 256,
                              32 * 32 * 128, 32 * 32 * 256}) {
    if (threads * per_thread < most) edges.insert(threads * per_thread);
  }

  for (const Index threads : {1, 32, 128, 2 * 128, 32 * 128}) {
    if (item_bytes == 2 && threads * 82 < most) edges.insert(threads * 82);
  }

  // The kernel for contiguous rows has 220 bytes for each of 128 threads, or on RDNA 108 for 256.
  for (const Index bytes : {108, 220, 64 * 220, 128 * 220, 256 * 108, 32 * 128 * 220}) {
    if (item_bytes <= 4 && bytes / item_bytes < most) edges.insert(bytes / item_bytes);
  }

  std::set<Index> lengths;
  for (const Index edge : edges) lengths.insert({edge - 1, edge, edge + 1});
  return {lengths.begin(), lengths.end()};
}

Cases line_cases(Index item_bytes, Index most) {
  Random random(item_bytes);
  Cases cases;
  for (const Index length : edge_lengths(item_bytes, most)) {
    if (length < 40'000) cases.push_back({.extents = {length}});
    if (length > 1'000'000 && !random.one_in(3)) continue;  // the reference takes a while
    Case scan{.extents = {length}, .in = any_placement(Order::right, length, random)};
    scan.out = random.one_in(2) ? any_placement(Order::right, length, random) : scan.in;
    cases.push_back(with_any_options(scan, random));
  }
  cases.push_back({.extents = {most}, .in_place = true});
  return cases;
}

Cases row_cases(Index item_bytes, Index most) {
  Random random(item_bytes + 100);
  std::vector<Index> lengths = edge_lengths(item_bytes, std::min<Index>(most / 3, 70'000));
  lengths.insert(lengths.end(), {6, 10, 12, 24, 48, 100, 200, 1000, 3000, 10'000});
  Cases cases;
  for (const Index length : lengths) {
    // Enough short rows for a few tiles.
    const Index lines = std::min(most, 80'000 / item_bytes) / std::max<Index>(length, 4);
    cases.push_back(matrix(2 + lines / 2 + random.below(lines + 2), length, Order::right, random));
    if (length < 5000) cases.push_back(matrix(1 + random.up_to(8), length, Order::right, random));
  }
  for (const Index lines : {3, 37, 1500}) {
    cases.push_back(matrix(lines, most / 2 / lines + 1, Order::right, random));
  }
  cases.push_back(matrix(0, 5, Order::right, random));
  return cases;
}

Cases column_cases(Index item_bytes, Index most) {
  Random random(item_bytes + 200);
  Cases cases;
  for (const Index lines :
       {2,  3,  4,  5,  7,   8,   9,   12,  15,  16,  17,  24,  31,   32,   33,
        48, 63, 64, 65, 100, 127, 128, 129, 255, 256, 257, 520, 1024, 1025, 5000}) {
    const Index longest = std::max<Index>(std::min(most, 400'000 / item_bytes) / lines, 4);
    const std::vector<Index> lengths = edge_lengths(item_bytes, longest);
    cases.push_back(matrix(lines, random.among(lengths), Order::left, random));
    cases.push_back(matrix(lines, random.among(lengths), Order::left, random));
    cases.push_back(matrix(lines, longest / 2 + random.below(longest / 2), Order::left, random));
  }
  for (int k = 0; k < 10; ++k) cases.push_back(shifted_columns(item_bytes, random));
  for (const Index lines : {3, 32, 300, 40'000}) {
    cases.push_back(matrix(lines, most / 2 / lines + 1, Order::left, random));
  }
  return cases;
}

Cases device_filling_cases(Index item_bytes) {
  Random random(item_bytes + 500);
  const Index n = 21'000'000 / item_bytes;
  const Index strips = 520;  // enough for a block each, and every one longer than a tile
  const Index columns = strips * 256 / item_bytes;
  return {{.extents = {n}, .in_place = true},
          matrix(3, n / 3, Order::right, random),
          matrix(strips, n / strips, Order::right, random),
          matrix(32, n / 32, Order::left, random),
          matrix(columns, n / columns, Order::left, random)};
}

Cases random_cases(int count, Index most, std::uint64_t seed, int max_rank) {
  Random random(seed);
  Cases cases;
  while (std::ssize(cases) < count) {
    const Index rank = 1 + random.below(std::min(random.one_in(2) ? 8 : 3, max_rank));
    Case scan{.extents = std::vector<Index>(rank), .axis = int(random.below(2 * rank) - rank)};
    const bool one_line = rank == 1 || random.one_in(8);
    Index room = random.one_in(6) ? most : most / 16;
    const Index first = one_line || random.one_in(2) ? scan.scan_axis() : random.below(rank);
    for (Index k = 0; k < rank; ++k) {
      const Index extent = random.extent(rank > 3 && k > 0 ? std::min<Index>(room, 5) : room);
      scan.extents[(first + k) % rank] = (k == 0 || !one_line) && random.one_in(50) ? 0 : extent;
      room = one_line ? 1 : room / extent;
    }
    for (Placement* placement : {&scan.in, &scan.out}) {
      const auto order = static_cast<Order>(random.below(3));
      const Index width = order == Order::left ? scan.extents.front() : scan.extents.back();
      *placement = any_placement(order, width, random);
      if (rank > 3) placement->padding %= 2;  // it multiplies up
    }
    if (random.one_in(2)) scan.in = scan.out;
    scan.threads = static_cast<int>(random.among({0, 0, 1, 2, 3, 4, 5, 8}));
    cases.push_back(with_any_options(scan, random));
  }
  return cases;
}

Cases with_all_extras(Cases cases) {
  for (Case& scan : cases) {
    const Index lines = Geometry::of(scan.extents, {}, 0).without_axis(scan.scan_axis()).size();
    scan.extras = static_cast<Extras>(Random(~scan.seed).below(lines == 1 ? 9 : 6));
    if (scan.extras > Extras::own_init && scan.extras != Extras::init_value_total_scalar) {
      scan.form = Form::inclusive;  // the other forms are not compiled
    }
  }
  return cases;
}

Case with_any_segments(Case scan) {
  Random random(scan.seed);
  if (scan.form == Form::offsets) scan.form = Form::exclusive;
  if (scan.has_total_scalar()) scan.extras = Extras::total;
  scan.segments = any_segments(scan.length(), random.extent(scan.length() + 1), random);
  return scan;
}

Cases segment_cases(Index item_bytes, Index most) {
  Random random(item_bytes + 300);
  Cases cases = line_cases(item_bytes, most);
  for (Case& scan : cases) {
    scan = with_any_options(scan, random);
    if (scan.form == Form::offsets) scan.form = Form::exclusive;
    const Index longest = random.among({1, 3, 32, 33, 1000, 20'000, scan.length() + 1});
    scan.segments = any_segments(scan.length(), longest, random);
  }
  return cases;
}

Cases shapes_of(Index elements) {
  Cases cases{{.extents = {elements}}};
  const auto add = [&](Index lines, Index length, Order order) {
    cases.push_back({.extents = {lines, length}, .in = {order}, .out = {order}});
  };
  for (const Index length : {Index{7}, Index{320}, Index{2000}, elements / 3 / 16 * 16}) {
    add(elements / length + 1, length, Order::right);
  }
  for (const Index lines : {Index{3}, Index{16}, Index{300}, elements / 9}) {
    add(lines, elements / lines + 1, Order::left);
  }
  return cases;
}

Cases route_cases(Index elements) {
  Random random(400);
  Cases cases;
  for (Case scan : shapes_of(elements)) {
    const Order order = scan.in.order;
    const Index width = order == Order::left ? scan.extents.front() : scan.extents.back();
    cases.push_back(scan);
    for (const Placement& placement : {Placement{order, 0, 16 - width % 16}, {order, 1, 1}}) {
      scan.in = scan.out = placement;
      cases.push_back(with_any_options(scan, random));
    }
  }
  cases.push_back(shifted_columns(8, random));
  cases.push_back({.extents = {100}});
  cases.push_back({.extents = {elements / 4}, .in = {.step = 2}, .reverse = true});
  cases.push_back({.extents = {50, elements / 100}, .in = {Order::left}});
  cases.push_back({.extents = {5, elements / 200, 40}, .axis = 1});
  return cases;
}

}  // namespace ksscan::test
