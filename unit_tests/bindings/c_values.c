/* Values that a plain conversion would cut, and mistakes that only the data show. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "c_suite.h"

enum { ARRAY_BYTES = 64 };

typedef struct Line {
  int32_t type;
  const void* values;
  size_t bytes;
} Line;

#define LINE(code, T, ...) \
  ((Line){code, (const T[]){__VA_ARGS__}, sizeof((const T[]){__VA_ARGS__})})
#define INT32S(...) LINE(KSSCAN_INT32, int32_t, __VA_ARGS__)
#define INT64S(...) LINE(KSSCAN_INT64, int64_t, __VA_ARGS__)
#define UINT8S(...) LINE(KSSCAN_UINT8, uint8_t, __VA_ARGS__)
#define BOOLS(...) LINE(KSSCAN_BOOL, uint8_t, __VA_ARGS__)

/* Three elements, with a second array that is the `init` or, with a `segment_count`, the
 * `segments`, or with a `keys_type` the keys. With a `total_type`, `init` is the total too. */
typedef struct Scan {
  ksscan_args args;
  Line in;
  Line second;
  bool in_place;
} Scan;

/* Returns 1 unless the scan gives that status, message and, if it has values, `out`. */
static int differs(const Device* device, Scan scan, Line out, int32_t status, const char* words) {
  char* const memory = device->allocate((size_t)3 * ARRAY_BYTES);
  char* const second = memory + ARRAY_BYTES;
  memset(memory, 0, (size_t)3 * ARRAY_BYTES);
  memcpy(memory, scan.in.values, scan.in.bytes);
  if (scan.second.type) memcpy(second, scan.second.values, scan.second.bytes);

  ksscan_args args = scan.args;
  args.size = sizeof args;
  args.in = memory;
  args.out = scan.in_place ? memory : second + ARRAY_BYTES;
  args.in_type = scan.in.type;
  args.out_type = out.type;
  args.rank = 1;
  args.extents = (const int64_t[]){3};
  args.backend = device->backend;
  args.stream = device->stream;
  if (args.segment_count > 0) args.segments = second, args.segments_type = scan.second.type;
  else if (args.keys_type) args.keys = second;
  else if (scan.second.type) args.init = second, args.init_type = scan.second.type;
  if (args.total_type) args.total = second;

  size_t bytes = 1;
  int32_t got = ksscan_scan(&args, NULL, &bytes);
  void* const scratch = device->allocate(bytes);
  if (got == KSSCAN_SUCCESS) got = ksscan_scan(&args, scratch, &bytes);
  device->wait();
  const bool good = got == status && strstr(ksscan_error_message(), words) != NULL &&
                    (out.values == NULL || memcmp(args.out, out.values, out.bytes) == 0) &&
                    (!args.total || memcmp(second, (char*)args.out + 2 * scan.second.bytes,
                                           scan.second.bytes) == 0);
  if (!good) {
    printf("op %d, type %d to %d: status %d, \"%s\"\n", args.op, args.in_type, args.out_type, got,
           ksscan_error_message());
  }
  device->release(scratch);
  device->release(memory);
  return !good;
}

static int gives(const Device* device, Scan scan, Line out) {
  return differs(device, scan, out, KSSCAN_SUCCESS, "");
}

static int overflows(const Device* device, Scan scan, int32_t type, const char* words) {
  return differs(device, scan, (Line){.type = type}, KSSCAN_OVERFLOW, words);
}

int test_data_error(const Device* device, bool of_segments) {
  if (of_segments) {
    const Scan scan = {.args.segment_count = 2, .in = INT32S(1, 1, 1), .second = INT32S(0, 1, 2)};
    return differs(device, scan, INT32S(0, 0, 0), KSSCAN_INVALID_ARGUMENT, "offset 2 is 2");
  }
  const Line counts = INT32S(2000000000, 2000000000, 5);
  return differs(device, (Scan){.args.offsets = 1, .in = counts, .in_place = true}, counts,
                 KSSCAN_OVERFLOW, "offset (2) is 4000000000");
}

