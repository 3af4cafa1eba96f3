// Chooses the Tiling for a shape, from the limits of a kernel.
#pragma once

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "../problem/shape.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// The limits of a kernel, from which a Tiling is chosen.
struct Capacity {
  int threads;
  int row_items;                  // for each thread: a tile has this many slots for each
  int word_items = 1;             // row_items may shrink to any odd multiple of this
  int max_blocks = 1;             // in a launch
  int unshared_chains = INT_MAX;  // from this many chains on, none needs a look-back,
  int unshared_row_tiles = 0;     // but for rows of more tiles than this
  int column_items = 1;           // for each thread of a tile of a few columns
  int narrow_width = 1;  // the most columns of a shared chain, if its rows start at whole sectors
  int wide_width = 1;    // and if they do not
  int packet_items = 1;  // of the input
  int sector_items = 1;  // of the output
  int single_tile_items = row_items;  // up to this many for each thread, a line is one tile
  int small_scan_tiles = 32;     // a longer one is cut into about this many, until they are full
  bool in_order = false;         // whether each line must be folded from left to right
  int in_order_width = threads;  // the most columns of a chain then
  Index piece_rows = 0;  // if not 0, a power of two that must divide a chain's span, or the reverse

  int carries = 0;            // if not 0, chains of columns may pass this many values for each,
  Index passing_columns = 0;  // and there is scratch for this many columns

  bool slow_look_back = false;  // whether it is worth narrow strips to do without one
  int serial_rows = 0;    // if not 0, a tile with room for this many rows may give each one thread,
  int serial_length = 1;  // if they are at least this long

  Index slots() const { return Index{threads} * row_items; }
};

// The lines that lie between two elements of one of them, in either array.
inline Index neighbours(const Shape& shape, const Layout& in, const Layout& out) {
  if (!has_columns(shape, in) && !has_columns(shape, out)) return 1;
  Index lines = shape.extent[0];
  for (int axis = 1; axis < std::min(shape.batch_rank, max_box_axes) &&
                     std::abs(out.stride[axis]) < std::abs(out.step);
       ++axis) {
    lines *= shape.extent[axis];
  }
  return lines;
}

// With this many neighbours, a wave's threads each take another line without bank conflicts.
inline constexpr int min_wide_columns = 32;
// With this many, they have few conflicts if they also share each line, by pieces.
inline constexpr int min_piece_lines = 7;

class TilingChoice {
 public:
  // `lead` is the number of columns before the first aligned one.
  TilingChoice(const Shape& shape, const Layout& in, const Layout& out, const Capacity& capacity,
               int lead)
      : shape_(shape),
        in_(in),
        out_(out),
        capacity_(capacity),
        length_(shape.length),
        neighbours_(neighbours(shape, in, out)) {
    tiling_.strided = neighbours_ > 1;
    tiling_.backwards = out.step < 0;
    tiling_.length = length_;
    if (tiling_.strided) cut_columns();
    else if (capacity.in_order || suits_a_thread_per_row()) cut_serial_rows();
    else cut_rows();
    if (tiling_.wide) tiling_.width = Divisor(tiling_.lines);  // its strips need no stacking
    if (may_align()) tiling_.skip = (tiling_.lines - lead % tiling_.lines) % tiling_.lines;
    for (int row = 0; row < 32; row += tiling_.span.value()) tiling_.strip_starts |= 1U << row;
    number_tiles();
  }

  const Tiling& tiling() const { return tiling_; }

 private:
  // Sets the tile's lines to the largest box of at most `limit` that cuts its last axis evenly.
  void take_lines(Index limit, Index multiple = 1) {
    Index layer = 1;
    int axis = 0;
    while (axis + 1 < std::min(shape_.batch_rank, max_box_axes) &&
           shape_.extent[axis] <= limit / layer / 2) {
      layer *= shape_.extent[axis++];
    }
    const Index extent = shape_.extent[axis];
    Index layers = std::min(limit / layer, extent);
    if (axis > 0 || layers < multiple) multiple = 1;
    if (layers < extent) {
      const Index cuts = divide_up(extent, layers / multiple * multiple);
      layers = round_up(divide_up(extent, cuts), multiple);
    }
    tiling_.box_axes = axis + 1;
    tiling_.layer = Divisor(layer);
    tiling_.lines = static_cast<int>(layer * layers);
    tiling_.slice_lines = layer * extent;
  }

  // Gives each thread `items` rows.
  void take_rows(Index groups, Index items) {
    tiling_.groups = static_cast<int>(groups);
    tiling_.items = Divisor(items);
    tiling_.span = Divisor(std::min(groups * items, length_));
  }

