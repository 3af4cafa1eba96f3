"""A prefix sum with the default types of `jnp.cumsum`. The package `ksscan` has all the scans.

Importing this registers the XLA custom call `ksscan_scan`.
"""

import jax
import jax.numpy as jnp
import ksscan
import ksscan._xla
from jax.typing import ArrayLike

__all__ = ["cumsum"]


def cumsum(x: ArrayLike, axis: int | None = None, *, reverse: bool = False) -> jax.Array:
    """Returns the running sum of `x` along `axis`, or of the flattened `x` without one.

    The result has the type of `x`, except that booleans are counted as integers. Integers wrap,
    and 16-bit floats accumulate in float32. With `reverse`, each line is summed from its end.
    """
    array = jnp.asarray(x)
    rank = max(array.ndim, 1)
    if axis is not None and not -rank <= axis < rank:
        raise ValueError(f"ksscan_jax.cumsum: axis {axis} is out of range for shape {array.shape}")
    return ksscan.cumsum(array, axis, int if array.dtype == bool else array.dtype, reverse=reverse)
