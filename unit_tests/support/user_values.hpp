// Value types of applications that are no plain numbers.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

namespace ksscan::test {

// As a SIMD pack: it has its own copy constructor and assignment.
struct Pack {
  int lane[4] = {};

  Pack() = default;
  KOKKOS_FUNCTION Pack(const Pack& other) { *this = other; }

  KOKKOS_FUNCTION static Pack from(std::uint64_t bits) {
    Pack pack;
    for (int k = 0; k < 4; ++k) pack.lane[k] = static_cast<int>(bits >> 4 * k & 15);
    return pack;
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies lane by lane
  KOKKOS_FUNCTION Pack& operator=(const Pack& other) {
    for (int k = 0; k < 4; ++k) lane[k] = other.lane[k];
    return *this;
  }

  KOKKOS_FUNCTION Pack operator+(const Pack& other) const {
    Pack sum;
    for (int k = 0; k < 4; ++k) sum.lane[k] = lane[k] + other.lane[k];
    return sum;
  }

  bool operator==(const Pack&) const = default;
};

// A histogram, which has only +=.
template <int bins>
struct Counters {
  int count[bins] = {};

  KOKKOS_FUNCTION static Counters from(std::uint64_t bits) {
    Counters one;
    one.count[bits % bins] = 1;
    return one;
  }

  KOKKOS_FUNCTION Counters& operator+=(const Counters& other) {
    for (int k = 0; k < bins; ++k) count[k] += other.count[k];
    return *this;
  }

  bool operator==(const Counters&) const = default;
};

// A sum that notices if it is moved as bytes, or assigned before it is constructed.
struct Anchored {
  const Anchored* self = this;
  int sum = 0;

  Anchored() = default;
  KOKKOS_FUNCTION Anchored(const Anchored& other) : sum(other.sum) {}
  KOKKOS_FUNCTION ~Anchored() { self = nullptr; }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies one int
  KOKKOS_FUNCTION Anchored& operator=(const Anchored& other) {
    sum = self == this ? other.sum : -1;
    return *this;
  }

  KOKKOS_FUNCTION Anchored& operator+=(const Anchored& other) {
    sum += other.sum;
    return *this;
  }
};

}  // namespace ksscan::test
