// Splits a line among the ranks.
#pragma once

#include <ksscan/ksscan.hpp>
#include <ksscan/mpi.hpp>

#include <random>
#include <vector>

#include "support/views.hpp"

namespace ksscan::mpi_test {

using test::to_device;
using test::to_host;

inline int my_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int rank_count() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

inline bool is_last_rank() { return my_rank() == rank_count() - 1; }

inline auto world() { return across(MPI_COMM_WORLD); }

// This rank's part of a line of `length` elements.
struct Span {
  int begin = 0;
  int end = 0;
  int length = 0;

  int size() const { return end - begin; }
};

// Every rank draws the same numbers. A third of the pieces are empty.
inline Span random_span(std::mt19937& random, int longest) {
  Span span;
  for (int rank = 0; rank < rank_count(); ++rank) {
    if (rank == my_rank()) span.begin = span.length;
    if (random() % 3 != 0) span.length += 1 + static_cast<int>(random() % longest);
    if (rank == my_rank()) span.end = span.length;
  }
  return span;
}

template <class T>
std::vector<T> part(const std::vector<T>& whole, Span span) {
  return {whole.begin() + span.begin, whole.begin() + span.end};
}

}  // namespace ksscan::mpi_test
