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
_Axis: TypeAlias = SupportsIndex | None
_NumPy: TypeAlias = NDArray[Any]
_NumPyLike: TypeAlias = _NumPy | np.generic | float | Sequence[Any]

class _OffsetsOptions(TypedDict, total=False):
    reverse: bool
    init: Any

class _Options(_OffsetsOptions, total=False):
    exclusive: bool
    segments: Any

class _Scan(Protocol):
    @overload
    def __call__(
        self,
        x: _NumPyLike,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _NumPy | None = ...,
        *,
        total: Literal[True],
        **options: Unpack[_Options],
    ) -> tuple[_NumPy, _NumPy]: ...
    @overload
    def __call__(
        self,
        x: _NumPyLike,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _NumPy | None = ...,
        *,
        total: Literal[False] | _NumPy = ...,
        **options: Unpack[_Options],
    ) -> _NumPy: ...
    @overload
    def __call__(
        self,
        x: _Array,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _Array | None = ...,
        *,
        total: Literal[True],
        **options: Unpack[_Options],
    ) -> tuple[_Array, _Array]: ...
    @overload
    def __call__(
        self,
        x: _Array,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _Array | None = ...,
        *,
        total: Literal[False] | _Array = ...,
        **options: Unpack[_Options],
    ) -> _Array: ...

class _Offsets(Protocol):
    @overload
    def __call__(
        self,
        x: _NumPyLike,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _NumPy | None = ...,
        *,
        total: Literal[True],
        **options: Unpack[_OffsetsOptions],
    ) -> tuple[_NumPy, _NumPy]: ...
    @overload
    def __call__(
        self,
        x: _NumPyLike,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _NumPy | None = ...,
        *,
        total: Literal[False] | _NumPy = ...,
        **options: Unpack[_OffsetsOptions],
    ) -> _NumPy: ...
    @overload
    def __call__(
        self,
        x: _Array,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _Array | None = ...,
        *,
        total: Literal[True],
        **options: Unpack[_OffsetsOptions],
    ) -> tuple[_Array, _Array]: ...
    @overload
    def __call__(
        self,
        x: _Array,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _Array | None = ...,
        *,
        total: Literal[False] | _Array = ...,
        **options: Unpack[_OffsetsOptions],
    ) -> _Array: ...

class _Recurrence(Protocol):
    @overload
    def __call__(
        self,
        a: Any,
        b: _NumPyLike,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _NumPy | None = ...,
        *,
        total: Literal[True],
        **options: Unpack[_Options],
    ) -> tuple[_NumPy, _NumPy]: ...
    @overload
    def __call__(
        self,
        a: Any,
        b: _NumPyLike,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _NumPy | None = ...,
        *,
        total: Literal[False] | _NumPy = ...,
        **options: Unpack[_Options],
    ) -> _NumPy: ...
    @overload
    def __call__(
        self,
        a: Any,
        b: _Array,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _Array | None = ...,
        *,
        total: Literal[True],
        **options: Unpack[_Options],
    ) -> tuple[_Array, _Array]: ...
    @overload
    def __call__(
        self,
        a: Any,
        b: _Array,
        axis: _Axis = ...,
        dtype: Any = ...,
        out: _Array | None = ...,
        *,
        total: Literal[False] | _Array = ...,
        **options: Unpack[_Options],
    ) -> _Array: ...

cumsum: _Scan
cumprod: _Scan
cummin: _Scan
cummax: _Scan
logcumsumexp: _Scan
offsets: _Offsets
recurrence: _Recurrence
