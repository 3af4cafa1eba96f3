// Values and operators such as users write. None of the operators commutes.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <ostream>

namespace ksscan::test {

// The map x -> scale * x + shift, modulo 2^32.
struct Affine {
  std::uint32_t scale;
  std::uint32_t shift;

  // An odd scale never forgets an earlier shift.
  static Affine from(std::uint64_t bits) {
    return {static_cast<std::uint32_t>(bits) | 1U, static_cast<std::uint32_t>(bits >> 32)};
  }

  bool operator==(const Affine&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, const Affine& map) {
    return stream << '(' << map.scale << ", " << map.shift << ')';
  }
};

struct Compose {
  KOKKOS_FUNCTION Affine operator()(const Affine& first, const Affine& then) const {
    return {first.scale * then.scale, first.shift * then.scale + then.shift};
  }
};

// An affine map with check words, which padding, junk and a torn value all get wrong.
template <class Word, int words>
struct Sealed {
  Word word[words];  // scale, shift, checks

  KOKKOS_FUNCTION static Sealed of(std::uint64_t scale, std::uint64_t shift) {
    Sealed map{{static_cast<Word>(scale), static_cast<Word>(shift)}};
    for (int k = 2; k < words; ++k) map.word[k] = map.check(k);
    return map;
  }
  static Sealed from(std::uint64_t bits) { return of(bits | 1U, bits >> 20); }

  KOKKOS_FUNCTION Word check(int k) const { return static_cast<Word>((word[0] ^ word[1]) + k); }
  KOKKOS_FUNCTION bool intact() const {
    bool all = true;
    for (int k = 2; k < words; ++k) all = all && word[k] == check(k);
    return all;
  }

  friend std::ostream& operator<<(std::ostream& stream, const Sealed& map) {
    return stream << '(' << +map.word[0] << ", " << +map.word[1]
                  << (map.intact() ? ")" : ", junk)");
  }
};

using SixBytes = Sealed<std::uint16_t, 3>;
using SixtyFourBytes = Sealed<std::uint64_t, 8>;

struct ComposeSealed {
  int* saw_junk = nullptr;

  template <class Word, int words>
  KOKKOS_FUNCTION Sealed<Word, words> operator()(const Sealed<Word, words>& first,
                                                 const Sealed<Word, words>& then) const {
    if (!first.intact() || !then.intact()) *saw_junk = 1;
    const std::uint64_t scale = then.word[0];
    return Sealed<Word, words>::of(first.word[0] * scale, first.word[1] * scale + then.word[1]);
  }
};

// Fills forward over zeros, and returns a reference as std::max does.
struct LastNonZero {
  KOKKOS_FUNCTION const std::int16_t& operator()(const std::int16_t& a,
                                                 const std::int16_t& b) const {
    return b != 0 ? b : a;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }
};

}  // namespace ksscan::test
