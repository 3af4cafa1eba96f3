"""Fills in a call's defaults, and hands it to the kind of its arrays."""

from typing import Any

import numpy as np

from ._arguments import Arguments, kind_of, with_rank
from ._containers import labels_differ
from ._kind import Kind
from ._scan import LOGADDEXP, RECURRENCE, Scan, Shape, at_least_float32, is_real


def _choose_kind(*values: Any) -> tuple[Kind, Any]:
    """The call's kind, and the array that decides it and the device."""
    for value in values:
        kind = kind_of(value)
        if kind is not None:
            return kind, value
    from . import _numpy

    return _numpy.KIND, None


def _choose_dtypes(given: Arguments, op: int, a: Any, dtype: Any, out: Any) -> tuple[str, str]:
    """The types of the scan and of its result. `a` is None unless it is an array."""
    kind = given.kind
    input_dtype = x_dtype = given.type_name(given.x_name, given.x.dtype)
    if a is not None:
        input_dtype = given.type_name("a", kind.promoted(a, given.x))
    if dtype is not None:
        given.type_name("dtype", dtype)
        result = scanned = given.type_name("dtype", kind.granted_dtype(dtype))
    elif out is not None:
        result = given.output_dtype("out", out)
        scanned = kind.scanned_dtype(op, x_dtype, result)
    else:
        result = scanned = kind.default_dtype(op, input_dtype, given.x)
    offsets = given.function == "offsets"
    if op >= LOGADDEXP and not is_real(result) or offsets and result == "bool":
        wanted = "a number" if offsets else "a float"
        raise TypeError(given.says(f"dtype is {result}, but must be {wanted}"))
    if out is not None and kind.CASTS_TO_OUT:
        result = given.output_dtype("out", out)
    return scanned, result


def _read_inputs(
    given: Arguments, op: int, a: Any, leader: Any, dtype: Any, out: Any
) -> tuple[Any, str, str]:
    """Makes an array of `given.x`. Returns the factors unless they are a number, and the types."""
    kind, x = given.kind, given.x
    if not kind.owns(x):
        if labels_differ(a, x):
            raise ValueError(given.says("a and b have different indexes. Pass *a.align(b)"))
        # As in `a * b`, a number takes the type of real factors.
        factor_dtype = kind.type_name(a.dtype) if given.is_number(x) and kind.owns(a) else None
        number_dtype = factor_dtype if is_real(factor_dtype or "") else None
        given.x = given.converted(given.x_name, x, leader, number_dtype)
    factors = given.input("a", a) if op == RECURRENCE and not given.is_number(a) else None
    scanned, result = _choose_dtypes(given, op, factors, dtype, out)
    if scanned.endswith("64") and not kind.owns(x):
        given.x = given.in_full_precision(given.x_name, x, given.x)
    if scanned.endswith("64") and factors is not None:
        factors = given.in_full_precision("a", a, factors)
    return None if factors is None else given.broadcast_factors(factors), scanned, result


def call(
    function: str,
    op: int,
    a: Any,
    x: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    reverse: bool,
    exclusive: bool,
    init: Any,
    total: Any,
    segments: Any,
) -> Any:
    """Runs the public function of that name. For a recurrence, `x` is `b`."""
    kind, leader = _choose_kind(x, a, init, segments)
    given = Arguments(function, kind, "b" if op == RECURRENCE else "x", x)
    factors, dtype, result_dtype = _read_inputs(given, op, a, leader, dtype, out)
    offsets = function == "offsets"
    scalar = kind.KEEPS_RANK_0 and given.x.ndim == 0 and axis is not None and not offsets
    if given.x.ndim == 0 or axis is None and given.x.ndim > 1:
        if factors is not None:
            factors = kind.flattened(kind.xp.broadcast_to(factors, given.x.shape))
        given.x = kind.flattened(given.x)
    x, axis = given.x, 0 if axis is None else given.axis(axis)

    total = bool(total) if total is None or isinstance(total, (bool, np.bool_)) else total
    scan = Scan(op, axis, bool(exclusive), bool(reverse), offsets, total is not False, dtype)
    if op == RECURRENCE and factors is None:
        factors = with_rank(given.input("a", a, scan.total_dtype()), x.ndim)
    if segments is not None:
        segments = given.segments(segments)
    if out is not None:
        given.check_output("out", out, () if scalar else scan.out_shape(x), result_dtype)

    filled = None
    user_shape: Shape = ()
    if init is not None or scan.total:
        # The user's `init` and totals lack the scanned axis, unless there are segments.
        shape = scan.total_shape(x, segments)
        keeps_axis = segments is not None
        user_shape = shape if keeps_axis else shape[:axis] + shape[axis + 1 :]
        add_axis = ... if keeps_axis else (slice(None),) * axis + (None,)
        if init is not None:
            init = given.init(init, scan, user_shape)[add_axis]
        if not isinstance(total, bool):
            given.check_output("total", total, user_shape, at_least_float32(result_dtype))
            filled = total[add_axis]

    written = out[None] if scalar and out is not None else out
    result, totals = kind.run(scan, x, factors, init, segments, written, filled)
    if scalar:
        result = result.reshape(()) if out is None else out
    return (result, totals.reshape(user_shape)) if total is True else result
