#pragma once

#include <ksscan/impl_gpu/path.hpp>

#include <type_traits>

#include "hip/bridge.hpp"

namespace ksscan::test {

struct ShrunkTuning : impl::vendor::Tuning {
  static constexpr int threads = 128;  // still two waves
  static constexpr int light_threads = threads;
  static constexpr int bytes_per_thread = 28;
  static constexpr int radix_bits = 2;
  static constexpr int solo_chains = 8;
  static constexpr int strip_bytes = 32;
};

template <Tiles tiles>
inline constexpr std::conditional_t<tiles == Tiles::shipped, impl::GpuPath,
                                    impl::TunedGpuPath<ShrunkTuning>>
    on_device{.device = 0, .stream = nullptr};

template <Tiles tiles, class P>
impl::Route HipPath<tiles, P>::plan(const P& problem) {
  return on_device<tiles>.plan(problem);
}

template <Tiles tiles, class P>
void HipPath<tiles, P>::run(const P& problem, impl::Scratch scratch) {
  on_device<tiles>.run(problem, scratch);
}

}  // namespace ksscan::test
