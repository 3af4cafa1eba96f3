// A plain loop and the standard library, on one thread of the CPU.
#include <functional>
#include <numeric>
#include <vector>

#include "peers/peer.hpp"

namespace bench {
namespace {

// Strided lines advance together, so that memory is read in order.
template <class T, class Op>
void scan_columns(const Lines<T, Op>& job, std::vector<Wide<T>>& running) {
  const auto [outer, length, inner] = job.shape;
  for (Index block = 0; block < outer; ++block) {
    running.assign(inner, identity<T, Op>());
    Step<T, Op> step(job, block * inner);
    const Index first = step.walk.first;
    for (Index k = 0; k < length; ++k) {
      for (Index column = 0; column < inner; ++column) {
        step.walk.first = first + column;
        step(k, running[column], true);
      }
    }
  }
}

template <class T, class Op>
void scan_with_std(const Lines<T, Op>& job) {
  const Index length = job.shape.length;
  const auto op = [](Wide<T> a, Wide<T> b) { return Bare<Op>{}(a, b); };
  for (Index first = 0; first < job.shape.elements(); first += length) {
    const T* const in = job.in + first;
    if (job.exclusive) {
      std::exclusive_scan(in, in + length, job.out + first, identity<T, Op>(), op);
    } else {
      std::inclusive_scan(in, in + length, job.out + first, op, identity<T, Op>());
    }
  }
}

struct Serial {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (job.shape.inner > 1) {
      race.add("loop",
               [job, running = std::vector<Wide<T>>()]() mutable { scan_columns(job, running); });
      return;
    }
    race.add("loop", [job] {
      for (Index row = 0; row < job.shape.outer; ++row) Step<T, Op>(job, row).scan_serially();
    });
    if (!job.reverse) race.add("std", [job] { scan_with_std(job); });
  }

  static void enter(Race& race, const Offsets& job) {
    race.add("std", [job] {
      job.out[0] = 0;
      std::inclusive_scan(job.counts, job.counts + job.n, job.out + 1, std::plus{}, Index{0});
    });
  }

  // Without a branch, which would be mispredicted half the time.
  static void enter(Race& race, const Selection& job) {
    race.add("loop", [job] {
      Index count = 0;
      for (Index i = 0; i < job.n && count < job.room; ++i) {
        job.out[count] = i;
        count += job.keep(i);
      }
      *job.count = count;
    });
  }

  static void enter(Race& race, const Segments& job) {
    race.add("loop", [job] {
      for (Index s = 0; s < job.count; ++s) segment(job, s).scan_serially();
    });
  }
};

const Entrant<Serial> entrant;

}  // namespace
}  // namespace bench
