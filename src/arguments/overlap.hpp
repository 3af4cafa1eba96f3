// Whether two Views share memory.
#pragma once

#include "call.hpp"

namespace ksscan::impl {

// Whether two operands of equal extents have each element at the same address.
bool same_elements(const Operand& a, const Operand& b);

// Whether the two share a byte. Also true for strides so tangled that a million steps cannot tell.
bool may_overlap(const Operand& a, const Operand& b);

// Throws if `may_overlap`. Interleaved Views, such as two columns of a matrix, pass.
void require_disjoint(const Call& call, const Operand& a, const Operand& b);

// Throws if a View has no memory, or one that is written overlaps itself or any other.
void require_separate(const Call& call, std::initializer_list<const Operand*> read,
                      std::initializer_list<const Operand*> written);
inline const Operand* if_given(const MaybeOperand& view) { return view ? &*view : nullptr; }

}  // namespace ksscan::impl
