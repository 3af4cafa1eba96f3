// Whether two Views share memory.
#pragma once

#include "call.hpp"

namespace ksscan::impl {

// Throws if two elements have the same address.
void require_distinct_elements(const Call& call, const Operand& operand);

// Whether two operands of equal extents have each element at the same address.
bool same_elements(const Operand& a, const Operand& b);

// False only if the two share no byte.
bool may_overlap(const Operand& a, const Operand& b);

// Throws if the two can be shown to share a byte. Interleaved Views, such as two columns of a
// matrix, pass.
void require_disjoint(const Call& call, const Operand& a, const Operand& b);

}  // namespace ksscan::impl
