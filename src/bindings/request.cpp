#include "request.hpp"

#include <Kokkos_Macros.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace ksscan::impl {
namespace {

using std::to_string;

// Far past any memory, and low enough that no sum of offsets in bytes overflows.
constexpr std::int64_t max_elements = std::int64_t{1} << 55;

bool has_backend(std::int32_t backend) {
#if defined(KOKKOS_ENABLE_CUDA)
  if (backend == KSSCAN_CUDA) return true;
#elif defined(KOKKOS_ENABLE_HIP)
  if (backend == KSSCAN_HIP) return true;
#endif
  return backend == KSSCAN_HOST;
}

// The caller's struct may be older and so shorter than ours, or newer and longer.
ksscan_args read_args(const ksscan_args* given) {
  constexpr std::size_t first_size = offsetof(ksscan_args, backend) + sizeof(std::int32_t);
  constexpr std::size_t size_limit = 4096;
  if (given == nullptr) c_call.fail("args is null");
  if (given->size < first_size || given->size > size_limit) {
    c_call.fail("size is " + to_string(given->size) + " but must be sizeof(ksscan_args)");
  }

  ksscan_args args{};
  const std::size_t known = std::min(given->size, sizeof args);
  std::memcpy(&args, given, known);
  const auto* const bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + given->size, [](char byte) { return byte != 0; })) {
    throw Unsupported("args sets a field that is newer than this library");
  }
  return args;
}

void require_range(const char* field, std::int64_t value, std::int64_t first, std::int64_t last) {
  if (first <= value && value <= last) return;
  c_call.fail(field + (" is " + to_string(value)) + " but must be from " + to_string(first) +
              " to " + to_string(last));
}

void require_type(const char* field, TypeCode type) {
  require_range(field, type, element_types.front().code, element_types.back().code);
}

void check_fields(const ksscan_args& args) {
  require_type("in_type", args.in_type);
  require_type("out_type", args.out_type);
  if (args.a_type != 0 || args.a != nullptr || has_factors(args.op)) {
    require_type("a_type", args.a_type);
  }
  if (args.init_type != 0 || args.init != nullptr || args.init_value != nullptr) {
    require_type("init_type", args.init_type);
  }
  if (args.total_type != 0 || args.total != nullptr) require_type("total_type", args.total_type);
  if (args.segments_type != 0 || args.segments != nullptr || args.segment_count != 0) {
    require_range("segments_type", args.segments_type, KSSCAN_INT8, KSSCAN_UINT64);
  }
  require_range("segment_count", args.segment_count, 0, max_elements - 1);
  require_range("rank", args.rank, 1, max_rank);
  require_range("op", args.op, KSSCAN_SUM, KSSCAN_RESET_RECURRENCE);
  require_range("backend", args.backend, KSSCAN_HOST, KSSCAN_HIP);
  require_range("threads", args.threads, 0, INT32_MAX);
  if (args.extents == nullptr) c_call.fail("extents is null");
  if (args.axis < -args.rank || args.axis >= args.rank) {
    c_call.fail("axis " + to_string(args.axis) + " is out of range for in of rank " +
                to_string(args.rank));
  }
}

void check_combination(const ksscan_args& args) {
  if (args.backend == KSSCAN_HOST && args.stream != nullptr) {
    c_call.fail("stream is set, but backend is KSSCAN_HOST");
  }
  if (!has_backend(args.backend)) {
    throw Unsupported(std::string("this library was built on a Kokkos without ") +
                      (args.backend == KSSCAN_CUDA ? "CUDA" : "HIP"));
  }
  const bool recurrence = has_factors(args.op);
  const ElementType& out = element_type(args.out_type);
  if ((recurrence || args.op == KSSCAN_LOGADDEXP) && !out.is_real()) {
    c_call.fail(std::string("out_type is ") + out.name + ", but this op needs a real type");
  }
  const TypeCode state = state_type_of(args.out_type);
  if (args.total_type != 0 && args.total_type != state && args.total_type != args.out_type) {
    c_call.fail(std::string("total_type is ") + element_type(args.total_type).name +
                " but must be " + element_type(state).name);
  }
  if (args.a_type != 0 && !recurrence) c_call.fail("a is set, but op is not KSSCAN_RECURRENCE");
  if (args.init != nullptr && args.init_value != nullptr) {
    c_call.fail("init and init_value are both set");
  }
  if (args.offsets == 0) return;
  if (args.op != KSSCAN_SUM) c_call.fail("offsets is set, but op is not KSSCAN_SUM");
  if (args.exclusive != 0) c_call.fail("offsets and exclusive are both set");
  if (args.out_type == KSSCAN_BOOL) c_call.fail("offsets is set, but out_type is bool");
  if (args.segments_type != 0) c_call.fail("offsets and segments are both set");
}

