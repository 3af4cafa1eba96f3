// The exceptions for mistakes that only the data show.
#pragma once

#include <string>

#include "../arguments/arrange.hpp"
#include "../error.hpp"
#include "../problem/heads.hpp"
#include "../problem/offsets.hpp"

namespace ksscan::impl {

// Unlike std::to_string, this takes 128 bits.
inline std::string decimal(UInt128 value) {
  return (value < 10 ? "" : decimal(value / 10)) + static_cast<char>('0' + value % 10);
}

template <Integer T>
std::string signed_decimal(T value) {
  return is_negative(value) ? '-' + decimal(0 - static_cast<UInt128>(value))
                            : decimal(static_cast<UInt128>(value));
}

template <class T>
std::string range_of() {
  return '[' + signed_decimal(lowest<T>()) + ", " + signed_decimal(highest<T>()) + ']';
}

// A signal about that View. Without an `error` for the host, it aborts.
inline ErrorSignal make_signal(const Call& call, const Operand& view, DataError* error) {
  ErrorSignal signal{error};
  if (error == nullptr)
    (call.name + (": " + view.name()))
        .copy(reinterpret_cast<char*>(signal.subject.words), sizeof(Subject) - 1);
  return signal;
}

// Finds the first of data.mistake(i), for i below `count`.
template <class Data>
struct FindMistake {
  Data data;
  Index count;
  DataError* error;

  KOKKOS_FUNCTION void operator()(Index /*only*/) const {
    DataError first = *error;  // which is in the memory of the host, and so slow for a GPU
    for (Index i = 0; i < count && !first.found; ++i) first = data.mistake(i);
    *error = first;
  }
};

inline void require_no_bad_offset(const Call& call, const ScanOperands& operands,
                                  const DataError& error) {
  if (!error.found) return;
  reject_segments(call, operands,
                  "offset " + std::to_string(error.place) + " is " + std::to_string(error.value));
}

// Throws for the first bad one of offsets that the host can read.
template <class Offset>
void require_valid_segments(const Call& call, const ScanOperands& operands,
                            const SegmentOffsets<Offset>& segments) {
  DataError error;
  FindMistake<SegmentOffsets<Offset>>{segments, segments.count + 1, &error}(0);
  require_no_bad_offset(call, operands, error);
}

// `place` counts elements from the first of `out`.
template <class Word>
[[noreturn]] void throw_offset_overflow(const Call& call, const Operand& out,
                                        const OffsetRange<Word>& range, Index place,
                                        const std::string& value) {
  const UInt128 most = range.least != 0 ? range.span >> 1 : range.span;
  throw OverflowError(call.name + (": a result does not fit " + out.name()) + ", whose range is [" +
                      (range.least != 0 ? '-' + decimal(most + 1) : "0") + ", " + decimal(most) +
                      "]: offset " + out.indices(place) + " is " + value);
}

// Throws what FindOverflow has found, if anything.
template <class Word>
void require_offsets_fit(const Call& call, const Operand& out, const OffsetRange<Word>& range,
                         const DataError& error) {
  if (!error.found) return;
  const auto exact = [](Index value, bool with_sign) {
    return with_sign ? Int128{value} : Int128{static_cast<std::uint64_t>(value)};
  };
  const Int128 sum = exact(error.value, range.least != 0 || error.count == 0) +
                     exact(error.count, range.signed_counts);
  throw_offset_overflow(call, out, range, error.place,
                        sizeof(Word) > 8 ? "beyond it" : signed_decimal(sum));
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
