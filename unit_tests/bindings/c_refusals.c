/* The scratch query, the growth of ksscan_args, and arguments that must be turned down. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "c_suite.h"

enum { ROWS = 2, LENGTH = 50000, ELEMENTS = ROWS * LENGTH };

typedef struct Fixture {
  const Device* device;
  int32_t* in;
  int32_t* out;
  void* scratch;
  size_t scratch_bytes;
  int failures;
} Fixture;

static void check(Fixture* fixture, bool holds, const char* what) {
  if (holds) return;
  printf("failed: %s (message: \"%s\")\n", what, ksscan_error_message());
  ++fixture->failures;
}

static void check_refused(Fixture* fixture, const ksscan_args* args, size_t* scratch_bytes,
                          int32_t status, const char* words) {
  check(fixture, ksscan_scan(args, fixture->scratch, scratch_bytes) == status, words);
  check(fixture, strncmp(ksscan_error_message(), "ksscan_scan: ", 13) == 0, "the call is named");
  check(fixture, strstr(ksscan_error_message(), words) != NULL, words);
  fixture->device->wait();
  bool untouched = true;
  for (int i = 0; i < ELEMENTS; ++i) untouched &= fixture->in[i] == 1 && fixture->out[i] == -1;
  check(fixture, untouched, "nothing is written");
}

/* Makes one change to good arguments. */
#define REFUSED(status, words, ...)                                        \
  do {                                                                     \
    ksscan_args args = good;                                               \
    __VA_ARGS__;                                                           \
    check_refused(fixture, &args, &fixture->scratch_bytes, status, words); \
  } while (0)
#define INVALID(...) REFUSED(KSSCAN_INVALID_ARGUMENT, __VA_ARGS__)

static void test_bad_arguments(Fixture* fixture, const ksscan_args good) {
  INVALID("size is 0", args.size = 0);
  INVALID("in_type is 0", args.in_type = 0);
  INVALID("out_type is 13", args.out_type = 13);
  INVALID("rank is 0", args.rank = 0);
  INVALID("rank is 9", args.rank = 9);
  INVALID("axis 2 is out of range", args.axis = 2);
  INVALID("axis -3 is out of range", args.axis = -3);
  INVALID("op is 4", args.op = 4);
  INVALID("backend is -1", args.backend = -1);
  INVALID("stream is set", args.backend = KSSCAN_HOST, args.stream = &args);
  INVALID("in is null", args.in = NULL);
  INVALID("out is null", args.out = NULL);
  INVALID("out is not aligned", args.out = (char*)fixture->out + 1);
  INVALID("overlap", args.out = fixture->in + 1);
  INVALID("extents is null", args.extents = NULL);
  INVALID("(2, -1)", args.extents = (const int64_t[]){2, -1});
  INVALID("too large", args.extents = (const int64_t[]){INT64_MAX / 4, 8});
  INVALID("in has stride", args.in_strides = (const int64_t[]){INT64_MIN, 1});
  INVALID("overlaps itself", args.out_strides = (const int64_t[]){0, 1});
  INVALID("overlaps itself: its extents are (4, 8) and its strides (1, 1)",
          args.extents = (const int64_t[]){4, 8}, args.out_strides = (const int64_t[]){1, 1});
  INVALID("overlaps itself", args.out_strides = (const int64_t[]){LENGTH - 1, -1});
  REFUSED(KSSCAN_UNSUPPORTED, "must be equal", args.out_type = KSSCAN_UINT32);
  REFUSED(KSSCAN_UNSUPPORTED, "without", args.backend = ABSENT_BACKEND);

  size_t too_few = fixture->scratch_bytes - 1;
  check_refused(fixture, &good, &too_few, KSSCAN_SCRATCH_TOO_SMALL, "but needs");
  check_refused(fixture, &good, NULL, KSSCAN_INVALID_ARGUMENT, "scratch_bytes is null");
  check_refused(fixture, NULL, &too_few, KSSCAN_INVALID_ARGUMENT, "args is null");
}

static void test_query(Fixture* fixture, ksscan_args args) {
  void* const pointers[] = {NULL, fixture->in, (char*)fixture->in + 1, fixture->out};
  for (int k = 0; k < 16; ++k) {
    size_t bytes = 0;
    args.in = pointers[k % 4];
    args.out = pointers[k / 4];
    check(fixture, ksscan_scan(&args, NULL, &bytes) == KSSCAN_SUCCESS, "a query succeeds");
    check(fixture, bytes == fixture->scratch_bytes, "a query ignores the data pointers");
  }

  size_t bytes = 0;
  args.in = args.out = NULL;
  args.extents = (const int64_t[]){0, LENGTH};
  check(fixture, !ksscan_scan(&args, NULL, &bytes) && bytes > 0, "the size is never zero");
  check(fixture, !ksscan_scan(&args, fixture->scratch, &bytes), "empty arrays may be null");
}

/* As a program compiled with a later header would call. */
static void test_growth(Fixture* fixture, const ksscan_args good) {
  struct {
    ksscan_args args;
    int64_t later_field;
  } newer = {good, 1};
  newer.args.size = sizeof newer;
  check_refused(fixture, &newer.args, &fixture->scratch_bytes, KSSCAN_UNSUPPORTED, "newer");

  newer.later_field = 0;
  const int32_t status = ksscan_scan(&newer.args, fixture->scratch, &fixture->scratch_bytes);
  fixture->device->wait();
  check(fixture, !status && fixture->out[ELEMENTS - 1] == LENGTH, "unused new fields are fine");
  check(fixture, *ksscan_error_message() == '\0', "success clears the message");
}

_Static_assert(offsetof(ksscan_args, backend) == 7 * sizeof(void*) + 7 * sizeof(int32_t),
               "new fields go at the end");

int test_refusals(const Device* device) {
  Fixture fixture = {.device = device,
                     .in = device->allocate(ELEMENTS * sizeof(int32_t)),
                     .out = device->allocate(ELEMENTS * sizeof(int32_t))};
  for (int i = 0; i < ELEMENTS; ++i) {
    fixture.in[i] = 1;
    fixture.out[i] = -1;
  }
  const ksscan_args good = {.size = sizeof good,
                            .in = fixture.in,
                            .out = fixture.out,
                            .extents = (const int64_t[]){ROWS, LENGTH},
                            .stream = device->stream,
                            .in_type = KSSCAN_INT32,
                            .out_type = KSSCAN_INT32,
                            .rank = 2,
                            .axis = 1,
                            .backend = device->backend};
  check(&fixture, !ksscan_scan(&good, NULL, &fixture.scratch_bytes), "a query succeeds");
  fixture.scratch = device->allocate(fixture.scratch_bytes);

  test_query(&fixture, good);
  test_bad_arguments(&fixture, good);
  test_growth(&fixture, good);

  device->release(fixture.scratch);
  device->release(fixture.out);
  device->release(fixture.in);
  return fixture.failures;
}
