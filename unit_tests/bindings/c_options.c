/* Compares mixed types, init, total, offsets, segments and the further operators with a serial
 * loop, on seeded random calls. All values are small whole numbers, which each type holds exactly.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "c_suite.h"

enum { ROWS = 3, SEGMENTS = 4, GUARD = 0x5a };

static uint32_t draw(uint32_t count) {
  static uint64_t state = 7;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33) % count;
}

#define FOR_EACH_TYPE(X)    \
  X(KSSCAN_FLOAT32, float)  \
  X(KSSCAN_FLOAT64, double) \
  X(KSSCAN_INT32, int32_t)  \
  X(KSSCAN_INT64, int64_t)  \
  X(KSSCAN_UINT8, uint8_t)  \
  X(KSSCAN_INT16, int16_t)  \
  X(KSSCAN_BOOL, bool)

#define CODE(code, T) code,
static const int32_t codes[] = {FOR_EACH_TYPE(CODE)};
enum { REALS = 2, WIDE_TYPES = 4, TYPES = sizeof codes / sizeof *codes };

typedef struct Array {
  int32_t type;
  void* data;
} Array;

static double get(Array array, int64_t i) {
#define GET(code, T) \
  if (array.type == code) return (double)((T*)array.data)[i];
  FOR_EACH_TYPE(GET)
  return NAN;
}

static void set(Array array, int64_t i, double value) {
#define SET(code, T) \
  if (array.type == code) ((T*)array.data)[i] = (T)value;
  FOR_EACH_TYPE(SET)
}

/* Zeros and ones. */
static Array random_array(const Device* device, int32_t type, int64_t count) {
  const Array array = {type, device->allocate((size_t)count * 8 + 8)};
  for (int64_t i = 0; i < count; ++i) set(array, i, draw(8) > 0);
  return array;
}

static double step(int32_t op, double before, double a, double x) {
  if (op == KSSCAN_LOGADDEXP) return log(exp(before) + exp(x));
  if (op == KSSCAN_MAX) return fmax(before, x);
  return op == KSSCAN_PRODUCT ? before * x : (op == KSSCAN_SUM ? 1 : a) * before + x;
}

static bool is_close(int32_t op, double actual, double expected) {
  return actual == expected || (op == KSSCAN_LOGADDEXP && fabs(actual - expected) < 1e-4);
}

static bool matches_loop(const ksscan_args* args, const int64_t* bounds, int64_t segments) {
  const Array in = {args->in_type, (void*)args->in}, out = {args->out_type, args->out};
  const Array a = {args->a_type, (void*)args->a}, total = {args->total_type, args->total};
  const Array init = {args->init_type, (void*)(args->init ? args->init : args->init_value)};
  const int64_t length = args->extents[1];
  const double identity = args->op == KSSCAN_LOGADDEXP ? -INFINITY : args->op == KSSCAN_PRODUCT;
  bool good = true;
  for (int64_t line = 0; line < ROWS * segments; ++line) {
    const int64_t row = line / segments, begin = bounds[line % segments];
    const int64_t count = bounds[line % segments + 1] - begin;
    const int64_t first_out = row * (length + args->offsets);
    double value = init.type ? get(init, args->init ? line : 0) : identity;
    if (args->offsets) good &= get(out, first_out + (args->reverse ? length : 0)) == value;
    for (int64_t k = 0; k < count; ++k) {
      const int64_t i = begin + (args->reverse ? count - 1 - k : k);
      const double before = value;
      value = step(args->op, before, a.type ? get(a, i) : 0, get(in, row * length + i));
      const double actual = get(out, first_out + i + (args->offsets && !args->reverse));
      good &= is_close(args->op, actual, args->exclusive ? before : value);
    }
    if (total.type) good &= is_close(args->op, get(total, line), value);
  }
  return good;
}

