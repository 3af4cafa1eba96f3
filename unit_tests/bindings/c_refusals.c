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
  INVALID("out_type is 16", args.out_type = 16);
  INVALID("rank is 0", args.rank = 0);
  INVALID("rank is 9", args.rank = 9);
  INVALID("axis 2 is out of range", args.axis = 2);
  INVALID("axis -3 is out of range", args.axis = -3);
  INVALID("op is 7", args.op = 7);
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
  REFUSED(KSSCAN_UNSUPPORTED, "without", args.backend = ABSENT_BACKEND);

  size_t too_few = fixture->scratch_bytes - 1;
  check_refused(fixture, &good, &too_few, KSSCAN_SCRATCH_TOO_SMALL, "but needs");
  check_refused(fixture, &good, NULL, KSSCAN_INVALID_ARGUMENT, "scratch_bytes is null");
  check_refused(fixture, NULL, &too_few, KSSCAN_INVALID_ARGUMENT, "args is null");
}

static void test_bad_options(Fixture* fixture, const ksscan_args good) {
  const int32_t one = 1;
  INVALID("needs a real type", args.op = KSSCAN_LOGADDEXP);
  INVALID("a_type is 0", args.op = KSSCAN_RECURRENCE);
  INVALID("a is set", args.a_type = KSSCAN_INT32);
  INVALID("init_type is 0", args.init_value = &one);
  INVALID("init is null", args.init_type = KSSCAN_INT32);
  INVALID("both set", args.init_type = KSSCAN_INT32, args.init = &one, args.init_value = &one);
  INVALID("init and out overlap", args.init_type = KSSCAN_INT32, args.init = fixture->out);
  INVALID("total_type is int8 but must be int32", args.total_type = KSSCAN_INT8);
  INVALID("in and total overlap", args.total_type = KSSCAN_INT32, args.total = fixture->in);
  INVALID("segments_type is 3", args.segments_type = KSSCAN_FLOAT32);
  INVALID("segment_count is -1", args.segments_type = KSSCAN_INT32, args.segment_count = -1);
  INVALID("must start at 0", args.segments_type = KSSCAN_INT32, args.segments = &one);
  INVALID("offsets is set", args.offsets = 1, args.op = KSSCAN_MAX);
  INVALID("offsets and exclusive", args.offsets = 1, args.exclusive = 1);
  INVALID("offsets and segments", args.offsets = 1, args.segments_type = KSSCAN_INT32);
  INVALID("in_type is complex64, but out_type is not", args.in_type = KSSCAN_COMPLEX64);
  INVALID("needs a real type", args.op = KSSCAN_MAX, args.out_type = KSSCAN_COMPLEX64);
  INVALID("keys_type is float32", args.keys_type = KSSCAN_FLOAT32);
  INVALID("keys exclude", args.keys_type = KSSCAN_INT32, args.total_type = KSSCAN_INT32);
  INVALID("keys and out overlap", args.keys_type = KSSCAN_INT32, args.keys = fixture->out);
  INVALID("reproducible covers", args.reproducible = 1, args.op = KSSCAN_PRODUCT,
          args.out_type = KSSCAN_FLOAT32);
  INVALID("threads is -1", args.threads = -1);
  if (good.backend != KSSCAN_HOST) return;

  ksscan_args args = good;
  args.in_type = KSSCAN_INT8; /* which is converted into `out` before the scan */
  args.segments = (const int32_t[]){0, 9, 8, LENGTH};
  args.segments_type = KSSCAN_INT32;
  args.segment_count = 3;
  Fixture roomy = *fixture;
  check(&roomy, !ksscan_scan(&args, NULL, &roomy.scratch_bytes), "a query reads no offsets");
  roomy.scratch = fixture->device->allocate(roomy.scratch_bytes);
  check_refused(&roomy, &args, &roomy.scratch_bytes, KSSCAN_INVALID_ARGUMENT, "offset 2 is 8");
  Fixture cramped = roomy;
  cramped.scratch = fixture->out;
  check_refused(&cramped, &args, &cramped.scratch_bytes, KSSCAN_INVALID_ARGUMENT, "scratch and ");
  fixture->device->release(roomy.scratch);
  fixture->failures = cramped.failures;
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

/* As a program compiled with the first header calls: whatever follows its struct is not read. */
static void test_first_header(Fixture* fixture, const ksscan_args good) {
  const size_t first_size = offsetof(ksscan_args, a);
  ksscan_args args;
  memset(&args, 0xff, sizeof args);
  memcpy(&args, &good, first_size);
  args.size = first_size;
  args.exclusive = 1;
  const int32_t status = ksscan_scan(&args, fixture->scratch, &fixture->scratch_bytes);
  fixture->device->wait();
  check(fixture, !status && fixture->out[ELEMENTS - 1] == LENGTH - 1, "the first header works");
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
  test_bad_options(&fixture, good);
  test_growth(&fixture, good);
  test_first_header(&fixture, good);

  device->release(fixture.scratch);
  device->release(fixture.out);
  device->release(fixture.in);
  return fixture.failures;
}
