"""What a call needs to know of one library's arrays."""

from abc import ABC, abstractmethod
from typing import Any

from ._scan import LOGADDEXP, MAX, MIN, RECURRENCE, Scan, is_real


class Kind(ABC):
    """Each library's module has one instance, `KIND`."""

    NAME: str
    xp: Any  # the library's own functions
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
    def type_name(self, dtype: Any) -> str | None:
        """The name of a type or of what stands for one, or None if ksscan lacks it."""

    @abstractmethod
    def promoted(self, a: Any, b: Any) -> Any:
        """The type of `a * b`."""

    @abstractmethod
    def run(
        self, scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
    ) -> tuple[Any, Any]:
        """Returns the result and the totals or None, in `out` and `total` if they are not None.

        `a` and `init` have the rank of `x`, and an extent of 1 wherever they broadcast.
        """

    def default_dtype(self, op: int, given: str, x: Any) -> str:
        """The result's type for an input of type `given`."""
        if is_real(given) or op == MIN or op == MAX:
            return given
        if op == LOGADDEXP or op == RECURRENCE:
            return "float64"
        return "uint64" if given.startswith("u") else "int64"

    def granted_dtype(self, dtype: Any) -> Any:
        """The type that the library gives to a user who asks for this one."""
        return dtype

    def scanned_dtype(self, op: int, given: str, out: str) -> str:
        """The type of a scan of `given` into `out`, where the user names none."""
        return out

    def flattened(self, array: Any) -> Any:
        return array.reshape(-1)

    def surely(self, condition: Any) -> bool:
        """A condition on extents, or False if it depends on data that a compiler cannot see."""
        return bool(condition)
