// Interleaves the waves of the resident blocks at random, with long stalls and long sprints.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <numeric>
#include <random>
#include <utility>

#include "emulator.hpp"
#include "machine.hpp"

extern "C" {
alignas(256) std::byte emulator_dynamic_lds[emulator::lds_bytes];
}

namespace emulator {
namespace {

constexpr std::int64_t polls_until_hung = 20'000;  // Without a write to global memory.

Extents unflatten(std::uint64_t index, const Extents& extents) {
  return {static_cast<std::uint32_t>(index % extents[0]),
          static_cast<std::uint32_t>(index / extents[0] % extents[1]),
          static_cast<std::uint32_t>(index / extents[0] / extents[1])};
}

std::uint64_t volume(const Extents& extents) {
  return std::uint64_t{extents[0]} * extents[1] * extents[2];
}

struct Block {
  Extents index{};
  int speed = 1;
  std::vector<Lane> lanes;
  std::vector<Wave> waves;
  std::vector<std::byte> lds;  // Compiled code knows one address for LDS, so blocks take turns.

  bool finished() const {
    return std::ranges::all_of(waves, [](const Wave& w) { return w.step == Step::finished; });
  }
};

class Scheduler {
 public:
  explicit Scheduler(const Launch& launch)
      : launch_(launch),
        random_(launch.schedule.seed),
        waiting_(volume(launch.grid)),
        lds_(launch.kernel->lds, launch.kernel->lds + launch.kernel->lds_count) {
    lds_.push_back({emulator_dynamic_lds, launch.dynamic_lds});
    std::iota(waiting_.rbegin(), waiting_.rend(), 0);
    const StartOrder order = launch.schedule.start_order;
    if (order == StartOrder::descending) std::ranges::reverse(waiting_);
    if (order == StartOrder::shuffled) std::ranges::shuffle(waiting_, random_);
  }

  void run() {
    static std::vector<std::unique_ptr<Block>> pool;  // Making a fiber takes system calls.
    for (int i = 0; i < launch_.schedule.resident_blocks && !waiting_.empty(); ++i) {
      if (i == std::ssize(pool)) pool.push_back(std::make_unique<Block>());
      resident_.push_back(pool[i].get());
      start(*pool[i]);
    }
    while (!resident_.empty()) {
      Block& block = pick_block();
      take_turn(block);
      if (!block.finished()) continue;
      idle_polls_ = 0;
      loaded_ = nullptr;
      if (waiting_.empty()) {
        std::erase(resident_, &block);
      } else {
        start(block);
      }
    }
  }

 private:
  void start(Block& block) {
    const int threads = static_cast<int>(volume(launch_.block));
    const int width = wave_size();
    block.index = unflatten(waiting_.back(), launch_.grid);
    waiting_.pop_back();
    block.speed = 1 << random_() % 6;
    if (std::ssize(block.lanes) < threads) block.lanes = std::vector<Lane>(threads);
    for (int i = 0; i < threads; ++i) block.lanes[i].start(unflatten(i, launch_.block), i % width);
    block.waves.clear();
    for (int first = 0; first < threads; first += width) {
      Wave& wave = block.waves.emplace_back();
      wave.lanes = std::span(block.lanes).subspan(first, std::min(width, threads - first));
      wave.find_next_step();
    }
    std::size_t bytes = 0;
    for (const LdsVariable& variable : lds_) bytes += variable.bytes;
    block.lds.resize(bytes);
    fill_with_junk(block.lds);
  }

  bool can_run(const Wave& wave) const {
    return wave.step != Step::finished && wave.step != Step::barrier &&
           wave.asleep_since != global_writes_;
  }

  Block& pick_block() {
    for (;;) {
      Block* choice = nullptr;
      unsigned total = 0;
      for (Block* block : resident_) {
        if (std::ranges::none_of(block->waves, [&](auto& w) { return can_run(w); })) continue;
        total += block->speed;
        if (std::cmp_less(random_() % total, block->speed)) choice = block;
      }
      if (choice) return *choice;
      ++global_writes_;  // Everybody sleeps: wake them to look again.
    }
  }

