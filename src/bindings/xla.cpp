// The XLA custom call. docs/python.md has its operands and attributes.
#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../error.hpp"
#include "tensors.hpp"

namespace ksscan::impl {
namespace {

namespace ffi = xla::ffi;

// The buffer is row-major. Its shape may state the axis `stated_last` after the others.
Tensor tensor_of(const ffi::AnyBuffer& buffer, std::int64_t stated_last) {
  std::vector<std::int64_t> extents(buffer.dimensions().begin(), buffer.dimensions().end());
  if (stated_last >= 0 && stated_last < std::ssize(extents))
    std::rotate(extents.begin() + stated_last, extents.end() - 1, extents.end());
  switch (buffer.element_type()) {
#define KSSCAN_IMPL_CASE(code, T, name, xla_name, ...) \
  case ffi::xla_name:                                  \
    return {buffer.untyped_data(), code, extents};
    KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_CASE)
#undef KSSCAN_IMPL_CASE
    default:
      throw Error("ksscan: each array must hold booleans, integers, floats or complex numbers");
  }
}

template <class T>
T required(ffi::ErrorOr<T> value, const char* what, const char* name) {
  if (value.has_value()) return *value;
  throw Error(std::string("ksscan: the custom call needs ") + what + " for " + name);
}

template <class T = bool>
T optional_attribute(ffi::Dictionary attributes, const char* name) {
  return attributes.contains(name) ? required(attributes.get<T>(name), "another type", name) : T{};
}

TensorScan read_call(const Target& target, ffi::RemainingArgs operands, ffi::RemainingRets results,
                     ffi::Dictionary attributes) {
  using enum TensorScan::Role;
  TensorScan scan{{.target = target,
                   .op = required(attributes.get<std::int32_t>("op"), "an int32", "op"),
                   .axis = required(attributes.get<std::int64_t>("axis"), "an int64", "axis"),
                   .exclusive = required(attributes.get<bool>("exclusive"), "a bool", "exclusive"),
                   .reverse = required(attributes.get<bool>("reverse"), "a bool", "reverse"),
                   .offsets = optional_attribute(attributes, "offsets"),
                   .reproducible = optional_attribute(attributes, "reproducible")}};
  scan.mapped = optional_attribute<std::int64_t>(attributes, "mapped");
  const std::int64_t last = optional_attribute(attributes, "axis_last") ? scan.axis : -1;
  std::size_t next = 0;
  for (const auto role : {in, a, init, segments, keys, saved}) {
    const char* const name = TensorScan::names[role];
    if (role == in || (role == a ? has_factors(scan.op) : optional_attribute(attributes, name))) {
      scan.tensors[role] =
          tensor_of(required(operands.get<ffi::AnyBuffer>(next++), "an operand", name),
                    role == segments ? -1 : last);
    }
  }
  const bool of_a = scan.op == recurrence_gradient && scan.tensors[saved].type != 0;
  std::size_t written = 0;
  for (const auto role : {out, a_gradient, total}) {
    if (role == out || (role == a_gradient ? of_a : written < results.size())) {
      scan.tensors[role] = tensor_of(
          *required(results.get<ffi::AnyBuffer>(written++), "a result", TensorScan::names[role]),
          last);
    }
  }
  if (next < operands.size() || written < results.size())
    throw Error("ksscan: the custom call has too many arrays");
  return scan;
}

ffi::Error scan(const Target& target, ffi::ScratchAllocator* allocator, ffi::RemainingArgs operands,
                ffi::RemainingRets results, ffi::Dictionary attributes) try {
  const TensorScan call = read_call(target, operands, results, attributes);
  if (const std::size_t bytes = scan_tensors(call, nullptr); bytes > 0 && allocator != nullptr) {
    const std::optional<void*> scratch = allocator->Allocate(bytes);
    if (!scratch) throw std::bad_alloc();
    scan_tensors(call, *scratch);
  }
  return ffi::Error::Success();
} catch (const std::bad_alloc&) {
  return {ffi::ErrorCode::kResourceExhausted, "ksscan: could not allocate scratch"};
} catch (const std::exception& error) {
  const std::int32_t status = status_of(error);
  return {status == KSSCAN_INVALID_ARGUMENT ? ffi::ErrorCode::kInvalidArgument
          : status == KSSCAN_OVERFLOW       ? ffi::ErrorCode::kOutOfRange
          : status == KSSCAN_UNSUPPORTED    ? ffi::ErrorCode::kUnimplemented
                                            : ffi::ErrorCode::kInternal,
          error.what()};
}

ffi::Error scan_on_cpu(ffi::RemainingArgs operands, ffi::RemainingRets results,
                       ffi::Dictionary attributes) {
  return scan({}, nullptr, operands, results, attributes);
}

template <std::int32_t backend>
ffi::Error scan_on_gpu(void* stream, ffi::ScratchAllocator allocator, ffi::RemainingArgs operands,
                       ffi::RemainingRets results, ffi::Dictionary attributes) {
  return scan({backend, stream}, &allocator, operands, results, attributes);
}

auto gpu_binding() {
  auto binding = ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::ScratchAllocator>();
  return std::move(binding).RemainingArgs().RemainingRets().Attrs();
}

}  // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_cpu, scan_on_cpu,
                              ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs());
XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_cuda, scan_on_gpu<KSSCAN_CUDA>, gpu_binding());
XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_rocm, scan_on_gpu<KSSCAN_HIP>, gpu_binding());

// The version of XLA's FFI whose headers this was compiled with, as 1000 * major + minor.
extern "C" int ksscan_xla_ffi_version() { return 1000 * XLA_FFI_API_MAJOR + XLA_FFI_API_MINOR; }

}  // namespace ksscan::impl
