// The kernels that are compiled into the C interface. Each takes seconds to compile for a GPU, so
// only common types have one, and a Schedule converts the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include "../half.hpp"
#include "job.hpp"

namespace ksscan::impl {

// A is the type of a recurrence's factors.
template <std::int32_t code, bool with_segments, class InType, class OutType, class AType = void>
struct KernelSpec {
  static constexpr std::int32_t op = code;
  static constexpr bool segmented = with_segments;
  using In = InType;
  using Out = OutType;
  using A = AType;
};

namespace kernel_list {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

template <class... Lists>
using Join = decltype(std::tuple_cat(std::declval<Lists>()...));

template <int32_t op, class... T>
using Lines = std::tuple<KernelSpec<op, false, T, T>...>;
template <int32_t op, class... T>
using Segments = std::tuple<KernelSpec<op, true, T, T>...>;
template <int32_t op, class Out, class... In>
using LinesTo = std::tuple<KernelSpec<op, false, In, Out>...>;
template <int32_t op, bool segmented, class... T>
using WithFactors = std::tuple<KernelSpec<op, segmented, T, T, T>...>;
template <int32_t op, class... T>
using WithFloatFactors = std::tuple<KernelSpec<op, false, T, T, float>...>;

using Complex64 = Kokkos::complex<float>;
using Complex128 = Kokkos::complex<double>;

template <int32_t op>
using Complex = Join<Lines<op, Complex64, Complex128>, Segments<op, Complex128>>;
template <int32_t op, class... T>
using LinesAndSegments = Join<WithFactors<op, false, T...>, WithFactors<op, true, T...>>;
template <int32_t op>
using Recurrences = Join<LinesAndSegments<op, BFloat16, float, double, Complex64, Complex128>,
                         WithFloatFactors<op, BFloat16>>;
template <int32_t op>
using Reals = Lines<op, Half, BFloat16, float, double>;
// Sums and products of signed integers share the kernels of the unsigned ones.
template <int32_t op>
using Wrapping = Join<Reals<op>, Lines<op, uint8_t, uint16_t, uint32_t, uint64_t>>;
template <int32_t op>
using Ordered =
    Join<Wrapping<op>, Lines<op, int8_t, int16_t, int32_t, int64_t>, LinesTo<op, uint8_t, BoolByte>,
         Segments<op, float, double, int64_t, uint64_t>>;

// Each operator has, with and without segments, the types that a Schedule can widen to: float and
// double, and 64-bit integers and complex numbers where it takes such.
using All = Join<Wrapping<KSSCAN_SUM>,                                               //
                 Segments<KSSCAN_SUM, BFloat16, float, double, uint32_t, uint64_t>,  //
                 LinesTo<KSSCAN_SUM, float, Half, BFloat16>,                         //
                 LinesTo<KSSCAN_SUM, uint32_t, BoolByte, uint8_t>,                   //
                 LinesTo<KSSCAN_SUM, uint64_t, BoolByte, uint8_t, int32_t>,          //
                 Lines<tested_sum, uint32_t, uint64_t>,                              //
                 LinesTo<tested_sum, uint64_t, int32_t>,                             //
                 Wrapping<KSSCAN_PRODUCT>,                                           //
                 Segments<KSSCAN_PRODUCT, float, double, uint64_t>,                  //
                 Ordered<KSSCAN_MIN>,                                                //
                 Ordered<KSSCAN_MAX>,                                                //
                 Reals<KSSCAN_LOGADDEXP>,                                            //
                 LinesTo<KSSCAN_LOGADDEXP, float, BFloat16>,                         //
                 Segments<KSSCAN_LOGADDEXP, float, double>,                          //
                 Complex<KSSCAN_SUM>,                                                //
                 Complex<KSSCAN_PRODUCT>,                                            //
                 Recurrences<KSSCAN_RECURRENCE>,                                     //
                 WithFactors<KSSCAN_RECURRENCE, false, Half>,                        //
                 WithFloatFactors<KSSCAN_RECURRENCE, Half>,                          //
                 LinesAndSegments<KSSCAN_RESET_RECURRENCE, float, double>,           //
                 Recurrences<recurrence_gradient>,                                   //
                 LinesAndSegments<logaddexp_gradient, float, double>,                //
                 WithFloatFactors<logaddexp_gradient, BFloat16>>;

}  // namespace kernel_list

using KernelList = kernel_list::All;

// The kernels are compiled in this many files, which CMakeLists.txt writes, so that they build in
// parallel.
inline constexpr std::size_t kernel_parts = 16;

// The kernels whose index is `part` modulo kernel_parts. Defined in typed.hpp.
template <std::size_t part>
struct KernelPart {
  static std::size_t scan(std::size_t index, const Job& job, const Scratch* scratch);
};

}  // namespace ksscan::impl
