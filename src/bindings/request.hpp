// The arguments of a scan, once they have passed their checks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "../arguments/arrange.hpp"
#include "../error.hpp"
#include "tensors.hpp"

namespace ksscan::impl {

inline constexpr Call c_call{"ksscan_scan"};

// Far past any memory, and low enough that no sum of offsets in bytes overflows.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 55;

// An error with a status of its own.
struct Refusal : Error {
  Refusal(std::int32_t code, const std::string& reason)
      : Error(c_call.name + (": " + reason)), status(code) {}

  std::int32_t status;
};

// An array whose type is known at run time. In a size query it has no address.
struct TypedArray : Operand {
  TypeCode type = 0;

  explicit operator bool() const { return type != 0; }
  std::int64_t size() const;
};

// One value of any element type.
struct Scalar {
  TypeCode type = 0;
  alignas(16) std::byte bytes[16] = {};
};

// Its axis is not negative. Its arrays but `segments` have the rank of `in`.
struct Request : ScanOptions {
  TypedArray in{}, a{}, init{}, segments{}, keys{}, saved{}, out{}, a_gradient{}, total{};
  std::optional<Scalar> init_value{};

  // Checks the arrays against each other, and reduces them to a Shape and Layouts.
  ScanGeometry geometry() const;
};

// In the order of TensorScan::Role.
inline constexpr std::array request_arrays{
    &Request::in,    &Request::a,   &Request::init,       &Request::segments, &Request::keys,
    &Request::saved, &Request::out, &Request::a_gradient, &Request::total};

void require_range(const char* field, std::int64_t value, std::int64_t first, std::int64_t last);

// Throws unless the scan is valid. Without `addresses`, it ignores those of the arrays.
Request read_request(const TensorScan& scan, bool addresses);

}  // namespace ksscan::impl
