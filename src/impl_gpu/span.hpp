// A tile that is contiguous in its array, and its copies to and from shared memory.
#pragma once

#include <cstddef>
#include <type_traits>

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
    for_each_packet([&](int k, Offset offset) {
      held.packets[k] = vendor::load_packet<nontemporal>(at(global_, offset));
    });
  }

  __device__ __forceinline__ void deposit(const Registers& held, std::byte* shared) const {
    for_each_packet([&](int k, Offset offset) { *at(shared, offset) = held.packets[k]; });
    for_loose([&](int byte) { shared[byte] = static_cast<std::byte>(held.loose.x); });
  }

  // Starts a copy to shared memory, which has arrived after vendor::await_staged and a barrier.
  template <bool nontemporal>
  __device__ __forceinline__ void stage(std::byte* shared) const {
    if constexpr (vendor::stages_asynchronously) {
#pragma unroll
      for (int k = 0; k < count; ++k)
        vendor::stage(at(shared, own(k)), at(global_, own(k)), has(k));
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
    if (aligned) {
      for_each_packet([&](int /*k*/, Offset byte) { *at(global_, byte) = *at(shared, byte); });
    } else {
#pragma unroll 2
      for (auto k = static_cast<int>(own(0)); k < middle_; k += threads * packet_bytes)
        store_gathered(at(global_, k), reinterpret_cast<const Item*>(shared + head_ + k), 1);
    }
    for_loose([&](int byte) { global_[byte] = shared[byte]; });
  }

 private:
  // AMD adds 32 bits to a scalar address. On NVIDIA, 64 let a constant go into the instruction.
  using Offset = std::conditional_t<vendor::has_predication, std::size_t, unsigned>;

  __device__ __forceinline__ Packet* at(const std::byte* tile, Offset offset) const {
    return reinterpret_cast<Packet*>(const_cast<std::byte*>(tile) + head_ + offset);
  }

  template <class Visit>
  __device__ __forceinline__ void for_loose(const Visit& visit) const {
    if (middle_ == bytes_) return;
    const int byte = thread_index() + (thread_index() < head_ ? 0 : middle_);
    if (byte < bytes_) visit(byte);
  }

  __device__ __forceinline__ static Offset own(int k) {
    return (Offset{threadIdx.x % threads} + k * threads) * packet_bytes;
  }
  __device__ __forceinline__ bool has(int k) const {
    return k * threads < middle_ / packet_bytes - thread_index();
  }

  // Where a branch around each access would cost more, threads beyond the middle repeat its last
  // packet. With a loop, Clang 22 would make one vector of the packets, and run out of registers.
  template <int k = 0, class Visit>
  __device__ __forceinline__ void for_each_packet(const Visit& visit) const {
    if (!vendor::has_predication && k == 0 && middle_ == 0) return;
    if (!vendor::has_predication) visit(k, Kokkos::min<unsigned>(own(k), middle_ - packet_bytes));
    else if (has(k)) visit(k, own(k));
    if constexpr (k + 1 < count) for_each_packet<k + 1>(visit);
  }

  std::byte* global_;
  int bytes_;
  int head_;
  int middle_;
};

}  // namespace ksscan::impl::gpu
