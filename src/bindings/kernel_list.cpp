#include "kernel_list.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

namespace ksscan::impl {
namespace {

template <class T>
constexpr TypeCode code_of() {
  TypeCode found = std::is_same_v<T, BoolByte> ? KSSCAN_BOOL : 0;
#define KSSCAN_IMPL_MATCH(code, Type, ...) found += std::is_same_v<T, Type> ? code : 0;
  KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_MATCH)
#undef KSSCAN_IMPL_MATCH
  return found;
}

template <class... Spec, std::size_t... index>
constexpr auto describe(std::type_identity<std::tuple<Spec...>> /*list*/,
                        std::index_sequence<index...> /*all*/) {
  return std::array{Kernel{Spec::op, Spec::segmented, code_of<typename Spec::In>(),
                           code_of<typename Spec::Out>(), code_of<typename Spec::A>(),
                           KernelPart<index % kernel_parts>::scan, index}...};
}

constexpr auto kernels = describe(std::type_identity<KernelList>(),
                                  std::make_index_sequence<std::tuple_size_v<KernelList>>());

TypeCode without_sign(TypeCode code) {
  const ElementType& type = element_type(code);
  return !type.is_integer() ? code : find_type(ElementType::Kind::unsigned_integer, type.bytes);
}

}  // namespace

const Kernel* find_kernel(std::int32_t op, bool segmented, TypeCode in, TypeCode out, TypeCode a) {
  if (out == KSSCAN_BOOL && in != KSSCAN_BOOL) return nullptr;
  if (out == KSSCAN_BOOL) out = KSSCAN_UINT8;
  if (op == product_gradient) op = recurrence_gradient;
  if (op == KSSCAN_SUM || op == KSSCAN_PRODUCT || op == tested_sum) {
    if (element_type(in).bytes == element_type(out).bytes) in = without_sign(in);
    out = without_sign(out);
  }
  const auto found = std::ranges::find_if(kernels, [&](const Kernel& kernel) {
    return kernel.op == op && kernel.segmented == segmented && kernel.in == in &&
           kernel.out == out && kernel.a == a;
  });
  return found == kernels.end() ? nullptr : &*found;
}

}  // namespace ksscan::impl
