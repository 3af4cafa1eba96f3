"""Scans of JAX's arrays: a primitive, with its derivatives and its batching."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._derivatives import Derivatives
from ._kind import Kind
from ._scan import Scan, is_real
from ._xla import TYPE_NAMES, Present, lower, spread

_NAMES = {jnp.dtype(name): name for name in TYPE_NAMES}
_scan_p, _times_p = Primitive("ksscan_scan"), Primitive("ksscan_times")


class _Jax(Kind):
    NAME = "JAX"
    xp = jnp
    MUTABLE = False
    HAS_DEVICES = False
    TAKES_NUMPY = True

    def owns(self, value: Any) -> bool:
        return isinstance(value, jax.Array)

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        return jnp.asarray(value, dtype)

    def type_name(self, dtype: Any) -> str | None:
        try:
            return _NAMES.get(jnp.dtype(dtype))
        except (TypeError, ValueError):
            return None

    def promoted(self, a: Any, b: Any) -> Any:
        return jnp.result_type(a, b)

    def default_dtype(self, op: int, given: str, x: Any) -> str:
        dtype = super().default_dtype(op, given, x)
        return dtype if dtype == given else jax.dtypes.canonicalize_dtype(dtype).name

    def granted_dtype(self, dtype: Any) -> Any:
        """Without x64, JAX's settings say whether 64 bits are a warning, an error or allowed."""
        if jax.dtypes.canonicalize_dtype(dtype) == jnp.dtype(dtype):
            return dtype
        return jax.eval_shape(lambda: jnp.zeros((), dtype)).dtype

    def run(
        self, scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
    ) -> tuple[Any, Any]:
        return _compiled(scan, x, a, init, segments)  # type: ignore[no-any-return]


KIND = _Jax()


def _bind(scan: Scan, x: Any, a: Any, init: Any, segments: Any) -> tuple[Any, Any]:
    """Under `vmap`, the segments may have the leading axes of x before their own."""
    if segments is not None and segments.ndim > 1:
        mapped = jnp.broadcast_shapes(x.shape[: segments.ndim - 1], segments.shape[:-1])
        x = jnp.broadcast_to(x, (*mapped, *x.shape[len(mapped) :]))
    arrays = x, a, init, segments
    operands = _varying_alike([array for array in arrays if array is not None])
    results = _scan_p.bind(*operands, scan=scan, present=tuple(v is not None for v in arrays))
    return results[0], results[1] if scan.total else None


_compiled = jax.jit(_bind, static_argnums=0)


def _varying_alike(operands: list[Any]) -> list[Any]:
    """Inside `shard_map`, makes each operand vary over the devices wherever any of them does.

    JAX's own multiplication does that, and so has the transpose that sums the gradient. XLA drops it.
    """
    if len(operands) == 1 or not jax.sharding.get_abstract_mesh().manual_axes:
        return operands
    one = functools.reduce(jnp.multiply, (jax.lax.full_like(v, 1, bool, ()) for v in operands))
    return [operand * one.astype(operand.dtype) for operand in operands]


def _evaluate(*operands: Any, scan: Scan, present: Present) -> list[Any]:
    """A custom call runs only in compiled code, even where the user has turned `jit` off."""
    with jax.disable_jit(False):
        return list(_compiled(scan, *spread(operands, present))[: 1 + scan.total])


def _line_sharding(scan: Scan, x: Any, *others: Any) -> Any:
    """On explicit mesh axes, the lines are split as x is, and further as the other operands are."""
    sharding = x.sharding
    for other in others:
        if other is None:
            continue
        spec = list(sharding.spec)
        for k, names in enumerate(other.sharding.spec):
            is_line = k != scan.axis and (other.ndim == x.ndim or k < other.ndim - 1)
            unused = not set(jax.tree.leaves(names)) & set(jax.tree.leaves(spec))
            if is_line and names is not None and spec[k] is None and unused:
                spec[k] = names
                sharding = other.sharding.update(spec=jax.sharding.PartitionSpec(*spec))
    return sharding


def _abstract(*operands: Any, scan: Scan, present: Present) -> list[Any]:
    x, a, init, segments = spread(operands, present)
    sharding = _line_sharding(scan, x, a, init, segments)
    axes = list(sharding.spec)
    axes[scan.axis] = None
    gathered = sharding.update(spec=jax.sharding.PartitionSpec(*axes))
    types = [(scan.out_shape(x), scan.dtype), (scan.total_shape(x, segments), scan.total_dtype())]
    return [
        x.update(
            shape=shape,
            dtype=jnp.dtype(dtype),
            weak_type=False,
            sharding=sharding if shape == x.shape else gathered,
        )
        for shape, dtype in types[: 1 + scan.total]
    ]


