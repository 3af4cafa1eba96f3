// Runs the parts of a Tiling on threads.
//
// A part from head to head is just scanned. Of any other, the thread first reduces the tile after
// its last head, and publishes that total. It then folds the totals of earlier parts back to a
// head, and scans. Every thread folds them in the same order, so timing never changes a result.
#include <array>
#include <atomic>
#include <chrono>
#include <new>

#include "tiling.hpp"

namespace ksscan::impl::host {
namespace {

using Clock = std::chrono::steady_clock;

// Several parts' time in a single pass. A thread that is this late is probably not running.
constexpr std::chrono::microseconds patience{300};

// A pause tells the core that it spins, which frees resources for its other hardware thread.
#if defined(__x86_64__)
void spin_pause() { __builtin_ia32_pause(); }
void prefetch_to_write(const void* line) { asm volatile("prefetchw (%0)" : : "r"(line)); }
#else
void spin_pause() {}
void prefetch_to_write(const void* line) { __builtin_prefetch(line, 1); }
#endif

// An event that happens once. It is as wide as a futex.
class Flag {
 public:
  void set() {
    value_.store(1);
    value_.notify_all();
  }

  bool is_set() const { return value_.load(std::memory_order_acquire) != 0; }

  bool is_set_within(Clock::duration limit) const {
    Clock::time_point deadline;
    for (int spins = 0; !is_set(); ++spins) {
      if (limit == Clock::duration::zero()) return false;
      spin_pause();
      if (spins == 63) deadline = Clock::now() + limit;
      else if (spins % 64 == 63 && Clock::now() > deadline) return false;
    }
    return true;
  }

  void wait(Clock::duration spinning) const {
    if (!is_set_within(spinning)) value_.wait(0, std::memory_order_acquire);
  }

 private:
  std::atomic<int> value_ = 0;
};

// A part's status in scratch, after its total.
struct Part {
  Flag published;
  Tile last;  // the tile that the total is of
  // The rest is for the thread that has the part.
  Cut begin;
  Index last_panel;
  Index next;  // in its queue
};
static_assert(sizeof(Part) <= part_status_bytes);

// The parts that a thread has reduced and not yet scanned, and the fold that it has got to.
struct Queue {
  Index front = 0;
  Index back = 0;
  Index size = 0;
  Index folded = 0;  // the part at whose beginning `prefix` holds
  ThreadBuffer<std::byte> prefix;
};

class Scheduler {
 public:
  Scheduler(const Tiling& tiling, const Launch& launch, const TileKernel& kernel)
      : tiling_(tiling),
        kernel_(kernel),
        heads_(launch.heads),
        scratch_(launch.scratch),
        numa_domain_(launch.workers.numa_domain),
        spinning_(launch.workers.oversubscribed ? Clock::duration::zero() : patience),
        measured_(tiling.small ? launch.traits.measured_nanoseconds : nullptr),
        descends_(launch.traits.descends),
        uses_total_(launch.traits.uses_total && tiling.part_bytes > 0) {
    if (tiling.part_bytes == 0) return;
    for (Index number = 0; number < tiling.parts; ++number) new (&part(number).published) Flag;
  }

  void work(int rank, int size) {
    if (descends_) rank = size - 1 - rank;
    if (!prepare(rank, size)) return;
    // The first parts wait for no others, so their time is their work's.
    const bool measures = measured_ != nullptr && rank == 0;
    const Clock::time_point start = measures ? Clock::now() : Clock::time_point();
    Queue queue;
    if (tiling_.single_pass && !spans_domains_) {
      draw_parts(queue);
    } else if (tiling_.chunks > 1 && size == tiling_.parts && size <= std::ssize(drawn_)) {
      draw_chunks(rank);
    } else {
      const auto first = [&](int k) { return divide_up<Index>(tiling_.parts * k, size); };
      for (Index number = first(rank); number < first(rank + 1); ++number)
        begin_part(number, queue);
    }
    while (queue.size > 0) {
      for (const Flag* late = nullptr; (late = first_late(queue)) != nullptr;)
        late->wait(spinning_);
      finish_part(queue, nullptr);
    }
    if (measures) {
      // A team's threads each take about 500 ns to begin.
      const float time = std::chrono::duration<float, std::nano>(Clock::now() - start).count();
      const float work = size > 1 ? std::max(time - 500, time / 8) : time;
      const auto elements = static_cast<float>(tiling_.length * tiling_.lines);
      const auto busy = static_cast<float>(std::min<Index>(size, tiling_.parts));
      measured_->store(work * busy / elements, std::memory_order_relaxed);
    }
  }

