// The XLA custom call, on top of the C interface. docs/python.md has its operands and attributes.
#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <new>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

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

template <class T>
T optional_attribute(ffi::Dictionary attributes, const char* name) {
  if (!attributes.contains(name)) return T{};
  return required(attributes.get<T>(name), std::string("another type for ") + name);
}

TensorScan read_call(ffi::RemainingArgs operands, ffi::RemainingRets results,
                     ffi::Dictionary attributes) {
  const auto flag = [&](const char* name) {
    return required(attributes.get<bool>(name), std::string("a bool for ") + name);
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
                  .offsets = optional_attribute<bool>(attributes, "offsets")};
  scan.in = operand("in");
  if (has_factors(scan.op)) scan.a = operand("a");
  if (optional_attribute<bool>(attributes, "init")) scan.init = operand("init");
  if (optional_attribute<bool>(attributes, "segments")) scan.segments = operand("segments");
  scan.out = result(0);
  if (results.size() > 1) scan.total = result(1);
  if (next < operands.size() || results.size() > 2) {
    throw StatusError(KSSCAN_INVALID_ARGUMENT, "ksscan: the custom call has too many arrays");
  }
  return scan;
}

// The extents of row-major arrays whose shapes XLA states with the scanned axis last.
class StoredExtents {
 public:
  explicit StoredExtents(TensorScan& scan) {
    for (Tensor* tensor : {&scan.in, &scan.out, &scan.a, &scan.init, &scan.total}) {
      if (scan.axis < 0 || scan.axis >= std::ssize(tensor->extents)) continue;
      auto& extents = extents_.emplace_back(tensor->extents.begin(), tensor->extents.end());
      std::rotate(extents.begin() + scan.axis, extents.end() - 1, extents.end());
      tensor->extents = extents;
    }
  }

 private:
  std::list<std::vector<std::int64_t>> extents_;
};

// The kth of `count` entries along the first axis. An extent of 1 stretches.
Tensor entry_of(const Tensor& tensor, std::int64_t k, std::int64_t count) {
  if (tensor.type == 0) return tensor;
  if (tensor.extents.size() < 2 || (tensor.extents[0] != count && tensor.extents[0] != 1)) {
    throw StatusError(KSSCAN_INVALID_ARGUMENT, "ksscan: an array lacks the mapped axes");
  }
  const auto inner = tensor.extents.subspan(1);
  const std::int64_t bytes =
      std::accumulate(inner.begin(), inner.end(), std::int64_t{element_type(tensor.type).bytes},
                      std::multiplies<>());
  return {static_cast<std::byte*>(tensor.data) + k % tensor.extents[0] * bytes, tensor.type, inner};
}

// Each index of the first `mapped` axes has segments of its own, and so takes a scan. Along their
// further axes, the segments only repeat.
void scan_entries(TensorScan call, std::int64_t mapped, const DeviceAllocator& allocate) {
  if (mapped <= 0 || call.in.extents.empty()) {
    auto& extents = call.segments.extents;
    if (extents.size() > 1 && std::ranges::count(extents, 0) > 0) return;  // there are no lines
    if (extents.size() > 1) extents = extents.last(1);
    return scan_tensors(call, allocate);
  }
  const std::int64_t count = call.in.extents[0];
  for (std::int64_t k = 0; k < count; ++k) {
    TensorScan entry = call;
    for (Tensor* tensor :
         {&entry.in, &entry.out, &entry.a, &entry.init, &entry.total, &entry.segments}) {
      *tensor = entry_of(*tensor, k, count);
    }
    entry.axis -= entry.axis > 0 ? 1 : 0;
    scan_entries(entry, mapped - 1, allocate);
  }
}

ffi::Error scan(std::int32_t backend, void* stream, const DeviceAllocator& allocate,
                ffi::RemainingArgs operands, ffi::RemainingRets results,
                ffi::Dictionary attributes) try {
  TensorScan call = read_call(operands, results, attributes);
  call.backend = backend;
  call.stream = stream;
  std::optional<StoredExtents> stored;
  if (optional_attribute<bool>(attributes, "axis_last")) stored.emplace(call);
  scan_entries(call, optional_attribute<std::int64_t>(attributes, "mapped"), allocate);
  return ffi::Error::Success();
} catch (const StatusError& error) {
  return {error.status == KSSCAN_INVALID_ARGUMENT ? ffi::ErrorCode::kInvalidArgument
          : error.status == KSSCAN_OVERFLOW       ? ffi::ErrorCode::kOutOfRange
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

// The version of XLA's FFI whose headers this was compiled with, as 1000 * major + minor.
extern "C" int ksscan_xla_ffi_version() { return 1000 * XLA_FFI_API_MAJOR + XLA_FFI_API_MINOR; }

// NumPy's names of the element types, with spaces between.
extern "C" const char* ksscan_xla_type_names() {
#define KSSCAN_IMPL_NAME(code, T, name, ...) name " "
  return KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_NAME);
#undef KSSCAN_IMPL_NAME
}

}  // namespace ksscan::impl
