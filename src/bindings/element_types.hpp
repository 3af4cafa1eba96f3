// The one list of the element types that the bindings take, and their operators.
#pragma once

#include <array>
#include <cstdint>

#include "../ksscan.h"

// X(code, C++ type, NumPy's name, XLA's name, kind, bytes), in the order of the codes.
#define KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(X)                                  \
  X(KSSCAN_FLOAT16, ::ksscan::Half, "float16", F16, real, 2)                  \
  X(KSSCAN_BFLOAT16, ::ksscan::BFloat16, "bfloat16", BF16, bfloat, 2)         \
  X(KSSCAN_FLOAT32, float, "float32", F32, real, 4)                           \
  X(KSSCAN_FLOAT64, double, "float64", F64, real, 8)                          \
  X(KSSCAN_INT8, std::int8_t, "int8", S8, signed_integer, 1)                  \
  X(KSSCAN_INT16, std::int16_t, "int16", S16, signed_integer, 2)              \
  X(KSSCAN_INT32, std::int32_t, "int32", S32, signed_integer, 4)              \
  X(KSSCAN_INT64, std::int64_t, "int64", S64, signed_integer, 8)              \
  X(KSSCAN_UINT8, std::uint8_t, "uint8", U8, unsigned_integer, 1)             \
  X(KSSCAN_UINT16, std::uint16_t, "uint16", U16, unsigned_integer, 2)         \
  X(KSSCAN_UINT32, std::uint32_t, "uint32", U32, unsigned_integer, 4)         \
  X(KSSCAN_UINT64, std::uint64_t, "uint64", U64, unsigned_integer, 8)         \
  X(KSSCAN_BOOL, bool, "bool", PRED, boolean, 1)                              \
  X(KSSCAN_COMPLEX64, ::Kokkos::complex<float>, "complex64", C64, complex, 8) \
  X(KSSCAN_COMPLEX128, ::Kokkos::complex<double>, "complex128", C128, complex, 16)

namespace ksscan::impl {

using TypeCode = std::int32_t;  // 0 for an array that is absent

struct ElementType {
  // These have the codes of DLPack.
  enum class Kind { signed_integer, unsigned_integer, real, bfloat = 4, complex, boolean };

  TypeCode code;
  const char* name;
  Kind kind;
  int bytes;

  constexpr bool is_real() const { return kind == Kind::real || kind == Kind::bfloat; }
  constexpr bool is_complex() const { return kind == Kind::complex; }
  constexpr bool rounds() const { return is_real() || is_complex(); }
  constexpr bool is_integer() const { return !rounds() && kind != Kind::boolean; }
};

#define KSSCAN_IMPL_DESCRIBE(code, T, name, xla, kind, bytes) \
  ElementType{code, name, ElementType::Kind::kind, bytes},
inline constexpr std::array element_types{KSSCAN_IMPL_FOR_EACH_ELEMENT_TYPE(KSSCAN_IMPL_DESCRIBE)};
#undef KSSCAN_IMPL_DESCRIBE

constexpr const ElementType& element_type(TypeCode code) {
  return element_types[static_cast<std::size_t>(code - element_types.front().code)];
}

// The code of the type of that kind and size, or 0 if there is none.
constexpr TypeCode find_type(ElementType::Kind kind, int bytes) {
  for (const ElementType& type : element_types) {
    if (type.kind == kind && type.bytes == bytes) return type.code;
  }
  return 0;
}

// The type of a kernel's `init` and `total`. It is float for 16-bit floats, so that one call can
// continue another without a rounding in between.
constexpr TypeCode state_type_of(TypeCode out) {
  return element_type(out).is_real() && element_type(out).bytes == 2 ? KSSCAN_FLOAT32 : out;
}

// The operators that ksscan.h lacks: the backward passes of gradients.hpp, and the sum of integer
// `offsets`, which tests each step.
inline constexpr std::int32_t recurrence_gradient = 7, product_gradient = 8, logaddexp_gradient = 9,
                              tested_sum = 10;

constexpr bool has_factors(std::int32_t op) { return op >= KSSCAN_RECURRENCE && op < tested_sum; }
constexpr bool is_gradient(std::int32_t op) { return op >= recurrence_gradient && op < tested_sum; }

}  // namespace ksscan::impl
