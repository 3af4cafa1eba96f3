# The result has the kind of the input, and `total=True` makes it a pair.

from collections.abc import Sequence
from typing import (
    Any,
    Literal,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

import numpy as np
from numpy.typing import NDArray

_Array = TypeVar("_Array")
_No: TypeAlias = Literal[False]
_NumPy: TypeAlias = NDArray[Any]
_NumPyLike: TypeAlias = _NumPy | np.generic | float | Sequence[Any]

class _Options(TypedDict, total=False):
    axis: SupportsIndex | None
    dim: SupportsIndex
    dtype: Any
    out: Any
    reverse: bool
    exclusive: bool
    init: Any
    segments: Any
    keys: Any
    skipna: bool
    reproducible: bool

class _Scan(Protocol):
    @overload
    def __call__(self, x: Any, *more: Any, indices: bool, **options: Any) -> Any: ...
    @overload
    def __call__(
        self, x: _NumPyLike, *more: Any, total: Literal[True], **options: Unpack[_Options]
    ) -> tuple[_NumPy, _NumPy]: ...
    @overload
    def __call__(
        self, x: _NumPyLike, *more: Any, total: _No | _NumPy = ..., **options: Unpack[_Options]
    ) -> _NumPy: ...
    @overload
    def __call__(
        self, x: _Array, *more: Any, total: Literal[True], **options: Unpack[_Options]
    ) -> tuple[_Array, _Array]: ...
    @overload
    def __call__(
        self, x: _Array, *more: Any, total: _No | _Array = ..., **options: Unpack[_Options]
    ) -> _Array: ...

class _Recurrence(Protocol):
    @overload
    def __call__(
        self, a: Any, b: _NumPyLike, *more: Any, total: Literal[True], **options: Unpack[_Options]
    ) -> tuple[_NumPy, _NumPy]: ...
    @overload
    def __call__(
        self,
        a: Any,
        b: _NumPyLike,
        *more: Any,
        total: _No | _NumPy = ...,
        **options: Unpack[_Options],
    ) -> _NumPy: ...
    @overload
    def __call__(
        self, a: Any, b: _Array, *more: Any, total: Literal[True], **options: Unpack[_Options]
    ) -> tuple[_Array, _Array]: ...
    @overload
    def __call__(
        self, a: Any, b: _Array, *more: Any, total: _No | _Array = ..., **options: Unpack[_Options]
    ) -> _Array: ...

cumsum: _Scan
cumprod: _Scan
cummin: _Scan
cummax: _Scan
logcumsumexp: _Scan
offsets: _Scan
recurrence: _Recurrence
