"""What a call needs to know of one library's arrays."""

import contextlib
import functools
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ._scan import LOGADDEXP, MAX, MIN, TYPE_NAMES, Arrays, Results, Scan, plain_scan, rounds

name_of = functools.cache(lambda dtype: dtype.name)  # which NumPy is slow to find


class Kind(ABC):
    """Each library's module has one instance, `KIND`."""

    NAME: str
    xp: Any  # the library's own functions
    TYPES: tuple[str, ...] = TYPE_NAMES
    MUTABLE = True
    HAS_DEVICES = True  # whether the caller must put a call's arrays on one device
    TAKES_NUMPY = False  # whether NumPy's arrays may stand for its own
    CASTS_TO_OUT = False  # whether `out` may have another type than the scan
    KEEPS_RANK_0 = False  # whether a scan along an axis of a scalar gives a scalar

    @abstractmethod
    def owns(self, value: Any) -> bool:
        """Whether `value` is an array that `run` takes."""

    @abstractmethod
    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        """Makes an array of a number, a list or a NumPy array, on the device of `like`."""

    @abstractmethod
    def promoted(self, a: Any, b: Any) -> Any:
        """The type of `a * b`."""

    @abstractmethod
    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        """Scans into `out` and `total`, or where they are None into new arrays."""

    def type_name(self, dtype: Any) -> str | None:
        """The name of a type or of what stands for one, or None if ksscan lacks it."""
        try:
            return name if (name := name_of(np.dtype(dtype))) in self.TYPES else None
        except (TypeError, ValueError):
            return None

    def run_plain(self, op: int, x: Any, axis: int) -> Any:
        """A call without options, in half the time. Returns None if it needs the usual checks."""
        scan = plain_scan(op, self.type_name(x.dtype), x.ndim, axis)
        return scan and self.run(scan, Arrays(x))[0]

    def default_dtype(self, op: int, given: str, x: Any) -> str:
        """The result's type for an input of type `given`."""
        if rounds(given) or op == MIN or op == MAX:
            return given
        if op >= LOGADDEXP:
            return "float64"
        return "uint64" if given.startswith("u") else "int64"

    def granted_dtype(self, dtype: Any) -> Any:
        """The type that the library gives to a user who asks for this one."""
        return dtype

    def scanned_dtype(self, op: int, given: str, out: str) -> str:
        """The type of a scan of `given` into `out`, where the user names none."""
        return out

    def temporaries(self, like: Any) -> contextlib.AbstractContextManager[Any]:
        """The context in which to allocate arrays that the user never sees."""
        return contextlib.nullcontext()

    def cast(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, copy=False)

    def arange(self, count: int, like: Any) -> Any:
        return self.xp.arange(count)

    def surely(self, condition: Any) -> bool:
        """A condition on extents, or False if it depends on data that a compiler cannot see."""
        return bool(condition)


# The kinds of the types of arrays that take `run_plain`.
KINDS: dict[type, Kind] = {}
