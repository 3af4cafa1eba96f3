// Runs hipcc's device code on the CPU, in place of the HIP runtime. Work on a stream runs only once
// the host waits for it, so a missing fence always shows; work on the null stream runs at once.
// A hang, a barrier that only some threads reach and an instruction without a model each print a
// message and abort.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>

namespace emulator {

enum class StartOrder { ascending, descending, shuffled };

// How a launch is run. The same schedule gives the same interleaving.
struct Schedule {
  std::uint32_t seed = 0;
  int resident_blocks = 3;  // The most that run at once, whatever occupancy the device reports.
  StartOrder start_order = StartOrder::shuffled;

  // Twelve consecutive seeds cover every start order with 1, 2, 3 and 8 resident blocks.
  static Schedule from_seed(std::uint32_t seed);
};

std::ostream& operator<<(std::ostream& out, const Schedule& schedule);

// For the following launches. Without one, each takes a seed of its own.
inline std::optional<Schedule> schedule;

// Whether Kokkos frees device memory in the order of its default stream, as releases 4.6 to 5.0 do,
// and not after all work on the device.
inline bool frees_asynchronously = false;

struct Usage {
  std::int64_t blocks = 0;
  std::size_t lds_bytes = 0;  // static and dynamic, of one block
  // Accesses by one lane to global memory, of any width. Only stores include flat addresses.
  std::int64_t loads = 0;
  std::int64_t stores = 0;
  std::int64_t dpp_moves = 0;  // by one lane; the mark of rocPRIM's scans
};

// Of the kernel that ran last.
inline Usage last_launch;

// Of the architecture that this program's kernels were compiled for.
int wave_size();

// Fills LDS, new device memory and lanes that a shuffle may not read. As a float it is a NaN.
inline constexpr std::uint32_t junk = 0x7fc0dead;

}  // namespace emulator
