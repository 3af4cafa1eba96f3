// ksscan's entries for offsets, selection and segments.
#include <ksscan/ksscan.hpp>

#include "harness/task.hpp"

namespace bench {
namespace {

struct KsscanIrregular {
  static void enter(Race& race, const Offsets& job) {
    const Unmanaged<const std::int32_t*> counts(job.counts, job.n);
    const Unmanaged<Index*> out(job.out, job.n + 1);
    race.add("ksscan", [=] { ksscan::offsets(counts, out); });
  }

  static void enter(Race& race, const Selection& job) {
    const Unmanaged<Index*> out(job.out, job.room);
    const Unmanaged<Index> count(job.count);
    race.add("ksscan", [=] { ksscan::select_indices(job.n, job.keep, out, ksscan::total(count)); });
  }

  static void enter(Race& race, const Segments& job) {
    const Unmanaged<const float*> in(job.in, job.n);
    const Unmanaged<float*> out(job.out, job.n);
    const Unmanaged<const Index*> offsets(job.offsets, job.count + 1);
    race.add("ksscan", [=] { ksscan::inclusive_sum(in, out, ksscan::segments(offsets)); });
  }
};

const Entrant<KsscanIrregular> entrant;

}  // namespace
}  // namespace bench
