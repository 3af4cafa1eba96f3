// Calls whose kernels are compiled in a user's file, for `.ci/run rocm` to compile and inspect.
// Each costs that step time with every compiler and architecture, so there is one of each kind.
#include <ksscan/ksscan.hpp>

#include <cstdint>

namespace callers {

template <class T>
using Line = Kokkos::View<T*>;

void transform(const Line<float>& values) {
  ksscan::transform_inclusive_scan(
      values.size(), KOKKOS_LAMBDA(std::int64_t i) { return values(i) * values(i); },
      KOKKOS_LAMBDA(std::int64_t i, float sum) { values(i) = sum; }, ksscan::Plus{});
}

void select(const Line<double>& values, const Line<int>& indices) {
  ksscan::select_indices(
      values.size(), KOKKOS_LAMBDA(std::int64_t i) { return values(i) > 0; }, indices);
}

// A user's operator, on values that are loaded and stored 128 bits at a time.
struct alignas(16) Affine {
  double scale;
  double shift;
};

void compose(const Line<Affine>& maps) {
  ksscan::inclusive_scan(
      maps, maps, KOKKOS_LAMBDA(const Affine& first, const Affine& second) {
        return Affine{second.scale * first.scale, second.scale * first.shift + second.shift};
      });
}

void rows_in_teams(const Kokkos::View<float**>& rows) {
  using Policy = Kokkos::TeamPolicy<>;
  Kokkos::parallel_for(
      Policy(rows.extent_int(0), Kokkos::AUTO), KOKKOS_LAMBDA(const Policy::member_type& team) {
        const auto row = Kokkos::subview(rows, team.league_rank(), Kokkos::ALL);
        ksscan::inclusive_sum(team, row, row);
      });
}

}  // namespace callers
