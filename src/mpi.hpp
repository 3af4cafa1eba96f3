// Scans whose axis continues through the ranks of an MPI communicator.
#pragma once

#include <mpi.h>

#include "mpi/execution.hpp"
#include "mpi/ranks.hpp"
#include "scan.hpp"
#include "transform.hpp"

namespace ksscan {

/// Each rank holds the next piece of every line, of any length. The call is collective, and waits.
/// `init` applies once, every rank gets the global `total`, and if one rank throws, all do.
inline impl::Option<impl::Role::across, impl::Communicator> across(MPI_Comm comm) {
  return {{comm}};
}

}  // namespace ksscan