  // Stacks as many strips as fit, `strip_slots` apart.
  void stack_strips(Index strips, Index strip_slots) {
    const int width = tiling_.width.value();
    take_lines(strips * width);
    tiling_.run = tiling_.width;
    tiling_.gap = static_cast<int>(strip_slots - width);
  }

  // Shared chains read memory in order, which is faster for long rows, but they spend a whole
  // iteration on a row's partial last tile.
  void cut_rows() {
    const Index threads = capacity_.threads;
    const Index word = capacity_.word_items;
    // A small scan is cut into smaller tiles, so that more blocks work on it.
    const Index words =
        divide_up(length_ * shape_.lines, capacity_.small_scan_tiles * threads * word);
    const bool single = length_ <= threads * capacity_.single_tile_items;
    take_rows(threads, single ? capacity_.row_items
                              : std::min<Index>((words | 1) * word, capacity_.row_items));
    tiling_.pitch = 1;
    stack_strips(threads * tiling_.items.value() / tiling_.span.value(), tiling_.span.value());
    tiling_.shared = tiling_.span.value() < length_ &&
                     (length_ > capacity_.unshared_row_tiles * capacity_.slots() ||
                      shape_.lines < capacity_.unshared_chains);
  }

  // A thread for each row needs no totals and no block scan, but leaves most threads idle. So it
  // suits a large scan whose tiles hold many rows. Half as many will do if they have gaps: padding
  // then lets them be loaded in packets.
  bool suits_a_thread_per_row() const {
    const Index lines = capacity_.serial_rows / (std::abs(in_.stride[0]) == length_ ? 1 : 2);
    return lines > 0 && length_ >= capacity_.serial_length &&
           length_ + 2 * capacity_.packet_items <= capacity_.slots() / lines &&
           2 * shape_.lines * length_ >= capacity_.unshared_chains * capacity_.slots();
  }

  // A thread for each row. Rows start at the alignment that they have in the input, so that they
  // can be loaded in packets, unless that would double their slots.
  void cut_serial_rows() {
    const Index word = capacity_.word_items;
    const Index slack = 2 * capacity_.packet_items;
    const bool fit_whole = length_ + slack <= capacity_.slots() / min_piece_lines;
    const Index wanted = capacity_.piece_rows == 0 ? min_serial_lines
                         : fit_whole               ? min_piece_lines
                                                   : min_split_lines;
    const Index lines = std::min(shape_.lines, wanted);
    const Index span = capacity_.in_order
                           ? span_within(std::max<Index>(capacity_.slots() / lines - slack, 1))
                           : length_;
    const Index stride = std::abs(in_.stride[0]);
    Index strip_slots = odd_units(span, stride, capacity_.packet_items);
    if (strip_slots > 2 * span) strip_slots = odd_units(span, stride, word);
    const Index strips = capacity_.slots() / strip_slots;
    take_rows(1, span);
    tiling_.pitch = 1;
    tiling_.wide = true;
    // Chains of few long rows are narrow, so that there are enough of them.
    const Index chain_lines =
        std::clamp<Index>(divide_up<Index>(shape_.lines, capacity_.unshared_chains),
                          min_wide_columns, capacity_.threads);
    stack_strips(span < length_ ? std::min(strips, chain_lines) : strips, strip_slots);
  }

  // The rows of a wide tile that has room for so many.
  Index span_within(Index rows) const {
    if (length_ <= rows) return length_;
    const Index unit =
        std::clamp<Index>(capacity_.piece_rows, 1, std::bit_floor(static_cast<unsigned>(rows)));
    return round_up(divide_up(length_, divide_up(length_, rows / unit * unit)), unit);
  }

  // The least number from `count` on that equals `stride` modulo `unit`.
  static Index congruent(Index count, Index stride, Index unit) {
    return count + (stride - count % unit + unit) % unit;
  }

  // The same, but no multiple of two units, which would cause more bank conflicts.
  static Index odd_units(Index count, Index stride, Index unit) {
    const Index slots = congruent(count, stride, unit);
    return slots % (2 * unit) == 0 ? slots + unit : slots;
  }

  // The slots to leave for `count` items, so that the next ones, `stride` further on in the input,
  // have the same alignment in both memories. Where the other array is copied along the columns,
  // bank conflicts matter too.
  Index padded(Index count, Index stride) const {
    if (transposes())
      return odd_units(count, stride,
                       writes_words_to_rows() ? capacity_.packet_items : capacity_.word_items);
    const bool in_packets = in_.stride[0] == 1 && stride > 0 &&
                            std::min(count, shape_.extent[0]) >= 2 * capacity_.packet_items;
    return in_packets ? congruent(count, stride, capacity_.packet_items) : count;
  }

