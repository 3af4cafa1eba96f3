"""A scan whose arguments have passed their checks."""

import functools
from typing import Any, NamedTuple

# The operators of ksscan.h, and the first of the backward passes that follow them.
SUM, PRODUCT, MIN, MAX, LOGADDEXP, RECURRENCE, RESET = range(7)
RECURRENCE_GRADIENT = 7

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["float16", "bfloat16", "float32", "float64"]
TYPE_NAMES = (*INTEGERS, "bool", *REALS, "complex64", "complex128")

Shape = tuple[int, ...]
Results = tuple[Any, Any, Any]  # the result, the gradient of `a` and the totals, or None for each


def rounds(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


def at_least_float32(dtype: str) -> str:
    return "float32" if dtype.endswith("float16") else dtype


def resized(shape: tuple[Any, ...], axis: int, extent: Any) -> tuple[Any, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def offsets_in_piece(xp: Any, segments: Any, begin: Any, size: int, length: int) -> Any:
    """The segments of a piece of a line, most of which are empty. Bad offsets stay bad."""
    valid = (segments >= 0) & (segments <= length)
    return xp.where(valid, xp.clip(segments.astype(int) - begin, 0, size), -1)


class Arrays(NamedTuple):
    """A scan's inputs. All but `segments` have the rank of `x`, and an extent of 1 broadcasts."""

    x: Any
    a: Any = None
    init: Any = None
    segments: Any = None
    keys: Any = None
    saved: Any = None  # the result of the forward pass, for derivatives


class Scan(NamedTuple):
    """All of a scan but its arrays. Types go by NumPy's names."""

    dtype: str
    op: int
    axis: int  # not negative
    exclusive: bool = False
    reverse: bool = False
    offsets: bool = False
    reproducible: bool = False
    conjugates: bool = False  # in a backward pass
    total: bool = False

    def total_dtype(self) -> str:
        return at_least_float32(self.dtype)

    def out_shape(self, x: Any) -> Shape:
        shape = tuple(x.shape)
        return resized(shape, self.axis, shape[self.axis] + 1) if self.offsets else shape

    def without_seed(self, offsets: Any) -> Any:
        """The result of `offsets` without the end at which its scan starts."""
        kept = slice(-1) if self.reverse else slice(1, None)
        return offsets[(slice(None),) * self.axis + (kept,)]

    def total_shape(self, x: Any, segments: Any) -> Shape:
        """The totals keep the scanned axis, even without segments."""
        return resized(tuple(x.shape), self.axis, 1 if segments is None else segments.shape[-1] - 1)

    def a_gradient_dtype(self, arrays: Arrays) -> str | None:
        """None unless this is the backward pass of a recurrence that has that output."""
        if self.op != RECURRENCE_GRADIENT or arrays.saved is None:
            return None
        return self.dtype if arrays.a.dtype == arrays.saved.dtype else self.total_dtype()


def without_first_factors(xp: Any, scan: Scan, arrays: Arrays, is_offset: Any) -> Arrays:
    """Zeroes each segment's first factor, which a piece of a line would apply to its seed."""
    firsts = is_offset[1:] if scan.reverse else is_offset[:-1]
    firsts = firsts.reshape(resized((1,) * arrays.x.ndim, scan.axis, len(firsts)))
    return arrays._replace(a=xp.where(firsts, 0, arrays.a))


@functools.cache
def plain_scan(op: int, dtype: str | None, rank: int, axis: int) -> Scan | None:
    """The scan of floats without options, if that is valid."""
    valid = dtype is not None and "float" in dtype and -rank <= axis < rank
    return Scan(str(dtype), op, axis % rank) if valid else None
