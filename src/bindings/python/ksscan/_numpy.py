"""Scans of NumPy's arrays."""

from typing import Any

import numpy as np

from . import _core, _long_double
from ._containers import is_plain_numpy
from ._kind import KINDS, Kind, name_of
from ._scan import PRODUCT, SUM, Arrays, Results, Scan, at_least_float32


class NumPyLike(Kind):
    """What NumPy, CuPy and dask share."""

    CASTS_TO_OUT = True

    def promoted(self, a: Any, b: Any) -> Any:
        return np.multiply.resolve_dtypes((a.dtype, b.dtype, None))[2]

    def scanned_dtype(self, op: int, given: str, out: str) -> str:
        """As in NumPy, it holds both, so that only the results are rounded."""
        if given == out:
            return out
        if "int" in given and "int" in out and not np.can_cast(given, out):
            return out if op in (SUM, PRODUCT) else given  # wrapping early changes nothing
        return np.promote_types(*("float32" if t == "bfloat16" else t for t in (given, out))).name

    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        x, dtype = arrays.x, scan.dtype if out is None else name_of(out.dtype)
        if out is None:
            out = self.xp.empty_like(x, dtype, shape=scan.out_shape(x))
        if total is None and scan.total:
            total = self.xp.empty(scan.total_shape(x, arrays.segments), at_least_float32(dtype))
        if dtype == scan.dtype:
            self.launch(scan, (*arrays, out, None, total))
            return out, None, total
        with self.temporaries(x):
            result, _, totals = NumPyLike.run(self, scan, arrays)
            if scan.offsets and "int" in dtype and result.size:
                for end in (result.min().item(), result.max().item()):
                    if not np.iinfo(dtype).min - 1 < end < np.iinfo(dtype).max + 1:
                        raise OverflowError(f"ksscan: the offset {end} does not fit out's {dtype}")
            out[...] = result
            if total is not None:
                total[...] = totals
        return out, None, total

    def launch(self, scan: Scan, arrays: tuple[Any, ...]) -> None:
        """Takes the inputs and then the outputs, which have the scan's types."""
        if scan.dtype in _long_double.NAMES:
            return _long_double.accumulate(scan, Arrays(*arrays[:6]), arrays[6], arrays[8])
        _core.scan(scan, [None if v is None else _lend(v, scan) for v in arrays], 0, None)


def _is_exportable(array: Any) -> bool:
    """DLPack has only the machine's byte order, and strides of whole elements."""
    if array.dtype.kind == "c" and any(
        n % array.itemsize for n in (array.ctypes.data, *array.strides)
    ):
        return False  # NumPy aligns only the parts of a complex number
    return bool(array.flags.aligned and array.dtype.isnative)


def _lend(array: Any, scan: Scan) -> Any:
    if name_of(array.dtype) in _long_double.NAMES:
        array = array.astype(scan.total_dtype())
    if not _is_exportable(array):
        array = array.astype(array.dtype.newbyteorder("="))
    return (array.view(np.uint16),) if name_of(array.dtype) == "bfloat16" else array


class _NumPy(NumPyLike):
    NAME = "NumPy"
    xp = np
    TYPES = *Kind.TYPES, *_long_double.NAMES
    HAS_DEVICES = False
    TAKES_NUMPY = True

    def owns(self, value: Any) -> bool:
        """A matrix cannot be flattened, so it is converted like a list."""
        if type(value) is np.ndarray:
            return True
        return is_plain_numpy(value) and not isinstance(value, np.matrix)

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        return np.asarray(value, dtype)

    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        for name, given in (("out", out), ("total", total)):
            if given is not None and not given.flags.writeable:
                raise ValueError(f"ksscan: {name} is read-only")
            if given is not None and not _is_exportable(given):
                raise ValueError(f"ksscan: {name} must be aligned, and in the machine's byte order")
        return super().run(scan, Arrays(np.asarray(arrays.x), *arrays[1:]), out, total)


KIND = KINDS[np.ndarray] = _NumPy()