int test_values(const Device* device) {
  const ksscan_args min = {.op = KSSCAN_MIN}, max = {.op = KSSCAN_MAX}, offsets = {.offsets = 1};
  const Line mask = BOOLS(255, 0, 2);
  const int64_t huge = INT64_MAX;
  int failures = 0;
  failures += gives(device, (Scan){.in = mask}, INT32S(1, 1, 2));
  failures += gives(device, (Scan){.in = mask}, INT64S(1, 1, 2));
  failures += gives(device, (Scan){.in = mask}, UINT8S(1, 1, 2));
  failures += gives(device, (Scan){.in = mask}, LINE(KSSCAN_FLOAT32, float, 1, 1, 2));
  failures += gives(device, (Scan){.args = max, .in = mask, .second = BOOLS(255)}, BOOLS(1, 1, 1));
  failures += gives(device, (Scan){.args = offsets, .in = mask}, INT32S(0, 1, 1, 2));

  failures += gives(device, (Scan){.args = min, .in = INT32S(1, 2, 3), .second = INT64S(huge)},
                    INT32S(1, 1, 1));
  failures += gives(device, (Scan){.args = max, .in = UINT8S(0, 7, 3), .second = INT32S(-1)},
                    UINT8S(0, 7, 7));
  Scan seeded = {.args = {.op = KSSCAN_MIN, .init_value = &huge, .init_type = KSSCAN_INT64},
                 .in = INT32S(1, 2, 3)};
  failures += gives(device, seeded, INT32S(1, 1, 1));

  const Line turns = LINE(KSSCAN_COMPLEX64, float, 1, 1, 1, 2, 2, 1);
  failures += gives(device, (Scan){.in = turns}, LINE(KSSCAN_COMPLEX128, double, 1, 1, 2, 3, 4, 4));
  failures += gives(device, (Scan){.args.op = KSSCAN_PRODUCT, .in = turns},
                    LINE(KSSCAN_COMPLEX64, float, 1, 1, -1, 3, -5, 5));
  const int32_t ten = 10;
  const ksscan_args keyed = {
      .keys_type = KSSCAN_UINT8, .init_value = &ten, .init_type = KSSCAN_INT32};
  failures += gives(device, (Scan){.args = keyed, .in = INT32S(1, 2, 3), .second = UINT8S(7, 4, 4)},
                    INT32S(11, 12, 15));
  const Scan state = {.args.total_type = KSSCAN_INT32, .in = INT32S(1, 2, 3), .second = INT32S(5)};
  failures += gives(device, state, INT32S(6, 8, 11));

  failures +=
      gives(device, (Scan){.args = offsets, .in = INT64S(200, 55, -255)}, UINT8S(0, 200, 255, 0));
  failures += gives(device, (Scan){.args = offsets, .in = INT32S(INT32_MAX, INT32_MAX, 1)},
                    LINE(KSSCAN_UINT32, uint32_t, 0, INT32_MAX, UINT32_MAX - 1, UINT32_MAX));
  seeded.args.op = KSSCAN_SUM;
  seeded.args.offsets = 1;
  failures += overflows(device, seeded, KSSCAN_INT32, "offset (0) is 922");
  if (device->backend != KSSCAN_HOST) return failures; /* the rest abort its kernel */

  failures += test_data_error(device, true) + test_data_error(device, false);
  failures += overflows(device, (Scan){.args = offsets, .in = UINT8S(200, 56, 0)}, KSSCAN_UINT8,
                        "[0, 255]: offset (2) is 256");
  failures += overflows(device, (Scan){.args = offsets, .in = INT64S(1, 1LL << 32, 0)},
                        KSSCAN_INT32, "offset (2) is 4294967297");
  failures += overflows(device, (Scan){.args = offsets, .in = INT32S(1, -2, 5)}, KSSCAN_UINT64,
                        "offset (2) is -1");
  failures +=
      overflows(device, (Scan){.args = offsets, .in = INT32S(0, 0, 0), .second = INT64S(1LL << 32)},
                KSSCAN_INT32, "offset (0) is 4294967296");
  return failures;
}
