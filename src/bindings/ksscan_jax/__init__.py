"""ksscan's prefix sum for JAX, on CPUs and on NVIDIA and AMD GPUs."""

import ctypes
import operator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jax.typing import ArrayLike

__all__ = ["cumsum"]

_TARGET = "ksscan_scan"
_SUM = np.int32(0)  # KSSCAN_SUM in ksscan.h
_DTYPES = frozenset(
    ["float16", "bfloat16", "float32", "float64"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
)

_library = ctypes.CDLL(str(Path(__file__).with_name("libksscan_xla.so")))
for _platform in ("cpu", "CUDA", "ROCM"):
    _handler = jax.ffi.pycapsule(_library[f"ksscan_xla_{_platform.lower()}"])
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)


def cumsum(x: ArrayLike, axis: int | None = None, *, reverse: bool = False) -> jax.Array:
    """Returns the running sum of `x` along `axis`, or of the flattened `x` without one.

    The result has the type of `x`, except that booleans are counted as integers. Integers wrap,
    and 16-bit floats accumulate in float32. With `reverse`, each line is summed from its end.
    """
    array = jnp.asarray(x)
    if array.dtype == bool:
        array = array.astype(int)
    if array.dtype.name not in _DTYPES:
        raise TypeError(f"ksscan_jax.cumsum: {array.dtype} is none of {sorted(_DTYPES)}")
    if axis is None or array.ndim == 0:
        array = array.ravel()
    index = 0 if axis is None else operator.index(axis)
    if not -array.ndim <= index < array.ndim:
        raise ValueError(f"ksscan_jax.cumsum: axis {axis} is out of range for shape {array.shape}")
    return _bind(array, axis=index % array.ndim, reverse=bool(reverse))


def _bind(x: jax.Array, *, axis: int, reverse: bool) -> jax.Array:
    result: jax.Array = _cumsum_p.bind(x, axis=axis, reverse=reverse)
    return result


def _lower(context: Any, x: Any, *, axis: int, reverse: bool) -> Any:
    rule = jax.ffi.ffi_lowering(_TARGET)
    return rule(context, x, op=_SUM, axis=np.int64(axis), exclusive=False, reverse=reverse)


def _transpose(cotangent: Any, _: Any, *, axis: int, reverse: bool) -> list[jax.Array]:
    """The sum is linear, and its transpose is the sum in the other direction."""
    return [_bind(cotangent, axis=axis, reverse=not reverse)]


def _batch(
    operands: tuple[jax.Array], batch_axes: tuple[int], *, axis: int, reverse: bool
) -> tuple[jax.Array, int]:
    """A mapped axis is one more axis of lines, wherever it is."""
    (x,), (batch_axis,) = operands, batch_axes
    return _bind(x, axis=axis + (batch_axis <= axis), reverse=reverse), batch_axis


_compiled = jax.jit(_bind, static_argnames=("axis", "reverse"))


def _evaluate(x: jax.Array, *, axis: int, reverse: bool) -> jax.Array:
    """A custom call runs only in compiled code, even where the user has turned `jit` off."""
    with jax.disable_jit(False):
        result: jax.Array = _compiled(x, axis=axis, reverse=reverse)
    return result


_cumsum_p = Primitive("ksscan_cumsum")
_cumsum_p.def_impl(_evaluate)
_cumsum_p.def_abstract_eval(lambda x, **_: x)
mlir.register_lowering(_cumsum_p, _lower)
ad.deflinear2(_cumsum_p, _transpose)
batching.primitive_batchers[_cumsum_p] = _batch
