/* A C program, which never initialises Kokkos. */
#include <stdlib.h>

#include "c_suite.h"

static void no_wait(void) {}

int main(void) {
  const Device host = {KSSCAN_HOST, NULL, malloc, free, no_wait};
  const int failures =
      test_results(&host) + test_options(&host) + test_refusals(&host) + test_values(&host);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
