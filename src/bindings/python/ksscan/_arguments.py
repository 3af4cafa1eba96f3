"""The checks of a call's arguments. Each error names the function and the argument."""

import importlib
import operator
import sys
from typing import Any

import numpy as np

from . import _containers
from ._containers import LISTS, NUMBERS
from ._kind import Kind
from ._scan import INTEGERS, REALS, Scan, Shape, resized, rounds

_ROUNDED = {"complex64": "complex128"} | dict.fromkeys(REALS[:-1], "float64")
_RANGES = {"bool": (0, 1)} | {name: (np.iinfo(name).min, np.iinfo(name).max) for name in INTEGERS}


def kind_of(value: Any) -> Kind | None:
    """None for NumPy's arrays and anything else. It imports no library that the program has not."""
    if value is None or isinstance(value, np.ndarray):
        return None
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        from . import _torch

        return _torch.KIND
    for library, name in (("jax", "Array"), ("cupy", "ndarray"), ("dask.array", "Array")):
        if library in sys.modules and isinstance(value, getattr(sys.modules[library], name)):
            kind: Kind = importlib.import_module(f"{__package__}._{library.split('.')[0]}").KIND
            return kind
    return None


def with_rank(array: Any, rank: int) -> Any:
    return array if array.ndim == rank else array[(None,) * (rank - array.ndim)]


