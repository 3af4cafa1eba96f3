// Everyday calls with segments, keys and offsets.
#include "cases/everyday/peers.hpp"

namespace bench {
namespace {

using ksscan::Plus;

struct LoopOverSegment {
  const float* in;
  float* out;
  Kokkos::View<int*, Exec> offsets;
  float* totals;  // or null

  KOKKOS_FUNCTION void operator()(Index segment) const {
    float sum = 0;
    for (int i = offsets(segment); i < offsets(segment + 1); ++i) out[i] = sum += in[i];
    if (totals != nullptr) totals[segment] = sum;
  }
};

// Also clears the totals, so that the next entry must write them again.
bool totals_are_right(const LoopOverSegment& job, Index count) {
  const auto is_wrong = KOKKOS_LAMBDA(Index s) {
    const float total = job.totals[s];
    job.totals[s] = 0.5F;
    return total != job.out[job.offsets(s + 1) - 1];
  };
  return count_if(count, is_wrong) == 0;
}

void prepare_segments(Race& race, const Mesh& line, RandomHeads heads, bool with_totals) {
  const auto offsets = offsets_of(heads, line.cells());
  const Index count = offsets.size() - 1;
  const Kokkos::View<float*, Exec> totals("bench::totals", with_totals ? count : 0);
  const auto job = prepare_scan<float, float, Plus>(
      race, line, Differences{}, heads, count * sizeof(int) + totals.size() * sizeof(float));
  const Unmanaged<const float*> in(job.in, line.cells());
  const Unmanaged<float*> out(job.out, line.cells());
  const LoopOverSegment loop{job.in, job.out, offsets, with_totals ? totals.data() : nullptr};
  if (with_totals) {
    race.check = [=, scanned = race.check] { return totals_are_right(loop, count) && scanned(); };
    race.add("ksscan", [=] {
      ksscan::inclusive_sum(in, out, ksscan::segments(offsets), ksscan::total(totals));
    });
  } else {
    race.add("ksscan", [=] { ksscan::inclusive_sum(in, out, ksscan::segments(offsets)); });
  }
  race.add("kokkos_for", [=] { Kokkos::parallel_for(Range(0, count), loop); });
}

void prepare_keys(Race& race, const Mesh& line, RandomHeads heads) {
  const Index n = line.cells();
  const Kokkos::View<int*, Exec> keys("bench::keys", n);
  Kokkos::parallel_scan(
      "bench::keys", Range(0, n), KOKKOS_LAMBDA(Index i, int& key, bool final) {
        key += heads(i) ? 1 : 0;
        if (final) keys(i) = key;
      });
  const auto job =
      prepare_scan<float, float, Plus>(race, line, Differences{}, heads, n * sizeof(int));
  const Unmanaged<const float*> in(job.in, n);
  const Unmanaged<float*> out(job.out, n);
  race.add("ksscan", [=] { ksscan::inclusive_sum(in, out, ksscan::keys(keys)); });
  if constexpr (on_host) {
    race.add("loop", [=] {
      float sum = out(0) = in(0);
      for (Index i = 1; i < n; ++i) out(i) = sum = keys(i) == keys(i - 1) ? sum + in(i) : in(i);
    });
  }
#if defined(KOKKOS_ENABLE_CUDA)
  enter_two_phase(race, "cub", [=](void* temporary, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(temporary, bytes, keys.data(), job.in, job.out,
                                              static_cast<int>(n), cuda::std::equal_to<>{},
                                              Exec().cuda_stream());
  });
#endif
}

// Row sizes to CSR offsets, which must fit an int.
void prepare_checked_offsets(Race& race, Index n) {
  race.moves(n, n * sizeof(int), (n + 1) * sizeof(int));
  const Unmanaged<int*> counts(race.in<int>(), n), out(race.out<int>(), n + 1);
  Kokkos::parallel_for(
      "bench::fill", Range(0, n), KOKKOS_LAMBDA(Index i) { counts(i) = random_bits(i) % 8; });
  const auto is_wrong = KOKKOS_LAMBDA(Index i) {
    return out(i) != (i == 0 ? 0 : out(i - 1) + counts(i - 1));
  };
  race.check = [=] { return count_if(n + 1, is_wrong) == 0; };
  race.add("ksscan", [=] {
    int total = 0;
    ksscan::offsets(counts, out, ksscan::checked, ksscan::total(total));
  });
  const auto body = KOKKOS_LAMBDA(Index i, Index & sum, bool final) {
    if (final) out(i) = static_cast<int>(sum);
    if (i < n) sum += counts(i);
  };
  race.add("kokkos_scan", [=] {
    Index total = 0;
    Kokkos::parallel_scan(Range(0, n + 1), body, total);
  });
}

// The heights of levels, from the surface of each column and the thicknesses of the layers above.
void prepare_levels(Race& race, Index columns, Index layers) {
  using Field = Kokkos::View<float**, Exec, Kokkos::MemoryUnmanaged>;
  const Index n = columns * layers;
  race.moves(n, (n + columns) * sizeof(float), (n + columns) * sizeof(float));
  const Field thickness(race.in<float>(), columns, layers);
  const Unmanaged<float*> surface(race.in<float>() + n, columns);
  const Field height(race.out<float>(), columns, layers + 1);
  Kokkos::parallel_for(
      "bench::fill", Range(0, n + columns),
      KOKKOS_LAMBDA(Index i) { thickness.data()[i] = static_cast<float>(random_bits(i) % 64); });
  const auto is_wrong = KOKKOS_LAMBDA(Index column) {
    bool wrong = height(column, layers) != surface(column);
    for (Index k = 0; k < layers; ++k) {
      wrong |= height(column, k) != height(column, k + 1) + thickness(column, k);
    }
    return wrong;
  };
  race.check = [=] { return count_if(columns, is_wrong) == 0; };
  race.add("ksscan",
           [=] { ksscan::offsets(thickness, height, ksscan::reverse, ksscan::init(surface)); });
  const auto loop = KOKKOS_LAMBDA(Index column) {
    float sum = height(column, layers) = surface(column);
    for (Index k = layers - 1; k >= 0; --k) height(column, k) = sum += thickness(column, k);
  };
  race.add("kokkos_for", [=] { Kokkos::parallel_for(Range(0, columns), loop); });
}

const Cases cases([] {
  Sizes sizes(2);
  const auto heads = [&](double low, double high) {
    return RandomHeads{static_cast<std::uint32_t>(sizes.between(low, high))};
  };
  const auto name = [](const std::string& kind, const Mesh& line, RandomHeads runs) {
    return "everyday/" + kind + '/' + line.name() + ",by" + std::to_string(runs.mean);
  };
  for (const bool totals : {false, true}) {
    const Mesh line = sizes.line();
    const RandomHeads runs = heads(8, 16);
    add_case(name(totals ? "segments_with_totals" : "segments", line, runs),
             [=](Race& race) { prepare_segments(race, line, runs, totals); });
  }
  const Mesh line = sizes.line();
  const RandomHeads runs = heads(24, 60);
  add_case(name("keys", line, runs), [=](Race& race) { prepare_keys(race, line, runs); });

  const Index n = std::min<Index>(sizes.elements(), 1 << 28);  // so that the total fits
  add_case("everyday/checked_offsets/" + std::to_string(n),
           [n](Race& race) { prepare_checked_offsets(race, n); });
  const Mesh field = sizes.rows(40, 140);
  add_case("everyday/levels/" + field.name(),
           [field](Race& race) { prepare_levels(race, field.lines(), field.length()); });
});

}  // namespace
}  // namespace bench
