// `expand`, `reduce`, `runs` and `reduce_by_key`.
#include <Kokkos_StdAlgorithms.hpp>

#include "cases/around/around.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#endif

namespace bench {
namespace {

// Rows that are never empty. A value is a difference of `random_sum`s, so a row's sum is known.
struct RowData {
  Index n;
  Index rows;
  Ints offsets;

  KOKKOS_FUNCTION int row_of(Index slot) const {
    Index low = 0;
    for (Index high = rows; high - low > 1;) {
      const Index middle = (low + high) / 2;
      (offsets(middle) <= slot ? low : high) = middle;
    }
    return static_cast<int>(low);
  }
  KOKKOS_FUNCTION float sum(Index row) const {
    return static_cast<float>(random_sum(offsets(row + 1)) - random_sum(offsets(row)));
  }
};

// About n slots. With a `mean` of 0, a row is longer than x with probability (4 / x)^1.1.
RowData draw_rows(Index n, Index mean) {
  const Index rows = n / (mean > 0 ? mean : 32) + 1;
  const Ints offsets = uninitialised(rows + 1);
  const auto longest = static_cast<float>(n) / 64;
  int slots = 0;
  Kokkos::parallel_scan(
      Range(0, rows + 1),
      KOKKOS_LAMBDA(Index row, int& sum, bool final) {
        if (final) offsets(row) = sum;
        if (row == rows) return;
        const float share = (static_cast<float>(random_bits(row)) + 1) * 0x1p-32F;
        sum += mean > 0 ? 1 + static_cast<int>(random_bits(row) % (2 * mean - 1))
                        : static_cast<int>(Kokkos::min(4 * Kokkos::pow(share, -1 / 1.1F), longest));
      },
      slots);
  return {slots, rows, offsets};
}

void expand_by_rows(const RowData& data, int* out) {
  const int* const offsets = data.offsets.data();
  Kokkos::parallel_for(
      Range(0, data.rows), KOKKOS_LAMBDA(Index row) {
        for (int slot = offsets[row], end = offsets[row + 1]; slot < end; ++slot)
          out[slot] = static_cast<int>(row);
      });
}

void expand_by_search(const RowData& data, int* out) {
  Kokkos::parallel_for(
      Range(0, data.n), KOKKOS_LAMBDA(Index slot) { out[slot] = data.row_of(slot); });
}

Ints keys_of(const RowData& data) {
  const Ints keys = uninitialised(data.n);
  (on_host ? expand_by_rows : expand_by_search)(data, keys.data());
  return keys;
}

Kokkos::View<float*, Exec> values_of(const RowData& data) {
  const auto values = uninitialised<float>(data.n);
  Kokkos::parallel_for(
      Range(0, data.n), KOKKOS_LAMBDA(Index i) {
        values(i) = static_cast<float>(random_sum(i + 1) - random_sum(i));
      });
  return values;
}

bool is_expanded(const RowData& data, const int* out) {
  return count_if(
             data.n, KOKKOS_LAMBDA(Index slot) {
               const int row = out[slot];
               return row < 0 || row >= data.rows || slot < data.offsets(row) ||
                      slot >= data.offsets(row + 1);
             }) == 0;
}

bool are_sums(const RowData& data, const float* sums) {
  return count_if(data.rows, KOKKOS_LAMBDA(Index row) { return sums[row] != data.sum(row); }) == 0;
}

// A peer gives each run's key, which is its number, in place of its start.
bool are_runs(const RowData& data, const int* out) {
  return count_if(
             data.rows, KOKKOS_LAMBDA(Index row) { return out[row] != data.offsets(row); }) == 0 ||
         count_if(data.rows, KOKKOS_LAMBDA(Index row) { return out[row] != row; }) == 0;
}

void prepare_expand(Race& race, const RowData& data) {
  race.moves(data.n, 4 * data.rows, 4 * data.n);
  const Unmanaged<int*> out(race.out<int>(), data.n);
  race.check = [=] { return is_expanded(data, out.data()); };
  race.add("ksscan", [=] { ksscan::expand(data.offsets, out); });
  race.add("kokkos_for", [=] { expand_by_rows(data, out.data()); });
  if (!on_host || data.n < 1'000'000)
    race.add("kokkos_search", [=] { expand_by_search(data, out.data()); });
}

void sum_by_rows(const RowData& data, const float* values, float* sums) {
  const int* const offsets = data.offsets.data();
  Kokkos::parallel_for(
      Range(0, data.rows), KOKKOS_LAMBDA(Index row) {
        float sum = 0;
        for (int i = offsets[row]; i < offsets[row + 1]; ++i) sum += values[i];
        sums[row] = sum;
      });
}

void prepare_reduce(Race& race, const RowData& data) {
  race.moves(data.n, 4 * (data.n + data.rows), 4 * data.rows);
  const auto values = values_of(data);
  const Unmanaged<float*> sums(race.out<float>(), data.rows);
  race.check = [=] { return are_sums(data, sums.data()); };
  race.add("ksscan",
           [=] { ksscan::reduce(values, sums, ksscan::Plus{}, ksscan::segments(data.offsets)); });
  race.add("kokkos_for", [=] { sum_by_rows(data, values.data(), sums.data()); });
}

void runs_by_scan(const Ints& keys, int* starts) {
  Kokkos::parallel_scan(
      Range(0, keys.size()), KOKKOS_LAMBDA(Index i, int& run, bool final) {
        if (i > 0 && keys(i - 1) == keys(i)) return;
        if (final) starts[run] = static_cast<int>(i);
        ++run;
      });
}

void prepare_runs(Race& race, const RowData& data) {
  race.moves(data.n, 4 * data.n, 4 * (data.rows + 2));
  const Ints keys = keys_of(data);
  const Unmanaged<int*> starts(race.out<int>(), data.rows + 1);
  const Unmanaged<int> count(starts.data() + data.rows + 1);
  race.check = [=] { return are_runs(data, starts.data()); };
  race.add("ksscan", [=] { ksscan::runs(data.n, keys, starts, ksscan::total(count)); });
  race.add("kokkos_unique_copy", [=] { Kokkos::Experimental::unique_copy(Exec(), keys, starts); });
  race.add("kokkos_scan", [=] { runs_by_scan(keys, starts.data()); });
#if defined(KOKKOS_ENABLE_CUDA)
  enter_two_phase(race, "cub", [=](void* temporary, std::size_t& bytes) {
    return cub::DeviceSelect::Unique(temporary, bytes, keys.data(), starts.data(), count.data(),
                                     static_cast<int>(data.n), Exec().cuda_stream());
  });
#endif
}

void sum_with_atomics(const Ints& keys, const float* values, const Unmanaged<float*>& sums) {
  Kokkos::deep_copy(Exec(), sums, 0.0F);
  Kokkos::parallel_for(
      Range(0, keys.size()),
      KOKKOS_LAMBDA(Index i) { Kokkos::atomic_add(&sums(keys(i)), values[i]); });
}

struct WriteSum {
  float* sums;

