// A tile that is contiguous in its array, and its copies to and from shared memory.
#pragma once

#include <cstddef>

#include "tile_strides.hpp"

namespace ksscan::impl::gpu {

// The block moves such a tile's middle in packets, of which a thread has up to `count`, and the
// loose bytes at its ends one by one. In shared memory it has the alignment of the array.
template <int threads, int count>
class Span {
 public:
  // A thread's share, in the striped arrangement.
  struct Registers {
    Packet packets[count];
    Packet loose;  // only x: Clang would copy any padding through LDS
  };

  __device__ __forceinline__ Span(const void* global, int bytes)
      : global_(static_cast<std::byte*>(const_cast<void*>(global))),
        bytes_(bytes),
        head_(bytes_to(store_bytes, global)),
        middle_(Kokkos::max(bytes - head_, 0) & -store_bytes) {}

  template <bool nontemporal>
  __device__ __forceinline__ void load(Registers& held) const {
    for_loose([&](int byte) { held.loose.x = static_cast<unsigned>(global_[byte]); });
    for_each_packet([&](int k, unsigned offset) {
      held.packets[k] = vendor::load_packet<nontemporal>(at(global_, offset));
    });
  }

  __device__ __forceinline__ void deposit(const Registers& held, std::byte* shared) const {
    for_each_packet([&](int k, unsigned offset) { *at(shared, offset) = held.packets[k]; });
    for_loose([&](int byte) { shared[byte] = static_cast<std::byte>(held.loose.x); });
  }

  // Starts a copy to shared memory, which has arrived after vendor::await_staged and a barrier.
  template <bool nontemporal>
  __device__ __forceinline__ void stage(std::byte* shared) const {
    if constexpr (vendor::stages_asynchronously) {
#pragma unroll
      for (int k = 0; k < count; ++k)
        vendor::stage(at(shared, own(k)), at(global_, own(k)), own(k) < middle_);
      for_loose([&](int byte) { shared[byte] = global_[byte]; });
    } else {
      Registers held;
      load<nontemporal>(held);
      deposit(held, shared);
    }
  }

  // Unless the tile is `aligned` in shared memory as in the array, it is read Item by Item.
  template <class Item = Packet>
  __device__ __forceinline__ void store(const std::byte* shared, bool aligned = true) const {
    for_loose([&](int byte) { global_[byte] = shared[byte]; });
    const auto copy = [&](int /*k*/, unsigned byte) { *at(global_, byte) = *at(shared, byte); };
    if (aligned) return for_each_packet(copy);
    KSSCAN_IMPL_RUNS(0, 0);
#pragma unroll 2
    for (int k = own(0); k < middle_; k += threads * packet_bytes)
      store_gathered(at(global_, k), reinterpret_cast<const Item*>(shared + head_ + k), 1);
  }

 private:
  __device__ __forceinline__ Packet* at(const std::byte* tile, unsigned offset) const {
    return reinterpret_cast<Packet*>(const_cast<std::byte*>(tile) + head_ + offset);
  }

  template <class Visit>
  __device__ __forceinline__ void for_loose(const Visit& visit) const {
    if (middle_ == bytes_) return;
    KSSCAN_IMPL_RUNS(0, 0);
    const int byte = thread_index() + (thread_index() < head_ ? 0 : middle_);
    if (byte < bytes_) visit(byte);
  }

  __device__ __forceinline__ static int own(int k) {
    return (static_cast<int>(threadIdx.x % threads) + k * threads) * packet_bytes;
  }

  // Where a branch around each access would cost more, threads beyond the middle repeat its last
  // packet. With a loop, Clang 22 would make one vector of the packets, and run out of registers.
  template <int k = 0, class Visit>
  __device__ __forceinline__ void for_each_packet(const Visit& visit) const {
    if (k == 0 && middle_ == 0) return;
    if (!vendor::has_predication) visit(k, Kokkos::min<unsigned>(own(k), middle_ - packet_bytes));
    else if (own(k) < middle_) visit(k, own(k));
    if constexpr (k + 1 < count) for_each_packet<k + 1>(visit);
  }

  std::byte* global_;
  int bytes_;
  int head_;
  int middle_;
};

}  // namespace ksscan::impl::gpu
