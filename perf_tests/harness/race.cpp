#include "harness/race.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iostream>
#include <regex>
#include <utility>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace bench {
namespace {

// A sample is a stream of calls that lasts about this long, which hides the wait at its end.
constexpr double sample_seconds = 2e-3;
constexpr int max_single_calls = 25;  // in a sample that is the median of calls timed alone

// An entry this far behind is not repeated, if its first or second call takes this long.
constexpr double far_behind = 3;
constexpr double long_first_call = 0.15;
constexpr double long_second_call = 5e-3;

Kokkos::View<char*, Exec> buffers[2];

void reserve(Index bytes) {
  if (buffers[0].data() == nullptr) {
    Kokkos::push_finalize_hook([] { buffers[0] = buffers[1] = {}; });
  }
  for (auto& buffer : buffers) {
    if (std::cmp_less(buffer.size(), bytes)) {
      Kokkos::realloc(Kokkos::WithoutInitializing, buffer, bytes);
    }
  }
}

using CopyBytes = void (*)(char* to, const char* from, Index bytes);

void copy_plainly(char* to, const char* from, Index bytes) { std::memcpy(to, from, bytes); }

// memcpy streams its stores only above a size that depends on the CPU and the C library.
#if defined(__x86_64__)
void copy_streaming(char* to, const char* from, Index bytes) {
  const Index whole = bytes / 16 * 16;
  for (Index k = 0; k < whole; k += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + k),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + k)));
  }
  _mm_sfence();
  std::memcpy(to + whole, from + whole, bytes - whole);
}
constexpr CopyBytes host_copies[] = {copy_plainly, copy_streaming};
#else
constexpr CopyBytes host_copies[] = {copy_plainly};
#endif

// `copy_share` on every thread, or the device's own asynchronous copy.
template <class Space>
void copy(const Space& exec, [[maybe_unused]] CopyBytes copy_share, char* to, const char* from,
          Index bytes) {
  if constexpr (Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible) {
    const Index parts = exec.concurrency();
    const Index share = (bytes / parts / 64 + 1) * 64;
    Kokkos::parallel_for("bench::copy", Kokkos::RangePolicy<Space>(exec, 0, parts),
                         [=](Index part) {
                           const Index begin = std::min(part * share, bytes);
                           copy_share(to + begin, from + begin, std::min(share, bytes - begin));
                         });
  } else {
    Kokkos::deep_copy(exec, Unmanaged<char*>(to, bytes), Unmanaged<const char*>(from, bytes));
  }
}

void poison_bytes(void* data, Index bytes) {
  auto* words = static_cast<std::uint64_t*>(data);
  Kokkos::parallel_for(
      "bench::poison", Range(0, bytes / 8 + 1),
      KOKKOS_LAMBDA(Index i) { words[i] = 0x7b7b7b7b7b7b7b7b; });
}

bool is_wanted(const std::string& name) {
  static const std::regex peers(settings.peers), skip(settings.skip);
  return is_ours(name) || name == "plain" ||
         (std::regex_search(name, peers) && !std::regex_search(name, skip));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

void Race::moves(Index elements, Index bytes_read, Index bytes_written, Index span_bytes) {
  reserve(std::max({bytes_read, bytes_written, span_bytes}) + 256);
  in_ = buffers[0].data();
  out_ = buffers[1].data();
  bytes_written_ = std::max(bytes_written, span_bytes);
  const Index bytes = bytes_read + bytes_written;
  facts["elements"] = elements;
  facts["bytes"] = bytes;
  for (const CopyBytes copy_share : host_copies) {
    entries_.push_back({"copy", [exec = Exec(), copy_share, to = out<char>(), from = in<char>(),
                                 bytes] { copy(exec, copy_share, to, from, bytes / 2); }});
    if (!on_host) break;
  }
}

void Race::follows(Action write_input, Index elements, Index bytes_read, Index bytes_written) {
  moves(elements, bytes_read, bytes_written);
  entries_.clear();
  restore = std::move(write_input);
  times_each_call_ = true;
}

void Race::poison() const { poison_bytes(out_, bytes_written_); }

void Race::add(const std::string& name, Action call) {
  if (is_wanted(name)) entries_.push_back({name, std::move(call)});
}

void Race::call(const std::string& name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) entry.call();
  }
}

double Race::sample(const Entry& entry, int calls) const {
  if (times_each_call_ && calls > 1) {
    std::vector<double> seconds(std::min(calls, max_single_calls));
    for (double& each : seconds) each = sample(entry, 1);
    return median(seconds);
  }
  if (restore) restore();
  const Exec exec;
  exec.fence();
  const Kokkos::Timer timer;
  for (int i = 0; i < calls; ++i) entry.call();
  exec.fence();
  return timer.seconds() / calls;
}

// Checks an entry's first call and sizes its samples by the second. A right one gets a time.
void Race::qualify(Entry& entry, double pace) const {
  poison();
  double seconds = sample(entry, 1);
  if (entry.name != "copy" && !check()) return;
  const auto slower_than = [&](double limit) {
    return pace > 0 && seconds > std::max(limit, far_behind * pace);
  };
  if (!slower_than(long_first_call)) {
    seconds = sample(entry, 1);
    if (!slower_than(long_second_call)) {
      entry.calls_per_sample = static_cast<int>(std::ceil(sample_seconds / seconds));
    }
  }
  entry.seconds = {seconds};
}

Race::Figures Race::run() {
  std::stable_partition(entries_.begin(), entries_.end(), [](const Entry& entry) {
    return entry.name == "copy" || is_ours(entry.name);
  });
  Figures figures = facts;
  double pace = 0;  // the time of the slowest of our own entries
  for (Entry& entry : entries_) {
    const bool ours = is_ours(entry.name);
    try {
      qualify(entry, ours ? 0 : pace);
    } catch (const std::exception& error) {
      std::cerr << entry.name << ": " << error.what() << '\n';
    }
    if (entry.seconds.empty()) {
      figures["wrong:" + entry.name] = 1;
    } else if (ours) {
      pace = std::max(pace, entry.seconds[0]);
    }
    if (entry.calls_per_sample > 0) entry.seconds.clear();
  }

  // Taking turns spreads any drift of the clocks or the load over all entries.
  for (int round = 0; round < settings.rounds; ++round) {
    for (Entry& entry : entries_) {
      if (entry.calls_per_sample > 0) {
        entry.seconds.push_back(sample(entry, entry.calls_per_sample));
      }
    }
  }

  for (const Entry& entry : entries_) {
    if (entry.seconds.empty()) continue;
    const double seconds = median(entry.seconds);
    double& best = figures.try_emplace("seconds:" + entry.name, seconds).first->second;
    best = std::min(best, seconds);
  }
  return figures;
}

}  // namespace bench
