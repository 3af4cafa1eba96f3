// The size of a tile, from the sizes of its values.
#pragma once

#include <algorithm>

#include "make_tiling.hpp"
#include "thread_items.hpp"
#include "tile_state.hpp"
#include "tile_strides.hpp"

namespace ksscan::impl::gpu {

template <class Tuning, class P, int block, bool row_kernel = false>
struct TileSize {
  using In = typename P::In;
  using Acc = typename P::Acc;
  using Out = typename P::Out;

  static constexpr int in_bytes = sizeof(In);
  static constexpr int factor_bytes = OneOf<factor_t<P>, Absent> ? 0 : sizeof(factor_t<P>);
  static constexpr int read_bytes = in_bytes + factor_bytes;
  static constexpr int out_bytes = sizeof(Out);
  // Outputs overwrite the inputs in shared memory if they can, and else go to a spare buffer.
  static constexpr bool overwrites = in_bytes == out_bytes && alignof(In) == alignof(Out);
  static constexpr bool large = sizeof(Acc) > 32 || in_bytes + out_bytes > 32;
  static constexpr int threads = large ? 64 : block;
  static constexpr bool calls_body = CallsBody<decltype(P::source.memory)>;
  // The call that reports an overflow of offsets would make fewer registers spill.
  static constexpr bool light_words = overwrites && !TestsOffsets<P> && read_bytes == 4 &&
                                      sizeof(Acc) == 4 && Addressable<decltype(P::source.memory)>;
  static constexpr int resident_threads =
      (Tuning::min_blocks + (light_words ? Tuning::extra_word_blocks : 0)) * Tuning::threads;
  static constexpr int min_blocks = calls_body && sizeof(Acc) <= 8 ? 2 * Tuning::min_blocks
                                    : sizeof(Acc) > 16 && large    ? 1
                                    : factor_bytes > 0 && is_flagged<Acc>
                                        ? Tuning::min_blocks
                                        : resident_threads / block - (sizeof(Acc) > 16 ? 1 : 0);

  // Threads that start an odd number of words apart meet no bank conflict.
  static constexpr int word_items = std::max(4 / std::max(in_bytes, out_bytes), 1);
  static constexpr bool light_16_bit = block < Tuning::threads && overwrites && in_bytes == 2;
  // A small block with two arrays takes a large one's tile, to spread the cost of a block scan.
  static constexpr int thread_bytes =
      factor_bytes > 0
          ? (Tuning::bytes_per_thread - word_bytes) * Tuning::threads / block + word_bytes
          : Tuning::bytes_per_thread + (light_16_bit ? 4 * Tuning::extra_16_bit_words : 0);
  static constexpr int spare_item_bytes = overwrites ? 0 : out_bytes;
  static constexpr int buffers = row_kernel || Tuning::waits_in_registers ? 1 : 2;
  static constexpr bool waits_in_registers = buffers == 1 && !large && !calls_body;
  // Seeds and totals of segments may take a quarter more, or half in a small tile. A tile has room
  // for totals even if there are none, so that asking for them changes no bit of the output.
  using Segments = SegmentBytes<P>;
  static constexpr int budget =
      buffers * (row_kernel ? Tuning::row_bytes_per_thread : thread_bytes);
  static constexpr int slot_bytes =
      buffers * (read_bytes + Segments::flag_bits / 8) + spare_item_bytes;
  static constexpr int affordable = std::min(
      budget / slot_bytes, (threads * budget <= 36 << 10 ? 6 : 5) * budget / 4 /
                               (slot_bytes + std::max(buffers * Segments::seeds, Segments::value)));
  static constexpr int items =
      calls_body ? Tuning::body_bytes / std::max(in_bytes, word_bytes) | 1
                 : std::max((affordable / word_items - (buffers == 1 ? 1 : 0)) | 1, 1) * word_items;

  // The longest batch of whole words that leaves the fewest of a thread's items over.
  static constexpr int even_batch(int longest) {
    const int most = longest / word_items * word_items;
    int best = most;
    for (int batch = most; batch > most / 2; batch -= word_items)
      best = items % batch < items % best ? batch : best;
    return best;
  }

  static constexpr int bytes_for(int item_bytes) {
    return item_bytes == 0 ? 0 : round_up(threads * items * item_bytes + 4 * packet_bytes, 64);
  }
  static constexpr int factors_offset = bytes_for(in_bytes);
  static constexpr int seeds_offset = factors_offset + bytes_for(factor_bytes);
  static constexpr int heads_offset = seeds_offset + bytes_for(Segments::seeds);
  static constexpr int buffer_bytes =
      heads_offset +
      (is_flagged<Acc> ? round_up(threads * items * Segments::flag_bits / 8 + 32, 64) : 0);
  static constexpr int spare_bytes = bytes_for(spare_item_bytes);
  static constexpr int totals_bytes = bytes_for(Segments::totals);

  // Each column of a shared tile publishes a total. These are the most columns for which they take
  // less than so many bytes of scratch for each element.
  static constexpr int width_within(double bytes) {
    const double column_bytes = Words<Acc>::count * sizeof(Word) * 4.0 / 3;  // with its tree
    return static_cast<int>(std::clamp<double>(bytes * threads * items / column_bytes, 1, threads));
  }
  static constexpr int max_shared_width = width_within(0.085 * read_bytes);

  // An operator that may be slow needs more rows side by side to hide its latency.
  static constexpr bool quick_op =
      BuiltInNumeric<typename P::Op, Acc> && !OneOf<typename P::Op, LogAddExp>;
  static constexpr bool suits_serial_rows = !large && in_bytes >= 4 && factor_bytes == 0;
  static constexpr int serial_rows =
      !suits_serial_rows ? 0 : Tuning::serial_rows * (quick_op ? 4 : 7) / 4;

  // A large scan gets narrower tiles, so that the cache can keep its scratch between calls.
  static constexpr Capacity capacity(Index elements) {
    const int sector_items = std::max(store_bytes / out_bytes, 1);
    const int line_items = std::max(line_bytes / out_bytes, 4);
    const int narrow = std::min(
        {line_items, Tuning::strip_columns * (factor_bytes > 0 ? 2 : 1), max_shared_width});
    const int cached = width_within(Tuning::cached_scratch_bytes / static_cast<double>(elements));
    return {.threads = threads,
            .row_items = items,
            .word_items = word_items,
            .max_blocks = Tuning::max_blocks,
            .unshared_chains = Tuning::unshared_chains,
            .unshared_row_tiles = row_kernel ? Tuning::row_chain_tiles : Tuning::unshared_row_tiles,
            .column_items = items - word_items + 1,
            .narrow_width = narrow,
            .wide_width = std::max(narrow, std::min({4 * line_items, max_shared_width, cached})),
            .packet_items = items_in_packet<In>,
            .sector_items = sector_items,
            .slow_look_back = factor_bytes > 0,
            .serial_rows = serial_rows,
            .serial_length = in_bytes < 8 ? 24 : 8};
  }
};

}  // namespace ksscan::impl::gpu
