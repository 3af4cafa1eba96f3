#include "trial.hpp"

#include <algorithm>
#include <utility>

namespace ksscan::test {
namespace {

// Such as "(3, 17)".
std::string locate(const Geometry& geometry, Index place) {
  for (Index k = 0, size = geometry.size(); k < size; ++k) {
    if (geometry[k] != place) continue;
    std::string text;
    for (std::size_t axis = geometry.extents.size(); axis-- > 0; k /= geometry.extents[axis]) {
      text.insert(0, (axis > 0 ? ", " : "") + std::to_string(k % geometry.extents[axis]));
    }
    return '(' + text + ')';
  }
  return " guard or gap at " + std::to_string(place - geometry.origin);
}

void compare(const char* name, const Buffer& buffer, double tolerance, std::ostream& report) {
  if (buffer.actual == buffer.expected) return;
  const auto bytes = static_cast<Index>(buffer.type.bytes);
  const auto show = [&](Index place) {
    const std::byte* const got = &buffer.actual[place * bytes];
    const bool untouched = std::count(got, got + bytes, poison) == bytes;
    report << "\n  " << name << locate(buffer.geometry, place) << " is " << buffer.type.show(got)
           << (untouched ? " (poison)" : "") << ", not "
           << buffer.type.show(&buffer.expected[place * bytes]);
  };

  Index wrong = 0;
  Index last = 0;
  for (Index place = 0; place * bytes < std::ssize(buffer.actual); ++place) {
    const Index at = place * bytes;
    if (buffer.type.alike(&buffer.actual[at], &buffer.expected[at], tolerance)) continue;
    if (++wrong <= 2) show(place);
    last = place;
  }
  if (wrong <= 2) return;
  show(last);
  report << ", the last of " << wrong << " wrong";
}

}  // namespace

Buffer::Buffer(Geometry array, ItemType item, Index guard_after)
    : geometry(std::move(array)), type(item) {
  const std::size_t bytes = (geometry.end + guard_after) * type.bytes;
  for (std::vector<std::byte>* copy : {&actual, &expected}) {
    copy->resize(bytes);
    std::memset(copy->data(), static_cast<int>(poison), bytes);
  }
}

Trial::Trial(Case description, ItemType input, ItemType output) : scan(std::move(description)) {
  std::vector<Index> extents = scan.extents;
  if (scan.form == Form::offsets) ++extents[scan.scan_axis()];
  out = Buffer(Geometry::of(extents, scan.out, scan.seed), output, guard);

  if (scan.in_place) {
    in.geometry = out.geometry;
    in.geometry.extents = scan.extents;
  } else {
    // With no guard after it, a sanitizer sees any read past the end.
    in = Buffer(Geometry::of(scan.extents, scan.in, scan.seed + scan.seed % 2), input, 0);
  }

  if (scan.segments.empty()) extents.erase(extents.begin() + scan.scan_axis());
  else extents[scan.scan_axis()] = std::ssize(scan.segments) - 1;
  const Index step = scan.seed % 4 == 3 ? 2 : 1;
  init =
      Buffer(Geometry::of(extents, {.order = scan.in.order, .step = step}, scan.seed), output, 1);
  total =
      Buffer(Geometry::of(extents, {.order = scan.out.order, .offset = 1, .step = step}, scan.seed),
             output, guard);
}

std::string Trial::mismatch() const {
  std::ostringstream report;
  compare("out", out, tolerance, report);
  compare("total", total, tolerance, report);
  compare("in", in, 0, report);
  compare("init", init, 0, report);
  if (saw_junk != 0) report << "\n  the operator was given padding or junk";
  if (report.view().empty()) return {};

  std::ostringstream text;
  text << scan << "\n  in " << in.geometry << "; out " << out.geometry << report.view();
  return text.str();
}

}  // namespace ksscan::test