  void take_turn(Block& block) {
    load(block);
    Wave* wave = nullptr;
    do {
      wave = &block.waves[random_() % block.waves.size()];
    } while (!can_run(*wave));

    constexpr std::array sprints{1, 3, 20, 1000};
    for (int left = sprints[random_() % sprints.size()]; left > 0 && can_run(*wave); --left) {
      advance(*wave);
    }
    release_barrier(block);
  }

  void advance(Wave& wave) {
    if (wave.step == Step::global_write) {
      ++global_writes_;
      idle_polls_ = 0;
    } else if (wave.step == Step::sleep) {
      wave.asleep_since = global_writes_;
      if (++idle_polls_ > polls_until_hung) stop("hang: no resident block makes progress");
    }
    wave.advance();
  }

  // As on the hardware, a barrier does not wait for waves that have finished.
  static void release_barrier(Block& block) {
    const Wave* first = nullptr;
    for (const Wave& wave : block.waves) {
      if (wave.step == Step::finished) continue;
      if (wave.step != Step::barrier) return;
      if (!first) first = &wave;
      if (wave.position != first->position) stop("waves wait at different barriers");
    }
    for (Wave& wave : block.waves) {
      if (wave.step == Step::barrier) wave.step = Step::plain;
    }
  }

  void load(Block& block) {
    if (loaded_ == &block) return;
    std::size_t offset = 0;
    for (const auto [address, bytes] : lds_) {
      if (loaded_) std::copy_n(address, bytes, loaded_->lds.data() + offset);
      std::copy_n(block.lds.data() + offset, bytes, address);
      offset += bytes;
    }
    loaded_ = &block;
    current.block = block.index;
  }

  const Launch& launch_;
  std::mt19937 random_;
  std::vector<std::uint64_t> waiting_;  // The last starts first.
  std::vector<LdsVariable> lds_;
  std::vector<Block*> resident_;
  Block* loaded_ = nullptr;
  std::int64_t global_writes_ = 0;
  std::int64_t idle_polls_ = 0;
};

}  // namespace

void run(const Launch& launch) {
  current.launch = &launch;
  const auto unrequested = std::span(emulator_dynamic_lds).subspan(launch.dynamic_lds);
  fill_with_junk(unrequested);
  const std::vector before(unrequested.begin(), unrequested.end());
  Scheduler(launch).run();
  if (!std::ranges::equal(unrequested, before)) stop("write past the end of dynamic LDS");
  current = {};
}

void fill_with_junk(std::span<std::byte> bytes) {
  const std::size_t whole = bytes.size() / sizeof junk * sizeof junk;
  for (std::size_t i = 0; i < whole; i += sizeof junk) std::memcpy(&bytes[i], &junk, sizeof junk);
  if (whole < bytes.size()) std::memcpy(&bytes[whole], &junk, bytes.size() - whole);
}

void stop(const std::string& reason) {
  std::cerr << "emulator: " << reason << '\n';
  if (current.launch) {
    std::cerr << "  in " << current.launch->kernel->name << ", block (" << current.block[0] << ", "
              << current.block[1] << ", " << current.block[2] << "), " << current.launch->schedule
              << '\n';
  }
  std::abort();
}

Schedule Schedule::from_seed(std::uint32_t seed) {
  constexpr std::array resident{3, 1, 8, 2};
  return {seed, resident[seed % resident.size()], static_cast<StartOrder>(seed % 3)};
}

std::ostream& operator<<(std::ostream& out, const Schedule& shown) {
  constexpr std::array orders{"ascending", "descending", "shuffled"};
  return out << "seed " << shown.seed << ", " << shown.resident_blocks << " resident, "
             << orders[static_cast<int>(shown.start_order)];
}

}  // namespace emulator
