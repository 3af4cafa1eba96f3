// Whether two Views share memory.
#pragma once

#include "call.hpp"

namespace ksscan::impl {

// Throws if two elements have the same address.
void require_distinct_elements(const Call& call, const Operand& operand);

// Whether two operands of equal extents have each element at the same address.
bool same_elements(const Operand& a, const Operand& b);

// Whether the two share a byte. Also true for strides so tangled that a million steps cannot tell.
bool may_overlap(const Operand& a, const Operand& b);

// Throws if `may_overlap`. Interleaved Views, such as two columns of a matrix, pass.
void require_disjoint(const Call& call, const Operand& a, const Operand& b);

}  // namespace ksscan::impl
