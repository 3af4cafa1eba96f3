/* Compares scans of every type and operator with a serial loop. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "c_suite.h"

typedef struct Type {
  int32_t code;
  int bits;
  int digits; /* of a real's significand; zero for an integer */
  bool is_signed;
} Type;

static const Type types[] = {
    {KSSCAN_FLOAT16, 16, 11, true}, {KSSCAN_BFLOAT16, 16, 8, true}, {KSSCAN_FLOAT32, 32, 24, true},
    {KSSCAN_FLOAT64, 64, 53, true}, {KSSCAN_INT8, 8, 0, true},      {KSSCAN_INT16, 16, 0, true},
    {KSSCAN_INT32, 32, 0, true},    {KSSCAN_INT64, 64, 0, true},    {KSSCAN_UINT8, 8, 0, false},
    {KSSCAN_UINT16, 16, 0, false},  {KSSCAN_UINT32, 32, 0, false},  {KSSCAN_UINT64, 64, 0, false}};

/* Reals are whole numbers whose sums are exact in float. Integers fill the top bits of `word`, so
 * that they wrap and compare like their type. */
typedef struct Value {
  double real;
  uint64_t word;
} Value;

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ (state >> 29);
}

static Value random_value(Type type, int32_t op) {
  const uint64_t bits = next_random();
  const double real = op == KSSCAN_SUM       ? (double)(bits % 6) - 2
                      : op == KSSCAN_PRODUCT ? (double)(bits % 2) * 2 - 1
                                             : (double)(bits % 511) - 255;
  return (Value){real, (bits | (op == KSSCAN_PRODUCT)) << (64 - type.bits)};
}

static Value identity(Type type, int32_t op) {
  const uint64_t lowest = (uint64_t)type.is_signed << 63;
  const Value values[] = {
      {0, 0}, {1, (uint64_t)1 << (64 - type.bits)}, {INFINITY, ~lowest}, {-INFINITY, lowest}};
  return values[op];
}

static Value combine(Type type, int32_t op, Value a, Value b) {
  if (op == KSSCAN_SUM) return (Value){a.real + b.real, a.word + b.word};
  if (op == KSSCAN_PRODUCT) return (Value){a.real * b.real, a.word * (b.word >> (64 - type.bits))};
  const uint64_t flip = (uint64_t)type.is_signed << 63;
  const bool less = type.digits ? a.real < b.real : (a.word ^ flip) < (b.word ^ flip);
  return less == (op == KSSCAN_MIN) ? a : b;
}

/* The bits of a value in its type, rounded once. */
static uint64_t encode(Type type, Value value) {
  if (type.digits == 0) return value.word >> (64 - type.bits);
  const int fraction_bits = type.digits - 1;
  const uint64_t all_ones = ((uint64_t)1 << (type.bits - type.digits)) - 1;
  const uint64_t sign = (uint64_t)(value.real < 0) << (type.bits - 1);
  if (value.real == 0) return 0;
  if (isinf(value.real)) return sign | all_ones << fraction_bits;
  int exponent = 0;
  const double significand = rint(ldexp(frexp(fabs(value.real), &exponent), type.digits));
  return sign | (((all_ones / 2 + exponent - 2) << fraction_bits) + (uint64_t)significand);
}

static void store(Type type, char* data, int64_t index, Value value) {
  const uint64_t bits = encode(type, value);
  if (type.bits == 8) ((uint8_t*)data)[index] = (uint8_t)bits;
  if (type.bits == 16) ((uint16_t*)data)[index] = (uint16_t)bits;
  if (type.bits == 32) ((uint32_t*)data)[index] = (uint32_t)bits;
  if (type.bits == 64) ((uint64_t*)data)[index] = bits;
}

typedef enum Order { ROW_MAJOR, COLUMN_MAJOR, PADDED, BACKWARDS, ORDERS } Order;

typedef struct Layout {
  int64_t origin;
  int64_t strides[2];
} Layout;

/* Every layout leaves guard cells at both ends of (rows + 2) * (length + 3) elements. */
static Layout layout_for(Order order, int64_t rows, int64_t length) {
  const Layout layouts[] = {
      {1, {length, 1}}, {1, {1, rows}}, {2, {length + 3, 1}}, {rows * length + 1, {-length, -1}}};
  return layouts[order];
}

