"""A scan whose arguments have passed their checks."""

from typing import Any, NamedTuple

# The operators of ksscan.h.
SUM, PRODUCT, MIN, MAX, LOGADDEXP, RECURRENCE, RESET_RECURRENCE = range(7)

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
        return at_least_float32(self.dtype)

    def out_shape(self, x: Any) -> Shape:
        shape = tuple(x.shape)
        return resized(shape, self.axis, shape[self.axis] + 1) if self.offsets else shape

    def total_shape(self, x: Any, segments: Any) -> Shape:
        """The totals keep the scanned axis, even without segments."""
        return resized(tuple(x.shape), self.axis, 1 if segments is None else segments.shape[-1] - 1)
