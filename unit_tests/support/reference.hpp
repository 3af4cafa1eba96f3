// The serial scan that every result is compared with. Needs no Kokkos.
#pragma once

#include <optional>

#include "case.hpp"

namespace ksscan::test {

// Scans load(0), ..., load(n - 1) from `running`, which only an inclusive scan may leave empty.
// Returns the total.
template <class Acc, class Load, class Store, class Op>
std::optional<Acc> reference_scan(Form form, bool reverse, Index n, Load load, Store store, Op op,
                                  std::optional<Acc> running) {
  for (Index k = 0; k < n; ++k) {
    const Index i = reverse ? n - 1 - k : k;
    const Acc x = load(i);
    if (form == Form::exclusive) store(i, *running);
    if (form == Form::offsets) store(reverse ? i + 1 : i, *running);
    running = running ? Acc(op(*running, x)) : x;
    if (form == Form::inclusive) store(i, *running);
  }
  if (form == Form::offsets) store(reverse ? 0 : n, *running);
  return running;
}

}  // namespace ksscan::test
