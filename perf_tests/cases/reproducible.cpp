// What the fixed bracketing costs.
#include <ksscan/ksscan.hpp>

#include <string>

#include "harness/data.hpp"

namespace bench {
namespace {

template <class T>
void add(const std::string& name, const Shape& shape) {
  if (shape.elements() == 0) return;
  add_case("reproducible/" + name, [shape](Race& race) {
    const Index n = shape.elements();
    race.moves(n, n * sizeof(T), n * sizeof(T));
    const Lines<T> job{race.in<T>(), race.out<T>(), shape};
    fill(job, race.in<T>());
    race.check = [job] { return is_right(job); };

    const Unmanaged<const T***> in(job.in, shape.outer, shape.length, shape.inner);
    const Unmanaged<T***> out(job.out, shape.outer, shape.length, shape.inner);
    race.add("ksscan",
             [=] { ksscan::inclusive_sum(in, out, ksscan::axis(1), ksscan::reproducible); });
  });
}

template <class T>
void add_line_and_rows(const std::string& type) {
  add<T>(type + "/line", {1, default_elements(), 1});
  add<T>(type + "/rows_4096", {default_elements() / 4096, 4096, 1});
}

const Cases cases([] {
  const Index n = default_elements();
  add_line_and_rows<float>("float");
  add_line_and_rows<ksscan::BFloat16>("bf16");
  add_line_and_rows<double>("double");
  add<float>("float/rows_128", {n / 128, 128, 1});
  add<float>("float/rows_1025", {n / 1025, 1025, 1});
  add<float>("float/strided_64", {1, n / 64, 64});
  add<float>("float/strided_65536", {1, n / 65536, 65536});
});

}  // namespace
}  // namespace bench
