// A step of a particle code: remove the lost, bin into cells, and build send lists by rank.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

// The domain is [0, 12), in cells of width 1. This rank owns [4, 8), and one on each side the rest.
constexpr int cells = 4;
constexpr int ranks = 3;
constexpr int own_rank = 1;

struct Particles {
  Kokkos::View<float*> x;
  Kokkos::View<float*> velocity;
  Kokkos::View<int*> id;
};

void step(const Particles& p, int count) {
  Kokkos::parallel_for("push", count, KOKKOS_LAMBDA(int i) { p.x(i) += p.velocity(i); });

  // Only as many particles move as were lost, and all their arrays move together.
  ksscan::fill_holes(
      count, KOKKOS_LAMBDA(int i) { return p.x(i) >= 0 && p.x(i) < cells * ranks; },
      KOKKOS_LAMBDA(int to, int from) {
        p.x(to) = p.x(from);
        p.velocity(to) = p.velocity(from);
        p.id(to) = p.id(from);
      },
      ksscan::total(count));
  show("survivors", Kokkos::subview(p.id, std::pair(0, count)), {0, 6, 2, 3, 4, 7});

  // A negative key leaves a particle out: here those that have left this rank.
  const Kokkos::View<int*> cell_starts("cell_starts", cells + 1);
  const Kokkos::View<int*> by_cell("by_cell", count);
  int staying = 0;
  ksscan::group_by(
      count,
      KOKKOS_LAMBDA(int i) {
        const int cell = static_cast<int>(p.x(i));
        return cell / cells == own_rank ? cell % cells : -1;
      },
      cell_starts, by_cell, ksscan::total(staying));
  show("cell starts", cell_starts, {0, 1, 1, 3, 3});
  show("particles by cell", Kokkos::subview(by_cell, std::pair(0, staying)), {2, 0, 1});

  // One call packs the messages for all ranks. The starts are the displacements of an
  // MPI_Alltoallv.
  const Kokkos::View<int*> send_starts("send_starts", ranks + 1);
  const Kokkos::View<int*> sent_ids("sent_ids", count - staying);
  ksscan::group_by(
      count,
      KOKKOS_LAMBDA(int i) {
        const int rank = static_cast<int>(p.x(i)) / cells;
        return rank == own_rank ? -1 : rank;
      },
      send_starts, KOKKOS_LAMBDA(int slot, int i) { sent_ids(slot) = p.id(i); });
  show("send starts", send_starts, {0, 1, 1, 3});
  show("ids to send", sent_ids, {3, 4, 7});
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  step({make_view<float>("x", {5.5, 4.5, 4.25, 4.5, 7.5, 7.5, 6.5, 6.5}),
        make_view<float>("velocity", {1, -5, 0, -2, 1, 6, 0, 4}),
        make_view<int>("id", {0, 1, 2, 3, 4, 5, 6, 7})},
       8);
}
