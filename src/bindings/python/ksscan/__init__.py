"""Prefix scans of NumPy, PyTorch, CuPy, JAX and dask arrays, on CPUs and on NVIDIA and AMD GPUs.

Each function returns an array of the caller's kind, on the caller's device and stream. Lists and
numbers count as NumPy arrays. A *line* is the run of elements along `axis`. All take these:

axis, or dim
    The axis to scan. Without one, the array is flattened first.
dtype
    The type of the result, to which each input is converted before it is scanned. 16-bit floats
    accumulate in float32, and integers wrap.
out
    An array to write the result to, which may be the input. It is returned. Not for JAX or dask.
    For NumPy and CuPy it may have another type, to which the results are converted.
reverse
    Scans each line from its end.
exclusive
    Leaves each element out of its own result, so that the first is `init` or the identity.
init
    The first operand of each line: a number, or an array that broadcasts to the shape of the
    totals.
total
    If True, the call returns `(result, totals)`. An array is filled with the totals instead. They
    have the input's shape without `axis`, or with one entry along it for each segment. Those
    of 16-bit floats are float32, so that they can be the `init` of the next call. One array
    as both `init` and `total` is updated in place.
segments
    Integer offsets along `axis`, from 0 to its length, at each of which the scan starts again.
keys
    Integers or booleans, in one line or an array that broadcasts to the input. The scan starts
    again where neighbours differ. Not with `init`, `total` or `segments`.
skipna
    A NaN counts as the identity. In a recurrence, its step keeps the state.
reproducible
    A real sum has the same bits on every machine, for any layout and number of threads.
indices
    For `cummin` and `cummax`: returns `(result, indices)`, with the place of each extreme.
"""

from . import _registration
from ._functions import cummax, cummin, cumprod, cumsum, logcumsumexp, offsets, recurrence
from ._version import __version__ as __version__

__all__ = ["cummax", "cummin", "cumprod", "cumsum", "logcumsumexp", "offsets", "recurrence"]

_registration.register()
