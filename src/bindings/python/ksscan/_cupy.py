"""Scans of CuPy's arrays."""

import contextlib
from typing import Any

import cupy
import numpy as np

from . import _core
from ._containers import NUMBERS
from ._numpy import NumPyLike, type_name
from ._scan import Scan


def _lend(array: Any) -> Any:
    """The scan runs on CuPy's own stream, so a stream of -1 asks for no synchronisation."""
    if array is None:
        return None
    if type_name(array.dtype) == "bfloat16":
        return (array.view(cupy.uint16).__dlpack__(stream=-1),)
    return array.__dlpack__(stream=-1)


class _CuPy(NumPyLike):
    NAME = "CuPy"
    xp = cupy

    def owns(self, value: Any) -> bool:
        return isinstance(value, cupy.ndarray)

    def temporaries(self) -> contextlib.AbstractContextManager[Any]:
        """A graph must own its temporaries, or each launch would write to what the pool has since
        given to others. It does own what `malloc_async` allocates. CuPy has no graphs on HIP."""
        if cupy.cuda.runtime.is_hip or not cupy.cuda.get_current_stream().is_capturing():
            return contextlib.nullcontext()
        return cupy.cuda.using_allocator(cupy.cuda.malloc_async)  # type: ignore[no-any-return]

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        with like.device, self.temporaries():
            if not isinstance(value, (*NUMBERS, np.ndarray)) or np.ndim(value) > 0:
                return cupy.asarray(value, dtype)
            # Unlike a copy from the host, `full` can be captured in a graph.
            number = np.asarray(value, dtype)
            bits = number.view(f"uint{8 * number.itemsize}")
            return cupy.full((), bits[()], bits.dtype).view(number.dtype)

    def flattened(self, array: Any) -> Any:
        with array.device, self.temporaries():
            return array.reshape(-1)

    def run(
        self, scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
    ) -> tuple[Any, Any]:
        with x.device:
            return super().run(scan, x, a, init, segments, out, total)

    def launch(self, scan: Scan, *arrays: Any) -> None:
        x, a, init, segments, out, total = map(_lend, arrays)
        stream = cupy.cuda.get_current_stream().ptr
        _core.scan(*scan[:5], x, a, init, segments, out, total, stream, self._scratch)

    def _scratch(self, size: int) -> Any:
        with self.temporaries():
            return _lend(cupy.empty(size, cupy.uint8))


KIND = _CuPy()
