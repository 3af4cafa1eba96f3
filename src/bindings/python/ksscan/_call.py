"""Fills in a call's defaults, and hands it to the kind of its arrays."""

from typing import Any

import numpy as np

from ._arguments import Arguments, kind_of, with_rank
from ._containers import labels_differ
from ._extras import indices_of_extremes, without_nans
from ._kind import KINDS, Kind
from ._scan import LOGADDEXP, MAX, MIN, PRODUCT, RECURRENCE, Arrays, Scan, at_least_float32, rounds

_OPTIONS = {"dim", "reverse", "init", "total", "skipna", "reproducible"}
_NOT_OF_OFFSETS = {"exclusive", "segments", "keys"}


def _choose_kind(*values: Any) -> tuple[Kind, Any]:
    """The call's kind, and the array that decides it and the device."""
    for value in values:
        if value is not None and (kind := kind_of(value)) is not None:
            return kind, value
    from . import _numpy  # a build for JAX alone lacks its module

    return _numpy.KIND, None


def _beside(number: Any, dtype: str) -> str:
    """The type of a product with what may be a number. Only a complex one changes it."""
    if not isinstance(number, (complex, np.complexfloating)):
        return dtype
    return "complex64" if dtype.endswith(("float16", "float32", "complex64")) else "complex128"


def _choose_dtypes(given: Arguments, op: int, a: Any, dtype: Any, out: Any) -> tuple[str, str]:
    """The types of the scan and of its result."""
    kind = given.kind
    input_dtype = x_dtype = _beside(a, given.type_name(given.x_name, given.x.dtype))
    if a is not None and not given.is_number(a):
        input_dtype = given.type_name("a", kind.promoted(a, given.x))
    if dtype is not None:
        given.type_name("dtype", dtype)
        result = scanned = given.type_name("dtype", kind.granted_dtype(dtype))
    elif out is not None:
        result = given.output_dtype("out", out)
        held = input_dtype if "complex" in input_dtype else x_dtype
        scanned = kind.scanned_dtype(op, held, result)
    else:
        result = scanned = kind.default_dtype(op, input_dtype, given.x)
    if "complex" in input_dtype and "complex" not in scanned:
        raise TypeError(given.says(f"dtype is {scanned}, but the input is {input_dtype}"))
    if "complex" in scanned and MIN <= op <= LOGADDEXP:
        subject = "x has dtype" if "complex" in x_dtype else "dtype is"
        raise TypeError(given.says(f"{subject} {scanned}, but must not be complex"))
    offsets = given.function == "offsets"
    if op >= LOGADDEXP and not rounds(result) or offsets and result == "bool":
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
        # As in `a * b`, a number takes the type of factors that are no integers.
        factor_dtype = kind.type_name(a.dtype) if given.is_number(x) and kind.owns(a) else None
        number_dtype = _beside(x, factor_dtype) if factor_dtype and rounds(factor_dtype) else None
        given.x = given.converted(given.x_name, x, leader, number_dtype)
    factors = given.input("a", a) if op == RECURRENCE and not given.is_number(a) else None
    scanned, result = _choose_dtypes(given, op, a if factors is None else factors, dtype, out)
    exact = scanned in ("float64", "int64", "uint64", "complex128")
    if exact and not kind.owns(x):
        given.x = given.in_full_precision(given.x_name, x, given.x)
    if exact and factors is not None:
        factors = given.in_full_precision("a", a, factors)
    return None if factors is None else given.broadcast_factors(factors), scanned, result


def _check_options(given: Arguments, op: int, options: dict[str, Any]) -> None:
    for name in options:
        known = name in _OPTIONS or name in _NOT_OF_OFFSETS and given.function != "offsets"
        if not known and not (name == "indices" and op in (MIN, MAX)):
            raise TypeError(given.says(f"unexpected keyword argument {name!r}"))
    if options.get("dim") is not None:
        raise TypeError(given.says("axis and dim are both given"))
    for name in ("init", "total", "segments") if options.get("keys") is not None else ():
        if options.get(name) is not None and options[name] is not False:
            raise TypeError(given.says(f"keys cannot be combined with {name}. Use segments alone"))


def call(
    function: str, op: int, a: Any, x: Any, axis: Any, dtype: Any, out: Any, options: dict[str, Any]
) -> Any:
    """Runs the public function of that name. For a recurrence, `x` is `b`."""
    offsets, get = function == "offsets", options.get
    axis = options.pop("dim", None) if axis is None else axis
    if not (options or offsets or op == RECURRENCE) and dtype is out is None and type(axis) is int:
        kind = KINDS.get(type(x))
        if kind is not None and (result := kind.run_plain(op, x, axis)) is not None:
            return result
    init, total, segments, keys = get("init"), get("total"), get("segments"), get("keys")
    kind, leader = _choose_kind(x, a, init, segments, keys)
    given = Arguments(function, kind, "b" if op == RECURRENCE else "x", x)
    _check_options(given, op, options)
    factors, dtype, result_dtype = _read_inputs(given, op, a, leader, dtype, out)
    scalar = kind.KEEPS_RANK_0 and given.x.ndim == 0 and axis is not None and not offsets
    if given.x.ndim == 0 or axis is None and given.x.ndim > 1:
        with kind.temporaries(given.x):
            if factors is not None:
                factors = kind.xp.broadcast_to(factors, given.x.shape).reshape(-1)
            given.x = given.x.reshape(-1)
    x, axis = given.x, 0 if axis is None else given.axis(axis)

    total = bool(total) if total is None or isinstance(total, (bool, np.bool_)) else total
    flags = bool(get("exclusive")), bool(get("reverse")), offsets, bool(get("reproducible"))
    scan = Scan(dtype, op, axis, *flags, total=total is not False)
    if scan.reproducible and rounds(dtype) and ("complex" in dtype or op == PRODUCT or op > MAX):
        raise TypeError(given.says(f"reproducible does not cover this scan of {dtype}"))
    if op == RECURRENCE and factors is None:
        factors = with_rank(given.input("a", a, scan.total_dtype()), x.ndim)
    segments = None if segments is None else given.segments(segments)
    keys = None if keys is None else given.keys(keys, axis)
    if out is not None:
        given.check_output("out", out, () if scalar else scan.out_shape(x), result_dtype)

    filled = user_shape = None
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

    arrays = Arrays(x, factors, init, segments, keys)
    if get("skipna") and (factors is not None or rounds(given.type_name("x", x.dtype))):
        arrays = without_nans(kind, scan, arrays)
    indices = [indices_of_extremes(kind, scan, arrays)] if get("indices") else []
    written = out[None] if scalar and out is not None else out
    result, _, totals = kind.run(scan, arrays, written, filled)
    if scalar:
        result, indices = result.reshape(()) if out is None else out, [v[0] for v in indices]
    if total is True:
        return result, *indices, totals.reshape(user_shape)
    return (result, *indices) if indices else result
