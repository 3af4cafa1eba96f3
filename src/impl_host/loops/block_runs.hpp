// A block of results as contiguous runs, which can be streamed from a buffer.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "../simd/blocks.hpp"
#include "block.hpp"

namespace ksscan::impl::host {

class BlockRuns {
 public:
  BlockRuns(void* data, Index item_bytes, const Offsets& out, Index lines, Index rows) {
    const bool along = std::abs(out.step) == 1;
    if (!along && std::abs(out.pitch) != 1) return;
    const auto lowest = [&](const Offsets& at) {
      return std::min(at(0, 0), at(0, rows - 1)) + std::min<Index>((lines - 1) * at.pitch, 0);
    };
    packed_.step = (along ? 1 : lines) * (out.step < 0 ? -1 : 1);
    packed_.pitch = (along ? rows : 1) * (out.pitch < 0 ? -1 : 1);
    packed_.first = -lowest(packed_);
    runs_ = {static_cast<std::byte*>(data) + lowest(out) * item_bytes,
             (along ? rows : lines) * item_bytes, along ? lines : rows,
             std::abs(along ? out.pitch : out.step) * item_bytes};
    if (runs_.pitch == runs_.bytes) runs_ = {runs_.first, runs_.bytes * runs_.count};
  }

  bool worth_streaming() const { return runs_.bytes >= min_streamed_bytes && copy_ != nullptr; }

  // The block in a buffer where its runs follow each other, from the lowest address up.
  const Offsets& packed() const { return packed_; }

  void prefetch() const { prefetch_ends(runs_); }
  void stream(const void* buffer) const {
    copy_({buffer, 1, runs_.bytes, runs_.first, runs_.pitch, runs_.count, runs_.bytes, true});
  }

 private:
  Mover copy_ = best_target().mover(Element::u8, Element::u8);
  Runs runs_{nullptr, 0};
  Offsets packed_;
};

}  // namespace ksscan::impl::host