  KOKKOS_FUNCTION void operator()(Index run, Index /*first*/, float sum) const { sums[run] = sum; }
};

void prepare_by_key(Race& race, const RowData& data) {
  race.moves(data.n, 8 * data.n, 4 * (data.rows + 1));
  const Ints keys = keys_of(data);
  const auto values = values_of(data);
  const Unmanaged<float*> sums(race.out<float>(), data.rows);
  const Unmanaged<int> count(race.out<int>() + data.rows);
  race.check = [=] { return are_sums(data, sums.data()); };
  race.add("ksscan", [=] {
    ksscan::reduce_by_key(data.n, keys, values, WriteSum{sums.data()}, ksscan::Plus{},
                          ksscan::total(count));
  });
  race.add("kokkos_atomics", [=] { sum_with_atomics(keys, values.data(), sums); });
#if defined(KOKKOS_ENABLE_CUDA)
  enter_two_phase(
      race, "cub", [=, unique = uninitialised(data.rows)](void* temporary, std::size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(
            temporary, bytes, keys.data(), unique.data(), values.data(), sums.data(), count.data(),
            cuda::std::plus<>{}, static_cast<int>(data.n), Exec().cuda_stream());
      });
#endif
}

const Cases row_cases([] {
  const std::pair<std::string, void (*)(Race&, const RowData&)> calls[] = {
      {"expand", prepare_expand},
      {"reduce", prepare_reduce},
      {"runs", prepare_runs},
      {"reduce_by_key", prepare_by_key}};
  const Index large = default_elements() / 2;
  Draws draws(1);
  for (const auto& call : calls) {
    const auto add = [&](const std::string& kind, Index n, Index mean) {
      add_case("around/" + call.first + '/' + kind + std::to_string(n) +
                   (mean > 0 ? ",runs_of_" + std::to_string(mean) : ",power_law"),
               [=, prepare = call.second](Race& race) { prepare(race, draw_rows(n, mean)); });
    };
    for (const Index mean : {4, 12, 1000, 0}) add("large,", large, mean);
    for (int k = 0; k < Draws::cases; ++k) {
      const Index n = draws.size(k, large);
      add("", n, draws.between(4, 400) % 4 == 0 ? 0 : draws.between(2, 500));
    }
  }
});

}  // namespace
}  // namespace bench
