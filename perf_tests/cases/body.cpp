// ksscan::parallel_scan beside Kokkos::parallel_scan, on the same bodies.
#include <ksscan/parallel_scan.hpp>

#include <string>

#include "cases/bodies.hpp"
#include "harness/data.hpp"

namespace bench {
namespace {

inline constexpr int unwritten = -999;  // where a compaction writes nothing

template <class T>
struct Differs {
  Kokkos::View<T*, Exec> wanted;
  const T* out;

  KOKKOS_FUNCTION bool operator()(Index i) const {
    return wanted(i) != unwritten && wanted(i) != out[i];
  }
};

// The reference is Kokkos's output. Sums of the input are exact in every type.
template <class Body>
void prepare(Race& race, Index n) {
  using T = typename Body::Item;
  race.moves(n, n * sizeof(T), n * sizeof(T));
  auto* const in = race.in<T>();
  auto* const out = race.out<T>();
  fill(Lines<T>{in, out, {1, n, 1}}, in);

  const Kokkos::View<T*, Exec> wanted("bench::wanted", n);
  Body body;
  body.in = Unmanaged<const T*>(in, n);
  body.out = Unmanaged<T*>(wanted.data(), n);
  Kokkos::deep_copy(wanted, T{unwritten});
  Kokkos::parallel_scan(n, body);
  race.check = [=] { return count_if(n, Differs<T>{wanted, out}) == 0; };

  body.out = Unmanaged<T*>(out, n);
  race.add("ksscan", [=] { ksscan::parallel_scan(n, body); });
  race.add("kokkos_scan", [=] { Kokkos::parallel_scan(n, body); });
}

template <class Body>
void add(const std::string& name, Index most = 100'000'000) {
  for (Index n = 100; n <= std::min(most, default_elements()); n *= 10) {
    add_case("body/" + name + '/' + std::to_string(n), [n](Race& race) { prepare<Body>(race, n); });
  }
}

const Cases cases([] {
  add<Count<int>>("count");
  add<Compact>("compact");
  add<RunningMax>("max");
  add<Count<float>>("float_sum");
  add<Count<double>>("double_sum");
  add<Costly>("costly", 1'000'000);
  add<Large<Count<int>>>("large_count", 10'000'000);
  add<Large<RunningMax>>("large_max", 10'000'000);
  add<Bin<4>>("4_counters", 10'000'000);
  add<Bin<27>>("27_counters", 10'000'000);
  add<Bin<80>>("80_counters", 1'000'000);
});

}  // namespace
}  // namespace bench