 private:
  std::byte* total(Index number) const { return scratch_ + number * tiling_.part_bytes; }
  Part& part(Index number) const {
    return *reinterpret_cast<Part*>(total(number) + tiling_.total_bytes);
  }

  // Does what all threads must have done before any starts, and returns whether to go on.
  bool prepare(int rank, int size) {
    const bool checks = heads_ != nullptr && heads_->check_first;
    if (!checks && !tiling_.single_pass) return true;
    if (checks) check_heads(rank, size);
    if (tiling_.single_pass) {
      int first = -1;
      const int own = numa_domain_();
      if (!domain_.compare_exchange_strong(first, own) && first != own) spans_domains_ = true;
    }
    if (arrived_.fetch_add(1) == size - 1) prepared_.set();
    prepared_.wait(spinning_);
    return !checks || !heads_->rejected();
  }

  void check_heads(int rank, int size) const {
    Index rows[SegmentWalk::batch];
    const Index stop = 1 + heads_->count * (rank + 1) / size;
    Index cursor = 1 + heads_->count * rank / size;
    while (cursor < stop) heads_->list(0, cursor, stop, tiling_.length, rows, SegmentWalk::batch);
  }

  // Scans the thread's own part, and then chunks of those that are late, as on a core that has
  // other work. Under a tenth of all panels leave the thread that a static schedule gives them.
  void draw_chunks(int rank) {
    for (Index k = 0; k < tiling_.parts; ++k) {
      const Index owner = (rank + k) % tiling_.parts;
      const Index first = tiling_.cut(owner, nullptr).panel;
      const Index end = tiling_.cut(owner + 1, nullptr).panel;
      const Index step = divide_up(end - first, tiling_.chunks);
      while (first + drawn_[owner] * step < end &&
             (k == 0 || (counter_ += step) < tiling_.panels / 11)) {
        const Index begin = first + drawn_[owner]++ * step;
        scan_to_head({begin, 0, true}, {std::min(begin + step, end), 0, true}, nullptr);
      }
    }
  }

  // Takes parts from a counter. A thread reduces each one before it scans the last, which leaves
  // the threads with lower numbers time to publish theirs. If one of those is paused, this one
  // reduces further parts meanwhile, and at worst reads them twice.
  void draw_parts(Queue& queue) {
    for (Index number = counter_++; number < tiling_.parts;) {
      begin_part(number, queue);
      number = counter_++;
      const Cut cut = tiling_.cut(std::min(number, tiling_.parts - 1), heads_);
      const Tile next = tile(cut.panel, cut.row, cut.row, cut.is_head);
      while (queue.size > 1) {
        const Flag* const late = first_late(queue);
        if (late == nullptr) finish_part(queue, &next);
        else if (queue.size > 2 || !late->is_set_within(spinning_)) break;
      }
    }
  }

  Tile tile(Index panel, Index begin, Index end, bool starts) const {
    const Index line = tiling_.first_line(panel);
    return {line, tiling_.first_line(panel + 1) - line, begin, end, starts};
  }

  // Scans a part if it needs no other and none needs it. Otherwise it publishes the part's total.
  void begin_part(Index number, Queue& queue) const {
    const Cut begin = tiling_.cut(number, heads_);
    const Cut end = tiling_.cut(number + 1, heads_);
    if (begin.is_head && end.is_head) return scan_to_head(begin, end, nullptr);

    Part& own = part(number);
    own.begin = begin;
    own.last_panel = end.row > 0 ? end.panel : end.panel - 1;
    const bool first = own.last_panel == begin.panel;
    own.last = tile(own.last_panel, first ? begin.row : 0, end.row > 0 ? end.row : tiling_.length,
                    !first || begin.is_head);
    own.last.ends = end.is_head;
    if (heads_ != nullptr && !end.is_head) {
      const Heads::Found head = heads_->last(own.last.line, own.last.begin, own.last.end);
      if (head.row >= 0)
        own.last = {own.last.line, own.last.lines, head.row, own.last.end, true, false, head.rank};
    }
    if (is_reduced(own)) kernel_.reduce(own.last, total(number));
    own.published.set();
    (queue.size++ == 0 ? queue.front : part(queue.back).next) = number;
    queue.back = number;
  }