// Describes the arrays of one call. They have no addresses in a size query, which so checks no
// overlap.
struct ArrayReader {
  int rank;
  const std::int64_t* extents;
  int axis;
  bool addresses;

  // The array has these extents, but `length` along the axis.
  TypedArray read(const char* role, TypeCode type, const void* data, const std::int64_t* strides,
                  std::int64_t length) const {
    if (type == 0) return {};
    TypedArray array{{.role = role, .rank = rank}, type};
    std::copy_n(extents, rank, array.extent);
    array.extent[axis] = length;
    set_strides(array, strides);
    if (addresses && array.size() > 0) attach(array, data);
    return array;
  }

  static void set_strides(TypedArray& array, const std::int64_t* strides) {
    std::int64_t elements = 1;
    for (int k = array.rank - 1; k >= 0; --k) {
      const std::int64_t extent = std::max<std::int64_t>(array.extent[k], 1);
      if (array.extent[k] < 0 || extent > max_elements / elements) {
        c_call.fail("extents " + array.extents() + " are negative or too large");
      }
      const std::int64_t stride = extent == 1 ? 1 : strides != nullptr ? strides[k] : elements;
      if (stride > max_elements / extent || stride < -max_elements / extent) {
        c_call.fail(array.name() + " has stride " + to_string(stride) + " on axis " + to_string(k) +
                    ", which is too large");
      }
      array.stride[k] = stride;
      elements *= extent;
    }
  }

  static void attach(TypedArray& array, const void* data) {
    const int bytes = element_type(array.type).bytes;
    if (data == nullptr) c_call.fail(array.name() + " is null");
    if (reinterpret_cast<std::uintptr_t>(data) % bytes != 0) {
      c_call.fail(array.name() + " is not aligned to its " + to_string(bytes) + "-byte type");
    }
    array.data = data;
    array.item_bytes = bytes;
  }
};

}  // namespace

std::int64_t TypedArray::size() const {
  return std::accumulate(extent, extent + rank, std::int64_t{1}, std::multiplies<>());
}

ScanGeometry Request::geometry() const {
  ScanOperands operands;
  operands.in = in;
  operands.out = out;
  if (a) operands.factors = a;
  if (init) operands.init = segments ? Operand(init) : without_axis(init, axis);
  if (total) operands.total = segments ? Operand(total) : without_axis(total, axis);
  if (segments) operands.segments = segments;
  operands.axis = axis;
  operands.reverse = reverse;
  operands.offsets = offsets;
  return arrange(c_call, operands);
}

Request read_request(const ksscan_args* given, bool addresses) {
  const ksscan_args args = read_args(given);
  check_fields(args);
  check_combination(args);

  Request request{.target = {args.backend, args.stream, args.threads},
                  .op = args.op,
                  .axis = args.axis < 0 ? args.axis + args.rank : args.axis,
                  .exclusive = args.exclusive != 0,
                  .reverse = args.reverse != 0,
                  .offsets = args.offsets != 0};
  const ArrayReader arrays{args.rank, args.extents, request.axis, addresses};
  const std::int64_t length = args.extents[request.axis];
  const std::int64_t ends = args.segments_type != 0 ? args.segment_count : 1;
  request.in = arrays.read("in", args.in_type, args.in, args.in_strides, length);
  request.out = arrays.read("out", args.out_type, args.out, args.out_strides,
                            request.offsets ? length + 1 : length);
  request.a = arrays.read("a", args.a_type, args.a, args.a_strides, length);
  request.total = arrays.read("total", args.total_type, args.total, args.total_strides, ends);
  request.segments = ArrayReader{1, &ends, 0, addresses}.read(
      "segments", args.segments_type, args.segments, args.segments_strides, ends + 1);
  if (args.init_value == nullptr) {
    request.init = arrays.read("init", args.init_type, args.init, args.init_strides, ends);
  } else {
    Scalar& value = request.init_value.emplace(Scalar{args.init_type});
    std::memcpy(value.bytes, args.init_value,
                static_cast<std::size_t>(element_type(args.init_type).bytes));
  }
  return request;
}

}  // namespace ksscan::impl
