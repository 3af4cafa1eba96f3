// `expand`: a call for each slot of each row.
#pragma once

#include "rows.hpp"

namespace ksscan::impl {

template <class Rows, class Emit, class Owner = ThisFile>
struct ExpandRows {
  Rows rows;
  Emit emit;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    rows.each(lanes, [&](const RowPiece& own) {
      if constexpr (decltype(lanes)::is_wave) {
        // Items count from a round slot, so that the wave's stores fill whole sectors.
        const Index begin = lanes.from(0, own.from);
        const Index base = begin & ~Index{7};
        const Index row = lanes.from(0, own.row);
        const auto visit = [&](int k, int owner, bool exists) {
          const Index first = Dense<Emit> ? 0 : lanes.from(owner, own.first);
          if (exists) emit(base + k, row + owner, base + k - first);
        };
        lanes.spread(static_cast<int>(begin - base), static_cast<int>(own.to - base), visit);
      } else if (Dense<Emit> && own.to + 16 <= own.limit) {
        // Whole batches spare a CPU a mispredicted branch for each short row. Later rows overwrite
        // the excess.
        for (Index slot = own.from; slot < own.to; slot += 16) {
          lanes.prefetch(emit, slot);
          for (int k = 0; k < 16; ++k) emit(slot + k, own.row, Index{0});
        }
      } else {
        for (Index slot = own.from; slot < own.to; ++slot) emit(slot, own.row, slot - own.first);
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
  passes.check({row_map}, out);

  if (!passes.start("equal parts of a merge path", 1 + passes.checked)) return;
  using Kernel = ExpandRows<OffsetRows<decltype(for_kernel(offsets))>, decltype(for_kernel(emit))>;
  const Kernel kernel{{for_kernel(offsets), count, most, passes.signal(row_map)}, for_kernel(emit)};
  const Index slots = passes.on_cpu ? std::clamp<Index>(kernel.rows[count], 0, most) : most;
  const DataError error = run_on_offsets(passes, passes.parts_for(count + slots), kernel);
  if (!error.found) return;
  call.fail(row_map.name() + " must start at 0, never fall, and not pass " + std::to_string(most) +
            (out ? ", the length of " + out->name() : ", the range of emit") +
            but("offset", error));
}

}  // namespace ksscan::impl
