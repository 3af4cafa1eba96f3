"""Fills in a call's defaults, and hands it to the kind of its arrays."""

import sys
from typing import Any

import numpy as np

from ._arguments import NUMBERS, Arguments, with_rank
from ._scan import LOGADDEXP, MAX, MIN, RECURRENCE, Kind, Scan, is_real


def _kind_of(value: Any) -> Kind | None:
    """None for NumPy's arrays and anything else. It imports no library that the program has not."""
    if value is None or isinstance(value, np.ndarray):
        return None
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        from . import _torch

        return _torch
    if "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array):
        from . import _jax

        return _jax
    if "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray):
        from . import _cupy

        return _cupy
    return None


def _choose_kind(*values: Any) -> tuple[Kind, Any]:
    """The call's kind, and the array that decides it and the device."""
    for value in values:
        kind = _kind_of(value)
        if kind is not None:
            return kind, value
    from . import _numpy

    return _numpy, None


def _default_dtype(op: int, given: str) -> str:
    if is_real(given) or op == MIN or op == MAX:
        return given
    if op == LOGADDEXP or op == RECURRENCE:
        return "float64"
    return "uint64" if given.startswith("u") else "int64"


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
    if not kind.owns(x):
        # As in `a * b`, a number takes the type of real factors.
        factor_dtype = kind.type_name(a.dtype) if isinstance(x, NUMBERS) and kind.owns(a) else None
        number_dtype = factor_dtype if is_real(factor_dtype or "") else None
        given.x = given.converted(given.x_name, x, leader, number_dtype)
    input_dtype = given.type_name(given.x_name, given.x.dtype)
    varying_factors = op == RECURRENCE and not isinstance(a, NUMBERS)
    if varying_factors:
        a = given.input("a", a)
        input_dtype = given.type_name("a", kind.promoted(a, given.x))
        a = given.broadcast_factors(a)
    if axis is None or given.x.ndim == 0:
        if varying_factors:
            a = kind.xp.broadcast_to(a, given.x.shape).reshape(-1)
        given.x = given.x.reshape(-1)
    x, axis = given.x, 0 if axis is None else given.axis(axis)

    if dtype is not None:
        dtype = given.type_name("dtype", dtype)
    elif out is not None:
        dtype = given.output_dtype("out", out)
    else:
        # JAX may turn 64 bits into 32.
        dtype = given.type_name("dtype", _default_dtype(op, input_dtype))
    offsets = function == "offsets"
    if op >= LOGADDEXP and not is_real(dtype) or offsets and dtype == "bool":
        wanted = "a number" if offsets else "a float"
        raise TypeError(given.says(f"dtype is {dtype}, but must be {wanted}"))

    total = bool(total) if total is None or isinstance(total, (bool, np.bool_)) else total
    scan = Scan(op, axis, bool(exclusive), bool(reverse), offsets, total is not False, dtype)
    if op == RECURRENCE and not varying_factors:
        a = with_rank(given.input("a", a, scan.total_dtype()), x.ndim)
    if segments is not None:
        segments = given.segments(segments)
    if out is not None:
        given.check_output("out", out, scan.out_shape(x), dtype)
    if init is None and total is False:
        return kind.run(scan, x, a, None, segments, out, None)[0]

    # The user's `init` and totals lack the scanned axis, unless there are segments.
    shape = scan.total_shape(x, segments)
    keeps_axis = segments is not None
    user_shape = shape if keeps_axis else shape[:axis] + shape[axis + 1 :]
    add_axis = ... if keeps_axis else (slice(None),) * axis + (None,)
    if init is not None:
        init = given.init(init, scan, user_shape)[add_axis]
    if isinstance(total, bool):
        result, totals = kind.run(scan, x, a, init, segments, out, None)
        return (result, totals.reshape(user_shape)) if total else result
    given.check_output("total", total, user_shape, scan.total_dtype())
    return kind.run(scan, x, a, init, segments, out, total[add_axis])[0]