  bool is_reduced(const Part& own) const {
    return !own.last.ends || (uses_total_ && heads_ == nullptr && !own.last.starts);
  }

  // The nearest total that the front of the queue needs and that is not published yet, or null.
  const Flag* first_late(const Queue& queue) const {
    if (part(queue.front).begin.is_head) return nullptr;
    for (Index number = queue.front - 1; number >= queue.folded; --number) {
      if (!part(number).published.is_set()) return &part(number).published;
      if (part(number).last.starts) break;
    }
    return nullptr;
  }

  void finish_part(Queue& queue, const Tile* next) const {
    const Index number = queue.front;
    const Part& own = part(number);
    if (--queue.size > 0) queue.front = own.next;
    if (!own.begin.is_head) {
      Index from = number - 1;
      while (from > queue.folded && !part(from).last.starts) --from;
      for (; from < number; ++from) kernel_.advance(part(from).last, total(from), queue.prefix);
      queue.folded = number;
    }
    scan_to_head(own.begin, {own.last_panel, own.last.begin, true}, queue.prefix);
    kernel_.scan(own.last, {queue.prefix, is_reduced(own) ? total(number) : nullptr, next});
  }

  // Scans the rest of a panel, whole panels, and the start of another, as far as there are such.
  void scan_to_head(Cut from, const Cut& head, const void* prefix) const {
    if (from.panel < head.panel && from.row > 0) {
      kernel_.scan(tile(from.panel, from.row, tiling_.length, from.is_head), {prefix});
      from = {from.panel + 1, 0, true};
    }
    if (from.panel < head.panel) {
      const Index line = tiling_.first_line(from.panel);
      kernel_.scan({line, tiling_.first_line(head.panel) - line, 0, tiling_.length}, {});
    }
    if (from.row < head.row) {
      kernel_.scan(tile(head.panel, from.row, head.row, from.is_head), {prefix});
    }
  }

  const Tiling tiling_;
  const TileKernel& kernel_;
  const Heads* heads_;
  std::byte* scratch_;
  int (*numa_domain_)();
  Clock::duration spinning_;
  std::atomic<float>* measured_;
  bool descends_;
  bool uses_total_;
  std::atomic<bool> spans_domains_ = false;

  alignas(thread_buffer_alignment) std::atomic<Index> counter_ = 0;
  std::atomic<int> domain_ = -1;  // of the first thread to arrive
  std::atomic<int> arrived_ = 0;
  Flag prepared_;
  std::array<std::atomic<std::uint8_t>, 224> drawn_{};  // the chunks of each part
};

// Whether a small problem's last call took so little time that one thread will finish first.
bool was_cheap(const Tiling& tiling, const KernelTraits& traits, int threads) {
  const double each = tiling.small ? traits.measured_nanoseconds->load() : 0;
  return each > 0 && each * static_cast<double>(tiling.length * tiling.lines) * (threads - 1) <
                         launch_nanoseconds(threads) * threads;
}

}  // namespace

void run_tiles(const Launch& launch, const TileKernel& kernel) {
  const auto& [tiling, traits, workers, scratch, heads, traffic, inputs] = launch;
  const bool checks = heads != nullptr && heads->check_first;
  const bool alone = tiling.parts == 1 || was_cheap(tiling, traits, workers.count);
  // What other cores have written comes three times as fast if it is asked for at once.
  for (int k = 0; k < 2 && alone && workers.count > 1; ++k) prefetch(inputs[k]);
  if (tiling.parts == 1 && !checks) return kernel.scan({0, tiling.lines, 0, tiling.length}, {});
  const Tiling uncut{
      .length = tiling.length, .lines = tiling.lines, .panels = tiling.lines, .small = true};
  Scheduler scheduler(alone && traits.exact ? uncut : tiling, launch, kernel);
  if (alone) return scheduler.work(0, 1);
  const auto job = [](void* all, int rank, int size) {
    static_cast<Scheduler*>(all)->work(rank, size);
  };
  workers.launch(workers.count, job, &scheduler);
  // The team has read the call's stack frames. Later stores would win their cache lines back one
  // by one, which takes 1.4 us longer.
  for (Index k = 0; k < 8192; k += cache_line) prefetch_to_write(displaced(&scheduler, k));
}

}  // namespace ksscan::impl::host
