// A gated state-space layer, h(t) = gate(t) * h(t - 1) + input(t) in each channel, over bf16
// sequences that are packed end to end and arrive in chunks. The state passes from chunk to chunk
// in float, so cutting a sequence costs no accuracy.
#include <ksscan/ksscan.hpp>

#include <algorithm>
#include <cmath>

#include "example.hpp"

constexpr int tokens = 1000;
constexpr int channels = 64;
constexpr int chunk = 256;

using Tokens = Kokkos::View<ksscan::BFloat16**, Kokkos::LayoutRight>;  // token, channel
using States = Kokkos::View<float**, Kokkos::LayoutRight>;             // sequence, channel

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::vector<int> starts = {0, 100, 700, 703, tokens};
  const Tokens gate("gate", tokens, channels), input("input", tokens, channels);
  const Tokens h("h", tokens, channels);
  Kokkos::parallel_for(
      tokens * channels, KOKKOS_LAMBDA(int i) {
        gate.data()[i] = 1 - static_cast<float>(1 + i % 13) / 256;
        input.data()[i] = static_cast<float>(i % 17 - 8) / 8;
      });

  // Every chunk lists all sequences. Those that it lacks are empty, and keep their state.
  States state("state", starts.size() - 1, channels), next("next", starts.size() - 1, channels);
  for (int begin = 0; begin < tokens; begin += chunk) {
    const int end = std::min(begin + chunk, tokens);
    std::vector<int> offsets = starts;
    for (int& offset : offsets) offset = std::clamp(offset, begin, end) - begin;
    const auto part = [&](const Tokens& all) {
      return Kokkos::subview(all, std::pair(begin, end), Kokkos::ALL);
    };
    const auto sequences = make_view("sequences", offsets);
    ksscan::recurrence(part(gate), part(input), part(h), ksscan::axis(0),
                       ksscan::segments(sequences), ksscan::init(state), ksscan::total(next));
    Kokkos::fence();  // before `sequences` is freed
    std::swap(state, next);
  }

  const auto on_host = [](const auto& view) {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  };
  const auto a = on_host(gate), b = on_host(input), got = on_host(h);
  const auto last = on_host(state);
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    for (int c = 0; c < channels; ++c) {
      double wanted = 0;
      for (int t = starts[s]; t < starts[s + 1]; ++t) {
        wanted = a(t, c) * wanted + b(t, c);
        expect(std::abs(got(t, c) - wanted) <= 0x1p-8 * std::abs(wanted) + 1e-4, "an output");
      }
      expect(std::abs(last(s, c) - wanted) <= 1e-4, "a final state");
    }
    std::cout << "sequence " << s << " ends with " << last(s, 0) << " in channel 0\n";
  }
}
