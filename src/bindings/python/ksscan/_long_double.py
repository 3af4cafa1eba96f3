"""Scans in NumPy's longdouble, which has no SIMD and no code in DLPack, by NumPy's own loops."""

import numpy as np

from ._scan import RECURRENCE, Arrays, Scan

NAMES = {np.dtype(code).name for code in "gG"} - {"float64", "complex128"}

# In the order of the operators' codes.
_FUNCTIONS = np.add, np.multiply, np.minimum, np.maximum, np.logaddexp
_IDENTITIES = 0, 1, np.inf, -np.inf, -np.inf


def accumulate(scan: Scan, arrays: Arrays, out: np.ndarray, total: np.ndarray | None) -> None:
    restarts = arrays.segments is not None or arrays.keys is not None
    if scan.op == RECURRENCE or restarts or scan.reproducible:
        lacks = "recurrence, segments, keys or reproducible"
        raise TypeError(f"ksscan: {scan.dtype} has no {lacks}. Pass a narrower dtype")
    init, order = arrays.init, slice(None, None, -1 if scan.reverse else 1)
    x = arrays.x.swapaxes(0, scan.axis)[order]
    ends = np.empty((len(x) + 1, *x.shape[1:]), scan.dtype)
    ends[:1], ends[1:] = _IDENTITIES[scan.op] if init is None else init.swapaxes(0, scan.axis), x
    operands = ends[1:] if init is None else ends
    with np.errstate(all="ignore"):
        _FUNCTIONS[scan.op].accumulate(operands, out=operands)
    results = ends if scan.offsets else ends[:-1] if scan.exclusive else ends[1:]
    out.swapaxes(0, scan.axis)[order] = results
    if total is not None:
        total.swapaxes(0, scan.axis)[:] = ends[-1]