class Arguments:
    """Checks the other arguments against `x`, and makes arrays of them."""

    def __init__(self, function: str, kind: Kind, x_name: str, x: Any) -> None:
        self.function, self.kind, self.x_name, self.x = function, kind, x_name, x

    def says(self, text: str) -> str:
        return f"ksscan.{self.function}: {text}"

    def type_name(self, name: str, dtype: Any) -> str:
        found = self.kind.type_name(dtype)
        if found is None:
            types = "bool, an integer, float16, bfloat16, float32, float64, complex64 or complex128"
            subject = "dtype is" if name == "dtype" else f"{name} has dtype"
            raise TypeError(self.says(f"{subject} {dtype}, but must be {types}"))
        return found

    def is_number(self, value: Any) -> bool:
        """`torch.compile` turns NumPy's scalars into arrays of rank 0."""
        if isinstance(value, np.ndarray) and not isinstance(value, np.ma.MaskedArray):
            return not self.kind.TAKES_NUMPY and value.ndim == 0
        return isinstance(value, NUMBERS)

    def check_container(self, name: str, value: Any) -> None:
        """Refuses an array that a conversion would copy between libraries, or misread."""
        is_list = isinstance(value, LISTS)
        for array in _containers.listed_arrays(value) if is_list else (value,):
            if self.is_number(array) or not _containers.is_array(array):
                continue
            if is_list and kind_of(array) is not None or _containers.is_plain_series(array):
                continue
            if (is_list or self.kind.TAKES_NUMPY) and _containers.is_plain_numpy(array):
                continue
            given = f"{'holds' if is_list else 'is'} a {type(array).__module__}"
            given += f".{type(array).__name__}, not a dense array of {self.kind.NAME}"
            raise TypeError(self.says(f"{name} {given}. {_containers.advice(name, array)}"))

    def converted(self, name: str, value: Any, like: Any, dtype: str | None) -> Any:
        self.check_container(name, value)
        if isinstance(value, np.generic) and dtype is not None:
            value = value.item()
        elif not isinstance(value, (*NUMBERS, *LISTS)) and _containers.is_plain_series(value):
            value = value.to_numpy()
        try:
            return self.kind.asarray(value, like, dtype)
        except (TypeError, ValueError, OverflowError, RuntimeError) as error:
            error_type = OverflowError if isinstance(error, OverflowError) else TypeError
            raise error_type(self.says(f"cannot make an array of {name}: {error}")) from error

    def in_full_precision(self, name: str, value: Any, array: Any) -> Any:
        """Converts Python's floats again for a scan in 64 bits, if `array` has rounded them."""
        given = self.type_name(name, array.dtype)
        if given in _ROUNDED and isinstance(value, (float, complex, *LISTS)):
            return self.converted(name, value, array, _ROUNDED[given])
        return array

    def check_device(self, name: str, array: Any) -> None:
        if self.kind.HAS_DEVICES and array.device != self.x.device:
            places = f"{name} is on {array.device}, but {self.x_name} is on {self.x.device}"
            raise ValueError(self.says(places))

    def input(self, name: str, value: Any, dtype: str | None = None) -> Any:
        """An array that is only read. Anything else becomes one of `dtype`."""
        if not self.kind.owns(value):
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

    def broadcasts(self, shape: Shape, to: Shape) -> bool:
        surely, pairs = self.kind.surely, zip(shape[::-1], to[::-1], strict=False)
        return len(shape) <= len(to) and not any(
            surely(m != n) and surely(m != 1) for m, n in pairs
        )

    def check_output(self, name: str, array: Any, shape: Shape, dtype: str) -> None:
        if self.output_dtype(name, array) != dtype:
            raise TypeError(self.says(f"{name} has dtype {array.dtype}, but needs {dtype}"))
        # What a compiler cannot tell here, the kernel checks.
        pairs = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or any(self.kind.surely(m != n) for m, n in pairs):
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
        surely, pairs = self.kind.surely, list(zip(full_a.shape, b.shape, strict=True))
        shape = tuple(m if surely(n == 1) else n for m, n in pairs)
        if not self.broadcasts(tuple(a.shape), shape):
            shapes = f"a has shape {tuple(a.shape)} and b has {tuple(self.x.shape)}"
            raise ValueError(self.says(f"{shapes}, which do not broadcast"))
        stretches = any(surely(n == 1) and not surely(m == 1) for m, n in pairs)
        self.x = self.kind.xp.broadcast_to(b, shape) if stretches else b
        return full_a

    def segments(self, value: Any) -> Any:
        segments = self.input("segments", value)
        if "int" not in self.type_name("segments", segments.dtype):
            raise TypeError(self.says(f"segments has dtype {segments.dtype}, but needs integers"))
        if segments.ndim != 1 or self.kind.surely(segments.shape[0] == 0):
            shape = tuple(segments.shape)
            raise ValueError(self.says(f"segments has shape {shape}, but needs (count + 1,)"))
        return segments

    def keys(self, value: Any, axis: int) -> Any:
        keys, shape = self.input("keys", value), tuple(self.x.shape)
        if rounds(self.type_name("keys", keys.dtype)):
            wanted = "integers or booleans"
            raise TypeError(self.says(f"keys has dtype {keys.dtype}, but needs {wanted}"))
        given = tuple(keys.shape)
        keys = keys.reshape(resized((1,) * len(shape), axis, given[0])) if keys.ndim == 1 else keys
        if keys.ndim != len(shape) or not self.broadcasts(tuple(keys.shape), shape):
            wanted = f"({shape[axis]},), or one of its rank that broadcasts to {shape}"
            raise ValueError(self.says(f"keys has shape {given}, but needs {wanted}"))
        return keys

    def check_init(self, value: Any, dtype: str) -> None:
        """Checks a number or an array in `init`. The kernel sees our own arrays in their type."""
        ends: list[Any] = [value] if isinstance(value, NUMBERS) else []
        if ends:
            given = "float" if isinstance(value, (float, np.floating)) else "int"
            given = "complex" if isinstance(value, (complex, np.complexfloating)) else given
        else:
            array = value if self.kind.owns(value) else self.converted("init", value, self.x, None)
            given = self.type_name("init", array.dtype)
        if "complex" in given and "complex" not in dtype or rounds(given) and not rounds(dtype):
            what = "complex" if "complex" in given else "a float"
            raise TypeError(self.says(f"init is {what}, but the result has dtype {dtype}"))
        if rounds(dtype):
            return
        foreign = isinstance(value, np.ndarray) and not self.kind.owns(value)
        if foreign and value.ndim and value.size:
            ends = [value.min(), value.max()]
        least, most = _RANGES[dtype]
        for end in ends:
            number = end.item() if isinstance(end, np.generic) else end
            if self.kind.surely(number < least) or self.kind.surely(number > most):
                raise OverflowError(self.says(f"init holds {number}, which is no {dtype}"))

    def init(self, value: Any, scan: Scan, shape: Shape) -> Any:
        if not self.kind.owns(value):
            value = _containers.as_list(value)
        for leaf in _containers.leaves(value):
            self.check_init(leaf, scan.dtype)
        value = self.input("init", value, scan.total_dtype())
        if not self.broadcasts(tuple(value.shape), shape):
            given = tuple(value.shape)
            raise ValueError(self.says(f"init has shape {given}, but must broadcast to {shape}"))
        return with_rank(value, len(shape))
