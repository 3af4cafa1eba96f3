// Seeded lists of cases. Needs no Kokkos.
//
// `item_bytes` places the edges of packets, waves and tiles, and no case has more than about `most`
// elements. Form, direction, alignment and extras are drawn at random for each case.
#pragma once

#include <cstdint>
#include <vector>

#include "case.hpp"

namespace ksscan::test {

using Cases = std::vector<Case>;

// 0, 1, and one below, at and one above each edge, in rising order.
std::vector<Index> edge_lengths(Index item_bytes, Index most);

// One line of each edge length.
Cases line_cases(Index item_bytes, Index most);

// Matrices whose lines are contiguous, and matrices whose lines are strided.
Cases row_cases(Index item_bytes, Index most);
Cases column_cases(Index item_bytes, Index most);

// One line, few and many rows, few and many columns: 20 MB each, which fills a large GPU.
Cases device_filling_cases(Index item_bytes);

// Any rank, axis, placement and thread count, with extents that are log-uniform or next to
// a power of two. A third have a single line.
Cases random_cases(int count, Index most, std::uint64_t seed, int max_rank = 8);

// The same cases with any Extras, where the other lists have only the first four.
Cases with_all_extras(Cases cases);

// `scan`, cut into even, uneven or empty segments.
Case with_any_segments(Case scan);

// One line cut into even, uneven and empty segments.
Cases segment_cases(Index item_bytes, Index most);

// A few plain inclusive scans of about `elements` each: one line, rows and columns of all widths.
Cases shapes_of(Index elements);

// Each of those shapes dense, padded and unaligned: the fewest cases that reach every kernel.
Cases route_cases(Index elements);

}  // namespace ksscan::test