_rules = Derivatives(
    jnp,
    _bind,
    cast=lambda array, dtype: array.astype(dtype),
    constant=jax.lax.stop_gradient,
    zeros=lambda shape, like: jnp.zeros(shape, like.dtype),
    times=_times_p.bind,
)


def _jvp(operands: Any, tangents: Any, *, scan: Scan, present: Present) -> tuple[Any, Any]:
    results = _scan_p.bind(*operands, scan=scan, present=present)
    if not is_real(scan.dtype):
        return results, [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    primals = tuple(spread(operands, present))
    dx, da, dinit, _ = (None if type(d) is ad.Zero else d for d in spread(tangents, present))
    if dx is None:
        dx = jnp.zeros_like(primals[0], scan.dtype)
    return results, _rules.tangents(scan, primals, dx, da, dinit)[: len(results)]


def _fitted(gradient: Any, operand: Any) -> Any:
    """The gradient in the shape, type and sharding of its operand, or None if that needs none."""
    if not ad.is_undefined_primal(operand):
        return None
    shape = operand.aval.shape
    stretched = tuple(k for k, extent in enumerate(shape) if extent != gradient.shape[k])
    gradient = gradient.sum(stretched, keepdims=True).astype(operand.aval.dtype)
    if jax.typeof(gradient).sharding.spec == operand.aval.sharding.spec:
        return gradient
    return jax.sharding.reshard(gradient, operand.aval.sharding)


def _transpose(cotangents: Any, *operands: Any, scan: Scan, present: Present) -> list[Any]:
    x, a, init, segments = spread(operands, present)
    g = ad.instantiate_zeros(cotangents[0])
    gtotal = cotangents[1] if scan.total and type(cotangents[1]) is not ad.Zero else None
    gx, ginit = _rules.transpose(scan, a, segments, g, gtotal, ad.is_undefined_primal(init))
    gradients = _fitted(gx, x), None, _fitted(ginit, init), None
    return [gradient for gradient, has in zip(gradients, present, strict=True) if has]


def _batch(operands: Any, batch_axes: Any, *, scan: Scan, present: Present) -> tuple[Any, Any]:
    """A mapped axis is one more axis of lines. Segments that differ along it get it too."""
    pairs = list(zip(operands, batch_axes, strict=True))
    size = next(v.shape[axis] for v, axis in pairs if axis is not None)
    own_segments = present[3] and (batch_axes[-1] is not None or operands[-1].ndim > 1)
    # Where it may, the batch axis stays where x has it, which saves a transpose.
    place = 0 if own_segments else batch_axes[0] or 0
    x, a, init, segments = spread(pairs, present)

    def placed(pair: Any) -> Any:
        if pair is None:
            return None
        array, axis = pair
        return jnp.expand_dims(array, place) if axis is None else jnp.moveaxis(array, axis, place)

    x = placed(x)
    if batch_axes[0] is None:
        x = jnp.broadcast_to(x, (size, *x.shape[1:]))
    segments = placed(segments) if own_segments else segments and segments[0]
    scan = scan._replace(axis=scan.axis + (place <= scan.axis))
    results = _bind(scan, x, placed(a), placed(init), segments)
    return results[: 1 + scan.total], (place,) * (1 + scan.total)


_scan_p.multiple_results = True
_scan_p.def_impl(_evaluate)
_scan_p.def_abstract_eval(_abstract)
mlir.register_lowering(_scan_p, lower)
ad.primitive_jvps[_scan_p] = _jvp
ad.primitive_transposes[_scan_p] = _transpose
batching.primitive_batchers[_scan_p] = _batch


def _times(gain: Any, array: Any) -> Any:
    return jnp.where(gain == 0, 0, gain * array)


# A primitive, as JAX would differentiate `_times` to 0 where the gain is 0.
_times_p.def_impl(_times)
_times_p.def_effectful_abstract_eval(jax.lax.max_p.abstract_eval)  # any elementwise one
mlir.register_lowering(_times_p, mlir.lower_fun(_times, multiple_results=False))
ad.defjvp(_times_p, lambda d, _, array: d * array, lambda d, gain, _: _times_p.bind(gain, d))
ad.primitive_transposes[_times_p] = lambda g, gain, array: [
    None,
    _fitted(_times_p.bind(gain, ad.instantiate_zeros(g)), array),
]
batching.defbroadcasting(_times_p)
