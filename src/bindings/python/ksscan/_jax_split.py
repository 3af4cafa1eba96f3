"""Scans of JAX's arrays that are split along the scanned axis. Only totals leave a device."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from ._scan import PRODUCT, Arrays, Results, Scan, offsets_in_piece


def pieces_of(scan: Scan, arrays: Arrays) -> int:
    """Into how many the lines are cut, as far as JAX tells. It is 1 if totals cannot join them."""
    x = arrays.x
    sharding: Any = jax.typeof(x).sharding if isinstance(x, jax.core.Tracer) else x.sharding
    names = jax.tree.leaves(tuple(getattr(sharding, "spec", ()))[scan.axis : scan.axis + 1])
    if not names or scan.offsets or scan.reproducible or arrays.keys is not None or x.size == 0:
        return 1
    return int(math.prod(sharding.mesh.shape[name] for name in names))


def scan_pieces(run: Callable[..., Results], scan: Scan, arrays: Arrays, pieces: int) -> Results:
    """Takes the pieces as lines of their own: finds their totals, scans those, and scans from them."""
    axis, shape = scan.axis, arrays.x.shape
    size = shape[axis] // pieces

    def cut(array: Any) -> Any:
        if array is None or array.shape[axis] == 1:
            return None if array is None else array[None]
        split = array.reshape(*array.shape[:axis], pieces, size, *array.shape[axis + 1 :])
        return jnp.moveaxis(split, axis, 0)

    segments, factors = arrays.segments, None
    if segments is not None:
        begins = size * jnp.arange(pieces)[:, None]
        segments = offsets_in_piece(jnp, segments[None], begins, size, shape[axis])
    each = scan._replace(axis=axis + 1, total=True)
    local = Arrays(cut(arrays.x), cut(arrays.a), None, segments)
    if (a := local.a) is not None:
        a = a if a.shape[axis + 1] == size else a.repeat(size, axis + 1)
        products = each._replace(op=PRODUCT, dtype=scan.total_dtype())
        factors = run(products, Arrays(a, segments=segments))[2]
    across = scan._replace(dtype=scan.total_dtype(), axis=0, exclusive=True)
    init = None if arrays.init is None else arrays.init[None]
    seeds, _, totals = run(across, Arrays(run(each, local)[2], factors, init))
    result = run(each._replace(total=False), local._replace(init=seeds))[0]
    return jnp.moveaxis(result, 0, axis).reshape(shape), None, None if totals is None else totals[0]
