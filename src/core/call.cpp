#include "call.hpp"

#include "../error.hpp"

namespace ksscan::impl {

void Call::fail(const std::string& reason) const { throw Error(name + (": " + reason)); }

std::string Operand::name() const {
  const std::string label = label_of != nullptr ? label_of(view) : "";
  return label.empty() ? role : role + (" \"" + label + '"');
}

std::string Operand::extents() const {
  std::string text = "(";
  for (int axis = 0; axis < rank; ++axis) {
    if (axis > 0) text += ", ";
    text += std::to_string(extent[axis]);
  }
  return text + ')';
}

}  // namespace ksscan::impl
