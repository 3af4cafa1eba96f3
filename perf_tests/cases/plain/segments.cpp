// Calls that replace a Kokkos::parallel_for over the rows of a CSR matrix, or a scan by key.
#include "cases/plain/plain.hpp"

namespace bench::plain {
namespace {

using Offsets = Kokkos::View<int*, Exec>;

// Lengths are uniform from 0 to twice the mean.
Offsets draw_offsets(Size size, Index& elements) {
  const Offsets offsets("bench::offsets", size.lines + 1);
  const auto choices = static_cast<std::uint32_t>(2 * size.length + 1);
  int total = 0;
  Kokkos::parallel_scan(
      "bench::offsets", Range(0, size.lines),
      KOKKOS_LAMBDA(Index k, int& end, bool final) {
        end += static_cast<int>(random_bits(~k) % choices);
        if (final) offsets(k + 1) = end;
      },
      total);
  elements = total;
  return offsets;
}

template <bool with_totals>
void sums(Race& race, Size size) {
  Index n = 0;
  const Offsets offsets = draw_offsets(size, n);
  begin<float>(race, n);
  const Unmanaged<float*> in(race.in<float>(), n), out(race.out<float>(), n);
  const Kokkos::View<float*, Exec> totals("bench::totals", size.lines);
  const auto loop = KOKKOS_LAMBDA(Index segment) {
    float sum = 0;
    for (int i = offsets(segment); i < offsets(segment + 1); ++i) out(i) = sum += in(i);
    if (with_totals) totals(segment) = sum;
  };
  const auto ours = [=] {
    if (with_totals)
      ksscan::inclusive_sum(in, out, ksscan::segments(offsets), ksscan::total(totals));
    else ksscan::inclusive_sum(in, out, ksscan::segments(offsets));
  };
  enter<float>(race, n, ours, [=] { Kokkos::parallel_for(Range(0, size.lines), loop); });
}

void recurrence(Race& race, Size size) {
  Index n = 0;
  const Offsets offsets = draw_offsets(size, n);
  begin<float, Signs>(race, n, 2);
  const Unmanaged<float*> a(race.in<float>(), n), b(a.data() + n, n), h(race.out<float>(), n);
  const auto loop = KOKKOS_LAMBDA(Index segment) {
    float state = 0;
    for (int i = offsets(segment); i < offsets(segment + 1); ++i)
      h(i) = state = a(i) * state + b(i);
  };
  enter<float>(
      race, n, [=] { ksscan::recurrence(a, b, h, ksscan::segments(offsets)); },
      [=] { Kokkos::parallel_for(Range(0, size.lines), loop); });
}

struct SumByKey {
  struct value_type {  // NOLINT(readability-identifier-naming)
    float sum;
    bool restarted;
  };
  Offsets keys;
  Unmanaged<float*> in, out;

  KOKKOS_FUNCTION void init(value_type& run) const { run = {0, false}; }
  KOKKOS_FUNCTION void join(value_type& run, const value_type& later) const {
    run = {later.restarted ? later.sum : run.sum + later.sum, run.restarted || later.restarted};
  }
  KOKKOS_FUNCTION void operator()(Index i, value_type& run, bool final) const {
    join(run, {in(i), i == 0 || keys(i) != keys(i - 1)});
    if (final) out(i) = run.sum;
  }
};

void keys(Race& race, Size size) {
  Index n = 0;
  const Offsets offsets = draw_offsets(size, n);
  begin<float>(race, n);
  const Offsets keys("bench::keys", n);
  Kokkos::parallel_for(
      "bench::keys", Range(0, size.lines), KOKKOS_LAMBDA(Index segment) {
        for (int i = offsets(segment); i < offsets(segment + 1); ++i)
          keys(i) = static_cast<int>(segment);
      });
  const SumByKey body{keys, Unmanaged<float*>(race.in<float>(), n),
                      Unmanaged<float*>(race.out<float>(), n)};
  // On a GPU, Kokkos swaps the operands of `join`, so its results are no reference.
  enter<float>(
      race, on_host ? n : 0, [=] { ksscan::inclusive_sum(body.in, body.out, ksscan::keys(keys)); },
      [=] { Kokkos::parallel_scan(Range(0, n), body); });
}

const Cases cases([] {
  add_kind("segments", false, sums<false>);
  add_kind("segments_with_totals", false, sums<true>);
  add_kind("recurrence_segments", false, recurrence);
  add_kind("keys", false, keys);
});

}  // namespace
}  // namespace bench::plain
