// The exception for a result that does not fit its type.
#pragma once

#include <string>

#include "../arguments/call.hpp"
#include "../error.hpp"
#include "../problem/algebra.hpp"

namespace ksscan::impl {

// Unlike std::to_string, this takes 128 bits.
inline std::string decimal(UInt128 value) {
  return (value < 10 ? "" : decimal(value / 10)) + static_cast<char>('0' + value % 10);
}

template <class T>
std::string range_of() {
  const auto most = static_cast<UInt128>(highest<T>());
  return '[' + (is_signed<T> ? '-' + decimal(most + 1) : "0") + ", " + decimal(most) + ']';
}

template <class Out, class Total>
[[noreturn]] void throw_overflow(const Call& call, const Operand& out) {
  std::string text =
      call.name + (": a result does not fit " + out.name()) + ", whose range is " + range_of<Out>();
  if constexpr (Integer<Total> && !OneOf<Total, Out>) {
    text += ", or the total, whose range is " + range_of<Total>();
  }
  throw OverflowError(text);
}

template <class Total>
[[noreturn]] void throw_count_overflow(const Call& call) {
  throw OverflowError(call.name +
                      (": the count does not fit the total, whose range is " + range_of<Total>()));
}

}  // namespace ksscan::impl
