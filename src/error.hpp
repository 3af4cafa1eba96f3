// The exceptions that ksscan throws.
#pragma once

#include <stdexcept>

namespace ksscan {

/// A call's arguments are wrong in a way that their types cannot show, or a launch failed.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A `checked` call found a result that does not fit the type it is written to.
class OverflowError : public Error {
 public:
  using Error::Error;
};

}  // namespace ksscan
