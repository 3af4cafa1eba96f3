"""What each function must return, from NumPy's own accumulations and plain loops."""

from itertools import pairwise

import numpy as np

UFUNCS = {
    "cumsum": np.add,
    "offsets": np.add,
    "cumprod": np.multiply,
    "cummin": np.minimum,
    "cummax": np.maximum,
    "logcumsumexp": np.logaddexp,
}


def is_real(dtype):
    return "float" in np.dtype(dtype).name


def rounds(dtype):
    return is_real(dtype) or np.dtype(dtype).kind == "c"


def default_dtype(name, x, a=None, unsigned_sums=True):
    if name == "recurrence":
        dtype = x.dtype if np.isscalar(a) else (a.ravel()[:0] * x.ravel()[:0]).dtype
        return dtype if rounds(dtype) else np.dtype(np.float64)
    if rounds(x.dtype) or name in ("cummin", "cummax"):
        return x.dtype
    if name == "logcumsumexp":
        return np.dtype(np.float64)
    return np.cumsum(x.ravel()[:0]).dtype if unsigned_sums else np.dtype(np.int64)


def identity(name, dtype):
    if name not in ("cummin", "cummax"):
        return {"cumprod": 1, "logcumsumexp": -np.inf}.get(name, 0)
    if is_real(dtype):
        ends = -np.inf, np.inf
    else:
        ends = (False, True) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return ends[name == "cummin"]


def prefixes(name, first, a, x):
    """`first`, and then each inclusive result, along axis 0."""
    rows = np.concatenate([first[None], x])
    if name != "recurrence":
        return UFUNCS[name].accumulate(rows, 0, rows.dtype)
    for t in range(len(x)):
        rows[t + 1] += a[t] * rows[t]
    return rows


def scan(name, x, a, axis, dtype, reverse=False, exclusive=False, init=None, segments=None):
    """The result and the totals. Reals are computed in float64, and rounded once."""
    wide = (
        np.promote_types(dtype, float) if dtype.kind == "c" else float if is_real(dtype) else dtype
    )
    state = np.float32 if is_real(dtype) and dtype.itemsize == 2 else dtype
    bounds = [0, x.shape[axis]] if segments is None else segments
    a = np.moveaxis(np.broadcast_to(np.asarray(0 if a is None else a, wide), x.shape), axis, 0)
    lines = np.moveaxis(x.astype(dtype).astype(wide), axis, 0)

    totals = np.full((len(bounds) - 1, *lines.shape[1:]), identity(name, dtype), wide)
    user_totals = totals[0, ...] if segments is None else np.moveaxis(totals, 0, axis)
    if init is not None:
        if name in ("cummin", "cummax") and dtype.kind == "u":
            init = np.maximum(init, 0)  # it saturates
        user_totals[...] = np.asarray(init).astype(state)
    order = slice(None, None, -1 if reverse else 1)
    kept = slice(None) if name == "offsets" else slice(-1) if exclusive else slice(1, None)
    pieces = [lines[:0]]
    for k, (begin, end) in enumerate(pairwise(bounds)):
        rows = prefixes(name, totals[k, ...], a[begin:end][order], lines[begin:end][order])
        totals[k] = rows[-1]
        pieces.append(rows[kept][order])
    with np.errstate(over="ignore"):
        return np.moveaxis(np.concatenate(pieces), 0, axis).astype(dtype), user_totals.astype(state)


def assert_matches(name, actual, expected):
    """Only two functions round on the way, given the inputs that the tests draw."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if not rounds(actual.dtype):
        np.testing.assert_array_equal(actual, expected)
        return
    error = {"bfloat16": 2**-7, "float16": 2**-10, "float32": 2e-5, "float64": 1e-12}
    error |= {"complex64": error["float32"], "complex128": error["float64"]}
    tolerance = error[actual.dtype.name] if name in ("logcumsumexp", "recurrence") else 0
    wide = complex if actual.dtype.kind == "c" else float
    np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), tolerance, tolerance)
