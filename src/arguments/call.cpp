#include "call.hpp"

#include "../error.hpp"

namespace ksscan::impl {

void Call::fail(const std::string& reason) const { throw Error(name + (": " + reason)); }

std::string Operand::name() const {
  const std::string label = label_of != nullptr ? label_of(view) : "";
  return label.empty() ? role : role + (" \"" + label + '"');
}

static std::string tuple_of(const std::int64_t* values, int count) {
  std::string text = "(";
  for (int k = 0; k < count; ++k) text += (k > 0 ? ", " : "") + std::to_string(values[k]);
  return text + ')';
}

std::string Operand::extents() const { return tuple_of(extent, rank); }
std::string Operand::strides() const { return tuple_of(stride, rank); }

void require_rank_1(const Call& call, const Operand& operand) {
  if (operand.rank == 1) return;
  call.fail(operand.name() + " has rank " + std::to_string(operand.rank) + " but needs rank 1");
}

}  // namespace ksscan::impl
