"""Lazy scans of dask's arrays, in this process and on a local cluster."""

import cases
import ksscan
import numpy as np
import pytest
import reference
from libraries import NumPy
from test_results import draw_call

da = pytest.importorskip("dask.array")


@pytest.mark.parametrize("name", ksscan.__all__)
def test_random_calls_match_numpy_arrays(name):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        x, a, options = draw_call(rng, name, NumPy())

        def chunked(value, rng=rng):
            if not isinstance(value, np.ndarray) or value.ndim > 4:
                return value
            return da.from_array(value, [max(1, n // rng.integers(1, 4)) for n in value.shape])

        if name == "offsets" or x.ndim > 4:
            x, options = x.reshape(-1, 1), {"axis": 0, "reverse": options["reverse"]}
            a = 0.5 if name == "recurrence" else None
        arrays = [x] if a is None else [a, x]
        expected = getattr(ksscan, name)(*arrays, total=True, **options)
        lazy = {key: chunked(value) for key, value in options.items()}
        actual = getattr(ksscan, name)(*map(chunked, arrays), total=True, **lazy)
        for result, wanted in zip(actual, expected, strict=True):
            assert (result.shape, result.dtype) == (wanted.shape, wanted.dtype), seed
            reference.assert_matches(name, np.asarray(result.compute(scheduler="sync")), wanted)


def test_further_options():
    x = np.array([[1, np.nan, 3, 2, 5, 4.0]] * 2)
    for options in (
        {"skipna": True, "indices": True},
        {"keys": [0, 0, 1, 1, 1, 2], "indices": True},
    ):
        actual = ksscan.cummax(da.from_array(x, (1, 2)), 1, **options)
        np.testing.assert_array_equal(da.compute(*actual), ksscan.cummax(x, 1, **options))
    y = np.random.default_rng(0).random(5000, np.float32)
    sums = ksscan.cumsum(da.from_array(y, 700), reproducible=True).compute()
    np.testing.assert_array_equal(sums, ksscan.cumsum(y, reproducible=True))


@pytest.mark.parametrize("seed", range(8))
def test_a_recurrence_ignores_its_first_factors(seed):
    a, b, options = cases.with_bad_first_factors(seed)
    actual = ksscan.recurrence(da.from_array(a, 5), da.from_array(b, (2, 7)), **options)
    for result, wanted in zip(da.compute(*actual), ksscan.recurrence(a, b, **options), strict=True):
        np.testing.assert_allclose(result, wanted, 1e-12, 1e-12, equal_nan=False)


def test_only_the_chunks_that_are_needed_are_computed():
    seen = []

    def note(chunk):
        seen.append(chunk[0])
        return chunk

    sums = ksscan.cumsum(da.arange(8, chunks=2).map_blocks(note, meta=np.empty(0, int)))
    assert not seen
    assert (sums[3].compute(scheduler="sync"), sorted(seen)) == (6, [0, 2])


@pytest.mark.parametrize("segments", [[1, 6], [0, 5], [0, 7], [0, 5, 1, 6], [-1, 6]])
def test_bad_segments(segments):
    with pytest.raises(ValueError, match="segments must start at 0"):
        ksscan.cumsum(da.ones(6, chunks=2), segments=segments).compute()


def test_chunks_of_unknown_size():
    x = da.arange(6, chunks=2)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        ksscan.cumsum(x[x > 2])


def test_an_array_larger_than_a_worker_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    limit, count = 500_000_000, 2**27
    x = da.arange(count, chunks=2**21)
    assert x.nbytes > 2 * limit
    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": limit}
    with (
        distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster,
        distributed.Client(cluster),
    ):
        sums, total = ksscan.cumsum(x, total=True)
        right, last = da.compute((2 * sums == x * (x + 1)).all(), total)
    assert right and last == count * (count - 1) // 2
