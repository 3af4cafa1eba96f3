// Checks the arguments of the C interface, and turns exceptions into statuses.
#include <Kokkos_Macros.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <string>

#include "../half.hpp"
#include "../scratch/cache.hpp"
#include "job.hpp"

namespace ksscan::impl {
namespace {

using std::to_string;

constexpr Call call{"ksscan_scan"};

bool has_backend(std::int32_t backend) {
#if defined(KOKKOS_ENABLE_CUDA)
  if (backend == KSSCAN_CUDA) return true;
#elif defined(KOKKOS_ENABLE_HIP)
  if (backend == KSSCAN_HIP) return true;
#endif
  return backend == KSSCAN_HOST;
}

// An error with a status of its own. Any other Error, except a LaunchError, is an invalid argument.
template <int status>
class Refusal : public Error {
 public:
  explicit Refusal(const std::string& reason) : Error(call.name + (": " + reason)) {}
};
using Unsupported = Refusal<KSSCAN_UNSUPPORTED>;
using ScratchTooSmall = Refusal<KSSCAN_SCRATCH_TOO_SMALL>;

struct ElementType {
  std::int64_t bytes;
  void (*scan)(const Job& job);
};

template <class... T>
constexpr std::array<ElementType, sizeof...(T)> table_of() {
  return {ElementType{sizeof(T), Typed<T>::scan}...};
}

// In the order of their codes, from KSSCAN_FLOAT16.
constexpr auto element_types =
    table_of<Half, BFloat16, float, double, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
             std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>();

// The caller's struct may be older and so shorter than ours, or newer and longer.
ksscan_args read_args(const ksscan_args* given) {
  constexpr std::size_t first_size = offsetof(ksscan_args, backend) + sizeof(std::int32_t);
  constexpr std::size_t size_limit = 4096;
  if (given == nullptr) call.fail("args is null");
  if (given->size < first_size || given->size > size_limit) {
    call.fail("size is " + to_string(given->size) + " but must be sizeof(ksscan_args)");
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

void require_range(const char* field, int value, int first, int last) {
  if (first <= value && value <= last) return;
  call.fail(field + (" is " + to_string(value)) + " but must be from " + to_string(first) + " to " +
            to_string(last));
}

void check_fields(const ksscan_args& args) {
  require_range("in_type", args.in_type, KSSCAN_FLOAT16, KSSCAN_UINT64);
  require_range("out_type", args.out_type, KSSCAN_FLOAT16, KSSCAN_UINT64);
  require_range("rank", args.rank, 1, max_rank);
  require_range("op", args.op, KSSCAN_SUM, KSSCAN_MAX);
  require_range("backend", args.backend, KSSCAN_HOST, KSSCAN_HIP);
  if (args.extents == nullptr) call.fail("extents is null");
  if (args.backend == KSSCAN_HOST && args.stream != nullptr) {
    call.fail("stream is set, but backend is KSSCAN_HOST");
  }
  if (!has_backend(args.backend)) {
    throw Unsupported(std::string("this library was built on a Kokkos without ") +
                      (args.backend == KSSCAN_CUDA ? "CUDA" : "HIP"));
  }
  if (args.in_type != args.out_type) {
    throw Unsupported("in_type is " + to_string(args.in_type) + " and out_type is " +
                      to_string(args.out_type) + ", but they must be equal");
  }
}

// Describes an array's extents and strides. It has no address until `attach`, so a size query
// checks no overlap.
Operand shape_of(const char* role, const ksscan_args& args, const std::int64_t* strides) {
  // Far past any memory, and low enough that no sum of offsets in bytes overflows.
  constexpr std::int64_t limit = std::int64_t{1} << 55;
  Operand operand{.role = role, .rank = args.rank};
  std::copy_n(args.extents, args.rank, operand.extent);
  std::int64_t elements = 1;
  for (int axis = args.rank - 1; axis >= 0; --axis) {
    const std::int64_t extent = std::max<std::int64_t>(operand.extent[axis], 1);
    if (operand.extent[axis] < 0 || extent > limit / elements) {
      call.fail("extents " + operand.extents() + " are negative or too large");
    }
    const std::int64_t stride = extent == 1 ? 1 : strides != nullptr ? strides[axis] : elements;
    if (stride > limit / extent || stride < -limit / extent) {
      call.fail(operand.name() + " has stride " + to_string(stride) + " on axis " +
                to_string(axis) + ", which is too large");
    }
    operand.stride[axis] = stride;
    elements *= extent;
  }
  return operand;
}

void attach(Operand& operand, const void* data, std::int64_t item_bytes) {
  if (data == nullptr) call.fail(operand.name() + " is null");
  if (reinterpret_cast<std::uintptr_t>(data) % item_bytes != 0) {
    call.fail(operand.name() + " is not aligned to its " + to_string(item_bytes) + "-byte type");
  }
  operand.data = data;
  operand.item_bytes = item_bytes;
}

void scan(const ksscan_args& args, void* scratch, std::size_t* scratch_bytes) {
  check_fields(args);
  if (scratch_bytes == nullptr) call.fail("scratch_bytes is null");
  const ElementType& type = element_types[args.in_type - KSSCAN_FLOAT16];
  const bool empty = std::count(args.extents, args.extents + args.rank, 0) > 0;

  ScanOperands operands;
  operands.in = shape_of("in", args, args.in_strides);
  operands.out = shape_of("out", args, args.out_strides);
  operands.axis = args.axis;
  operands.reverse = args.reverse != 0;
  if (scratch != nullptr && !empty) {
    attach(operands.in, args.in, type.bytes);
    attach(operands.out, args.out, type.bytes);
  }
  const Job job{args, arrange(call, operands), scratch, scratch_bytes};
  if (empty) job.take_scratch(0);
  else type.scan(job);
}

// Not a string, so that reporting a failure cannot fail.
thread_local char message[512];

int report(int status, const char* reason) {
  const bool named = status != KSSCAN_FAILED;
  std::snprintf(message, sizeof message, "%s%s", named ? "" : "ksscan_scan: ", reason);
  return status;
}

}  // namespace

std::optional<Scratch> Job::take_scratch(std::size_t path_bytes) const {
  // Never zero, since an allocator may then return null, which would make the next call a query.
  const std::size_t needed = path_bytes == 0 ? 1 : path_bytes + scratch_alignment - 1;
  if (scratch == nullptr) {
    *scratch_bytes = needed;
    return std::nullopt;
  }
  if (*scratch_bytes < needed) {
    throw ScratchTooSmall("scratch has " + to_string(*scratch_bytes) + " bytes but needs " +
                          to_string(needed));
  }
  return Scratch{align_scratch(scratch), path_bytes};
}

}  // namespace ksscan::impl

int32_t ksscan_scan(const ksscan_args* args, void* scratch, size_t* scratch_bytes) {
  using namespace ksscan::impl;
  try {
    message[0] = '\0';
    scan(read_args(args), scratch, scratch_bytes);
    return KSSCAN_SUCCESS;
  } catch (const Unsupported& error) {
    return report(KSSCAN_UNSUPPORTED, error.what());
  } catch (const ScratchTooSmall& error) {
    return report(KSSCAN_SCRATCH_TOO_SMALL, error.what());
  } catch (const LaunchError& error) {
    return report(KSSCAN_FAILED, error.what());
  } catch (const ksscan::Error& error) {
    return report(KSSCAN_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return report(KSSCAN_FAILED, error.what());
  } catch (...) {
    return report(KSSCAN_FAILED, "unknown exception");
  }
}

const char* ksscan_error_message() { return ksscan::impl::message; }
