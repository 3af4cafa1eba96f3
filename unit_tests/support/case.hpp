// One scan, described at run time and without types. Needs no Kokkos.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

namespace ksscan::test {

using Index = std::int64_t;

// SplitMix64: 64 random bits for each pair, the same on every platform.
constexpr std::uint64_t hash(std::uint64_t key, std::uint64_t i) {
  std::uint64_t x = key + (i + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

enum class Form : unsigned char { inclusive, exclusive, offsets };

// The forms of `init` and `total`. Each is a call to compile, so most tests take the first four.
enum class Extras : unsigned char {
  none,
  total,        // total(View)
  common_init,  // init(value) and scratch(...)
  own_init,     // init(View) and total(View)
  init_view,
  init_value_total_view,
  total_scalar,  // this and the next two need a single line
  init_view_total_scalar,
  init_value_total_scalar,
};

enum class Order : unsigned char { right, left, shuffled };

// How an array lies in its buffer. All counts are in elements.
struct Placement {
  Order order = Order::right;
  Index offset = 0;   // past an aligned address
  Index padding = 0;  // added to each stride but the smallest
  Index step = 1;     // the smallest stride
};

struct Case {
  std::vector<Index> extents{};  // of the input
  int axis = -1;
  Placement in{};  // in place, `out` serves for both
  Placement out{};
  Form form = Form::inclusive;
  bool reverse = false;
  bool in_place = false;
  Extras extras = Extras::none;
  std::vector<Index> segments{};  // CSR offsets, or none
  std::uint64_t seed = 0;
  int threads = 0;  // of an OpenMP instance, or 0 for the default one

  int rank() const { return static_cast<int>(extents.size()); }
  int scan_axis() const { return axis < 0 ? axis + rank() : axis; }
  Index length() const { return extents[scan_axis()]; }
  bool has_init() const { return extras > Extras::total && extras != Extras::total_scalar; }
  bool has_init_view() const {
    using enum Extras;
    return extras == own_init || extras == init_view || extras == init_view_total_scalar;
  }
  bool has_total() const {
    using enum Extras;
    return extras != none && extras != common_init && extras != init_view;
  }
  bool has_total_scalar() const { return extras >= Extras::total_scalar; }
};

// Elements before and after an array that no call may touch. It keeps any type 64-byte aligned.
inline constexpr Index guard = 64;

struct Geometry {
  std::vector<Index> extents;
  std::vector<Index> strides;
  Index origin = 0;  // of element (0, ..., 0) in the buffer
  Index end = 0;     // just past the last element

  // `seed` picks the order of a shuffled placement.
  static Geometry of(const std::vector<Index>& extents, Placement placement, std::uint64_t seed);

  Index size() const;
  Geometry without_axis(int axis) const;
  Index operator[](Index k) const;  // the place of the kth element, the last axis running fastest
};

std::ostream& operator<<(std::ostream& stream, const Case& scan);
std::ostream& operator<<(std::ostream& stream, const Geometry& geometry);

}  // namespace ksscan::test
