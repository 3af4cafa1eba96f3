// What the entries for CUB and rocPRIM share.
#pragma once

#include <stdexcept>
#include <string>

#include "peers/peer.hpp"

namespace bench {

// Enters `call(temporary, bytes)`, which sets `bytes` when `temporary` is null and otherwise runs.
// The allocation is not timed.
template <class Call>
void enter_two_phase(Race& race, const std::string& name, const Call& call) {
  const auto checked = [call](void* temporary, std::size_t bytes) {
    const int error = call(temporary, bytes);
    if (error != 0) throw std::runtime_error("error " + std::to_string(error));
    return bytes;
  };
  race.add(name, [checked, temporary = Kokkos::View<char*, Exec>()]() mutable {
    if (!temporary.is_allocated()) {
      temporary = Kokkos::View<char*, Exec>("bench::temporary", checked(nullptr, 0) + 1);
    }
    checked(temporary.data(), temporary.size());
  });
}

// Keys and offsets of rows are computed, in 32 bits, so that they cost no memory traffic.
struct RowOf {
  KOKKOS_FUNCTION unsigned operator()(unsigned i) const { return i / length; }
  unsigned length;
};

struct RowStart {
  KOKKOS_FUNCTION int operator()(int row) const { return row * length; }
  int length;
};

template <class T, class Op>
bool is_forward_rows(const Lines<T, Op>& job) {
  return job.shape.inner == 1 && job.shape.outer > 1 && !job.exclusive && !job.reverse;
}

// A segmented scan gives each row a block, which is hopeless for the shortest.
template <class T, class Op>
bool suits_a_block_per_row(const Lines<T, Op>& job) {
  return is_forward_rows(job) && job.shape.length >= 16 && suits_a_team_per_line(job.shape);
}

}  // namespace bench
