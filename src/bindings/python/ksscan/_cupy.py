"""Scans of CuPy's arrays."""

from typing import Any

import cupy
import numpy as np

from . import _core, _numpy
from ._scan import Scan

NAME = "CuPy"
MUTABLE = True
HAS_DEVICES = True
xp: Any = cupy

type_name = _numpy.type_name
promoted = _numpy.promoted


def owns(value: Any) -> bool:
    return isinstance(value, cupy.ndarray)


def refuses(value: Any) -> bool:
    return hasattr(value, "__dlpack__")


def asarray(value: Any, like: Any, dtype: str | None) -> Any:
    with like.device:
        if dtype is None:
            return cupy.asarray(value)
        # NumPy checks the range. Unlike a copy from the host, `full` can be captured in a graph.
        number = np.asarray(value, dtype)
        bits = number.view(f"uint{8 * number.itemsize}")
        return cupy.full((), bits[()], bits.dtype).view(dtype)


def _lend(array: Any) -> Any:
    """The scan runs on CuPy's own stream, so a stream of -1 asks for no synchronisation."""
    if array is None:
        return None
    if type_name(array.dtype) == "bfloat16":
        return (array.view(cupy.uint16).__dlpack__(stream=-1),)
    return array.__dlpack__(stream=-1)


def run(
    scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
) -> tuple[Any, Any]:
    with x.device:
        out, total = _numpy.allocate_results(cupy, scan, x, segments, out, total)
        _core.scan(
            *(scan.op, scan.axis, scan.exclusive, scan.reverse, scan.offsets),
            *(_lend(x), _lend(a), _lend(init), _lend(segments), _lend(out), _lend(total)),
            cupy.cuda.get_current_stream().ptr,
            lambda size: _lend(cupy.empty(size, cupy.uint8)),
        )
    return out, total
