"""Scans of JAX's arrays that are split along the scanned axis. Only totals leave a device."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from ._scan import PRODUCT, SUM, Arrays, Results, Scan, offsets_in_piece, without_first_factors


def pieces_of(scan: Scan, arrays: Arrays) -> int:
    """Into how many the lines are cut, as far as JAX tells. It is 1 if totals cannot join them."""
    x = arrays.x
    sharding: Any = jax.typeof(x).sharding if isinstance(x, jax.core.Tracer) else x.sharding
    names = jax.tree.leaves(tuple(getattr(sharding, "spec", ()))[scan.axis : scan.axis + 1])
    if not names or scan.offsets or scan.reproducible or arrays.keys is not None or x.size == 0:
        return 1
    return int(math.prod(sharding.mesh.shape[name] for name in names))


def _seeds(run: Callable[..., Results], scan: Scan, init: Any, pieces: tuple[Any, ...]) -> Any:
    """Passes the state through one piece at a time. Returns its last value, and each piece's first.

    Each piece has its totals, the products of its factors, and its totals from a state of 0, which
    stays 0 where those products overflow.
    """
    one = scan._replace(dtype=scan.total_dtype(), axis=0, total=True)

    def gathered(array: Any) -> Any:
        sharding = jax.typeof(array).sharding
        whole = sharding.update(spec=jax.P(None, *sharding.spec[1:]))
        return (jax.sharding.reshard(array, whole) if sharding.spec[0] else array)[:, None]

    def step(seed: Any, piece: Any) -> Any:
        ends, factors, from_zero = piece
        after = run(one, Arrays(ends, factors, seed))[2]
        return jnp.where((seed == 0) & ~jnp.isfinite(after), from_zero, after), seed[0]

    pieces = jax.tree.map(gathered, pieces)
    empty = jax.tree.map(lambda array: array[:0, 0], pieces)  # whose total is init or the identity
    first = run(one, Arrays(empty[0], empty[1], init))[2]
    return jax.lax.scan(step, first, pieces, reverse=scan.reverse)


def scan_pieces(run: Callable[..., Results], scan: Scan, arrays: Arrays, pieces: int) -> Results:
    """Takes the pieces as lines of their own: finds their totals, and scans from their seeds."""
    axis, shape = scan.axis, arrays.x.shape
    size = shape[axis] // pieces

    def cut(array: Any) -> Any:
        if array is None or array.shape[axis] == 1:
            return None if array is None else array[None]
        split = array.reshape(*array.shape[:axis], pieces, size, *array.shape[axis + 1 :])
        return jnp.moveaxis(split, axis, 0)

    segments, factors = arrays.segments, None
    if arrays.a is not None and arrays.init is None:
        bounds = jnp.array([0, shape[axis]]) if segments is None else segments
        is_offset = jnp.zeros(shape[axis] + 1, bool).at[bounds].set(True)
        arrays = without_first_factors(jnp, scan, arrays, is_offset)
    if segments is not None:
        begins = size * jnp.arange(pieces)[:, None]
        segments = offsets_in_piece(jnp, segments[None], begins, size, shape[axis])
    # A reproducible sum ends at exactly its seed plus its total, and so never falls between pieces.
    exact = scan.op == SUM and scan.dtype in ("float32", "float64")
    each = scan._replace(axis=axis + 1, total=True, reproducible=exact)
    local = Arrays(cut(arrays.x), cut(arrays.a), None, segments)
    if (a := local.a) is not None:
        a = a if a.shape[axis + 1] == size else a.repeat(size, axis + 1)
        products = each._replace(op=PRODUCT, dtype=scan.total_dtype())
        factors = run(products, Arrays(a, segments=segments))[2]
        factors = jnp.broadcast_to(factors, (pieces, *factors.shape[1:]))
    zeroed = local._replace(init=jnp.zeros((1,) * local.x.ndim, scan.total_dtype()))
    ends = run(each, local if a is None else zeroed)[2]
    from_zero = run(each, zeroed)[2] if scan.op == PRODUCT else ends
    init = None if arrays.init is None else arrays.init[None]
    totals, seeds = _seeds(run, scan, init, (ends, factors, from_zero))
    result = run(each._replace(total=False), local._replace(init=seeds))[0]
    return jnp.moveaxis(result, 0, axis).reshape(shape), None, totals[0] if scan.total else None
