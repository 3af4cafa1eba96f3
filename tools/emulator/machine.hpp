// The emulator's inside: compiled kernels, and the lanes, waves and blocks that run them.
#pragma once

#include <array>
#include <boost/context/fiber.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "emulator.hpp"

namespace emulator {

inline constexpr int max_wave_size = 64;
inline constexpr std::size_t lds_bytes = 64 << 10;

using Extents = std::array<std::uint32_t, 3>;

// retarget.py lays out these four.
struct LdsVariable {
  std::byte* address;
  std::size_t bytes;
};
struct Kernel {
  const char* name;
  void (*entry)(void** arguments);
  const LdsVariable* lds;
  int lds_count;
  int max_threads;
  const std::size_t* argument_bytes;
  int argument_count;
};
struct Variable {
  const char* name;
  void* address;
};
struct Module {
  const Kernel* kernels;
  int kernel_count;
  int wave_size;
  const Variable* variables;
  int variable_count;
};

struct Launch {
  const Kernel* kernel;
  void** arguments;
  Extents grid;
  Extents block;
  std::size_t dynamic_lds;
  Schedule schedule;
};

enum class Step { plain, global_write, barrier, sleep, finished };

// One thread. It runs from the start of one step to the start of the next.
class Lane {
 public:
  Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  void start(const Extents& thread_index, int lane_in_wave);
  void resume();
  // Called by the lane itself. Returns when its wave takes this step.
  void wait(Step next, int next_position, std::uint64_t next_operand = 0);

  Extents thread{};
  int index = 0;
  Step step = Step::finished;
  int position = 0;
  std::uint64_t operand = 0;

 private:
  boost::context::fiber self_;
  boost::context::fiber scheduler_;
};

struct Wave {
  // Runs the lanes that are furthest behind for one step, and finds the next.
  void advance();
  void find_next_step();

  std::span<Lane> lanes;
  Step step = Step::finished;
  int position = 0;
  std::uint64_t active = 0;  // The lanes that take this step, and what each brought to it.
  std::array<std::uint64_t, max_wave_size> operands{};
  std::int64_t asleep_since = -1;  // In global writes.
};

// What is running now.
struct Current {
  const Launch* launch = nullptr;
  Extents block{};
  Wave* wave = nullptr;
  Lane* lane = nullptr;
};
inline Current current;

void run(const Launch& launch);
void fill_with_junk(std::span<std::byte> bytes);
[[noreturn]] void stop(const std::string& reason);

}  // namespace emulator
