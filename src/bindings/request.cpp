#include "request.hpp"

#include <Kokkos_Macros.hpp>

#include <algorithm>
#include <functional>
#include <numeric>

#include "../arguments/overlap.hpp"

namespace ksscan::impl {
namespace {

using std::to_string;

#if defined(KOKKOS_ENABLE_CUDA)
constexpr std::int32_t gpu_backend = KSSCAN_CUDA;
#elif defined(KOKKOS_ENABLE_HIP)
constexpr std::int32_t gpu_backend = KSSCAN_HIP;
#else
constexpr std::int32_t gpu_backend = KSSCAN_HOST;
#endif

void require(bool holds, const char* mistake) {
  if (!holds) c_call.fail(mistake);
}

void check_types(const Request& scan) {
  const ElementType& out = element_type(scan.out.type);
  const auto refuse = [](const TypedArray& array, const std::string& reason) {
    c_call.fail(array.name() + "_type is " + element_type(array.type).name + reason);
  };
  const bool takes_complex = scan.op <= KSSCAN_PRODUCT || scan.op == KSSCAN_RECURRENCE ||
                             scan.op == recurrence_gradient || scan.op == product_gradient;
  if (out.is_complex() ? !takes_complex : scan.op >= KSSCAN_LOGADDEXP && !out.is_real())
    refuse(scan.out, ", but this op needs a real type");
  for (const TypedArray* array : {&scan.in, &scan.a, &scan.init}) {
    if (*array && element_type(array->type).is_complex() && !out.is_complex())
      refuse(*array, ", but out_type is not complex");
  }
  const TypeCode state = state_type_of(out.code);
  if (scan.total && scan.total.type != state && scan.total.type != out.code)
    refuse(scan.total, std::string(" but must be ") + element_type(state).name);
  if (scan.keys && element_type(scan.keys.type).rounds())
    refuse(scan.keys, " but must be an integer or bool");
  if (scan.reproducible && out.rounds() &&
      !(out.is_real() && scan.op <= KSSCAN_MAX && scan.op != KSSCAN_PRODUCT)) {
    c_call.fail("reproducible covers only real sums, minima, maxima and scans of integers");
  }
}

void check_combination(const Request& scan) {
  const std::int32_t backend = scan.target.backend;
  require(backend != KSSCAN_HOST || scan.target.stream == nullptr,
          "stream is set, but backend is KSSCAN_HOST");
  if (backend != KSSCAN_HOST && backend != gpu_backend) {
    throw Refusal(KSSCAN_UNSUPPORTED, std::string("this library was built on a Kokkos without ") +
                                          (backend == KSSCAN_CUDA ? "CUDA" : "HIP"));
  }
  require(!scan.a || has_factors(scan.op), "a is set, but op is not KSSCAN_RECURRENCE");
  require(!scan.keys || !(scan.segments || scan.init || scan.total || scan.offsets),
          "keys exclude segments, init, total and offsets");
  if (is_gradient(scan.op)) {
    require(!scan.exclusive && !scan.keys &&
                (scan.op == recurrence_gradient ? !scan.saved == !scan.a_gradient
                                                : scan.saved && scan.a.type == scan.out.type),
            "these are not the arrays and options of a backward pass");
  }
  if (!scan.offsets) return;
  require(scan.op == KSSCAN_SUM, "offsets is set, but op is not KSSCAN_SUM");
  require(!scan.exclusive, "offsets and exclusive are both set");
  require(scan.out.type != KSSCAN_BOOL, "offsets is set, but out_type is bool");
  require(!scan.segments, "offsets and segments are both set");
}

// Gives an array whose extents are set the strides of a tensor, which must have those extents too.
void read_strides(TypedArray& array, const Tensor& tensor, bool may_stretch) {
  const auto skipped = std::ssize(tensor.extents) - array.rank;
  std::int64_t elements = 1;
  for (int k = array.rank; k-- > 0;) {
    const std::int64_t extent = array.extent[k];
    if (extent < 0 || extent > max_elements / elements)
      c_call.fail("extents " + array.extents() + " are negative or too large");
    elements *= std::max<std::int64_t>(extent, 1);
    const bool stretches = skipped == 0 && may_stretch && tensor.extents[k] == 1;
    if (skipped < 0 || (tensor.extents[skipped + k] != extent && !stretches))
      c_call.fail(array.name() + " does not fit the shape of the operand");
    const std::int64_t stride = extent <= 1 ? 1 : stretches ? 0 : tensor.strides[skipped + k];
    if (extent > 1 && (stride > max_elements / extent || stride < -max_elements / extent)) {
      c_call.fail(array.name() + " has stride " + to_string(stride) + " on axis " + to_string(k) +
                  ", which is too large");
    }
    array.stride[k] = stride;
  }
}

void attach(TypedArray& array, const void* data) {
  const int bytes = element_type(array.type).bytes;
  if (data == nullptr) c_call.fail(array.name() + " is null");
  if (reinterpret_cast<std::uintptr_t>(data) % bytes != 0)
    c_call.fail(array.name() + " is not aligned to its " + to_string(bytes) + "-byte type");
  array.data = data;
  array.item_bytes = bytes;
}

}  // namespace

void require_range(const char* field, std::int64_t value, std::int64_t first, std::int64_t last) {
  if (first <= value && value <= last) return;
  c_call.fail(field + (" is " + to_string(value)) + " but must be from " + to_string(first) +
              " to " + to_string(last));
}

std::int64_t TypedArray::size() const {
  return std::accumulate(extent, extent + rank, std::int64_t{1}, std::multiplies<>());
}

ScanGeometry Request::geometry() const {
  const auto along = static_cast<int>(axis);
  ScanOperands operands{
      .in = in, .out = out, .axis = along, .reverse = reverse, .offsets = offsets};
  if (a) operands.factors = a;
  if (init) operands.init = segments ? Operand(init) : without_axis(init, along);
  if (total) operands.total = segments ? Operand(total) : without_axis(total, along);
  if (segments) operands.segments = segments;
  if (keys) {
    require_disjoint(c_call, keys, out);
    Operand& line = operands.keys.emplace(keys);  // keys that all lines share are faster so
    for (int k = keys.rank; k-- > 0;) {
      if (k != along && (keys.stride[k] == 0 || keys.extent[k] == 1)) line = without_axis(line, k);
    }
    if (line.rank > 1) line = keys;
  }
  return arrange(c_call, operands);
}

Request read_request(const TensorScan& scan, bool addresses) {
  using enum TensorScan::Role;
  const auto& extents = scan.tensors[in].extents;
  const auto rank = static_cast<int>(extents.size());
  require_range("op", scan.op, KSSCAN_SUM, logaddexp_gradient);
  Request request{scan};
  request.axis = resolve_axis(c_call, {.role = "in", .rank = rank}, scan.axis);
  // Along any other axes of theirs, the segments only repeat.
  const auto& offsets = scan.tensors[segments].extents;
  const std::int64_t ends = offsets.empty() ? 1 : offsets.back() - 1;
  require(ends >= 0, "segments must have at least one offset");

  for (std::size_t role = 0; role < roles; ++role) {
    TypedArray& array = request.*request_arrays[role];
    if (scan.tensors[role].type == 0) continue;
    array.role = TensorScan::names[role];
    array.type = scan.tensors[role].type;
    array.rank = role == segments ? 1 : rank;
    if (role == segments) array.extent[0] = ends + 1;
    else std::ranges::copy(extents, array.extent);
    if (role == init || role == total) array.extent[request.axis] = ends;
    if (role == out && scan.offsets) ++array.extent[request.axis];
    read_strides(array, scan.tensors[role], role > in && role < out && role != segments);
  }
  check_types(request);
  check_combination(request);
  for (std::size_t role = 0; role < roles && addresses; ++role) {
    TypedArray& array = request.*request_arrays[role];
    if (array && array.size() > 0) attach(array, scan.tensors[role].data);
  }
  return request;
}

}  // namespace ksscan::impl
