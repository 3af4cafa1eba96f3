// First-order linear recurrences along one axis of a View.
#pragma once

#include "options.hpp"
#include "run/host_call.hpp"

namespace ksscan {

/// recurrence([exec,] a, b, h, options...) computes h(t) = a(t) * h(t - 1) + b(t).
///
/// `a` is a number, or a View with each extent equal to that of `b` or 1. `h` may be `b`. `init` is
/// h(-1); without it, h(0) = b(0).
KSSCAN_IMPL_HOST_CALL(recurrence, recurrence, scan_recurrence, args..., impl::Recur{})

}  // namespace ksscan