static bool random_call_matches(const Device* device, int number) {
  static const int32_t ops[] = {KSSCAN_SUM,       KSSCAN_PRODUCT,    KSSCAN_MAX,
                                KSSCAN_LOGADDEXP, KSSCAN_RECURRENCE, KSSCAN_RESET_RECURRENCE};
  static const int64_t lengths[] = {0, 1, 5, 100, 1000, 40000};
  const int32_t op = ops[number % 6];
  const int64_t length = lengths[draw(6)];
  const int32_t out_type = codes[draw(op >= KSSCAN_LOGADDEXP ? REALS : WIDE_TYPES)];
  const bool offsets = op == KSSCAN_SUM && draw(2);
  const int64_t segments = !offsets && draw(2) ? SEGMENTS : 1;

  int64_t bounds[SEGMENTS + 1] = {0};
  const Array given_bounds = random_array(device, codes[2 + draw(2)], segments + 1);
  set(given_bounds, 0, 0);
  for (int64_t k = 1; k <= segments; ++k) {
    const uint32_t left = (uint32_t)(length - bounds[k - 1]);
    bounds[k] = k == segments ? length : bounds[k - 1] + (draw(3) ? draw(left + 1) : 0);
    set(given_bounds, k, (double)bounds[k]);
  }
  const Array in = random_array(device, codes[draw(TYPES)], ROWS * length);
  const Array out = random_array(device, out_type, ROWS * (length + 1));
  const Array a = random_array(device, codes[draw(TYPES)], length);
  const Array init = random_array(device, codes[draw(TYPES)], ROWS * segments);
  const Array total = random_array(device, out_type, ROWS * segments);
  const int16_t five = 5;

  ksscan_args args = {.size = sizeof args,
                      .in = in.data,
                      .out = out.data,
                      .extents = (const int64_t[]){ROWS, length},
                      .stream = device->stream,
                      .in_type = in.type,
                      .out_type = out_type,
                      .rank = 2,
                      .axis = 1,
                      .op = op,
                      .backend = device->backend,
                      .a_strides = (const int64_t[]){0, 1},
                      .offsets = offsets};
  args.exclusive = !offsets && draw(2);
  args.reverse = (int32_t)draw(2);
  args.threads = (int32_t)draw(3);
  if (op >= KSSCAN_RECURRENCE) args.a = a.data, args.a_type = a.type;
  const uint32_t seeds = op == KSSCAN_MAX ? 1 + draw(2) : draw(3);
  if (seeds == 1) args.init = init.data, args.init_type = init.type;
  if (seeds == 2) args.init_value = &five, args.init_type = KSSCAN_INT16;
  if (draw(2)) args.total = total.data, args.total_type = out_type;
  if (segments > 1) {
    args.segments = given_bounds.data;
    args.segments_type = given_bounds.type;
    args.segment_count = segments;
  }

  size_t bytes = 0;
  int32_t status = ksscan_scan(&args, NULL, &bytes);
  char* const scratch = memset(device->allocate(bytes + 2), GUARD, bytes + 2);
  if (status == KSSCAN_SUCCESS) status = ksscan_scan(&args, scratch + 1, &bytes);
  device->wait();
  const bool good = status == KSSCAN_SUCCESS && matches_loop(&args, bounds, segments) &&
                    scratch[0] == GUARD && scratch[bytes + 1] == GUARD &&
                    (bytes > 1 || scratch[1] == GUARD);
  if (!good) {
    printf("call %d: op %d, type %d to %d, length %lld, %lld segments, offsets %d, seeds %u: %s\n",
           number, op, in.type, out_type, (long long)length, (long long)segments, offsets, seeds,
           status ? ksscan_error_message() : "wrong result");
  }
  void* const blocks[] = {scratch,   in.data,    out.data,         a.data,
                          init.data, total.data, given_bounds.data};
  for (size_t k = 0; k < sizeof blocks / sizeof *blocks; ++k) device->release(blocks[k]);
  return good;
}

/* 257 ones of bfloat16, which holds only the even numbers from 256 on. */
static bool total_of_16_bits_matches(const Device* device, int32_t total_type, bool segmented) {
  struct {
    uint16_t ones[257];
    uint16_t rounded;
    float exact;
    int64_t segments[2];
    char scratch[1 << 16];
  }* const data = device->allocate(sizeof *data);
  for (int i = 0; i < 257; ++i) data->ones[i] = 0x3f80;
  data->segments[0] = 0, data->segments[1] = 257;
  const bool exact = total_type == KSSCAN_FLOAT32;
  ksscan_args args = {.size = sizeof args,
                      .in = data->ones,
                      .out = data->ones,
                      .extents = &data->segments[1],
                      .stream = device->stream,
                      .in_type = KSSCAN_BFLOAT16,
                      .out_type = KSSCAN_BFLOAT16,
                      .rank = 1,
                      .backend = device->backend,
                      .total = exact ? (void*)&data->exact : (void*)&data->rounded,
                      .total_type = total_type};
  if (segmented) args.segments = data->segments, args.segments_type = KSSCAN_INT64;
  args.segment_count = segmented;
  size_t bytes = sizeof data->scratch;
  bool good = ksscan_scan(&args, data->scratch, &bytes) == KSSCAN_SUCCESS;
  device->wait();
  good = good && (exact ? data->exact == 257 : data->rounded == 0x4380);
  if (!good) printf("a total of type %d of bfloat16: %s\n", total_type, ksscan_error_message());
  device->release(data);
  return good;
}

int test_options(const Device* device) {
  int failures = 0;
  for (int k = 0; k < 4; ++k) {
    failures += !total_of_16_bits_matches(device, k < 2 ? KSSCAN_FLOAT32 : KSSCAN_BFLOAT16, k % 2);
  }
  for (int number = 0; number < 500; ++number) failures += !random_call_matches(device, number);
  return failures;
}
