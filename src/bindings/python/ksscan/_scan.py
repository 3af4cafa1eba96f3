"""A scan whose arguments have passed their checks, and the kinds of array that can run one."""

from typing import Any, NamedTuple, Protocol

# The operators of ksscan.h.
SUM, PRODUCT, MIN, MAX, LOGADDEXP, RECURRENCE = range(6)

Shape = tuple[int, ...]


def is_real(dtype: str) -> bool:
    return "float" in dtype


def at_least_float32(dtype: str) -> str:
    return "float32" if dtype.endswith("float16") else dtype


def resized(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


class Scan(NamedTuple):
    """All of a scan but its arrays. Types go by NumPy's names."""

    op: int
    axis: int  # not negative
    exclusive: bool
    reverse: bool
    offsets: bool
    total: bool
    dtype: str

    def total_dtype(self) -> str:
        return at_least_float32(self.dtype) if self.op == RECURRENCE else self.dtype

    def out_shape(self, x: Any) -> Shape:
        shape = tuple(x.shape)
        return resized(shape, self.axis, shape[self.axis] + 1) if self.offsets else shape

    def total_shape(self, x: Any, segments: Any) -> Shape:
        """The totals keep the scanned axis, even without segments."""
        return resized(tuple(x.shape), self.axis, 1 if segments is None else segments.shape[0] - 1)


class Kind(Protocol):
    """The module that serves one library's arrays."""

    NAME: str
    MUTABLE: bool
    HAS_DEVICES: bool  # whether the caller must put a call's arrays on one device
    xp: Any  # the library's own functions

    def owns(self, value: Any) -> bool:
        """Whether `value` is an array that `run` takes."""

    def refuses(self, value: Any) -> bool:
        """Whether `value` is some other array, which `asarray` would copy or misread."""

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        """Makes an array of a number or a list, on the device of `like`."""

    def type_name(self, dtype: Any) -> str | None:
        """The name of a type or of what stands for one, or None if ksscan lacks it."""

    def promoted(self, a: Any, b: Any) -> Any:
        """The type of `a * b`."""

    def run(
        self, scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
    ) -> tuple[Any, Any]:
        """Returns the result and the totals or None, in `out` and `total` if they are not None.

        `a` and `init` have the rank of `x`, and an extent of 1 wherever they broadcast.
        """
