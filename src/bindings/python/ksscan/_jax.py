"""Scans of JAX's arrays: a primitive, with its derivatives and its batching."""

from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._derivatives import Derivatives
from ._jax_split import pieces_of, scan_pieces
from ._kind import Kind
from ._scan import RESET, SUM, Arrays, Results, Scan, rounds
from ._xla import lower

# The operands of the first two are the leaves of a `tree`, and their results those of Results.
_scan_p, _tangent_p, _times_p = (Primitive(f"ksscan_{s}") for s in ("scan", "tangent", "times"))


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

    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        return _compiled(scan, arrays, pieces_of(scan, arrays))  # type: ignore[no-any-return]


KIND = _Jax()


def _bind(scan: Scan, arrays: Arrays, pieces: int = 1) -> Results:
    """Under `vmap`, the segments may have the leading axes of x before their own."""
    if pieces > 1:
        return scan_pieces(_bind, scan, arrays, pieces)
    x, segments = arrays.x, arrays.segments
    if segments is not None and segments.ndim > 1:
        mapped = jnp.broadcast_shapes(x.shape[: segments.ndim - 1], segments.shape[:-1])
        arrays = arrays._replace(x=jnp.broadcast_to(x, (*mapped, *x.shape[len(mapped) :])))
    operands, tree = jax.tree.flatten(arrays)
    found = _scan_p.bind(*_varying_alike(operands), scan=scan, tree=tree)
    return found[0], scan.a_gradient_dtype(arrays) and found[1], found[-1] if scan.total else None


_compiled = jax.jit(_bind, static_argnums=(0, 2))


def _varying_alike(operands: list[Any]) -> list[Any]:
    """Inside `shard_map`, makes each operand vary over the devices wherever any of them does.

    JAX's own multiplication does that, and so has the transpose that sums the gradient. XLA drops it.
    """
    if len(operands) == 1 or not jax.sharding.get_abstract_mesh().manual_axes:
        return operands
    one = reduce(jnp.multiply, (jax.lax.full_like(v, 1, bool, ()) for v in operands))
    return [operand * one.astype(operand.dtype) for operand in operands]


def _evaluate(*operands: Any, scan: Scan, tree: Any) -> list[Any]:
    """A custom call runs only in compiled code, even where the user has turned `jit` off."""
    with jax.disable_jit(False):
        return jax.tree.leaves(_compiled(scan, tree.unflatten(operands), 1))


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


def _abstract(*operands: Any, scan: Scan, tree: Any) -> list[Any]:
    arrays = tree.unflatten(operands)
    x, sharding = arrays.x, _line_sharding(scan, *arrays)
    axes = list(sharding.spec)
    axes[scan.axis] = None
    whole = sharding.update(spec=jax.sharding.PartitionSpec(*axes))
    types = (
        (scan.out_shape(x), scan.dtype),
        (x.shape, scan.a_gradient_dtype(arrays)),
        (scan.total_shape(x, arrays.segments), scan.total and scan.total_dtype()),
    )
    like_x = partial(x.update, weak_type=False)
    return [
        like_x(
            shape=shape, dtype=jnp.dtype(dtype), sharding=sharding if shape == x.shape else whole
        )
        for shape, dtype in types
        if dtype
    ]


_rules = Derivatives(KIND, _bind, jax.lax.stop_gradient, _times_p.bind, conjugates=False)


def _tangents(*operands: Any, scan: Scan, tree: Any) -> list[Any]:
    """What `_tangent_p` computes. That is a primitive so that its transpose can be one kernel."""
    return jax.tree.leaves(_rules.tangents(scan, *tree.unflatten(operands)))


def _unfused(*operands: Any, scan: Scan, tree: Any) -> list[Any]:
    return jax.tree.leaves(_rules.unfused(scan, tree.unflatten(operands)))


def _jvp_of(function: Any, operands: Any, tangents: Any, **parameters: Any) -> Any:
    tangents = tuple(map(ad.instantiate_zeros, tangents))
    return jax.jvp(partial(function, **parameters), tuple(operands), tangents)


