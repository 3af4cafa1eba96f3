// Everyday selections: `select_indices`, `compact`, and a compaction by `parallel_scan`.
#include <ksscan/parallel_scan.hpp>

#include "cases/everyday/peers.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <thrust/iterator/counting_iterator.h>
#endif

namespace bench {
namespace {

enum class Form : unsigned char { indices, compact, body };

struct Keep {
  const int* values;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index i) const { return values[i] >= 0; }
};

// A value that is kept equals its index, so copying it and writing the index give the same output.
template <bool copies>
struct Emit {
  const int* values;
  int* out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index slot, Index i) const {
    out[slot] = copies ? values[i] : static_cast<int>(i);
  }
};

template <bool copies>
struct Compaction {
  using value_type = int;

  Emit<copies> emit;

  KOKKOS_FUNCTION void operator()(Index i, int& slot, bool final) const {
    if (!Keep{emit.values}(i)) return;
    if (final) emit(slot, i);
    ++slot;
  }
};

// As many as should be kept, all rising and all to be kept, can only be the right ones.
bool is_selection(Keep keep, Index n, const int* out, Index kept) {
  const auto is_wrong = KOKKOS_LAMBDA(Index k) {
    if (out[kept] != kept || out[k] < 0 || out[k] >= n) return true;
    return !keep(out[k]) || (k > 0 && out[k - 1] >= out[k]);
  };
  return count_if(kept, is_wrong) == 0;
}

void fill_values(int* values, Index n, RandomHeads hits) {
  Kokkos::parallel_for(
      "bench::fill", Range(0, n),
      KOKKOS_LAMBDA(Index i) { values[i] = hits(i) ? static_cast<int>(i) : -1; });
}

// The count follows the selection in `out`.
template <Form form>
void prepare(Race& race, Index n, RandomHeads hits) {
  const Index kept = count_if(n, hits);
  race.moves(n, n * sizeof(int), (kept + 1) * sizeof(int));
  fill_values(race.in<int>(), n, hits);
  const Keep keep{race.in<int>()};
  const Emit<form != Form::indices> emit{keep.values, race.out<int>()};
  const Compaction<form != Form::indices> body{emit};
  const Unmanaged<int*> out(emit.out, kept);
  const Unmanaged<int> count(emit.out + kept);
  race.check = [=] { return is_selection(keep, n, emit.out, kept); };

  if constexpr (form == Form::indices) {
    race.add("ksscan", [=] { ksscan::select_indices(n, keep, out, ksscan::total(count)); });
  } else if constexpr (form == Form::compact) {
    race.add("ksscan", [=] { ksscan::compact(n, keep, emit, ksscan::total(count)); });
  } else {
    race.add("ksscan", [=] { ksscan::parallel_scan(Range(0, n), body, count); });
  }
  race.add("kokkos_scan", [=] { Kokkos::parallel_scan(Range(0, n), body, count); });
  if constexpr (on_host) {
    race.add("loop", [=] {
      int slot = 0;
      for (Index i = 0; i < n; ++i) body(i, slot, true);
      count() = slot;
    });
  }
#if defined(KOKKOS_ENABLE_CUDA)
  enter_two_phase(race, "cub", [=](void* temporary, std::size_t& bytes) {
    return cub::DeviceSelect::If(temporary, bytes, thrust::counting_iterator<int>(0), emit.out,
                                 count.data(), n, keep, Exec().cuda_stream());
  });
#endif
}

template <Form form>
void add(const std::string& name, Sizes& sizes, double least_gap, double most_gap) {
  const Index n = sizes.elements();
  const RandomHeads hits{static_cast<std::uint32_t>(sizes.between(least_gap, most_gap))};
  add_case("everyday/" + name + '/' + std::to_string(n) + ",1_in_" + std::to_string(hits.mean),
           [=](Race& race) { prepare<form>(race, n, hits); });
}

const Cases cases([] {
  Sizes sizes(3);
  add<Form::indices>("select_few", sizes, 30, 300);
  add<Form::indices>("select_many", sizes, 2, 3);
  add<Form::compact>("compact", sizes, 2, 4);
  add<Form::body>("parallel_scan", sizes, 2, 4);
});

}  // namespace
}  // namespace bench
