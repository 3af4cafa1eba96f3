// Times several ways of doing one job side by side, after checking the result of each.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Index = std::int64_t;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;

template <class Data>
using Unmanaged = Kokkos::View<Data, Kokkos::LayoutRight, Exec, Kokkos::MemoryUnmanaged>;

inline constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

struct Settings {
  int size = on_host ? 27 : 28;  // log2 of the elements in a case
  int rounds = 5;
  int seed = 1;  // of the sizes and shapes that are drawn
  int shapes = on_host ? 80 : 300;
  std::string peers = ".";  // regular expressions for the peers to run,
  std::string skip = "^$";  // and to leave out
};

inline Settings settings;

inline Index default_elements() { return Index{1} << settings.size; }

// Well-mixed bits that depend only on `i`.
KOKKOS_INLINE_FUNCTION std::uint32_t random_bits(Index i) {
  auto bits = static_cast<std::uint32_t>(i + 1) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

class Race {
 public:
  using Action = std::function<void()>;
  using Figures = std::map<std::string, double>;

  // Comes first. Sizes `in` and `out`, to at least `span_bytes` each, and enters a copy that moves
  // as many bytes as the case.
  void moves(Index elements, Index bytes_read, Index bytes_written, Index span_bytes = 0);

  // In place of `moves`, for a case without a copy. Each call is timed alone, as in an application:
  // `write_input` runs just before it, and a fence just after.
  void follows(Action write_input, Index elements, Index bytes_read, Index bytes_written);

  // Two buffers that all cases share, each with room for the larger byte count and 256 more.
  template <class T>
  T* in() const {
    return static_cast<T*>(in_);
  }
  template <class T>
  T* out() const {
    return static_cast<T*>(out_);
  }

  // Enters `call`, which works on the default instance and need not wait. Names that start with
  // "ksscan" are ours and the rest are peers. Of several entries with one name the fastest counts.
  void add(const std::string& name, Action call);

  // Checks and times every entry. Gives `facts`, "seconds:NAME" for a call, and "wrong:NAME".
  Figures run();

  // Fills `out` with what no result holds.
  void poison() const;

  // Calls the entries of that name once.
  void call(const std::string& name) const;

  std::function<bool()> check;  // whether `out` holds the right result
  Action restore;               // for work in place: puts the input back in `out`
  Figures facts;                // anything else to report

 private:
  struct Entry {
    std::string name;
    Action call;
    int calls_per_sample = 0;  // none if it is wrong, or too slow to be worth repeating
    std::vector<double> seconds = {};
  };

  void qualify(Entry& entry, double pace) const;
  double sample(const Entry& entry, int calls) const;

  std::vector<Entry> entries_;
  void* in_ = nullptr;
  void* out_ = nullptr;
  Index bytes_written_ = 0;
  bool times_each_call_ = false;
};

inline bool is_ours(const std::string& name) { return name.starts_with("ksscan"); }

// Registers a case, named "family/type/shape". `prepare` runs only if the case is selected.
void add_case(const std::string& name, std::function<void(Race&)> prepare);

// A constant of this type at file scope has its function, which calls `add_case`, run once the
// command line has been read.
struct Cases {
  explicit Cases(void (*add)()) { all.push_back(add); }
  static inline std::vector<void (*)()> all;
};

}  // namespace bench
