// Everyday scans with other operators than the sum, and transforms.
#include <limits>

#include "cases/everyday/peers.hpp"

namespace bench {
namespace {

struct FillForward {
  KOKKOS_FORCEINLINE_FUNCTION float operator()(float earlier, float later) const {
    return later != 0 ? later : earlier;
  }
};

struct MostlyZeros {
  KOKKOS_FUNCTION int operator()(Index cell, Index /*before*/) const {
    return random_bits(~cell) % 4 == 0 ? random_sum(cell) : 0;
  }
};

// Every run of these has a product that is a small power of two, of either sign.
struct Quotients {
  KOKKOS_FUNCTION static float power(Index i) {
    return static_cast<float>(1 << random_bits(i) % 8) * (random_bits(~i) % 2 == 0 ? 1.F : -1.F);
  }
  KOKKOS_FUNCTION float operator()(Index cell, Index before) const {
    return power(cell) / power(before);
  }
};

struct Logits {
  KOKKOS_FUNCTION float operator()(Index cell, Index /*before*/) const {
    return static_cast<float>(random_bits(cell) % 4096) / 256 - 8;
  }
};

// The map x -> scale * x + shift.
struct Pair {
  float scale, shift;

  KOKKOS_FUNCTION bool operator==(const Pair& other) const {
    return scale == other.scale && shift == other.shift;
  }
};

struct Compose {
  KOKKOS_FORCEINLINE_FUNCTION Pair operator()(const Pair& first, const Pair& then) const {
    return {first.scale * then.scale, first.shift * then.scale + then.shift};
  }
};

// Each maps one `random_sum` to the next, so every run of them has a small shift.
struct Reflections {
  KOKKOS_FUNCTION Pair operator()(Index cell, Index before) const {
    const int scale = random_bits(~cell) % 2 == 0 ? 1 : -1;
    return {static_cast<float>(scale),
            static_cast<float>(random_sum(cell) - scale * random_sum(before))};
  }
};

template <class T>
struct Load {
  const T* in;

  KOKKOS_FORCEINLINE_FUNCTION T operator()(Index i) const { return in[i]; }
};

template <class T>
struct Store {
  T* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, const T& value) const { out[i] = value; }
};

template <class T, class Op, class Input>
void add_transform(const std::string& name, const Mesh& line, Input input, T identity) {
  add_case("everyday/" + name + '/' + line.name(), [=](Race& race) {
    const auto job = prepare_scan<T, T, Op, T>(race, line, input);
    race.add("ksscan", [=] {
      ksscan::transform_inclusive_scan(line.cells(), Load<T>{job.in}, Store<T>{job.out}, Op{});
    });
    enter_peers(race, job, identity);
  });
}

const Cases cases([] {
  using ksscan::LogAddExp, ksscan::Multiplies;
  Sizes sizes(1);
  add_scan<float, float, Multiplies>("product", sizes.line(), Quotients{}, 1);
  add_scan<float, float, Multiplies>("product_rows", sizes.rows(100, 5000), Quotients{}, 1);
  add_scan<float, float, LogAddExp>("log_add_exp_rows", sizes.rows(100, 5000), Logits{},
                                    -std::numeric_limits<float>::infinity());
  add_scan<float, float, FillForward>("fill_forward", sizes.line(), MostlyZeros{}, 0);
  add_scan<float, float, FillForward>("fill_forward_rows", sizes.rows(100, 5000), MostlyZeros{}, 0);
  add_scan<float, float, FillForward>("fill_forward_strided", sizes.columns(100, 5000),
                                      MostlyZeros{}, 0);
  add_scan<Pair, Pair, Compose>("pairs", sizes.line(), Reflections{}, {1, 0});
  add_transform<Pair, Compose>("transform_pairs", sizes.line(), Reflections{}, {1, 0});
  add_transform<int, ksscan::Plus>("transform_ints", sizes.line(), Differences{}, 0);
});

}  // namespace
}  // namespace bench