def _jvp(operands: Any, tangents: Any, *, scan: Scan, tree: Any) -> Any:
    if scan.op > RESET:
        return _jvp_of(_unfused, operands, tangents, scan=scan, tree=tree)
    results = _scan_p.bind(*operands, scan=scan, tree=tree)
    if not rounds(scan.dtype):
        return results, [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    arrays = tree.unflatten(operands)
    dx, da, dinit = (None if type(d) is ad.Zero else d for d in tree.unflatten(tangents)[:3])
    dx = jnp.zeros_like(arrays.x, scan.dtype) if dx is None else dx
    leaves, tree = jax.tree.flatten((_rules.needed(scan, arrays, results[0]), dx, da, dinit))
    tangent = _tangents if scan.op == SUM else _tangent_p.bind
    return results, tangent(*leaves, scan=scan, tree=tree)


def _fitted(gradient: Any, operand: Any) -> Any:
    """The gradient in the shape, type and sharding of its operand, or None if that needs none."""
    if not ad.is_undefined_primal(operand):
        return None
    shape = operand.aval.shape
    stretched = tuple(k for k, extent in enumerate(shape) if extent != gradient.shape[k])
    gradient = gradient if operand.aval.dtype.kind == "c" else gradient.real
    gradient = gradient.sum(stretched, keepdims=True).astype(operand.aval.dtype)
    if jax.typeof(gradient).sharding.spec == operand.aval.sharding.spec:
        return gradient
    return jax.sharding.reshard(gradient, operand.aval.sharding)


def _cotangents(scan: Scan, given: Any) -> tuple[Any, Any]:
    """Those of the result, and of the totals or None."""
    has_total = scan.total and type(given[-1]) is not ad.Zero
    return ad.instantiate_zeros(given[0]), given[-1] if has_total else None


def _transpose(cotangents: Any, *operands: Any, scan: Scan, tree: Any) -> list[Any]:
    arrays, (x, *others) = tree.unflatten(operands), operands
    if scan.op > RESET:  # which is linear in x
        pull = jax.linear_transpose(lambda g: _unfused(g, *others, scan=scan, tree=tree), x.aval)
        return [*pull(list(map(ad.instantiate_zeros, cotangents))), *[None] * len(others)]
    of_init = ad.is_undefined_primal(arrays.init)
    found = Arrays(*_rules.transpose(scan, arrays, *_cotangents(scan, cotangents), of_init))
    return [_fitted(g, v) for g, v in zip(found, arrays, strict=True) if v is not None]


def _transpose_tangent(cotangents: Any, *operands: Any, scan: Scan, tree: Any) -> list[Any]:
    primals, *tangents = tree.unflatten(operands)
    wanted = map(ad.is_undefined_primal, tangents[1:])
    found = _rules.gradients(scan, primals, *_cotangents(scan, cotangents), *wanted)
    fitted = [_fitted(g, v) for g, v in zip(found, tangents, strict=True) if v is not None]
    return [None] * (len(operands) - len(fitted)) + fitted


def _batch(operands: Any, batch_axes: Any, *, scan: Scan, tree: Any) -> tuple[Any, Any]:
    """A mapped axis is one more axis of lines. Segments that differ along it get it too."""
    size = next(v.shape[k] for v, k in zip(operands, batch_axes, strict=True) if k is not None)
    arrays, axes = tree.unflatten(operands), tree.unflatten(batch_axes)
    own_segments = axes.segments is not None or np.ndim(arrays.segments) > 1
    # Where it may, the batch axis stays where x has it, which saves a transpose.
    place = 0 if own_segments else axes.x or 0

    def placed(array: Any, axis: int | None) -> Any:
        if array is None:
            return None
        return jnp.expand_dims(array, place) if axis is None else jnp.moveaxis(array, axis, place)

    segments = placed(arrays.segments, axes.segments) if own_segments else arrays.segments
    batched = Arrays(*map(placed, arrays._replace(segments=None), axes))._replace(segments=segments)
    if axes.x is None:
        batched = batched._replace(x=jnp.broadcast_to(batched.x, (size, *arrays.x.shape)))
    results = jax.tree.leaves(_bind(scan._replace(axis=scan.axis + (place <= scan.axis)), batched))
    return results, (place,) * len(results)


def _batch_tangent(operands: Any, batch_axes: Any, **parameters: Any) -> tuple[Any, Any]:
    results = jax.vmap(partial(_tangents, **parameters), tuple(batch_axes))(*operands)
    return results, (0,) * len(results)


_scan_p.multiple_results = _tangent_p.multiple_results = True
_scan_p.def_impl(_evaluate)
_scan_p.def_abstract_eval(_abstract)
mlir.register_lowering(_scan_p, lower)
ad.primitive_jvps[_scan_p] = _jvp
ad.primitive_transposes[_scan_p] = _transpose
batching.primitive_batchers[_scan_p] = _batch

_tangent_p.def_impl(_tangents)
_tangent_p.def_abstract_eval(lambda *v, **p: jax.make_jaxpr(partial(_tangents, **p))(*v).out_avals)
mlir.register_lowering(_tangent_p, mlir.lower_fun(_tangents))
ad.primitive_jvps[_tangent_p] = partial(_jvp_of, _tangents)
ad.primitive_transposes[_tangent_p] = _transpose_tangent
batching.primitive_batchers[_tangent_p] = _batch_tangent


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
