"""Scans of CuPy's arrays."""

import contextlib
from collections.abc import Iterator
from typing import Any

import cupy
import numpy as np

from . import _core
from ._containers import NUMBERS
from ._kind import KINDS, name_of
from ._numpy import NumPyLike
from ._scan import Arrays, Results, Scan


def _lend(array: Any) -> Any:
    """The scan runs on CuPy's own stream, so a stream of -1 asks for no synchronisation."""
    if name_of(array.dtype) == "bfloat16":
        return (array.view(cupy.uint16).__dlpack__(stream=-1),)
    return array.__dlpack__(stream=-1)


class _CuPy(NumPyLike):
    NAME = "CuPy"
    xp = cupy

    def owns(self, value: Any) -> bool:
        return isinstance(value, cupy.ndarray)

    @contextlib.contextmanager
    def temporaries(self, like: Any) -> Iterator[None]:
        """A graph must own its temporaries, or each launch would write to what the pool has since
        given to others. It does own what `malloc_async` allocates. CuPy has no graphs on HIP."""
        with like.device, contextlib.ExitStack() as stack:
            if not cupy.cuda.runtime.is_hip and cupy.cuda.get_current_stream().is_capturing():
                stack.enter_context(cupy.cuda.using_allocator(cupy.cuda.malloc_async))
            yield

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        with self.temporaries(like):
            if not isinstance(value, (*NUMBERS, np.ndarray)) or np.ndim(value) > 0:
                return cupy.asarray(value, dtype)
            # Unlike a copy from the host, `full` can be captured in a graph.
            number = np.asarray(value, dtype)
            bits = number if number.itemsize > 8 else number.view(f"uint{8 * number.itemsize}")
            return cupy.full((), bits[()], bits.dtype).view(number.dtype)

    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        with arrays.x.device:
            return super().run(scan, arrays, out, total)

    def launch(self, scan: Scan, arrays: tuple[Any, ...]) -> None:
        def allocate(size: int) -> Any:
            with self.temporaries(arrays[0]):
                return _lend(cupy.empty(size, cupy.uint8))

        lent = [None if array is None else _lend(array) for array in arrays]
        _core.scan(scan, lent, cupy.cuda.get_current_stream().ptr, allocate)


KIND = KINDS[cupy.ndarray] = _CuPy()
