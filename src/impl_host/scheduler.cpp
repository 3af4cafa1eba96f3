// Hands tiles to threads, and passes the carries along each chain.
#include "tiling.hpp"

#include <atomic>
#include <chrono>
#include <new>
#include <thread>

namespace ksscan::impl::host {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds patience{100};  // several tiles' time
// A thread may take as long as `patience` to wake, and two would then keep sending each other to
// sleep.
constexpr std::chrono::microseconds patience_before_sleep{600};

// A chain's status in scratch. Its carries follow it.
struct alignas(carry_alignment) ChainState {
  // Twice the part that may exchange its carries next, plus one while it does.
  std::atomic<Index> turn = 0;
};
static_assert(sizeof(ChainState) == carry_alignment);

// Tells the core that this is a spin loop, which frees resources for its other hardware thread.
void spin_pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// Spins until the turn is no longer `seen`, and returns false if that takes so long that the thread
// which should pass it on is probably not running.
bool turn_passes(const ChainState& state, Index seen, Clock::duration limit) {
  Clock::time_point deadline;
  for (int spins = 1; state.turn.load(std::memory_order_relaxed) == seen; ++spins) {
    spin_pause();
    if (spins == 64) deadline = Clock::now() + limit;
    else if (spins % 64 == 0 && Clock::now() > deadline) return false;
  }
  return true;
}

// Sleeps until the turn is no longer `seen`. Yielding would give away a whole time slice.
Clock::duration sleep_through(const ChainState& state, Index seen) {
  const auto start = Clock::now();
  state.turn.wait(seen, std::memory_order_relaxed);
  return Clock::now() - start;
}

// Threads take tile numbers from a counter, and wait only for lower numbers, which running threads
// hold. So any number of threads can finish the work, even one.
class TileScheduler {
 public:
  TileScheduler(const Tiling& tiling, const TileKernel& kernel, std::byte* scratch)
      : tiling_(tiling), kernel_(kernel), scratch_(scratch) {
    if (!tiling.chained()) return;
    for (Index chain = 0; chain < tiling.chains; ++chain) new (place(chain)) ChainState;
  }

  void work() {
    const ThreadBuffer<std::byte, carry_buffer_bytes> carries;
    for (Index number = next_number(); number < tiles();) {
      const Tile tile = tile_at(number);
      Clock::duration slept{};
      const bool mine = !tiling_.chained() || fetch_carries(number, carries, slept);
      if (tiling_.chained() && takes_over_) {
        // Claiming the next tile early lets the kernel prefetch it. If this thread is paused, the
        // others take that tile over.
        number = next_number();
        if (mine) kernel_.scan(tile, carries, number < tiles() ? tile_at(number) : Tile{});
      } else {
        kernel_.scan(tile, carries, {});
        back_off(slept);
        number = next_number();
      }
    }
  }

 private:
  Index tiles() const { return tiling_.chains * tiling_.parts; }
  Index next_number() { return next_number_.fetch_add(1, std::memory_order_relaxed); }
  std::byte* place(Index chain) const { return scratch_ + chain * tiling_.chain_bytes; }

  // Consecutive numbers belong to different chains, so that their threads seldom wait for each
  // other.
  Tile tile_at(Index number) const {
    const Index chain = number % tiling_.chains;
    const Index cuts = divide_up(tiling_.group, tiling_.width);
    const Index first = chain % cuts * tiling_.width;
    const Index begin = number / tiling_.chains * tiling_.height;
    return {chain / cuts * tiling_.group + first, std::min(tiling_.width, tiling_.group - first),
            begin, std::min(begin + tiling_.height, tiling_.length)};
  }

  ChainState& state_of(Index number) const {
    return *std::launder(reinterpret_cast<ChainState*>(place(number % tiling_.chains)));
  }

  // Leaves the tile's exclusive prefixes in `carries`, and returns true, unless another thread has
  // taken the tile over. `slept` grows by waits that uneven tiles cannot explain.
  bool fetch_carries(Index number, void* carries, Clock::duration& slept) const {
    ChainState& state = state_of(number);
    const Index own_turn = number / tiling_.chains * 2;
    if (state.turn.load(std::memory_order_relaxed) > own_turn) return false;
    const auto start = Clock::now();
    kernel_.total(tile_at(number), carries);
    const auto usual_wait = 4 * (Clock::now() - start) + 2 * patience;
    Index turn = 0;
    while ((turn = state.turn.load(std::memory_order_relaxed)) < own_turn) {
      if (turn_passes(state, turn, takes_over_ ? patience : patience_before_sleep)) continue;
      if (takes_over_ && turn % 2 == 0) take_over(number - (own_turn - turn) / 2 * tiling_.chains);
      else if (const auto time = sleep_through(state, turn); time > usual_wait) slept += time;
    }
    turn = own_turn;
    if (!state.turn.compare_exchange_strong(turn, own_turn + 1, std::memory_order_acquire)) {
      return false;
    }
    kernel_.exchange_carries(tile_at(number), carries, &state + 1);
    state.turn.store(own_turn + 2);
    state.turn.notify_all();
    return true;
  }

  // Does all the steps of a tile whose turn has come, unless its owner is quicker after all. The
  // steps are the same on any thread, and so are the result's bits.
  void take_over(Index number) const {
    const ThreadBuffer<std::byte, carry_buffer_bytes> carries;
    Clock::duration slept{};
    if (fetch_carries(number, carries, slept)) kernel_.scan(tile_at(number), carries, {});
  }

  // A thread that had to sleep stays without a tile for a while. Otherwise two threads that seldom
  // run at the same time would wait for each other at every tile.
  void back_off(Clock::duration slept) const {
    if (slept == Clock::duration::zero()) return;
    const auto end = Clock::now() + 4 * slept;
    while (next_number_.load(std::memory_order_relaxed) < tiles() && Clock::now() < end) {
      std::this_thread::sleep_for(patience);
    }
  }

  const Tiling& tiling_;
  const TileKernel& kernel_;
  std::byte* scratch_;
  bool takes_over_ = kernel_.may_repeat_total();
  alignas(carry_alignment) std::atomic<Index> next_number_ = 0;
};

}  // namespace

void run_tiles(const Tiling& tiling, const TileKernel& kernel, const Workers& workers,
               std::byte* scratch) {
  if (tiling.chains * tiling.parts == 1) {
    const ThreadBuffer<std::byte, carry_buffer_bytes> carries;
    return kernel.scan({0, tiling.group, 0, tiling.length}, carries, {});
  }
  TileScheduler scheduler(tiling, kernel, scratch);
  if (workers.count == 1) return scheduler.work();
  workers.launch(
      workers.count, [](void* erased) { static_cast<TileScheduler*>(erased)->work(); }, &scheduler);
}

}  // namespace ksscan::impl::host
