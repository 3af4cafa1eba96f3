// Give the mesh nodes that each rank owns consecutive global numbers. Run it under mpiexec.
#include <ksscan/ksscan.hpp>
#include <ksscan/mpi.hpp>

#include "example.hpp"

// Ghost nodes, which another rank owns, get -1.
std::int64_t number_nodes(const Kokkos::View<int*>& owned, const Kokkos::View<std::int64_t*>& ids) {
  std::int64_t nodes = 0;
  Kokkos::deep_copy(ids, -1);
  ksscan::compact(
      owned.size(), owned, KOKKOS_LAMBDA(std::int64_t id, std::int64_t i) { ids(i) = id; },
      ksscan::total(nodes), ksscan::across(MPI_COMM_WORLD));
  return nodes;
}

int main(int argc, char* argv[]) {
  int threading = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const auto owned = make_view<int>("owned", {0, 1, 1, 0, 1});
    const Kokkos::View<std::int64_t*> ids("ids", owned.size());

    const std::int64_t nodes = number_nodes(owned, ids);

    const int first = 3 * rank;
    show("ids on rank " + std::to_string(rank), ids, {-1, first, first + 1, -1, first + 2});
    expect(nodes == 3 * ranks, "the number of nodes");
  }
  MPI_Finalize();
}
