// XLA custom calls on top of the C interface. Each takes one row-major array and gives another.
#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "../ksscan.h"

namespace {

namespace ffi = xla::ffi;

// Zero for a type that ksscan does not have.
std::int32_t type_code(ffi::DataType type) {
  // In the order of their codes.
  constexpr ffi::DataType types[] = {ffi::F16, ffi::BF16, ffi::F32, ffi::F64, ffi::S8,  ffi::S16,
                                     ffi::S32, ffi::S64,  ffi::U8,  ffi::U16, ffi::U32, ffi::U64};
  const auto* const found = std::ranges::find(types, type);
  return found == std::end(types) ? 0 : KSSCAN_FLOAT16 + static_cast<std::int32_t>(found - types);
}

ffi::Error to_error(std::int32_t status) {
  switch (status) {
    case KSSCAN_SUCCESS:
      return ffi::Error::Success();
    case KSSCAN_INVALID_ARGUMENT:
      return ffi::Error::InvalidArgument(ksscan_error_message());
    case KSSCAN_UNSUPPORTED:
      return {ffi::ErrorCode::kUnimplemented, ksscan_error_message()};
    default:
      return ffi::Error::Internal(ksscan_error_message());
  }
}

// Stands in for XLA's scratch allocator, which serves only GPUs.
class HeapScratch {
 public:
  std::optional<void*> Allocate(std::size_t bytes) {
    bytes_.reset(new (std::nothrow) std::byte[bytes]);
    return bytes_ ? std::optional<void*>(bytes_.get()) : std::nullopt;
  }

 private:
  std::unique_ptr<std::byte[]> bytes_;
};

template <std::int32_t backend, class Allocator>
ffi::Error scan(void* stream, Allocator allocator, ffi::AnyBuffer in,
                ffi::Result<ffi::AnyBuffer> out, std::int32_t op, std::int64_t axis, bool exclusive,
                bool reverse) {
  const auto dimensions = in.dimensions();
  const auto rank = static_cast<std::int64_t>(dimensions.size());
  if (type_code(in.element_type()) == 0) {
    return ffi::Error::InvalidArgument("ksscan: the operand must hold integers or real numbers");
  }
  if (!std::ranges::equal(dimensions, out->dimensions())) {
    return ffi::Error::InvalidArgument("ksscan: the result must have the shape of the operand");
  }
  if (axis < -rank || axis >= rank) {
    return ffi::Error::InvalidArgument("ksscan: axis " + std::to_string(axis) +
                                       " is out of range for rank " + std::to_string(rank));
  }

  // A dense array of any rank is three axes: those before, the scanned one, and those after.
  const std::int64_t scanned = axis < 0 ? axis + rank : axis;
  std::int64_t extents[3] = {1, 1, 1};
  for (std::int64_t k = 0; k < rank; ++k) {
    extents[k < scanned ? 0 : k == scanned ? 1 : 2] *= dimensions[k];
  }
  const ksscan_args args{.size = sizeof(ksscan_args),
                         .in = in.untyped_data(),
                         .out = out->untyped_data(),
                         .extents = extents,
                         .in_strides = nullptr,
                         .out_strides = nullptr,
                         .stream = stream,
                         .in_type = type_code(in.element_type()),
                         .out_type = type_code(out->element_type()),
                         .rank = 3,
                         .axis = 1,
                         .op = op,
                         .exclusive = exclusive,
                         .reverse = reverse,
                         .backend = backend};

  std::size_t bytes = 0;
  if (const auto status = ksscan_scan(&args, nullptr, &bytes)) return to_error(status);
  const std::optional<void*> scratch = allocator.Allocate(bytes);
  if (!scratch) {
    return {ffi::ErrorCode::kResourceExhausted,
            "ksscan: could not allocate " + std::to_string(bytes) + " bytes of scratch"};
  }
  return to_error(ksscan_scan(&args, *scratch, &bytes));
}

constexpr auto scan_on_cpu = [](auto... arguments) {
  return scan<KSSCAN_HOST>(nullptr, HeapScratch(), arguments...);
};

template <class Binding>
auto with_arguments(Binding binding) {
  return std::move(binding)
      .template Arg<ffi::AnyBuffer>()
      .template Ret<ffi::AnyBuffer>()
      .template Attr<std::int32_t>("op")
      .template Attr<std::int64_t>("axis")
      .template Attr<bool>("exclusive")
      .template Attr<bool>("reverse");
}

auto gpu_binding() {
  return with_arguments(
      ffi::Ffi::Bind().Ctx<ffi::PlatformStream<void*>>().Ctx<ffi::ScratchAllocator>());
}

constexpr auto scan_on_cuda = scan<KSSCAN_CUDA, ffi::ScratchAllocator>;
constexpr auto scan_on_rocm = scan<KSSCAN_HIP, ffi::ScratchAllocator>;

}  // namespace

XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_cpu, scan_on_cpu, with_arguments(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_cuda, scan_on_cuda, gpu_binding());
XLA_FFI_DEFINE_HANDLER_SYMBOL(ksscan_xla_rocm, scan_on_rocm, gpu_binding());
