/* The C interface, for callers that know the element type only at run time and own their memory and
 * streams. It works whether or not the program has initialised Kokkos. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Statuses. Treat any other value as a failure too. */
enum {
  KSSCAN_SUCCESS = 0,
  KSSCAN_INVALID_ARGUMENT = 1,
  KSSCAN_SCRATCH_TOO_SMALL = 2,
  KSSCAN_UNSUPPORTED = 3, /* by this build or version of the library */
  KSSCAN_FAILED = 4,      /* while running; after this and the next, an output may have changed */
  KSSCAN_OVERFLOW = 5 /* integer `offsets` do not fit `out_type`; a GPU aborts the kernel instead */
};

/* Element types. The two 16-bit floats accumulate in float, and integers wrap. */
enum {
  KSSCAN_FLOAT16 = 1,
  KSSCAN_BFLOAT16 = 2,
  KSSCAN_FLOAT32 = 3,
  KSSCAN_FLOAT64 = 4,
  KSSCAN_INT8 = 5,
  KSSCAN_INT16 = 6,
  KSSCAN_INT32 = 7,
  KSSCAN_INT64 = 8,
  KSSCAN_UINT8 = 9,
  KSSCAN_UINT16 = 10,
  KSSCAN_UINT32 = 11,
  KSSCAN_UINT64 = 12,
  KSSCAN_BOOL = 13,      /* one byte, which is true unless it is 0 */
  KSSCAN_COMPLEX64 = 14, /* two floats, aligned as a pair; for sums, products and recurrences */
  KSSCAN_COMPLEX128 = 15
};

/* Operators. */
enum {
  KSSCAN_SUM = 0,
  KSSCAN_PRODUCT = 1,
  KSSCAN_MIN = 2,
  KSSCAN_MAX = 3,
  KSSCAN_LOGADDEXP = 4,       /* log(exp(earlier) + exp(later)) */
  KSSCAN_RECURRENCE = 5,      /* out(t) = a(t) * out(t - 1) + in(t) */
  KSSCAN_RESET_RECURRENCE = 6 /* the same in double, but in(t) alone wherever a(t) is 0 */
};

/* Back ends: where a scan runs, and so where its arrays and scratch must be. */
enum { KSSCAN_HOST = 0, KSSCAN_CUDA = 1, KSSCAN_HIP = 2 };

/* One scan. Start from all zeros: later versions only add fields at the end, for which zero means
 * what happens today. */
typedef struct ksscan_args {
  size_t size; /* sizeof(ksscan_args) */
  const void* in;
  void* out;                  /* the same elements as `in`, or none of them */
  const int64_t* extents;     /* `rank` of them, for both arrays */
  const int64_t* in_strides;  /* in elements, of any sign; NULL means dense, last axis fastest */
  const int64_t* out_strides; /* likewise */
  void* stream;               /* a cudaStream_t or hipStream_t of the thread's current device */
  int32_t in_type;
  int32_t out_type; /* each input is converted to it, and then scanned */
  int32_t rank;     /* 1 to 8 */
  int32_t axis;     /* negative counts from the end */
  int32_t op;
  int32_t exclusive; /* non-zero: start at the identity, and leave each element out of its result */
  int32_t reverse;   /* non-zero: scan from the end of each line */
  int32_t backend;

  /* Optional arrays. Each is present if its type is not 0. Its strides are like `in_strides`, and
   * may be 0 for an array that is only read. `init` and `total` have the extents of `in`, but along
   * the axis 1, or `segment_count`. */
  const void* a; /* the factors of a recurrence, with the extents of `in` */
  const int64_t* a_strides;
  const void* init; /* the first operand of each line or segment */
  const int64_t* init_strides;
  const void* init_value; /* in place of `init`: one value for all, in host memory */
  void* total;            /* gets the result over each line or segment; may be `init` */
  const int64_t* total_strides;
  const void* segments; /* `segment_count` + 1 offsets along the axis, from 0 to its extent */
  const int64_t* segments_strides;
  int64_t segment_count;
  int32_t a_type;
  int32_t init_type;
  int32_t total_type; /* `out_type`, or KSSCAN_FLOAT32 if that is a 16-bit float */
  int32_t segments_type;

  int32_t offsets; /* non-zero: a sum with both ends, so `out` is one longer along the axis */
  int32_t threads; /* the most that a host scan uses; 0 leaves that to OpenMP */

  const void* keys; /* an optional array like `a`: a line restarts where neighbouring keys differ */
  const int64_t* keys_strides;
  int32_t keys_type;
  int32_t reproducible; /* non-zero: a real sum has the same bits on every machine */
} ksscan_args;

/* Scans every line along an axis, and returns a status. On a GPU it only enqueues the work.
 *
 * With a null `scratch` it runs nothing, ignores the arrays' addresses, and sets `*scratch_bytes`
 * to the size it needs. That is never zero, and is 1 if the scan will not touch its scratch.
 * Otherwise `scratch` has `*scratch_bytes` bytes, of any alignment and contents, that nothing else
 * uses until the scan is done. */
int32_t ksscan_scan(const ksscan_args* args, void* scratch, size_t* scratch_bytes);

/* Why this thread's latest scan failed, or "" if it did not. Valid until the thread's next scan. */
const char* ksscan_error_message(void);

#ifdef __cplusplus
}
#endif
