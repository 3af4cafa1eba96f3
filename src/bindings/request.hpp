// The arguments of the C interface, once they have passed their checks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "../arguments/arrange.hpp"
#include "../error.hpp"
#include "element_types.hpp"

namespace ksscan::impl {

inline constexpr Call c_call{"ksscan_scan"};

// An error with a status of its own. Any other Error, except a LaunchError, is an invalid argument.
template <int status>
class Refusal : public Error {
 public:
  explicit Refusal(const std::string& reason) : Error(c_call.name + (": " + reason)) {}
};
using Unsupported = Refusal<KSSCAN_UNSUPPORTED>;
using ScratchTooSmall = Refusal<KSSCAN_SCRATCH_TOO_SMALL>;

// An array whose type is known at run time. In a size query it has no address.
struct TypedArray : Operand {
  TypeCode type = 0;

  explicit operator bool() const { return type != 0; }
  std::int64_t size() const;
};

// One value of any element type.
struct Scalar {
  TypeCode type = 0;
  alignas(8) std::byte bytes[8] = {};
};

// Where a scan runs.
struct Target {
  std::int32_t backend;
  void* stream;
  int threads;  // the most to use on the host, or 0
};

struct Request {
  Target target;
  std::int32_t op;
  int axis;  // not negative
  bool exclusive;
  bool reverse;
  bool offsets;
  TypedArray in{};
  TypedArray out{};
  TypedArray a{};
  TypedArray init{};  // this and `total` have the rank of `in`
  TypedArray total{};
  TypedArray segments{};
  std::optional<Scalar> init_value{};

  // Checks the arrays against each other, and reduces them to a Shape and Layouts.
  ScanGeometry geometry() const;
};

// Throws unless each field is valid. Without `addresses`, it ignores those of the arrays.
Request read_request(const ksscan_args* given, bool addresses);

}  // namespace ksscan::impl
