// A column integral fused into a team kernel: each layer's thickness from its temperature and
// pressures, the heights of the interfaces from the surface up, and from those the potential
// energy. Level 0 is the top, and the thicknesses never leave the team's scratch memory.
#include <ksscan/ksscan.hpp>

#include <cmath>
#include <iostream>

#include "example.hpp"

using Policy = Kokkos::TeamPolicy<>;
using Columns = Kokkos::View<double**, Kokkos::LayoutRight>;  // column, level
using Scratch = Kokkos::View<double*, Policy::execution_space::scratch_memory_space>;

constexpr double gravity = 9.81;
constexpr double gas_constant = 287.0;
constexpr double top_pressure = 1e3;
constexpr double layer_pressure = 1375.0;

void diagnose(const Columns& temperature, const Kokkos::View<double*>& surface,
              const Columns& height, const Kokkos::View<double*>& energy) {
  const int levels = temperature.extent_int(1);
  Policy policy(temperature.extent_int(0), Kokkos::AUTO);
  policy.set_scratch_size(0, Kokkos::PerTeam(Scratch::shmem_size(levels)));
  Kokkos::parallel_for(
      "diagnose", policy, KOKKOS_LAMBDA(const Policy::member_type& team) {
        const int column = team.league_rank();
        const Scratch dz(team.team_scratch(0), levels);
        const auto z = Kokkos::subview(height, column, Kokkos::ALL);

        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, levels), [&](int k) {
          const double above = top_pressure + k * layer_pressure;
          dz(k) = gas_constant * temperature(column, k) / gravity *
                  Kokkos::log(1 + layer_pressure / above);
        });

        ksscan::offsets(team, dz, z, ksscan::reverse, ksscan::init(surface(column)));

        Kokkos::parallel_reduce(
            Kokkos::TeamVectorRange(team, levels),
            [&](int k, double& sum) { sum += layer_pressure * (z(k) + z(k + 1)) / 2; },
            energy(column));
      });
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int levels = 72;
  const auto surface = make_view<double>("surface", {0, 1500});
  const Columns temperature("temperature", 2, levels);
  const Columns height("height", 2, levels + 1);
  const Kokkos::View<double*> energy("energy", 2);
  Kokkos::deep_copy(temperature, 250.0);

  diagnose(temperature, surface, height, energy);

  // At one temperature, height has a closed form.
  const double mass_times_gravity = levels * layer_pressure;
  const double depth = gas_constant * 250 / gravity * std::log1p(mass_times_gravity / top_pressure);
  const auto tops = to_vector(Kokkos::subview(height, Kokkos::ALL, 0));
  const auto energies = to_vector(energy);
  std::cout << "tops: " << tops[0] << " m and " << tops[1] << " m\n"
            << "potential energy: " << energies[0] << " and " << energies[1] << " J/m^2\n";
  expect(std::abs(tops[0] - depth) < 1e-6 && std::abs(tops[1] - 1500 - depth) < 1e-6, "tops");
  expect(std::abs(energies[1] - energies[0] - 1500 * mass_times_gravity) < 1, "energy");
}
