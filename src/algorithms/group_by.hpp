// `group_by`: its checks, and the passes of its radix sort.
#pragma once

#include "radix_sort.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "radix_blocks.hpp"
#endif

namespace ksscan::impl {

// Chooses the digits, reserves their memory, and returns their number.
int plan_sort(auto& passes, auto& pass, bool in_blocks) {
  const Index length = pass.range.length();
  const int blocks = in_blocks ? 4 * radix_blocks : radix_blocks;
  Index parts = passes.parts_for(length + pass.bins / 16, 1, radix_tile, blocks);
  // Each block adds up a few tiles' counts sooner than a scan could be launched.
  pass.summed = !in_blocks || length >= 64 * radix_tile;
  pass.tile = static_cast<int>(std::min<Index>(length / 8192 * 256 + 256, radix_tile));
  if (in_blocks) parts = pass.summed ? parts / block_parts : length / pass.tile + 1;
  pass.parts = parts;
  pass.tiles = static_cast<int>(length / (parts * pass.tile) + 1);
  // A part's counts should be few beside its entries.
  const int most_bits = passes.on_cpu ? std::clamp(bits_for(length / parts) - 2, 6, 11) : 8;
  const int digits = std::max(1, divide_up(bits_for(pass.bins), most_bits));
  pass.key_bits = bits_for(pass.bins);
  pass.bits = divide_up(pass.key_bits, digits);
  passes.reserve(pass.to, digits > 1 ? length + 1 : 0);
  passes.reserve(pass.from, digits > 2 ? length + 1 : 0);
  passes.reserve(pass.counts, (parts << pass.bits) + 1);
  if (in_blocks) passes.reserve(pass.earlier, parts * pass.tiles << pass.bits);
  else passes.reserve(pass.cursors, parts * ((1 << pass.bits) + 16));
  passes.reserve(pass.kept, 1);
  for (int k = 0; k < digits && pass.summed; ++k) passes.plan(offsets_of(parts << pass.bits, {}));
  if (in_blocks && digits > 1) passes.plan(offsets_of(pass.bins, pass.starts));
  return digits;
}

template <RangeLike N, class Key, IndexOutput Starts, OutputOrTakes<Index, Index> Order,
          class... Args>
  requires Integer<result_t<Key>>
void group_by(const Call& call, const N& n, const Key& key, const Starts& starts,
              const Order& order, const Args&... args) {
  using Start = element_t<Starts>;
  const Range range = range_from(n);
  const MaybeOperand loaded = check_input(call, "key", key, range);
  const Operand offsets = *check_view(call, "starts", starts, {}, 1);
  const MaybeOperand out = check_view(call, "order", order, range);
  require_parameter<parameter_t<Order, Place::first>>(call, "emit for slots", {0, range.length()});
  require_parameter<parameter_t<Order, Place::second>>(call, "emit", range);
  Passes passes(call, args...);
  passes.check(loaded, {}, offsets, out);
  const Index bins = offsets.extent[0] - 1;
  if (bits_for(range.length()) + bits_for(bins) > 63)
    call.fail("an index and a bin of " + offsets.name() + " together need over 63 bits");

  using Word = signless_t<Start>;
  using Pass = RadixPass<decltype(for_kernel(key, range)), Word, decltype(for_kernel(order)),
                         typename decltype(passes)::Total>;
  const Strided<Word> words{reinterpret_cast<Word*>(impl::data_of(starts)), offsets.stride[0]};
  Pass pass{for_kernel(key, range), words, for_kernel(order), range, bins};
  constexpr bool in_blocks = Passes<Args...>::template launches<Pass>;
  const int digits = plan_sort(passes, pass, in_blocks);
  if (!passes.start("a radix sort on the bits of the bins", 2 * digits)) return;

  const Index room = std::min(most_in<Start>(), out ? out->extent[0] : range.length());
  pass.count = passes.count_writer(room < most_in<Start>() ? out : offsets, room);
  pass.signal = passes.signal(offsets);
  Index* const buffers[2] = {pass.to, pass.from};
  for (int k = 0; k < digits; ++k, pass.low_bits += pass.bits) {
    pass.mask = (1 << std::min(pass.bits, pass.key_bits - pass.low_bits)) - 1;
    pass.from = k > 0 ? pass.to : nullptr;
    pass.to = k + 1 < digits ? buffers[k % 2] : nullptr;
    for (const bool scatters : {false, true}) {
      pass.scatters = scatters;
      if (scatters && pass.summed) passes.scan(offsets_of(pass.parts << pass.bits, {pass.counts}));
      const Index blocks = scatters ? range.length() / pass.tile + 1 : pass.parts;
      if constexpr (in_blocks)
        passes.template run<radix_blocks>(blocks * block_parts, RadixBlocks<Pass>{pass});
      else passes.run(pass.parts, pass);
      const DataError error =
          k > 0 || scatters ? DataError{} : passes.first_mistake(pass, range.length());
      if (error.found)
        call.fail(offsets.name() + " has " + std::to_string(bins) + " bins" + but("key", error));
    }
  }
  if (in_blocks && digits > 1) passes.scan(offsets_of(bins, words));
  if (passes.wait().count > most_in<Start>()) throw_overflow<Start, Absent>(call, offsets);
  passes.finish(out);
}

}  // namespace ksscan::impl
