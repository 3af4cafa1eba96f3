#include "case.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <ostream>
#include <span>

namespace ksscan::test {
namespace {

void print_list(std::ostream& stream, std::span<const Index> list) {
  constexpr std::size_t most = 12;
  stream << '(';
  for (std::size_t k = 0; k < std::min(list.size(), most); ++k) {
    stream << (k > 0 ? ", " : "") << list[k];
  }
  if (list.size() > most) stream << ", ... " << list.size() << " in all";
  stream << ')';
}

}  // namespace

Geometry Geometry::of(const std::vector<Index>& extents, Placement placement, std::uint64_t seed) {
  std::vector<std::size_t> fastest_first(extents.size());
  std::iota(fastest_first.begin(), fastest_first.end(), 0);
  if (placement.order == Order::right) std::ranges::reverse(fastest_first);
  if (placement.order == Order::shuffled) {
    std::ranges::sort(fastest_first, {}, [&](std::size_t axis) { return hash(seed, axis); });
  }

  Geometry geometry{extents, extents, guard + placement.offset};
  Index stride = placement.step;
  for (const std::size_t axis : fastest_first) {
    geometry.strides[axis] = stride;
    stride = stride * std::max<Index>(extents[axis], 1) + placement.padding;
  }
  geometry.end = geometry.size() > 0 ? geometry[geometry.size() - 1] + 1 : geometry.origin;
  return geometry;
}

Index Geometry::size() const {
  return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies<>());
}

Geometry Geometry::without_axis(int axis) const {
  Geometry rest = *this;
  rest.extents.erase(rest.extents.begin() + axis);
  rest.strides.erase(rest.strides.begin() + axis);
  return rest;
}

Index Geometry::operator[](Index k) const {
  Index place = origin;
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    place += k % extents[axis] * strides[axis];
    k /= extents[axis];
  }
  return place;
}

std::ostream& operator<<(std::ostream& stream, const Case& scan) {
  constexpr std::array forms{"inclusive", "exclusive", "offsets"};
  constexpr std::array extras{"",
                              ", total View",
                              ", init value, scratch",
                              ", init and total Views",
                              ", init View",
                              ", init value, total View",
                              ", total scalar",
                              ", init View, total scalar",
                              ", init value, total scalar"};
  stream << forms.at(static_cast<std::size_t>(scan.form)) << " of ";
  print_list(stream, scan.extents);
  stream << " along axis " << scan.axis << (scan.reverse ? ", reverse" : "")
         << (scan.in_place ? ", in place" : "") << extras.at(static_cast<std::size_t>(scan.extras));
  if (!scan.segments.empty()) print_list(stream << ", segments ", scan.segments);
  if (scan.threads > 0) stream << ", " << scan.threads << " threads";
  return stream << ", seed " << scan.seed;
}

std::ostream& operator<<(std::ostream& stream, const Geometry& geometry) {
  print_list(stream << "strides ", geometry.strides);
  return stream << " offset " << geometry.origin - guard;
}

}  // namespace ksscan::test