static bool scan_matches(const Device* device, Type type, int32_t op, int64_t rows,
                         int64_t length) {
  const uint64_t choice = next_random() >> 32;
  const bool exclusive = choice & 1;
  const bool reverse = choice & 2;
  const bool in_place = (choice & 12) == 0;
  const Order in_order = (Order)((choice >> 4) % ORDERS);
  const Order out_order = in_place || choice & 256 ? in_order : (Order)((choice >> 6) % ORDERS);
  const Layout from = layout_for(in_order, rows, length);
  const Layout to = layout_for(out_order, rows, length);

  const size_t bytes = (size_t)((rows + 2) * (length + 3) * type.bits / 8);
  char* const in = memset(device->allocate(bytes), 0x5a, bytes);
  char* const out = in_place ? in : memset(device->allocate(bytes), 0x5a, bytes);
  char* const expected = memset(malloc(bytes), 0x5a, bytes);
  for (int64_t row = 0; row < rows; ++row) {
    Value before = identity(type, op);
    for (int64_t k = 0; k < length; ++k) {
      const int64_t i = reverse ? length - 1 - k : k;
      const Value x = random_value(type, op);
      const Value after = combine(type, op, before, x);
      store(type, in, from.origin + row * from.strides[0] + i * from.strides[1], x);
      store(type, expected, to.origin + row * to.strides[0] + i * to.strides[1],
            exclusive ? before : after);
      before = after;
    }
  }

  ksscan_args args = {.size = sizeof args,
                      .extents = (const int64_t[]){rows, length},
                      .in_strides = in_order == ROW_MAJOR ? NULL : from.strides,
                      .out_strides = out_order == ROW_MAJOR ? NULL : to.strides,
                      .stream = device->stream,
                      .in_type = type.code,
                      .out_type = type.code,
                      .rank = 2,
                      .axis = choice & 512 ? -1 : 1,
                      .op = op,
                      .exclusive = exclusive,
                      .reverse = reverse,
                      .backend = device->backend};
  size_t scratch_bytes = 0;
  int32_t status = ksscan_scan(&args, NULL, &scratch_bytes);
  /* Scratch that is dirty, unaligned and between guard bytes. */
  char* const scratch = memset(device->allocate(scratch_bytes + 2), 0x77, scratch_bytes + 2);
  args.in = in + from.origin * type.bits / 8;
  args.out = out + to.origin * type.bits / 8;
  if (status == KSSCAN_SUCCESS) status = ksscan_scan(&args, scratch + 1, &scratch_bytes);
  device->wait();

  const bool matches = status == KSSCAN_SUCCESS && memcmp(out, expected, bytes) == 0 &&
                       scratch[0] == 0x77 && scratch[scratch_bytes + 1] == 0x77;
  if (!matches) {
    printf("type %d, op %d, %lld x %lld, exclusive %d, reverse %d, in place %d, orders %d %d: %s\n",
           type.code, op, (long long)rows, (long long)length, exclusive, reverse, in_place,
           in_order, out_order, status ? ksscan_error_message() : "wrong result");
  }
  device->release(scratch);
  free(expected);
  if (!in_place) device->release(out);
  device->release(in);
  return matches;
}

int test_results(const Device* device) {
  static const int64_t row_counts[] = {0, 1, 3, 64, 1001};
  static const int64_t lengths[] = {0, 1, 4, 31, 128, 1000, 4097, 70001};
  int failures = 0;
  for (size_t t = 0; t < sizeof types / sizeof *types; ++t) {
    for (int32_t op = KSSCAN_SUM; op <= KSSCAN_MAX; ++op) {
      for (size_t r = 0; r < sizeof row_counts / sizeof *row_counts; ++r) {
        for (size_t n = 0; n < sizeof lengths / sizeof *lengths; ++n) {
          if (row_counts[r] * lengths[n] > (op == KSSCAN_SUM ? 300000 : 80000)) continue;
          failures += !scan_matches(device, types[t], op, row_counts[r], lengths[n]);
        }
      }
    }
  }
  return failures;
}
