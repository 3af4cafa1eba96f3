// Values of any trivially copyable type as 32-bit words, for shuffles and shared memory.
#pragma once

#include <cstdint>

#include "../base/bits.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

__device__ __forceinline__ int thread_index() { return static_cast<int>(threadIdx.x); }

template <class T>
struct Words {
  static constexpr int count = static_cast<int>(divide_up(sizeof(T), sizeof(std::uint32_t)));

  std::uint32_t word[count];

  __device__ __forceinline__ static Words of(const T& value) {
    Words words{};
    __builtin_memcpy(words.word, &value, sizeof(T));
    return words;
  }

  __device__ __forceinline__ T value() const {
    T result = placeholder<T>();
    __builtin_memcpy(static_cast<void*>(&result), word, sizeof(T));
    return result;
  }
};

// An array that runs no constructor, as a __shared__ variable must not.
template <class T, int size>
struct Uninitialized {
  alignas(T) unsigned char bytes[sizeof(T) * size];

  __device__ __forceinline__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

template <class T, class Shuffle>
__device__ __forceinline__ T word_by_word(const T& value, const Shuffle& shuffle) {
  auto words = Words<T>::of(value);
#pragma unroll
  for (std::uint32_t& word : words.word) word = shuffle(word);
  return words.value();
}

// Every lane of the wave takes part.
template <class T>
__device__ __forceinline__ T shuffle_up(const T& value, int distance) {
  return word_by_word(value,
                      [=](std::uint32_t word) { return vendor::shuffle_up(word, distance); });
}

template <class T>
__device__ __forceinline__ T shuffle_down(const T& value, int distance) {
  return word_by_word(value,
                      [=](std::uint32_t word) { return vendor::shuffle_down(word, distance); });
}

}  // namespace ksscan::impl::gpu
