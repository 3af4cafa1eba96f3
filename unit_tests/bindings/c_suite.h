/* The tests of the C interface, written in C, for any back end. */
#pragma once

#include <ksscan/ksscan.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Device {
  int32_t backend;
  void* stream;
  void* (*allocate)(size_t bytes); /* memory that the host can reach too */
  void (*release)(void* data);
  void (*wait)(void);
} Device;

/* Each prints its failures and returns their number. */
int test_results(const Device* device);
int test_options(const Device* device);
int test_refusals(const Device* device);
int test_values(const Device* device);

/* Scans with bad segments, or else offsets that overflow. On a GPU that ends the process. */
int test_data_error(const Device* device, bool of_segments);

#ifdef __cplusplus
}
#endif