  bool transposes() const { return has_columns(shape_, in_) != has_columns(shape_, out_); }

  // Whether a transposing scan has many columns and stores rows item by item. It can then afford
  // the bank conflicts of loading packets, and is faster with longer rows.
  bool writes_words_to_rows() const {
    return neighbours_ >= min_wide_columns && has_columns(shape_, in_) && capacity_.word_items == 1;
  }

  bool has_whole_sectors() const {
    return out_.step % capacity_.sector_items == 0 && neighbours_ == shape_.extent[0];
  }

  // The width at which there are just enough chains to do without a look-back, if that is worth it.
  // Chains that pass their carries may be fewer: the more so where strips split sectors and so gain
  // from width, and where a tile of small items takes long compared with passing.
  std::optional<Index> unshared_width() const {
    const bool whole = has_whole_sectors();
    const bool passes = capacity_.passing_columns >= shape_.lines;
    if (transposes() || !(passes || (capacity_.slow_look_back && whole))) return {};
    const bool slow_tiles = passes && capacity_.word_items > 1 && capacity_.piece_rows == 0;
    const Index eighths = (slow_tiles ? 2 : 3) * (whole ? 2 : 1);  // of `unshared_chains`
    const Index width = 8 * shape_.lines / (eighths * capacity_.unshared_chains);
    const Index least = capacity_.slow_look_back ? 0 : (whole ? 4 : 8) * capacity_.sector_items;
    if (std::min(width, neighbours_) < std::max<Index>(least, min_wide_columns)) return {};
    return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(width)));
  }

  // The most columns of a tile that holds part of each line. Strips that share sectors with their
  // neighbours are slow to store, and so must be wide.
  Index chain_width(bool unshared) const {
    const Index threads = capacity_.threads;
    if (transposes())
      return std::min<Index>(writes_words_to_rows() ? min_wide_columns : min_serial_lines,
                             unshared ? capacity_.in_order_width : capacity_.wide_width);
    if (capacity_.in_order) {
      const Index each = divide_up<Index>(shape_.lines, capacity_.unshared_chains);
      return std::min<Index>(unshared_width().value_or(round_up<Index>(each, min_wide_columns)),
                             capacity_.in_order_width);
    }
    if (unshared) return std::min(threads, unshared_width().value_or(threads));
    const bool whole =
        neighbours_ <= capacity_.wide_width && neighbours_ % capacity_.narrow_width != 0;
    return has_whole_sectors() && !whole ? capacity_.narrow_width : capacity_.wide_width;
  }

  // Takes up to `limit` neighbours as one strip.
  void take_columns(Index limit) {
    const Index sector = capacity_.sector_items;
    take_lines(std::min(limit, neighbours_), limit >= 16 * sector ? 4 * sector : sector);
    const Index width = tiling_.lines;
    const Index run = std::min(width, shape_.extent[0]);
    const Index run_slots = width > run && !transposes() ? padded(run, in_.stride[1]) : run;
    tiling_.width = Divisor(width);
    tiling_.run = Divisor(run);
    tiling_.gap = static_cast<int>(run_slots - run);
    tiling_.pitch = static_cast<int>(padded(width / run * run_slots, std::abs(in_.step)));
  }

  // The rows that fit, and for a narrow strip their division among the threads.
  Index rows_of_strip() {
    const Index rows = capacity_.slots() / tiling_.pitch;
    if (tiling_.wide) return rows;
    Index groups = std::min<Index>(capacity_.threads / tiling_.width.value(), rows);
    if (groups >= 32 && length_ > rows)
      groups -= groups % 8;  // keeps parts as aligned as the first
    take_rows(groups, std::min<Index>(capacity_.column_items, (rows / groups - 1) | 1));
    return groups * tiling_.items.value();
  }

  void cut_columns() {
    const Index threads = capacity_.threads;
    const Index slots = capacity_.slots();
    // A tile with a thread for each column needs no totals, so half as many such chains will do.
    const Index widest = std::min(neighbours_, chain_width(true));
    const bool unshared =
        capacity_.in_order || unshared_width() ||
        shape_.lines / widest >= capacity_.unshared_chains / (2 * widest > threads ? 2 : 1);

    tiling_.wide = capacity_.in_order || neighbours_ >= min_wide_columns;

    // As many columns as let a tile hold whole lines, but no fewer than a chain may have. Half of
    // the slots are enough for any padding.
    const Index narrowest = std::min(chain_width(unshared), slots / 2);
    Index rows = 0;
    for (Index limit = std::max(slots / length_, narrowest);;) {
      take_columns(limit);
      rows = rows_of_strip();
      if (limit == narrowest || length_ <= rows) break;
      const Index excess = divide_up(tiling_.pitch * length_ - slots, length_);
      limit = std::max(narrowest, tiling_.lines - std::max<Index>(excess, 1));
    }

    const Index width = tiling_.width.value();
    const Index span = tiling_.wide ? span_within(rows) : std::min(length_, rows);
    tiling_.span = Divisor(span);
    tiling_.shared = span < length_ && !unshared;
    if (span == length_ && width == neighbours_ && tiling_.gap == 0) {
      stack_strips(rows / span, span * tiling_.pitch);
    }
    if (tiling_.wide) {
      tiling_.groups = capacity_.in_order ? 1 : std::max(capacity_.threads / tiling_.lines, 1);
      tiling_.items = Divisor(divide_up<Index>(span, tiling_.groups));
    }
  }

  // The columns before the first aligned one get a chain of their own, which aligns the others.
  // That changes no result in a wide tile, whose columns are all bracketed alike.
  bool may_align() const {
    return tiling_.strided && tiling_.wide && shape_.extent[0] >= 8 * Index{tiling_.lines};
  }

  // The most chains of a round that passes its carries, or 0 if they should stay in their blocks.
  // In a round that is too small, tiles would wait for each other. But where rows are stored, a
  // small one finds the sector that two parts share still in L2.
  Index passing_chains(Index chains, Index parts) const {
    if (tiling_.shared || !tiling_.wide || parts < min_passing_parts) return 0;
    const Index most = 3 * capacity_.unshared_chains / (has_columns(shape_, out_) ? 2 : 4);
    const Index room = std::min({capacity_.passing_columns / tiling_.width.value(), most, chains});
    return room >= std::min<Index>(chains, capacity_.unshared_chains / 2) ? room : 0;
  }

  void number_tiles() {
    const Index parts = divide_up<Index>(length_, tiling_.span.value());
    const Index slice_chains = divide_up<Index>(tiling_.slice_lines + tiling_.skip, tiling_.lines);
    const Index slices = shape_.lines / tiling_.slice_lines;
    const Index chains = slices * slice_chains;
    const Index most_chains =
        may_align() ? slices * (divide_up<Index>(tiling_.slice_lines, tiling_.lines) + 1) : chains;
    // Chains that stay in their blocks go one to each, so the grid's size is the number of
    // concurrent chains. Shared ones advance together with their neighbours in memory.
    const bool cuts_rows = tiling_.strided && tiling_.lines < neighbours_;
    const Index passing = passing_chains(most_chains, parts);
    const Index concurrent = passing > 0       ? divide_up(chains, divide_up(chains, passing))
                             : !tiling_.shared ? std::min<Index>(chains, capacity_.max_blocks)
                             : cuts_rows       ? neighbours_ / tiling_.slice_lines * slice_chains
                                               : 1;
    const Index numbered = passing > 0 ? chains : round_up(chains, concurrent);
    if (numbered * parts >= Index{1} << 30) return;

    tiling_.carries = passing > 0 ? capacity_.carries : 0;
    tiling_.chains = static_cast<int>(chains);
    tiling_.most_chains = static_cast<int>(passing > 0 ? passing : most_chains);
    tiling_.tiles = static_cast<int>(numbered * parts);
    tiling_.last_chains = Divisor((numbered - 1) % concurrent + 1);
    tiling_.parts = Divisor(parts);
    tiling_.slice_chains = Divisor(slice_chains);
    tiling_.concurrent_chains = Divisor(concurrent);
  }

  static constexpr Index min_split_lines = 16;   // of a tile that holds some pieces of each
  static constexpr Index min_passing_parts = 4;  // shorter chains cannot drift far apart
  static constexpr Index min_serial_lines = 64;  // that keep enough of a block's threads busy

  const Shape& shape_;
  const Layout& in_;
  const Layout& out_;
  const Capacity& capacity_;
  Index length_;
  Index neighbours_;
  Tiling tiling_{};
};

inline Tiling make_tiling(const Shape& shape, const Layout& in, const Layout& out,
                          const Capacity& capacity, int lead = 0) {
  return TilingChoice(shape, in, out, capacity, lead).tiling();
}

}  // namespace ksscan::impl::gpu
