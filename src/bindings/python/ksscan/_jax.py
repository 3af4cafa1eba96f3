"""Scans of JAX's arrays: a primitive, with its derivatives and its batching."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.dispatch import prim_requires_devices_during_lowering
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._derivatives import Derivatives
from ._scan import Scan, is_real
from ._xla import TYPE_NAMES, Present, lower, result_types, spread

NAME = "JAX"
MUTABLE = False
HAS_DEVICES = False
xp: Any = jnp

_NAMES = {jnp.dtype(name): name for name in TYPE_NAMES}


def owns(value: Any) -> bool:
    return isinstance(value, jax.Array)


def refuses(value: Any) -> bool:
    """As everywhere in JAX, NumPy's arrays are welcome."""
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def asarray(value: Any, like: Any, dtype: str | None) -> Any:
    return jnp.asarray(value, dtype)


def type_name(dtype: Any) -> str | None:
    try:
        return _NAMES.get(jax.dtypes.canonicalize_dtype(dtype))
    except (TypeError, ValueError):
        return None


def promoted(a: Any, b: Any) -> Any:
    return jnp.result_type(a, b)


def run(
    scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
) -> tuple[Any, Any]:
    return _compiled(scan, x, a, init, segments)  # type: ignore[no-any-return]


def _bind(scan: Scan, x: Any, a: Any, init: Any, segments: Any) -> tuple[Any, Any]:
    arrays = x, a, init, segments
    operands = _varying_alike([array for array in arrays if array is not None])
    results = _primitive().bind(*operands, scan=scan, present=tuple(v is not None for v in arrays))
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


def _abstract(*operands: Any, scan: Scan, present: Present) -> list[Any]:
    x, _, _, segments = spread(operands, present)
    axes = list(x.sharding.spec)
    axes[scan.axis] = None
    gathered = x.sharding.update(spec=jax.sharding.PartitionSpec(*axes))
    return [
        x.update(
            shape=result.shape,
            dtype=result.dtype,
            weak_type=False,
            sharding=x.sharding if result.shape == x.shape else gathered,
        )
        for result in result_types(scan, x, segments)
    ]


_rules = Derivatives(jnp, _bind, lambda array, dtype: array.astype(dtype), jax.nn.sigmoid)


def _jvp(operands: Any, tangents: Any, *, scan: Scan, present: Present) -> tuple[Any, Any]:
    results = _primitive().bind(*operands, scan=scan, present=present)
    if not is_real(scan.dtype):
        return results, [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    primals = tuple(spread(operands, present))
    dx, da, dinit, _ = (None if type(d) is ad.Zero else d for d in spread(tangents, present))
    if dx is None:
        dx = jnp.zeros_like(primals[0], scan.dtype)
    return results, _rules.tangents(scan, primals, dx, da, dinit)[: len(results)]


def _transpose(cotangents: Any, *operands: Any, scan: Scan, present: Present) -> list[Any]:
    x, a, init, segments = spread(operands, present)
    g = ad.instantiate_zeros(cotangents[0])
    gtotal = cotangents[1] if scan.total and type(cotangents[1]) is not ad.Zero else None
    gx, ginit = _rules.transpose(scan, a, segments, g, gtotal, ad.is_undefined_primal(init))

    def fitted(gradient: Any, operand: Any) -> Any:
        if not ad.is_undefined_primal(operand):
            return None
        shape = operand.aval.shape
        stretched = tuple(k for k, extent in enumerate(shape) if extent != gradient.shape[k])
        gradient = gradient.sum(stretched, keepdims=True).astype(operand.aval.dtype)
        if jax.typeof(gradient).sharding.spec == operand.aval.sharding.spec:
            return gradient
        return jax.sharding.reshard(gradient, operand.aval.sharding)

    gradients = fitted(gx, x), None, fitted(ginit, init), None
    return [gradient for gradient, has in zip(gradients, present, strict=True) if has]


def _batch(operands: Any, batch_axes: Any, *, scan: Scan, present: Present) -> tuple[Any, Any]:
    """A mapped axis is one more axis of lines, unless each entry has its own segments."""
    pairs = list(zip(operands, batch_axes, strict=True))
    if present[3] and batch_axes[-1] is not None:

        def entry(mapped: list[Any]) -> Any:
            arrays = (v if m is None else m for v, m in zip(operands, mapped, strict=True))
            return _primitive().bind(*arrays, scan=scan, present=present)

        leading = [None if axis is None else jnp.moveaxis(v, axis, 0) for v, axis in pairs]
        return jax.lax.map(entry, leading), (0,) * (1 + scan.total)

    # The batch axis stays where x has it, which saves a transpose.
    place = batch_axes[0] or 0
    size = next(v.shape[axis] for v, axis in pairs if axis is not None)
    segments = pairs.pop()[0] if present[3] else None
    placed = [
        jnp.expand_dims(v, place) if axis is None else jnp.moveaxis(v, axis, place)
        for v, axis in pairs
    ]
    x, a, init = spread(placed, present[:3])
    if batch_axes[0] is None:
        x = jnp.broadcast_to(x, (size, *x.shape[1:]))
    results = _bind(scan._replace(axis=scan.axis + (place <= scan.axis)), x, a, init, segments)
    return results[: 1 + scan.total], (place,) * (1 + scan.total)


def _define(name: str) -> Primitive:
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(_evaluate)
    primitive.def_abstract_eval(_abstract)
    mlir.register_lowering(primitive, lower)
    ad.primitive_jvps[primitive] = _jvp
    ad.primitive_transposes[primitive] = _transpose
    batching.primitive_batchers[primitive] = _batch
    return primitive


_scan_p, _local_scan_p = _define("ksscan_scan"), _define("ksscan_local_scan")
prim_requires_devices_during_lowering.add(_scan_p)  # as `custom_partitioning` does


def _primitive() -> Primitive:
    """Inside `shard_map` nothing is partitioned, so a scan can be lowered without devices."""
    return _local_scan_p if jax.sharding.get_abstract_mesh().manual_axes else _scan_p
