// Scans that build and read a KokkosSparse::CrsMatrix. Needs Kokkos Kernels.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <Kokkos_Core.hpp>

#include "ksscan.hpp"

namespace ksscan {
namespace impl {

template <class T>
concept CrsMatrix = KokkosSparse::is_crs_matrix<T>::value;

}  // namespace impl

/// A new row map for `Matrix`, from the number of entries in each row. Takes the options of
/// `offsets`: `total(nnz)` gives the number of entries, and `checked` guards the offset type.
template <impl::CrsMatrix Matrix, class Exec, class Counts, class... Options>
  requires Kokkos::is_execution_space_v<Exec> && impl::ViewLike<Counts>
static auto make_row_map(const Exec& exec, const Counts& counts, const Options&... options) {
  static_assert(impl::may_match(impl::rank_of<Counts>, 1),
                "ksscan::make_row_map: counts must have rank 1");
  using RowMap =
      Kokkos::View<typename Matrix::non_const_size_type*,
                   typename Matrix::row_map_type::array_layout, typename Matrix::device_type>;
  RowMap row_map(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "ksscan::row_map"),
                 impl::extent_of(counts, 0) + 1);
  ksscan::offsets(exec, counts, row_map, options...);
  return row_map;
}

template <impl::CrsMatrix Matrix, class Counts, class... Options>
  requires impl::ViewLike<Counts>
static auto make_row_map(const Counts& counts, const Options&... options) {
  return make_row_map<Matrix>(typename Matrix::execution_space{}, counts, options...);
}

/// `([exec,] matrix [, out], op, options...)`: scans the values of each row, in stored order.
template <class Exec, impl::CrsMatrix Matrix, class... Args>
  requires Kokkos::is_execution_space_v<Exec>
static void inclusive_scan_rows(const Exec& exec, const Matrix& matrix, const Args&... args) {
  if (matrix.graph.row_map.extent(0) == 0) return;  // Kokkos Kernels' other form of "no rows"
  ksscan::inclusive_scan(exec, matrix.values, args..., segments(matrix.graph.row_map));
}

template <impl::CrsMatrix Matrix, class... Args>
static void inclusive_scan_rows(const Matrix& matrix, const Args&... args) {
  inclusive_scan_rows(typename Matrix::execution_space{}, matrix, args...);
}

/// The same, with each entry left out of its own result.
template <class Exec, impl::CrsMatrix Matrix, class... Args>
  requires Kokkos::is_execution_space_v<Exec>
static void exclusive_scan_rows(const Exec& exec, const Matrix& matrix, const Args&... args) {
  if (matrix.graph.row_map.extent(0) == 0) return;
  ksscan::exclusive_scan(exec, matrix.values, args..., segments(matrix.graph.row_map));
}

template <impl::CrsMatrix Matrix, class... Args>
static void exclusive_scan_rows(const Matrix& matrix, const Args&... args) {
  exclusive_scan_rows(typename Matrix::execution_space{}, matrix, args...);
}

}  // namespace ksscan
