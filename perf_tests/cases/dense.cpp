// The dense part of the grid, and the sweep over sizes.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "harness/data.hpp"

namespace bench {
namespace {

using NamedShapes = std::vector<std::pair<std::string, Shape>>;

// Those of the shapes that fit in the chosen size.
NamedShapes shapes(const std::vector<Index>& row_lengths, const std::vector<Index>& strided_lines) {
  const Index n = default_elements();
  NamedShapes all = {{"line", {1, n, 1}}};
  for (const Index length : row_lengths) {
    if (2 * length <= n) all.push_back({"rows_" + std::to_string(length), {n / length, length, 1}});
  }
  for (const Index lines : strided_lines) {
    if (2 * lines <= n) all.push_back({"strided_" + std::to_string(lines), {1, n / lines, lines}});
  }
  return all;
}

struct Variant {
  bool in_place = false, reverse = false, exclusive = false, unaligned = false;
};

template <class T, class Op = ksscan::Plus>
void prepare(Race& race, const Shape& shape, const Variant& variant = {}) {
  const Index n = shape.elements();
  race.moves(n, n * sizeof(T), n * sizeof(T));
  T* const in = race.in<T>() + variant.unaligned;
  T* const out = race.out<T>() + variant.unaligned;
  const Lines<T, Op> job{variant.in_place ? out : in, out, shape, variant.exclusive,
                         variant.reverse};
  fill(job, in);
  race.facts["length"] = shape.length;
  race.facts["inner"] = shape.inner;
  if (variant.in_place) race.restore = [&race] { race.call("copy"); };
  race.check = [job] { return is_right(job); };
  invite(race, job);
}

// Whether ksscan gives the same bits every time, on input whose sums do round.
template <class T>
bool is_repeatable(const Race& race, Index n) {
  T* const in = race.in<T>();
  Kokkos::parallel_for(
      "bench::fill", Range(0, n), KOKKOS_LAMBDA(Index i) {
        in[i] = static_cast<Wide<T>>(static_cast<std::int32_t>(random_bits(i)) / 3e9);
      });
  const auto* const words = race.out<std::uint64_t>();
  std::uint64_t hashes[3];
  for (auto& hash : hashes) {
    race.call("ksscan");
    Kokkos::parallel_reduce(
        "bench::hash", Range(0, n * sizeof(T) / 8),
        KOKKOS_LAMBDA(Index i, std::uint64_t& sum) { sum += words[i] * (2 * i + 1); }, hash);
  }
  return hashes[0] == hashes[1] && hashes[1] == hashes[2];
}

template <class T>
void add_sums(const std::string& type) {
  NamedShapes all = shapes({2, 3, 4, 16, 33, 128, 1000, 1025, 4096, 131072, 1 << 24},
                           {2, 3, 64, 1000, 65536, 1 << 24});
  const Shape middle{default_elements() / (500 * 96), 500, 96};
  if (middle.outer > 0) all.emplace_back("middle", middle);
  for (const auto& named : all) {
    add_case("sum/" + type + "/" + named.first, [shape = named.second](Race& race) {
      prepare<T>(race, shape);
      if (shape.lines() > 1 || std::is_integral_v<T>) return;
      race.facts["same_bits"] = is_repeatable<T>(race, shape.length);
      fill(Lines<T>{nullptr, nullptr, shape}, race.in<T>());
    });
  }
}

template <class T, class Op = ksscan::Plus>
void add_variant(const std::string& prefix, const Variant& variant = {}) {
  for (const auto& named : shapes({1000}, {65536})) {
    add_case(prefix + "/" + named.first,
             [variant, shape = named.second](Race& race) { prepare<T, Op>(race, shape, variant); });
  }
}

template <class T>
void add_variants(const std::string& type) {
  add_variant<T>("in_place/" + type, {.in_place = true});
  add_variant<T>("reverse/" + type, {.reverse = true});
  add_variant<T>("exclusive/" + type, {.exclusive = true});
  add_variant<T>("unaligned/" + type, {.unaligned = true});
  add_variant<T, ksscan::Maximum>("max/" + type);
  add_variant<T, LargerMagnitude>("user_op/" + type);
}

void add_sweep() {
  const auto add = [](Index n) {
    add_case("sweep/float/" + std::to_string(n),
             [n](Race& race) { prepare<float>(race, {1, n, 1}); });
  };
  if (on_host) add(1000);
  const int largest = on_host ? settings.size : std::min(settings.size + 2, 30);
  for (int size = on_host ? 11 : 10; size <= largest; ++size) add(Index{1} << size);
}

const Cases cases([] {
  add_sums<float>("float");
  add_sums<ksscan::BFloat16>("bf16");
  add_sums<ksscan::Half>("half");
  add_sums<std::int32_t>("int32");
  add_sums<double>("double");
  add_sums<std::int64_t>("int64");
  add_variants<float>("float");
  add_variants<ksscan::BFloat16>("bf16");
  add_variant<std::int32_t>("in_place/int32", {.in_place = true});  // as Kokkos Kernels scans
  add_sweep();
});

}  // namespace
}  // namespace bench
