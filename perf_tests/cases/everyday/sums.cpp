// Everyday sums: of other types, in other layouts, and with a fixed order of additions.
#include "cases/everyday/peers.hpp"

namespace bench {
namespace {

using ksscan::BFloat16, ksscan::Plus;

struct CoinFlips {
  KOKKOS_FUNCTION bool operator()(Index cell, Index /*before*/) const {
    return random_bits(cell) % 2 == 0;
  }
};

struct ComplexDifferences {
  KOKKOS_FUNCTION Kokkos::complex<float> operator()(Index cell, Index before) const {
    return {static_cast<float>(Differences{}(cell, before)),
            static_cast<float>(Differences{}(~cell, ~before))};
  }
};

template <class T, class... Options>
void add_sum(const std::string& name, const Mesh& mesh, Options... options) {
  add_scan<T, T, Plus>(name, mesh, Differences{}, 0, options...);
}

void add_types(Sizes& sizes) {
  using Complex = Kokkos::complex<float>;
  add_sum<std::uint8_t>("uint8", sizes.line());
  add_scan<bool, int, Plus>("bool_into_int", sizes.line(), CoinFlips{}, 0);
  add_scan<BFloat16, float, Plus>("bf16_into_float", sizes.line(), Differences{}, 0);
  add_scan<float, float, Plus, double>("float_in_double", sizes.line(), Differences{}, 0,
                                       ksscan::accumulate_in<double>);
  add_scan<Complex, Complex, Plus>("complex", sizes.line(), ComplexDifferences{}, Complex());
}

void add_layouts(Sizes& sizes) {
  add_sum<float>("left_into_right", sizes.rows(100, 10000).with_column_major_input());

  const Index n = sizes.elements();
  const Index side = std::min(sizes.between(12, 40), static_cast<Index>(std::cbrt(n)));
  add_sum<double>("mesh_blocks", {{n / (side * side * side), side, side, side}, 3, 2});

  for (int axis = 0; axis < 3; ++axis) {
    const Index cells = sizes.elements();
    const double edge = std::cbrt(cells);
    const Index y = sizes.between(0.7 * edge, 1.4 * edge);
    const Index z = sizes.between(0.7 * edge, 1.4 * edge);
    add_sum<float>("grid_axis" + std::to_string(axis),
                   {{cells / (y * z), y, z}, axis, sizes.between(1, 3)});
  }
}

void add_orders(Sizes& sizes) {
  using ksscan::reproducible, ksscan::sequential;
  add_sum<float>("sequential_rows", sizes.rows(20, 99), sequential);
  add_sum<float>("sequential_strided", sizes.columns(40, 200), sequential);
  add_sum<BFloat16>("reproducible_bf16_rows", sizes.rows(1000, 8000), reproducible);
  add_sum<float>("reproducible_short_rows", sizes.rows(10, 100), reproducible);
  add_sum<float>("reproducible_strided", sizes.columns(100, 10000), reproducible);
}

const Cases cases([] {
  Sizes sizes(0);
  add_types(sizes);
  add_layouts(sizes);
  add_orders(sizes);
});

}  // namespace
}  // namespace bench
