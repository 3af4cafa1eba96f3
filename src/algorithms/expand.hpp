// `expand`: a call for each slot of each row.
#pragma once

#include "rows.hpp"

namespace ksscan::impl {

template <class Rows, class Emit, class Owner = ThisFile>
struct ExpandRows {
  Rows rows;
  Emit emit;

  KOKKOS_FUNCTION void operator()(Thread thread) const {
    rows.each(thread, [&](const RowPiece& own) {
      if (Dense<Emit> && own.to + 16 <= own.limit) {
        // Whole batches spare a CPU a mispredicted branch for each short row. Later rows overwrite
        // the excess.
        for (Index slot = own.from; slot < own.to; slot += 16) {
          thread.prefetch(emit, slot, own.limit);
          for (int k = 0; k < 16; ++k) emit(slot + k, own.row, Index{0});
        }
      } else {
        for (Index slot = own.from; slot < own.to; ++slot) emit(slot, own.row, slot - own.first);
      }
    });
  }

  // A wave fills aligned tiles, so that its stores are whole sectors. Each row marks its first slot
  // in the tile, and a running maximum gives the row of every slot. Older marks are smaller.
  KOKKOS_FUNCTION void operator()(auto lanes) const {
    constexpr int items = 12;  // of a lane, whose 16-byte accesses then meet no bank conflict
    int* const marks = lanes.template shared<int, items>();
    int* const own_marks = marks + items * lanes.lane();
    lanes.sync();
    for (int k = 0; k < items; ++k) own_marks[k] = 0;
    Index origin = -1, first_row = 0;  // slots and rows count from these two
    int begin = 0;
    int tile = 0;
    rows.each(lanes, [&](const RowPiece& own) {
      if (origin < 0) {
        origin = lanes.from(0, own.from) & ~Index{63};
        begin = lanes.from(0, static_cast<int>(own.from & 63));
        first_row = lanes.from(0, own.row);
      }
      const auto to = static_cast<int>(own.to - origin);
      const int end = lanes.from(lanes.size() - 1, to);
      for (const int size = items * lanes.size(); tile < end; tile += size) {
        lanes.sync();
        const int from = Kokkos::max(static_cast<int>(own.from - origin), tile);
        if (from < Kokkos::min(to, tile + size))
          marks[from - tile] = static_cast<int>(own.row - first_row);
        if (end < tile + size && end < static_cast<int>(own.limit - origin)) return;
        lanes.sync();
        int latest[items];
        for (int k = 0; k < items; ++k)
          latest[k] = Kokkos::max(own_marks[k], k > 0 ? latest[k - 1] : 0);
        const int earlier =
            lanes.from(Kokkos::max(lanes.lane() - 1, 0), lanes.scan(Maximum{}, latest[items - 1]));
        for (int k = 0; k < items; ++k)
          own_marks[k] = Kokkos::max(latest[k], lanes.lane() > 0 ? earlier : 0);
        lanes.sync();
        const Index slot = origin + tile + lanes.lane();
        for (int k = 0; k < size; k += lanes.size()) {
          const Index row = first_row + marks[lanes.lane() + k];
          if (static_cast<unsigned>(tile + lanes.lane() + k - begin) <
              static_cast<unsigned>(end - begin))
            emit(slot + k, row, slot + k - rows[row]);
        }
      }
    });
  }
};

template <IndexView Offsets, OutputOrTakes<Index, Index, Index> Emit, class... Args>
void expand(const Call& call, const Offsets& offsets, const Emit& emit, const Args&... args) {
  const Operand row_map = *check_view(call, "offsets", offsets, {}, 1);
  const Index count = row_map.extent[0] - 1;
  const MaybeOperand out = check_view(call, "out", emit, {0, count});
  require_parameter<parameter_t<Emit, Place::second_of_3>>(call, "emit", {0, count});
  const Index highest_slot = std::min(most_in<parameter_t<Emit, Place::first_of_3>>(),
                                      most_in<parameter_t<Emit, Place::third>>());
  const Index most = out ? out->extent[0] : highest_slot + 1;
  Passes passes(call, args...);
  passes.check(row_map, {}, out);

  if (!passes.start("equal parts of a merge path", 1)) return;
  using Kernel = ExpandRows<OffsetRows<decltype(for_kernel(offsets))>, decltype(for_kernel(emit))>;
  Kernel kernel{{for_kernel(offsets), count, most, passes.signal(row_map)}, for_kernel(emit)};
  const Index slots = passes.on_cpu ? std::clamp<Index>(kernel.rows[count], 0, most)
                      : out         ? most
                                    : 4 * count;
  const bool in_waves = passes.template launches<Kernel>;
  passes.run(kernel.rows.plan(passes, in_waves, slots, out ? pass_rounds : 1), kernel);
  const DataError error = passes.first_mistake(kernel.rows, count + 1);
  if (!error.found) return;
  call.fail(row_map.name() + " must start at 0, never fall, and not pass " + std::to_string(most) +
            (out ? ", the length of " + out->name() : ", the range of emit") +
            but("offset", error));
}

}  // namespace ksscan::impl
