// Calls that replace a Kokkos::parallel_for over the rows or columns of a matrix.
#include "cases/plain/plain.hpp"

#if defined(KSSCAN_BENCH_C_INTERFACE)
#include <ksscan/ksscan.h>
#endif

namespace bench::plain {
namespace {

template <class T, class Layout>
using Matrix = Kokkos::View<T**, Layout, Exec, Kokkos::MemoryUnmanaged>;
using Rows = Kokkos::LayoutRight;
using Columns = Kokkos::LayoutLeft;

template <class Acc, class View, class Op>
struct ScanLine {
  View in, out;
  Op op;

  KOKKOS_FUNCTION void operator()(Index line) const {
    Acc result = in(line, 0);
    out(line, 0) = result;
    for (Index k = 1; k < in.extent_int(1); ++k)
      out(line, k) = result = op(result, Acc(in(line, k)));
  }
};

template <class T, class Layout, class Op, class Values = SmallIntegers, auto... options>
void scan(Race& race, Size size) {
  begin<T, Values>(race, size.elements());
  using View = Matrix<T, Layout>;
  const ScanLine<decltype(T() + T()), View, Op> loop{View(race.in<T>(), size.lines, size.length),
                                                     View(race.out<T>(), size.lines, size.length),
                                                     {}};
  enter<T>(
      race, size.elements(), [=] { ksscan::inclusive_scan(loop.in, loop.out, Op{}, *options...); },
      [=] { Kokkos::parallel_for(Range(0, size.lines), loop); },
      std::is_same_v<Op, ksscan::LogAddExp> ? 1e-4 : 0);
}

void ghost_rows(Race& race, Size size) {
  const Index pitch = size.length + 4;
  begin<float>(race, size.lines * pitch);
  const auto interior = [&](float* data) {
    return Kokkos::subview(Matrix<float, Rows>(data, size.lines, pitch), Kokkos::ALL,
                           Kokkos::pair<Index, Index>(2, pitch - 2));
  };
  const auto in = interior(race.in<float>()), out = interior(race.out<float>());
  const ScanLine<float, std::remove_const_t<decltype(in)>, ksscan::Plus> loop{in, out, {}};
  enter<float>(
      race, size.lines * pitch, [=] { ksscan::inclusive_sum(in, out); },
      [=] { Kokkos::parallel_for(Range(0, size.lines), loop); });
}

template <class Layout>
void with_ends(Race& race, Size size) {
  const auto [lines, length] = size;
  begin<double>(race, size.elements());
  const Matrix<double, Layout> in(race.in<double>(), lines, length),
      out(race.out<double>(), lines, length);
  const Kokkos::View<double*, Exec> first("bench::init", lines), last("bench::total", lines);
  write(first.data(), lines, SmallIntegers{});
  const auto loop = KOKKOS_LAMBDA(Index line) {
    double sum = first(line);
    for (Index k = 0; k < in.extent_int(1); ++k) out(line, k) = sum += in(line, k);
    last(line) = sum;
  };
  enter<double>(
      race, size.elements(),
      [=] { ksscan::inclusive_sum(in, out, ksscan::init(first), ksscan::total(last)); },
      [=] { Kokkos::parallel_for(Range(0, size.lines), loop); });
}

template <class Layout>
void recurrence(Race& race, Size size) {
  const auto [lines, length] = size;
  begin<float, Signs>(race, size.elements(), 2);
  const Matrix<float, Layout> a(race.in<float>(), lines, length),
      b(a.data() + a.size(), lines, length), h(race.out<float>(), lines, length);
  const auto loop = KOKKOS_LAMBDA(Index line) {
    float state = 0;
    for (Index k = 0; k < h.extent_int(1); ++k)
      h(line, k) = state = a(line, k) * state + b(line, k);
  };
  enter<float>(
      race, size.elements(), [=] { ksscan::recurrence(a, b, h); },
      [=] { Kokkos::parallel_for(Range(0, size.lines), loop); });
}

#if defined(KSSCAN_BENCH_C_INTERFACE)
void rows_from_c(Race& race, Size size) {
  begin<float>(race, size.elements());
  using View = Matrix<float, Rows>;
  const ScanLine<float, View, ksscan::Plus> loop{View(race.in<float>(), size.lines, size.length),
                                                 View(race.out<float>(), size.lines, size.length),
                                                 {}};
  const auto call = [=](void* scratch, std::size_t bytes) {
    const std::int64_t extents[] = {size.lines, size.length};
    ksscan_args args{};
    args.size = sizeof args;
    args.in = loop.in.data();
    args.out = loop.out.data();
    args.extents = extents;
    args.in_type = args.out_type = KSSCAN_FLOAT32;
    args.rank = 2;
    args.axis = 1;
    ksscan_scan(&args, scratch, &bytes);
    return bytes;
  };
  const Kokkos::View<char*, Exec> scratch("bench::scratch", call(nullptr, 0));
  enter<float>(
      race, size.elements(), [=] { call(scratch.data(), scratch.size()); },
      [=] { Kokkos::parallel_for(Range(0, size.lines), loop); });
}
#endif

const Cases cases([] {
  using ksscan::Plus;
  add_kind("float_rows", false, scan<float, Rows, Plus>);
  add_kind("int_rows", false, scan<int, Rows, Plus>);
  add_kind("bf16_rows", false, scan<ksscan::BFloat16, Rows, Plus>);
  add_kind("float_columns", false, scan<float, Columns, Plus>);
  add_kind("ghost_rows", false, ghost_rows);
  add_kind("rows_with_ends", false, with_ends<Rows>);
  add_kind("columns_with_ends", false, with_ends<Columns>);
  add_kind("max_rows", false, scan<float, Rows, ksscan::Maximum>);
  add_kind("product_rows", false, scan<float, Rows, ksscan::Multiplies, Signs>);
  add_kind("log_add_exp_rows", false, scan<float, Rows, ksscan::LogAddExp>, 1e7);
  add_kind("own_operator_rows", false, scan<float, Rows, FillForward>);
  add_kind("sequential_rows", false, scan<float, Rows, Plus, SmallIntegers, &ksscan::sequential>);
  add_kind("reproducible_rows", false,
           scan<float, Rows, Plus, SmallIntegers, &ksscan::reproducible>);
  add_kind("recurrence_rows", false, recurrence<Rows>);
  add_kind("recurrence_columns", false, recurrence<Columns>);
#if defined(KSSCAN_BENCH_C_INTERFACE)
  if (on_host) add_kind("rows_from_c", false, rows_from_c);
#endif
});

}  // namespace
}  // namespace bench::plain
