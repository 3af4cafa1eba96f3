// Who shares the work of a scan in a kernel: a team, or the vector lanes of one of its threads.
#pragma once

#include <Kokkos_Core.hpp>

#include "../arguments/roles.hpp"

namespace ksscan::impl {

template <class Team>
struct VectorLanes {
  using execution_space = typename Team::execution_space;

  const Team& team;
};

template <class Team>
inline constexpr bool is_kernel_handle<VectorLanes<Team>> = true;

template <class T>
concept KernelHandle = is_kernel_handle<T>;

template <class T>
concept TeamHandle = Kokkos::is_team_handle_v<T>;

}  // namespace ksscan::impl
