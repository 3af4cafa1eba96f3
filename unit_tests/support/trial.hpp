// The memory of one case on the host: seeded input, poisoned output, and what both must hold
// afterwards, guard cells and gaps included. Needs no Kokkos.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "case.hpp"
#include "reference.hpp"

namespace ksscan::test {

inline constexpr std::byte poison{0xa5};

// Compares and shows items whose type is erased.
struct ItemType {
  std::size_t bytes = 0;
  bool (*alike)(const std::byte* got, const std::byte* wanted, double tolerance) = nullptr;
  std::string (*show)(const std::byte* item) = nullptr;
};

template <class T>
T read_item(const std::byte* place) {
  T item;
  std::memcpy(static_cast<void*>(&item), place, sizeof(T));
  return item;
}

template <class T>
ItemType item_type() {
  constexpr bool number = std::is_convertible_v<T, double>;
  const auto alike = [](const std::byte* got, const std::byte* wanted, double tolerance) {
    if constexpr (std::is_convertible_v<T, double> && !std::is_integral_v<T>) {
      const double a = read_item<T>(got);
      const double b = read_item<T>(wanted);
      if (std::isnan(a) && std::isnan(b)) return true;
      if (std::abs(a - b) < tolerance * std::abs(b)) return true;
    }
    return std::memcmp(got, wanted, sizeof(T)) == 0;
  };
  const auto show = [](const std::byte* item) {
    std::ostringstream text;
    text.precision(12);
    if constexpr (number) text << +read_item<T>(item);
    else text << read_item<T>(item);
    return text.str();
  };
  return {sizeof(T), alike, show};
}

struct Buffer {
  Geometry geometry;
  ItemType type;
  std::vector<std::byte> actual;
  std::vector<std::byte> expected;

  Buffer() = default;
  Buffer(Geometry array, ItemType item, Index guard_after);

  // Places count items from the start of the buffer.
  template <class T>
  T get(Index place) const {
    return read_item<T>(&actual[place * sizeof(T)]);
  }
  template <class T>
  void expect(Index place, const T& item) {
    std::memcpy(&expected[place * sizeof(T)], &item, sizeof(T));
  }
  template <class T>
  void put(Index place, const T& item) {
    std::memcpy(&actual[place * sizeof(T)], &item, sizeof(T));
    expect(place, item);
  }
};

struct Trial {
  Case scan;
  Buffer in;  // in place it has no bytes, and its geometry lies in `out`
  Buffer out;
  Buffer init;  // per line or segment, and all the same for a common init
  Buffer total;
  double tolerance = 0;
  int saw_junk = 0;  // set by an operator that watches its operands

  Trial(Case description, ItemType input, ItemType output);

  Buffer& input() { return scan.in_place ? out : in; }

  // The whole case and its first wrong items, or nothing if all is as expected.
  std::string mismatch() const;
};

// `scan`, changed as little as needed for kind K to allow it.
template <class K>
Case suited(Case scan) {
  if (!std::is_same_v<typename K::In, typename K::Out>) scan.in_place = false;
  if (!K::sum && scan.form == Form::offsets) scan.form = Form::exclusive;
  if (!K::built_in && scan.form == Form::exclusive && !scan.has_init()) {
    scan.extras = scan.has_total() ? Extras::own_init : Extras::common_init;
  }
  return scan;
}

// element(line, i) gives the input, and first(k) the init of line or segment k.
template <class K, class Element, class First>
Trial make_trial(const Case& description, Element element, First first) {
  using In = typename K::In;
  using Out = typename K::Out;
  using Acc = typename K::Acc;
  Trial trial(suited<K>(description), item_type<In>(), item_type<Out>());
  const Case& scan = trial.scan;
  const int axis = scan.scan_axis();
  const Geometry in_lines = trial.in.geometry.without_axis(axis);
  const Geometry out_lines = trial.out.geometry.without_axis(axis);
  const Index in_step = trial.in.geometry.strides[axis];
  const Index out_step = trial.out.geometry.strides[axis];
  const bool segmented = !scan.segments.empty();
  const Index segments = segmented ? std::ssize(scan.segments) - 1 : 1;
  Index inner_lines = 1;  // along the axes after the scanned one
  for (int later = axis + 1; later < scan.rank(); ++later) inner_lines *= scan.extents[later];
  Buffer& input = trial.input();

  for (Index k = 0, count = trial.total.geometry.size(); k < count; ++k) {
    const Index line = k / inner_lines / segments * inner_lines + k % inner_lines;
    const Index segment = k / inner_lines % segments;
    const Index begin = segmented ? scan.segments[segment] : 0;
    const Index n = (segmented ? scan.segments[segment + 1] : scan.length()) - begin;
    const Index from = in_lines[line] + begin * in_step;
    const Index to = out_lines[line] + begin * out_step;
    for (Index i = 0; i < n; ++i) input.put<In>(from + i * in_step, element(line, begin + i));

    std::optional<Acc> start =
        scan.form != Form::inclusive || n == 0 ? K::identity() : std::nullopt;
    if (scan.has_init()) {
      const Out init = first(scan.has_init_view() ? k : 0);
      trial.init.put(trial.init.geometry[k], init);
      start = Acc(init);
    }
    const std::optional<Acc> total = reference_scan(
        scan.form, scan.reverse, n, [&](Index i) { return Acc(input.get<In>(from + i * in_step)); },
        [&](Index i, const Acc& result) { trial.out.expect(to + i * out_step, Out(result)); },
        typename K::Op{}, start);
    if (scan.has_total() && total) trial.total.expect(trial.total.geometry[k], Out(*total));
  }
  return trial;
}

template <class K, class Element>
Trial make_trial(const Case& scan, Element element) {
  return make_trial<K>(scan, element,
                       [&](Index k) { return K::template draw<typename K::Out>(~scan.seed, k); });
}

// Integer offsets must not wrap. `init` takes up to half of their range, and the counts the rest.
template <class K>
Trial make_offsets_trial(const Case& scan) {
  using In = typename K::In;
  using Out = typename K::Out;
  const std::uint64_t half = std::numeric_limits<Out>::max() / 2;
  const auto length = static_cast<std::uint64_t>(scan.length()) + 1;
  const std::uint64_t most = std::min<std::uint64_t>(half / length, std::numeric_limits<In>::max());
  const bool falls = std::is_signed_v<In> && std::is_signed_v<Out> && scan.seed % 3 == 0;
  const auto count = [&](Index line, Index i) {
    const std::uint64_t bits = hash(hash(scan.seed, line), i);
    const std::uint64_t size = most > 0 ? bits % (most + 1) : (i + line) % (length / half + 2) == 0;
    return static_cast<In>(falls && bits >> 63 != 0 ? 0 - size : size);
  };
  return make_trial<K>(scan, count,
                       [&](Index k) { return static_cast<Out>(hash(~scan.seed, k) % half); });
}

template <class K>
Trial make_trial(const Case& scan) {
  if constexpr (K::sum && std::is_integral_v<typename K::Out>) {
    if (scan.form == Form::offsets) return make_offsets_trial<K>(scan);
  }
  return make_trial<K>(scan,
                       [&](Index line, Index i) { return K::draw(hash(scan.seed, line), i); });
}

}  // namespace ksscan::test
