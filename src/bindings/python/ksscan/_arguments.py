"""The checks of a call's arguments. Each error names the function and the argument."""

import operator
from typing import Any

import numpy as np

from ._scan import Kind, Scan, Shape, is_real

NUMBERS = (int, float, np.bool_, np.integer, np.floating)


def _broadcasts(shape: Shape, to: Shape) -> bool:
    pairs = zip(shape[::-1], to[::-1], strict=False)
    return len(shape) <= len(to) and all(have == 1 or have == want for have, want in pairs)


def with_rank(array: Any, rank: int) -> Any:
    return array if array.ndim == rank else array[(None,) * (rank - array.ndim)]


class Arguments:
    """Checks the other arguments against `x`, and makes arrays of them."""

    __slots__ = ("function", "kind", "x", "x_name")

    def __init__(self, function: str, kind: Kind, x_name: str, x: Any) -> None:
        self.function, self.kind, self.x_name, self.x = function, kind, x_name, x

    def says(self, text: str) -> str:
        return f"ksscan.{self.function}: {text}"

    def type_name(self, name: str, dtype: Any) -> str:
        found = self.kind.type_name(dtype)
        if found is None:
            types = "bool, an integer, float16, bfloat16, float32 or float64"
            subject = "dtype is" if name == "dtype" else f"{name} has dtype"
            raise TypeError(self.says(f"{subject} {dtype}, but must be {types}"))
        return found

    def converted(self, name: str, value: Any, like: Any, dtype: str | None) -> Any:
        if self.kind.refuses(value):
            given = f"{type(value).__module__}.{type(value).__name__}"
            raise TypeError(
                self.says(f"{name} is a {given}, not a dense array of {self.kind.NAME}")
            )
        if dtype is not None and isinstance(value, np.generic):
            value = value.item()  # whose conversion is checked, where NumPy's scalar would wrap
        try:
            return self.kind.asarray(value, like, dtype)
        except (TypeError, ValueError, OverflowError, RuntimeError) as error:
            error_type = OverflowError if isinstance(error, OverflowError) else TypeError
            raise error_type(self.says(f"cannot make an array of {name}: {error}")) from error

    def check_device(self, name: str, array: Any) -> None:
        if self.kind.HAS_DEVICES and array.device != self.x.device:
            places = f"{name} is on {array.device}, but {self.x_name} is on {self.x.device}"
            raise ValueError(self.says(places))

    def input(self, name: str, value: Any, number_dtype: str | None = None) -> Any:
        """An array that is only read. A number becomes one of `number_dtype`."""
        if not self.kind.owns(value):
            dtype = number_dtype if isinstance(value, NUMBERS) else None
            value = self.converted(name, value, self.x, dtype)
        self.check_device(name, value)
        self.type_name(name, value.dtype)
        return value

    def output_dtype(self, name: str, array: Any) -> str:
        if not self.kind.MUTABLE:
            raise TypeError(self.says(f"{name} cannot be written: the arrays are immutable"))
        if not self.kind.owns(array):
            given = type(array).__name__
            raise TypeError(self.says(f"{name} is a {given}, not an array of {self.kind.NAME}"))
        self.check_device(name, array)
        return self.type_name(name, array.dtype)

    def check_output(self, name: str, array: Any, shape: Shape, dtype: str) -> None:
        if self.output_dtype(name, array) != dtype:
            raise TypeError(self.says(f"{name} has dtype {array.dtype}, but needs {dtype}"))
        if tuple(array.shape) != shape:
            raise ValueError(self.says(f"{name} has shape {tuple(array.shape)}, but needs {shape}"))

    def axis(self, axis: Any) -> int:
        if isinstance(axis, bool) or not hasattr(axis, "__index__"):
            raise TypeError(self.says(f"axis must be an integer or None, not {axis!r}"))
        index, rank = operator.index(axis), self.x.ndim
        if not -rank <= index < rank:
            raise np.exceptions.AxisError(index, rank, f"ksscan.{self.function}")
        return int(index % rank)

    def broadcast_factors(self, a: Any) -> Any:
        """Gives `a` the rank of the result, and `b` its shape."""
        rank = max(a.ndim, self.x.ndim)
        full_a, b = with_rank(a, rank), with_rank(self.x, rank)
        shape = tuple(m if n == 1 else n for m, n in zip(full_a.shape, b.shape, strict=True))
        if not _broadcasts(tuple(a.shape), shape):
            shapes = f"a has shape {tuple(a.shape)} and b has {tuple(self.x.shape)}"
            raise ValueError(self.says(f"{shapes}, which do not broadcast"))
        self.x = b if tuple(b.shape) == shape else self.kind.xp.broadcast_to(b, shape)
        return full_a

    def segments(self, value: Any) -> Any:
        segments = self.input("segments", value)
        if "int" not in self.type_name("segments", segments.dtype):
            raise TypeError(self.says(f"segments has dtype {segments.dtype}, but needs integers"))
        if segments.ndim != 1 or segments.shape[0] == 0:
            shape = tuple(segments.shape)
            raise ValueError(self.says(f"segments has shape {shape}, but needs (count + 1,)"))
        return segments

    def init(self, value: Any, scan: Scan, shape: Shape) -> Any:
        loses_fraction = isinstance(value, (float, np.floating))
        if is_real(scan.dtype) or not loses_fraction:
            value = self.input("init", value, scan.total_dtype())
            loses_fraction = is_real(self.type_name("init", value.dtype))
        if loses_fraction and not is_real(scan.dtype):
            raise TypeError(self.says(f"init is a float, but the result has dtype {scan.dtype}"))
        if not _broadcasts(tuple(value.shape), shape):
            given = tuple(value.shape)
            raise ValueError(self.says(f"init has shape {given}, but must broadcast to {shape}"))
        return with_rank(value, len(shape))
