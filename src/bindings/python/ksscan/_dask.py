"""Lazy scans of dask's arrays. Each chunk is scanned once, from the totals of the one before."""

import itertools
import operator
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _numpy
from ._containers import is_plain_numpy
from ._scan import Arrays, Results, Scan, offsets_in_piece, resized, without_first_factors


def _scan_chunk(
    scan: Scan, begin: int, length: int, first: bool, seeded: bool, *given: Any
) -> Results:
    arrays = Arrays(*given)
    kind, size = _numpy.KIND, arrays.x.shape[scan.axis]
    for chunk in given:
        if chunk is not None and not kind.owns(chunk):
            raise TypeError(f"ksscan: a chunk is a {type(chunk).__name__}, not a plain array")
    if arrays.segments is not None:
        if arrays.a is not None and not seeded and not np.isfinite(arrays.a).all():
            is_offset = np.zeros(size + 3, bool)  # its ends take the offsets of other chunks
            is_offset[offsets_in_piece(np, arrays.segments, begin - 1, size + 2, length)] = True
            arrays = without_first_factors(np, scan, arrays, is_offset[1:-1])
        segments = offsets_in_piece(kind.xp, arrays.segments, begin, size, length)
        arrays = arrays._replace(segments=segments)
    result, _, totals = kind.run(scan._replace(total=arrays.keys is None), arrays)
    if scan.offsets and not first:  # the chunk before has the shared end
        result = scan.without_seed(result)
    return result, None, totals


class _Dask(_numpy.NumPyLike):
    NAME = "dask"
    xp = dask.array
    MUTABLE = HAS_DEVICES = False
    TAKES_NUMPY = True

    def owns(self, value: Any) -> bool:
        return isinstance(value, dask.array.Array) and is_plain_numpy(value._meta)

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        return dask.array.asarray(np.asarray(value, dtype))

    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        x, axis = arrays.x, scan.axis
        if np.isnan(x.shape).any():
            raise ValueError("ksscan: the chunks' sizes are unknown. Call compute_chunk_sizes()")
        if arrays.keys is not None or scan.reproducible:  # no total can continue these
            x = x.rechunk({axis: -1})
        ends = resized(x.chunks, axis, scan.total_shape(x, arrays.segments)[axis : axis + 1])

        def like(array: Any, chunks: Any) -> Any:
            if array is None:
                return None
            pairs = zip(array.shape, chunks, strict=True)
            return array.rechunk([-1 if extent == 1 else sizes for extent, sizes in pairs])

        def key(v: Any, index: tuple[int, ...]) -> Any:
            return None if v is None else (v.name, *map(operator.mod, index, v.numblocks))

        a, keys = like(arrays.a, x.chunks), like(arrays.keys, x.chunks)
        init, segments = like(arrays.init, ends), like(arrays.segments, [-1])
        inputs = [each for each in (x, a, init, segments, keys) if each is not None]
        token = tokenize(scan, x, a, init, segments, keys)
        both, results, totals = (f"ksscan-{part}-{token}" for part in ("scan", "result", "total"))
        begins, tasks = [0, *itertools.accumulate(x.chunks[axis])], dict[Any, Any]()
        order, seeded = sorted(range(x.numblocks[axis]), reverse=scan.reverse), init is not None
        for line in np.ndindex(*resized(x.numblocks, axis, 1)):
            carry = key(init, line)
            for k in order:
                index = resized(line, axis, k)
                step = partial(_scan_chunk, scan, begins[k], begins[-1], k == order[0], seeded)
                chunks = key(x, index), key(a, index), carry, key(segments, (0,)), key(keys, index)
                carry = (totals, *line) if k == order[-1] else (f"ksscan-carry-{token}", *index)
                tasks[both, *index] = step, *chunks
                tasks[results, *index] = operator.getitem, (both, *index), 0
                tasks[carry] = operator.getitem, (both, *index), 2

        graph = HighLevelGraph.from_collections(results, tasks, inputs)
        sizes = tuple(n + (scan.offsets and k == order[0]) for k, n in enumerate(x.chunks[axis]))
        result = dask.array.Array(graph, results, resized(x.chunks, axis, sizes), scan.dtype)
        graph = HighLevelGraph.from_collections(totals, tasks, inputs)
        return result, None, dask.array.Array(graph, totals, ends, scan.total_dtype())


KIND = _Dask()
