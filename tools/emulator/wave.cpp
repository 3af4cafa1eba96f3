#include <alloca.h>

#include <algorithm>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <limits>
#include <utility>

#include "machine.hpp"

namespace emulator {

namespace {
constexpr std::size_t stack_bytes = 512 << 10;
constexpr int end_of_kernel = std::numeric_limits<int>::max();
}  // namespace

Lane::Lane()
    : self_(std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
            [this](boost::context::fiber&& scheduler) -> boost::context::fiber {
              scheduler_ = std::move(scheduler);
              // Without a stagger, all stacks would compete for the same few cache sets.
              *static_cast<volatile char*>(alloca(1 + 64 * index)) = 0;
              for (;;) {
                current.launch->kernel->entry(current.launch->arguments);
                wait(Step::finished, end_of_kernel);
              }
            }) {}

void Lane::start(const Extents& thread_index, int lane_in_wave) {
  thread = thread_index;
  index = lane_in_wave;
  step = Step::plain;
  position = -1;
}

void Lane::resume() {
  current.lane = this;
  self_ = std::move(self_).resume();
}

void Lane::wait(Step next, int next_position, std::uint64_t next_operand) {
  step = next;
  position = next_position;
  operand = next_operand;
  scheduler_ = std::move(scheduler_).resume();
}

void Wave::advance() {
  current.wave = this;
  for (Lane& lane : lanes) {
    if (active >> lane.index & 1) lane.resume();
  }
  find_next_step();
}

void Wave::find_next_step() {
  const Lane& hindmost = *std::ranges::min_element(lanes, {}, &Lane::position);
  step = hindmost.step;
  position = hindmost.position;
  active = 0;
  for (const Lane& lane : lanes) {
    if (lane.position == position) {
      active |= std::uint64_t{1} << lane.index;
      operands[lane.index] = lane.operand;
    } else if (step == Step::barrier && lane.step != Step::finished) {
      stop("only part of a wave reached a barrier");
    }
  }
}

}  // namespace emulator
