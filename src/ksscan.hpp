// All of ksscan, except the headers that need MPI or Kokkos Kernels.
#pragma once

#include "error.hpp"
#include "half.hpp"
#include "operators.hpp"
#include "options.hpp"
#include "plan.hpp"
#include "scan.hpp"
#include "transform.hpp"
