// All of ksscan, except the headers that need MPI or Kokkos Kernels.
#pragma once

#include "algorithms.hpp"
#include "block.hpp"
#include "error.hpp"
#include "half.hpp"
#include "operators.hpp"
#include "options.hpp"
#include "parallel_scan.hpp"
#include "plan.hpp"
#include "recurrence.hpp"
#include "scan.hpp"
#include "scratch.hpp"
#include "team.hpp"
#include "transform.hpp"
#include "version.h"
#include "wave.hpp"
