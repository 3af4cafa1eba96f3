// `group_by` and `fill_holes`.
#include <Kokkos_Sort.hpp>
#include <Kokkos_StdAlgorithms.hpp>

#include <memory>

#include "cases/around/around.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cub/device/device_radix_sort.cuh>
#endif

namespace bench {
namespace {

enum class Skew : unsigned char { even, nearly_sorted, power_law };
constexpr const char* skew_names[] = {"even", "nearly_sorted", "power_law"};

Ints draw_keys(Index n, Index bins, Skew skew) {
  const Ints keys = uninitialised(n);
  Kokkos::parallel_for(
      Range(0, n), KOKKOS_LAMBDA(Index i) {
        Index key = random_bits(i) % static_cast<std::uint32_t>(bins);
        if (skew == Skew::nearly_sorted && random_bits(n + i) % 10 != 0) key = i * bins / n;
        if (skew == Skew::power_law) key >>= random_bits(n + i) % 8;
        keys(i) = static_cast<int>(key);
      });
  return keys;
}

void group_with_atomics(const Ints& keys, const Ints& cursors, const Unmanaged<int*>& starts,
                        const Unmanaged<int*>& order) {
  Kokkos::deep_copy(Exec(), cursors, 0);
  Kokkos::parallel_for(
      Range(0, keys.size()), KOKKOS_LAMBDA(Index i) { Kokkos::atomic_add(&cursors(keys(i)), 1); });
  Kokkos::parallel_scan(
      Range(0, starts.size()), KOKKOS_LAMBDA(Index bin, int& sum, bool final) {
        const int count = cursors(bin);
        if (final) starts(bin) = cursors(bin) = sum;
        sum += count;
      });
  Kokkos::parallel_for(
      Range(0, keys.size()), KOKKOS_LAMBDA(Index i) {
        order(Kokkos::atomic_fetch_add(&cursors(keys(i)), 1)) = static_cast<int>(i);
      });
}

// Only ksscan is asked for a stable order, and for the starts.
bool is_grouped(const Ints& keys, const Unmanaged<int*>& starts, const Unmanaged<int*>& order,
                bool strictly) {
  const auto n = static_cast<Index>(keys.size());
  const auto is_wild = KOKKOS_LAMBDA(Index slot) { return order(slot) < 0 || order(slot) >= n; };
  const auto is_wrong = KOKKOS_LAMBDA(Index slot) {
    const int key = keys(order(slot));
    if (!strictly) return slot > 0 && keys(order(slot - 1)) > key;
    return slot < starts(key) || slot >= starts(key + 1) ||
           (slot > starts(key) && order(slot - 1) >= order(slot));
  };
  return count_if(n, is_wild) == 0 && count_if(n, is_wrong) == 0;
}

[[maybe_unused]] Ints all_indices(Index n) {
  const Ints indices = uninitialised(n);
  Kokkos::parallel_for(Range(0, n), KOKKOS_LAMBDA(Index i) { indices(i) = static_cast<int>(i); });
  return indices;
}

void prepare_groups(Race& race, Index n, Index bins, Skew skew) {
  race.moves(n, 4 * n, 4 * (n + bins + 1));
  const Ints keys = draw_keys(n, bins, skew);
  const Unmanaged<int*> order(race.out<int>(), n);
  const Unmanaged<int*> starts(race.out<int>() + n, bins + 1);
  enum class Check : unsigned char { strict, loose, none };
  const auto check = std::make_shared<Check>();  // as suits the latest call
  race.check = [=] {
    return *check == Check::none || is_grouped(keys, starts, order, *check == Check::strict);
  };

  // Like its peers, it gets its temporary memory beforehand, if that is more than the cache keeps.
  ksscan::Plan plan;
  ksscan::group_by(n, keys, starts, order, ksscan::explain(plan));
  const auto bytes = uninitialised<char>(
      plan.scratch_bytes > 100'000'000 ? static_cast<Index>(plan.scratch_bytes) : 0);
  race.add("ksscan", [=] {
    *check = Check::strict;
    if (bytes.size() > 0) ksscan::group_by(n, keys, starts, order, ksscan::scratch(bytes));
    else ksscan::group_by(n, keys, starts, order);
  });
  if (bytes.size() > 0)
    race.add("ksscan_allocating", [=] { ksscan::group_by(n, keys, starts, order); });

  if (on_host && n > 2'000'000 && bins < 10'000) return;  // contended atomics would take seconds
  race.add("kokkos_atomics", [=, cursors = uninitialised(bins + 1)] {
    *check = Check::loose;
    group_with_atomics(keys, cursors, starts, order);
  });
  race.add("kokkos_binsort", [=] {
    *check = Check::none;  // it keeps its result to itself
    using Op = Kokkos::BinOp1D<Ints>;
    Kokkos::BinSort<Ints, Op>(Exec(), keys, Op(static_cast<int>(bins), 0, static_cast<int>(bins)))
        .create_permute_vector(Exec());
  });
#if defined(KOKKOS_ENABLE_CUDA)
  enter_two_phase(
      race, "cub",
      [=, indices = all_indices(n), sorted = uninitialised(n)](void* temporary, std::size_t& size) {
        *check = Check::loose;
        return cub::DeviceRadixSort::SortPairs(temporary, size, keys.data(), sorted.data(),
                                               indices.data(), order.data(), static_cast<int>(n), 0,
                                               std::max(1, ksscan::impl::bits_for(bins)),
                                               Exec().cuda_stream());
      });
#endif
}

struct IsLost {
  KOKKOS_FUNCTION bool operator()(int value) const { return value < 0; }
};

struct Removal {
  Ints given;
  Unmanaged<int*> items;

  KOKKOS_FUNCTION bool operator()(Index i) const { return given(i) >= 0; }
  KOKKOS_FUNCTION void operator()(Index to, Index from) const { items(to) = items(from); }
};

// The lost count as a large number.
Index checksum(const int* items, Index n, Index lost) {
  Index sum = 0;
  Kokkos::parallel_reduce(
      Range(0, n), KOKKOS_LAMBDA(Index i, Index & own) { own += items[i] < 0 ? lost : items[i]; },
      sum);
  return sum;
}

// Compacts into a second array, and copies that back.
void remove_by_scan(const Removal& job, const Ints& spare) {
  int left = 0;
  Kokkos::parallel_scan(
      Range(0, spare.size()),
      KOKKOS_LAMBDA(Index i, int& slot, bool final) {
        if (!job(i)) return;
        if (final) spare(slot) = job.items(i);
        ++slot;
      },
      left);
  Kokkos::parallel_for(Range(0, left), KOKKOS_LAMBDA(Index i) { job.items(i) = spare(i); });
}

void prepare_holes(Race& race, Index n, Index one_in) {
  race.moves(n, 4 * n, 4 * (n / one_in), 4 * n);
  const Ints given = uninitialised(n);
  Kokkos::parallel_for(
      Range(0, n), KOKKOS_LAMBDA(Index i) {
        given(i) = random_bits(i) % one_in == 0 ? -1 : static_cast<int>(i);
      });
  const Removal job{given, Unmanaged<int*>(race.out<int>(), n)};
  race.restore = [=] { Kokkos::deep_copy(job.items, given); };
  race.check = [=, left = count_if(n, job), wanted = checksum(given.data(), n, 0)] {
    return checksum(job.items.data(), left, Index{1} << 32) == wanted;
  };
  race.add("ksscan", [=] {
    int left = 0;
    ksscan::fill_holes(n, job, job, ksscan::total(left));
  });
  race.add("kokkos_remove_if",
           [=] { Kokkos::Experimental::remove_if(Exec(), job.items, IsLost{}); });
  race.add("kokkos_scan", [=, spare = uninitialised(n)] { remove_by_scan(job, spare); });
}

const Cases grouping_cases([] {
  const auto add_groups = [](const std::string& kind, Index n, Index bins, Skew skew) {
    add_case("around/group_by/" + kind + std::to_string(n) + ",bins_" + std::to_string(bins) + ',' +
                 skew_names[static_cast<int>(skew)],
             [=](Race& race) { prepare_groups(race, n, bins, skew); });
  };
  const auto add_holes = [](const std::string& kind, Index n, Index one_in) {
    add_case("around/fill_holes/" + kind + std::to_string(n) + ",1_in_" + std::to_string(one_in),
             [=](Race& race) { prepare_holes(race, n, one_in); });
  };
  const Index large = default_elements() / 2;
  for (const Index bins : {8, 256, 65'536, 2'000'000})
    add_groups("large,", large / 2, bins, Skew::even);
  add_groups("large,", large / 2, 2'000'000, Skew::nearly_sorted);
  add_holes("large,", large, 10);
  Draws draws(0);
  for (int k = 0; k < Draws::cases; ++k) {
    const Index n = draws.size(k, large);
    add_groups("", n, draws.between(2, static_cast<double>(n)),
               static_cast<Skew>(draws.between(3, 300) % 3));
    add_holes("", draws.size(k, large), draws.between(2, 1000));
  }
});

}  // namespace
}  // namespace bench
