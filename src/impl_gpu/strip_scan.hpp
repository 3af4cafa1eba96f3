// The serial reduction and scan of one thread's items in shared memory, if they belong to one line.
#pragma once

#include "../problem/problem.hpp"
#include "thread_items.hpp"

namespace ksscan::impl::gpu {

// If `in_order`, each result is the operator's own for the one before and the element.
template <class P, class Items, bool in_order>
struct StripScan {
  using Acc = typename P::Acc;
  using Op = typename P::Op;

  // Whether the tile's carry is added to each result separately. If the running sum started from a
  // large carry, small floats would be rounded away one by one.
  static constexpr bool keeps_base = !in_order && requires { Carry<Op, Acc>::neutral(); };

  const P& problem;
  Items items;
  Index line;
  Index first;  // the index along it of the first item
  int count;
  bool has_prefix;  // whether other items precede them in the tile,
  bool has_carry;   // and whether other tiles do

  // The fold of the items, after the seed if they start the line.
  __device__ __forceinline__ Acc total() const {
    Acc value = placeholder<Acc>();
    const auto append = [&](int k, const Acc& later) {
      value = k == 0 ? later : combine(impl::cheaper<Acc>(problem.op), value, later);
    };
    for_each_batch(
        [&](auto direction, int k, const auto& at) {
          append(k, items.template fold<decltype(direction)::value>(k, at));
        },
        [&](int k, const auto& at) { append(k, items.decode(k, at)); });
    if (!starts_line() || !problem.seeded()) return value;
    return combine(problem.op, items.seed(line), value);
  }

  // Writes the outputs. `prefix` covers the earlier rows of the tile and `carry` the earlier tiles,
  // where there are any. Returns the last result, without the carry if `keeps_base`.
  __device__ __forceinline__ Acc scan(const Acc& prefix, const Acc& carry) const {
    const Op& op = problem.op;
    Acc base = carry;
    auto running = convert<Running>(prefix);
    if constexpr (keeps_base) {
      if (!has_carry) base = Carry<Op, Acc>::neutral();
      if (!has_prefix) running = Carry<Op, Acc>::neutral();
    } else if (has_carry) {
      running = convert<Running>(has_prefix ? combine(op, carry, prefix) : carry);
    }
    if (starts_line() && problem.seeded()) {
      running = convert<Running>(items.seed(line));
    }

    // Dropping the base at a head saves tracking whether there has been one.
    const auto result = [&]([[maybe_unused]] const auto& latest) {
      if constexpr (keeps_base && is_flagged<Acc>) {
        if (latest.head) base = Carry<Op, Acc>::neutral();
        return combine(op, base, Running{running.value, 0});
      } else if constexpr (keeps_base) {
        return combine(op, base, running);
      } else {
        return running;
      }
    };
    Running last = result(running);
    const auto step = [&](bool leads, const Acc& x) {
      const Running before = last;
      if (leads && starts_line() && !problem.seeded()) running = convert<Running>(x);
      else if constexpr (in_order) running = impl::extended(op, running, x);
      else running = impl::extended(impl::cheaper<Acc>(op), running, x);
      last = result(x);
      return Step<Running>{before, last};
    };
    for_each_batch(
        [&](auto direction, int k, const auto& at) {
          items.template scan_batch<decltype(direction)::value>(
              k, at, [&](int j, const Acc& x) { return step(j == 0 && k == 0, x); });
        },
        [&](int k, const auto& at) {
          items.scan_one(k, at, [&](const Acc& x) { return step(k == 0, x); });
        });

    if (first + count == problem.shape.length && problem.sink.wants_total())
      items.finish(line, last);
    return convert<Acc>(running);
  }

 private:
  using Running = typename Items::Running;

  static constexpr int batch = Items::batch;

  __device__ __forceinline__ bool starts_line() const { return !has_prefix && !has_carry; }

  // Calls visit_batch(direction, k, position) for whole batches, and then visit_one(k, position).
  // A position may take loads, so each is looked up a batch early.
  template <class VisitBatch, class VisitOne>
  __device__ __forceinline__ void for_each_batch([[maybe_unused]] const VisitBatch& visit_batch,
                                                 const VisitOne& visit_one) const {
    auto next = items.position(line, first);
    int k = 0;
    if constexpr (batch > 1) {
      items.with_direction(count, [&](auto direction, int batched) {
        KSSCAN_IMPL_SCALAR_LOOP
        for (; k + batch <= batched; k += batch) {
          const auto at = next;
          next = items.position(line, first + Kokkos::min(k + batch, count - 1));
          visit_batch(direction, k, at);
        }
      });
    }
#pragma unroll 1
    for (int j = 0; k + j < count; ++j) {
      visit_one(k + j, batch > 1 ? next + j : items.position(line, first + j));
    }
  }
};

}  // namespace ksscan::impl::gpu
