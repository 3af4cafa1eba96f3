// Recurrences h = a h + b in the shapes of state-space layers, and packed sequences down a matrix.
#include "cases/everyday/everyday.hpp"

namespace bench {
namespace {

struct Gates {
  KOKKOS_FUNCTION float operator()(Index cell, Index /*before*/) const {
    return 0.5F + static_cast<float>(random_bits(~cell) % 128) / 256;
  }
};

struct Terms {
  KOKKOS_FUNCTION float operator()(Index cell, Index /*before*/) const {
    return static_cast<float>(random_sum(cell)) / 64;
  }
};

template <class T>
struct Recurrence {
  Shape shape;
  const T* a;
  const T* b;
  T* h;
};

template <class T>
struct BreaksTheRecurrence {
  Recurrence<T> job;

  KOKKOS_FUNCTION bool operator()(Index i) const {
    const auto& [shape, a, b, h] = job;
    const auto row = static_cast<std::uint32_t>(i) / static_cast<std::uint32_t>(shape.inner);
    const bool first = row % static_cast<std::uint32_t>(shape.length) == 0;
    const float earlier = first ? 0.0F : a[i] * h[i - shape.inner];
    const float rounding = sizeof(T) == 2 ? 0x1p-6F : 0x1p-17F;
    return !(Kokkos::abs(earlier + b[i] - h[i]) <= rounding * (Kokkos::abs(earlier) + 1));
  }
};

// On a CPU a thread takes up to `width` neighbouring lines, so that it reads memory in order.
template <class T>
struct LoopOverLines {
  static constexpr Index width = on_host ? 256 : 1;

  Recurrence<T> job;

  KOKKOS_FUNCTION Index strips() const { return (job.shape.inner + width - 1) / width; }

  KOKKOS_FUNCTION void operator()(Index task) const {
    const auto [outer, length, inner] = job.shape;
    const Index column = task % strips() * width;
    const Index first = task / strips() * length * inner + column;
    const Index end = first + length * inner;
    if (width == 1 || inner == 1) {
      float h = 0;
      for (Index i = first; i < end; i += inner) job.h[i] = h = job.a[i] * h + job.b[i];
      return;
    }
    const Index count = Kokkos::min(inner - column, Index{width});
    float h[width] = {};
    for (Index i = first; i < end; i += inner) {
      for (Index k = 0; k < count; ++k) job.h[i + k] = h[k] = job.a[i + k] * h[k] + job.b[i + k];
    }
  }
};

template <class T>
void prepare_recurrence(Race& race, const Shape& shape) {
  const Index n = shape.elements();
  race.moves(n, 2 * n * sizeof(T), n * sizeof(T));
  const Mesh mesh({shape.outer, shape.length, shape.inner}, 1);
  fill_mesh(mesh, race.in<T>(), Gates{});
  fill_mesh(mesh, race.in<T>() + n, Terms{});
  const Recurrence<T> job{shape, race.in<T>(), race.in<T>() + n, race.out<T>()};
  race.check = [=] { return count_if(n, BreaksTheRecurrence<T>{job}) == 0; };

  const auto a = mesh.view(mesh.in, job.a), b = mesh.view(mesh.in, job.b);
  const auto h = mesh.view(mesh.out, job.h);
  race.add("ksscan", [=] { ksscan::recurrence(a, b, h, ksscan::axis(mesh.axis)); });
  if (on_host || shape.length <= 1 << 16) {  // longer lines take a GPU's threads seconds
    const LoopOverLines<T> loop{job};
    race.add("kokkos_for",
             [=] { Kokkos::parallel_for(Range(0, shape.outer * loop.strips()), loop); });
  }
}

// A CPU gets a quarter of a GPU's elements.
double scale() { return std::ldexp(on_host ? 0.25 : 1, settings.size - Settings().size); }

// The batch shrinks first, then the longer of the other two axes.
Shape scaled(Shape shape) {
  const double wanted = static_cast<double>(shape.elements()) * scale();
  for (Index* const extent :
       {&shape.outer, shape.length > shape.inner ? &shape.length : &shape.inner}) {
    const double factor = wanted / static_cast<double>(shape.elements());
    const Index least = extent == &shape.outer && shape.inner == 1 ? 16 : 1;
    *extent = std::max<Index>(std::llround(static_cast<double>(*extent) * factor), least);
  }
  return shape;
}

template <class T>
void add_recurrences(const std::string& type) {
  constexpr Index layer = 8 * 1536 * 8192;
  const std::pair<const char*, Shape> shapes[] = {
      {"time_8192", {8 * 1536, 8192, 1}}, {"time_400", {layer / 400, 400, 1}},
      {"time_32", {layer / 32, 32, 1}},   {"16_lines", {16, 1 << 22, 1}},
      {"channels_1536", {8, 8192, 1536}}, {"channels_128", {16, 16384, 128}},
      {"channels_1024", {1, 65536, 1024}}};
  for (const auto& [name, full] : shapes) {
    add_case("recurrence/" + type + '/' + name,
             [shape = scaled(full)](Race& race) { prepare_recurrence<T>(race, shape); });
  }
}

void prepare_packed_sums(Race& race, Index channels, RandomHeads heads) {
  const Index length = std::max<Index>(std::llround(0x1p27 * scale()) / channels, 2);
  const Mesh mesh({length, channels}, 0);
  const auto offsets = offsets_of(heads, length);
  const auto job = prepare_scan<float, float, ksscan::Plus>(race, mesh, Differences{}, heads);
  race.add("ksscan", [=, in = job.in_view(), out = job.out_view()] {
    ksscan::inclusive_sum(in, out, ksscan::axis(mesh.axis), ksscan::segments(offsets));
  });
}

const Cases cases([] {
  add_recurrences<float>("float");
  add_recurrences<ksscan::BFloat16>("bf16");
  for (const auto& [channels, mean] : {std::pair(128, 30U), {1536, 500U}}) {
    add_case(
        "recurrence/packed_sum/channels_" + std::to_string(channels) + ",by" + std::to_string(mean),
        [width = channels, heads = RandomHeads{mean}](Race& race) {
          prepare_packed_sums(race, width, heads);
        });
  }
});

}  // namespace
}  // namespace bench
