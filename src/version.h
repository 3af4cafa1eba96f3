/* The version of these headers, for C and C++. */
#pragma once

#define KSSCAN_VERSION_MAJOR 0
#define KSSCAN_VERSION_MINOR 2
#define KSSCAN_VERSION_PATCH 0

/* Such as 10203 for 1.2.3, as KOKKOS_VERSION is. */
#define KSSCAN_VERSION \
  (KSSCAN_VERSION_MAJOR * 10000 + KSSCAN_VERSION_MINOR * 100 + KSSCAN_VERSION_PATCH)
