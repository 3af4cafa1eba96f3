"""Scans of NumPy's arrays."""

import functools
from typing import Any

import numpy as np

from . import _core
from ._scan import Scan

NAME = "NumPy"
MUTABLE = True
HAS_DEVICES = False
xp: Any = np


def owns(value: Any) -> bool:
    """A matrix cannot be flattened, so it is converted like a list."""
    if type(value) is np.ndarray:
        return True
    return isinstance(value, np.ndarray) and not isinstance(value, (np.matrix, np.ma.MaskedArray))


def refuses(value: Any) -> bool:
    return isinstance(value, np.ma.MaskedArray)


def asarray(value: Any, like: Any, dtype: str | None) -> Any:
    return np.asarray(value, dtype)


@functools.cache
def _name(dtype: np.dtype[Any]) -> str | None:
    return dtype.name if dtype.name in _core.TYPE_NAMES else None


def type_name(dtype: Any) -> str | None:
    try:
        return _name(np.dtype(dtype))
    except TypeError:
        return None


def promoted(a: Any, b: Any) -> Any:
    return np.multiply.resolve_dtypes((a.dtype, b.dtype, None))[2]


def allocate_results(
    library: Any, scan: Scan, x: Any, segments: Any, out: Any, total: Any
) -> tuple[Any, Any]:
    """Makes the outputs that the caller has not given. The result is laid out like `x`."""
    if out is None:
        out = library.empty_like(x, scan.dtype, shape=scan.out_shape(x))
    if total is None and scan.total:
        total = library.empty(scan.total_shape(x, segments), scan.total_dtype())
    return out, total


def _is_exportable(array: Any) -> bool:
    """DLPack has only the machine's byte order, and strides of whole elements."""
    return bool(array.flags.aligned and array.dtype.isnative)


def _lend(array: Any) -> Any:
    if array is None:
        return None
    if not _is_exportable(array):
        array = array.astype(array.dtype.newbyteorder("="))
    return (array.view(np.uint16),) if _name(array.dtype) == "bfloat16" else array


def run(
    scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
) -> tuple[Any, Any]:
    for name, given in (("out", out), ("total", total)):
        if given is not None and not given.flags.writeable:
            raise ValueError(f"ksscan: {name} is read-only")
        if given is not None and not _is_exportable(given):
            raise ValueError(f"ksscan: {name} must be aligned, and in the machine's byte order")
    out, total = allocate_results(np, scan, np.asarray(x), segments, out, total)
    arrays = _lend(x), _lend(a), _lend(init), _lend(segments), _lend(out), _lend(total)
    _core.scan(scan.op, scan.axis, scan.exclusive, scan.reverse, scan.offsets, *arrays, 0, None)
    return out, total
