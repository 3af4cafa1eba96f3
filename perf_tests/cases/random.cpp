// Sums over shapes that are drawn from a seed, so that nobody has chosen them.
#include <ksscan/ksscan.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <tuple>

#include "harness/data.hpp"

namespace bench {
namespace {

constexpr int max_rank = 4;

// A sum over the interior of an array. Axes beyond the rank have extent 1.
struct Box {
  int rank = 1;
  Index extent[max_rank] = {1, 1, 1, 1};  // without the ghost cells
  Index stride[max_rank] = {1, 1, 1, 1};
  Index ghosts = 0;  // on each side of each axis
  Index origin = 0;  // the offset of the first interior cell
  Index span = 1;
  int axis = 0;
  bool left = false;
  bool exclusive = false;
  bool reverse = false;
  bool in_place = false;

  Index elements() const { return extent[0] * extent[1] * extent[2] * extent[3]; }

  // Ghost cells inside a row share its cache lines, and so count as moved.
  Index moved() const {
    const Index row = extent[left ? 0 : rank - 1];
    return elements() / row * (row + 2 * ghosts);
  }

  std::string name() const {
    std::string text;
    for (int k = 0; k < rank; ++k) text += (k > 0 ? "x" : "") + std::to_string(extent[k]);
    text += (left ? ",left,axis" : ",right,axis") + std::to_string(axis);
    if (ghosts > 0) text += ",ghosts" + std::to_string(ghosts);
    if (exclusive) text += ",exclusive";
    if (reverse) text += ",reverse";
    return in_place ? text + ",in_place" : text;
  }
};

// The standard fixes the engine's output but not the distributions', so those are not used.
Box draw_box(std::mt19937_64& random, Index elements) {
  Box box;
  box.rank = 1 + static_cast<int>(random() % max_rank);
  box.axis = static_cast<int>(random() % box.rank);
  box.left = random() % 2 == 0;
  box.exclusive = random() % 2 == 0;
  box.reverse = random() % 4 == 0;
  box.in_place = random() % 4 == 0;
  if (random() % 5 == 0) box.ghosts = 1 + static_cast<Index>(random() % 3);

  // Each axis has at least 2 interior cells. Random cuts divide the rest of the size's logarithm.
  double cuts[max_rank + 1] = {0, 1, 1, 1, 1};
  for (int k = 1; k < box.rank; ++k) cuts[k] = static_cast<double>(random() >> 11) * 0x1p-53;
  std::ranges::sort(cuts);
  const auto least = static_cast<double>(2 + 2 * box.ghosts);
  const double rest = std::max(static_cast<double>(elements) / std::pow(least, box.rank), 1.0);
  for (int k = 0; k < box.rank; ++k) {
    const int axis = box.left ? k : box.rank - 1 - k;
    const Index whole = std::llround(least * std::pow(rest, cuts[k + 1] - cuts[k]));
    box.extent[axis] = whole - 2 * box.ghosts;
    box.stride[axis] = box.span;
    box.origin += box.ghosts * box.span;
    box.span *= whole;
  }
  return box;
}

// The interior's cell number i, whose input is the difference of two `random_sum`s.
struct Cell {
  Index offset;
  int before;
  int after;

  KOKKOS_FUNCTION Cell(const Box& box, Index i) : offset(box.origin) {
    bool first = false;
    auto rest = static_cast<std::uint32_t>(i);
    for (int k = 0; k < box.rank; ++k) {
      const int axis = box.left ? k : box.rank - 1 - k;
      const auto extent = static_cast<std::uint32_t>(box.extent[axis]);
      offset += rest % extent * box.stride[axis];
      if (axis == box.axis) first = rest % extent == (box.reverse ? extent - 1 : 0);
      rest /= extent;
    }
    before = first ? 0 : random_sum(offset + (box.reverse ? 1 : -1) * box.stride[box.axis]);
    after = random_sum(offset);
  }
};

template <class T>
void fill_box(const Box& box, T* in) {
  Kokkos::parallel_for(
      "bench::fill", Range(0, box.elements()), KOKKOS_LAMBDA(Index i) {
        const Cell cell(box, i);
        in[cell.offset] = static_cast<Wide<T>>(cell.after - cell.before);
      });
}

template <class T>
struct IsWrongCell {
  Box box;
  const T* out;

  KOKKOS_FUNCTION bool operator()(Index i) const {
    const Cell cell(box, i);
    const int wanted = box.exclusive ? cell.before : cell.after;
    return static_cast<Wide<T>>(out[cell.offset]) != static_cast<Wide<T>>(wanted);
  }
};

template <class T>
void prepare(Race& race, const Box& box) {
  const Index bytes = box.moved() * sizeof(T);
  race.moves(box.elements(), bytes, bytes, box.span * sizeof(T));
  T* const in = race.in<T>();
  T* const out = race.out<T>();
  fill_box(box, in);
  race.check = [=] { return count_if(box.elements(), IsWrongCell<T>{box, out}) == 0; };
  if (box.in_place) {
    race.restore = [=] {
      Kokkos::deep_copy(Unmanaged<T*>(out, box.span), Unmanaged<T*>(in, box.span));
    };
  }

  using Interior = Kokkos::View<T****, Kokkos::LayoutStride, Exec>;
  const auto& [e, s] = std::tie(box.extent, box.stride);
  const Kokkos::LayoutStride layout(e[0], s[0], e[1], s[1], e[2], s[2], e[3], s[3]);
  const Interior to(out + box.origin, layout);
  const Interior from((box.in_place ? out : in) + box.origin, layout);
  race.add("ksscan", [=] {
    const auto axis = ksscan::axis(box.axis);
    if (box.exclusive) ksscan::exclusive_sum(from, to, axis, ksscan::reverse(box.reverse));
    else ksscan::inclusive_sum(from, to, axis, ksscan::reverse(box.reverse));
  });
}

template <class T>
void add(const std::string& type, std::mt19937_64& random) {
  const double bytes = std::ldexp(on_host ? 200e6 : 600e6, settings.size - Settings().size);
  const Box box = draw_box(random, static_cast<Index>(bytes / sizeof(T)));
  add_case("random/" + type + '/' + box.name(), [box](Race& race) { prepare<T>(race, box); });
}

const Cases cases([] {
  std::mt19937_64 random(settings.seed);
  for (int k = 0; k < settings.shapes; ++k) {
    if (k % 4 == 0) add<float>("float", random);
    if (k % 4 == 1) add<double>("double", random);
    if (k % 4 == 2) add<std::int32_t>("int32", random);
    if (k % 4 == 3) add<ksscan::BFloat16>("bf16", random);
  }
});

}  // namespace
}  // namespace bench
