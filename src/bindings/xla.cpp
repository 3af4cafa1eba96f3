// The XLA custom call, on top of the C interface. Its arrays are row-major.
#include <xla/ffi/api/ffi.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "tensors.hpp"

namespace ksscan::impl {
namespace {

namespace ffi = xla::ffi;

Tensor tensor_of(const ffi::AnyBuffer& buffer) {
  const auto extents = buffer.dimensions();
  switch (buffer.element_type()) {
#define KSSCAN_IMPL_CASE(code, T, name, xla_name, ...) \
  case ffi::xla_name:                                  \
    return {buffer.untyped_data(), code, {extents.begin(), extents.size()}};
    KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_CASE)
#undef KSSCAN_IMPL_CASE
    default:
      throw StatusError(KSSCAN_INVALID_ARGUMENT,
                        "ksscan: each array must hold booleans, integers or real numbers");
  }
}

template <class T>
T required(ffi::ErrorOr<T> value, const std::string& what) {
  if (value.has_value()) return *value;
  throw StatusError(KSSCAN_INVALID_ARGUMENT, "ksscan: the custom call needs " + what);
}

TensorScan read_call(ffi::RemainingArgs operands, ffi::RemainingRets results,
                     ffi::Dictionary attributes) {
  const auto flag = [&](const char* name) {
    return required(attributes.get<bool>(name), std::string("a bool for ") + name);
  };
  const auto optional_flag = [&](const char* name) {
    return attributes.contains(name) && flag(name);
  };
  std::size_t next = 0;
  const auto operand = [&](const char* name) {
    return tensor_of(
        required(operands.get<ffi::AnyBuffer>(next++), std::string("an operand for ") + name));
  };
  const auto result = [&](std::size_t k) {
    return tensor_of(*required(results.get<ffi::AnyBuffer>(k), "a result"));
  };

  TensorScan scan{.op = required(attributes.get<std::int32_t>("op"), "an int32 for op"),
                  .axis = required(attributes.get<std::int64_t>("axis"), "an int64 for axis"),
                  .exclusive = flag("exclusive"),
                  .reverse = flag("reverse"),
                  .offsets = optional_flag("offsets")};
  scan.in = operand("in");
  if (scan.op == KSSCAN_RECURRENCE) scan.a = operand("a");
  if (optional_flag("init")) scan.init = operand("init");
  if (optional_flag("segments")) scan.segments = operand("segments");
  scan.out = result(0);
  if (results.size() > 1) scan.total = result(1);
  if (next < operands.size() || results.size() > 2) {
    throw StatusError(KSSCAN_INVALID_ARGUMENT, "ksscan: the custom call has too many arrays");
  }
  return scan;
}

ffi::Error scan(std::int32_t backend, void* stream, const DeviceAllocator& allocate,
                ffi::RemainingArgs operands, ffi::RemainingRets results,
                ffi::Dictionary attributes) try {
  TensorScan call = read_call(operands, results, attributes);
  call.backend = backend;
  call.stream = stream;
  scan_tensors(call, allocate);
  return ffi::Error::Success();
} catch (const StatusError& error) {
  return {error.status == KSSCAN_INVALID_ARGUMENT ? ffi::ErrorCode::kInvalidArgument
          : error.status == KSSCAN_UNSUPPORTED    ? ffi::ErrorCode::kUnimplemented
                                                  : ffi::ErrorCode::kInternal,
          error.what()};
} catch (const std::bad_alloc&) {
  return {ffi::ErrorCode::kResourceExhausted, "ksscan: could not allocate scratch"};
}

ffi::Error scan_on_cpu(ffi::RemainingArgs operands, ffi::RemainingRets results,
                       ffi::Dictionary attributes) {
  return scan(KSSCAN_HOST, nullptr, {}, operands, results, attributes);
}

template <std::int32_t backend>
ffi::Error scan_on_gpu(void* stream, ffi::ScratchAllocator allocator, ffi::RemainingArgs operands,
                       ffi::RemainingRets results, ffi::Dictionary attributes) {
  const auto allocate = [&](std::size_t bytes) {
    const std::optional<void*> scratch = allocator.Allocate(bytes);
    if (!scratch) throw std::bad_alloc();
    return *scratch;
  };
  return scan(backend, stream, allocate, operands, results, attributes);
}

template <class Binding>
auto with_arguments(Binding binding) {
  return std::move(binding).RemainingArgs().RemainingRets().Attrs();
}

auto gpu_binding() {
  return with_arguments(
      ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::ScratchAllocator>());
}

}  // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_cpu, scan_on_cpu, with_arguments(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_cuda, scan_on_gpu<KSSCAN_CUDA>, gpu_binding());
XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_rocm, scan_on_gpu<KSSCAN_HIP>, gpu_binding());

// NumPy's names of the element types, with spaces between.
extern "C" const char* ksscan_xla_type_names() {
#define KSSCAN_IMPL_NAME(code, T, name, ...) name " "
  return KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_NAME);
#undef KSSCAN_IMPL_NAME
}

}  // namespace ksscan::impl
