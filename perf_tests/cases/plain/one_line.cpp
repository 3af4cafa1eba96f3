// Calls that replace a Kokkos::parallel_scan.
#include "cases/plain/plain.hpp"

namespace bench::plain {
namespace {

template <class T>
void exclusive_sum(Race& race, Size size) {
  const Index n = size.length;
  begin<T>(race, n);
  const Unmanaged<T*> in(race.in<T>(), n), out(race.out<T>(), n);
  const auto body = KOKKOS_LAMBDA(Index i, T & sum, bool final) {
    if (final) out(i) = sum;
    sum += in(i);
  };
  enter<T>(
      race, n, [=] { ksscan::exclusive_sum(in, out); },
      [=] { Kokkos::parallel_scan(Range(0, n), body); });
}

void offsets(Race& race, Size size) {
  const Index n = size.length;
  begin<int, Counts>(race, n + 1);
  const Unmanaged<int*> counts(race.in<int>(), n), out(race.out<int>(), n + 1);
  const auto body = KOKKOS_LAMBDA(Index i, int& sum, bool final) {
    if (final) out(i) = sum;
    if (i < n) sum += counts(i);
  };
  static int total = 0;
  enter<int>(
      race, n + 1, [=] { ksscan::offsets(counts, out, ksscan::total(total)); },
      [=] { Kokkos::parallel_scan(Range(0, n + 1), body, total); });
}

struct FillForwardBody {
  using value_type = float;
  Unmanaged<float*> in, out;

  KOKKOS_FUNCTION void init(float& last) const { last = 0; }
  KOKKOS_FUNCTION void join(float& last, const float& later) const {
    last = FillForward{}(last, later);
  }
  KOKKOS_FUNCTION void operator()(Index i, float& last, bool final) const {
    join(last, in(i));
    if (final) out(i) = last;
  }
};

void own_operator(Race& race, Size size) {
  const Index n = size.length;
  begin<float>(race, n);
  const FillForwardBody body{Unmanaged<float*>(race.in<float>(), n),
                             Unmanaged<float*>(race.out<float>(), n)};
  // On a GPU, Kokkos swaps the operands of `join`, so its results are no reference.
  enter<float>(
      race, on_host ? n : 0,
      [=] { ksscan::inclusive_scan(body.in, body.out, FillForward{}, ksscan::init(0.0F)); },
      [=] { Kokkos::parallel_scan(Range(0, n), body); });
}

void transform(Race& race, Size size) {
  const Index n = size.length;
  begin<int>(race, n);
  const Unmanaged<int*> in(race.in<int>(), n), out(race.out<int>(), n);
  const auto load = KOKKOS_LAMBDA(Index i) { return in(i)*in(i); };
  const auto store = KOKKOS_LAMBDA(Index i, int sum) { out(i) = sum / 2; };
  const auto body = KOKKOS_LAMBDA(Index i, int& sum, bool final) {
    sum += in(i)*in(i);
    if (final) out(i) = sum / 2;
  };
  enter<int>(
      race, n, [=] { ksscan::transform_inclusive_scan(n, load, store, ksscan::Plus{}); },
      [=] { Kokkos::parallel_scan(Range(0, n), body); });
}

enum class Selection : unsigned char { indices, compact, body };

// Keeps from an eighth to seven eighths of the elements.
template <Selection form>
void selection(Race& race, Size size) {
  const Index n = size.length;
  begin<int, Counts>(race, n);
  const Unmanaged<int*> in(race.in<int>(), n), out(race.out<int>(), n);
  const int limit = static_cast<int>(n % 7);
  const auto keep = KOKKOS_LAMBDA(Index i) { return in(i) > limit; };
  const auto emit = KOKKOS_LAMBDA(Index slot, Index i) { out(slot) = in(i); };
  const auto body = KOKKOS_LAMBDA(Index i, int& slot, bool final) {
    if (in(i) <= limit) return;
    if (final) out(slot) = form == Selection::indices ? static_cast<int>(i) : in(i);
    ++slot;
  };
  static int count = 0;
  const auto ours = [=] {
    if (form == Selection::indices) ksscan::select_indices(n, keep, out, ksscan::total(count));
    else if (form == Selection::compact) ksscan::compact(n, keep, emit, ksscan::total(count));
    else ksscan::parallel_scan(Range(0, n), body, count);
  };
  enter<int>(race, n / 16, ours, [=] { Kokkos::parallel_scan(Range(0, n), body, count); });
}

// Each index takes `steps` dependent steps of about 3 ns.
template <class T, int steps>
void body_sum(Race& race, Size size) {
  const Index n = size.length;
  begin<T>(race, n);
  const Unmanaged<T*> in(race.in<T>(), n), out(race.out<T>(), n);
  const auto body = KOKKOS_LAMBDA(Index i, T & sum, bool final) {
    auto bits = static_cast<std::uint32_t>(i);
    for (int k = 0; k < steps; ++k) bits = random_bits(bits);
    sum += steps > 0 ? in(i) + static_cast<T>(bits & 1) : in(i);
    if (final) out(i) = sum;
  };
  enter<T>(
      race, n, [=] { ksscan::parallel_scan(Range(0, n), body); },
      [=] { Kokkos::parallel_scan(Range(0, n), body); });
}

const Cases cases([] {
  add_kind("int_sum", true, exclusive_sum<int>);
  add_kind("double_sum", true, exclusive_sum<double>);
  add_kind("offsets", true, offsets);
  add_kind("own_operator", true, own_operator);
  add_kind("transform", true, transform);
  add_kind("select_indices", true, selection<Selection::indices>);
  add_kind("compact", true, selection<Selection::compact>);
  add_kind("compacting_body", true, selection<Selection::body>);
  add_kind("float_body", true, body_sum<float, 0>);
  add_kind("costly_body", true, body_sum<int, 100>, 1e5);
});

}  // namespace
}  // namespace bench::plain
