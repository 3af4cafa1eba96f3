"""Complex types, `dim`, `indices`, `skipna`, `keys`, `reproducible` and a state updated in place."""

import itertools

import ksscan
import numpy as np
import pytest
import reference
from libraries import COMPLEX, TYPES, Jax
from numpy.testing import assert_array_equal

SCANS = [name for name in ksscan.__all__ if name != "offsets"]
SHAPES = [(1, 1), (4, 9), (70, 33), (3, 9000), (700, 40)]


def draws(library, name):
    """A generator, a shape, an axis and options for each seed. JAX compiles each call."""
    for seed in range(4 if isinstance(library, Jax) else 30):
        rng = np.random.default_rng([seed, *name.encode()])
        flags = {key: bool(rng.integers(2)) for key in ("reverse", "exclusive")}
        yield rng, SHAPES[rng.integers(len(SHAPES))], int(rng.integers(2)), flags


def draw_segments(rng, length):
    return None if rng.random() < 0.5 else [0, *sorted(rng.integers(0, length + 1, 4)), length]


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "recurrence"])
def test_complex_scans(library, name):
    for rng, shape, axis, options in draws(library, name):
        dtype = np.dtype(rng.choice(COMPLEX))
        x = rng.choice([1, -1, 1j, -1j], shape).astype(dtype)
        a = rng.choice([0.5, 0.5 - 0.5j, -1j], shape[rng.integers(2) :]).astype(dtype)
        options |= {"segments": draw_segments(rng, shape[axis]), "init": rng.choice([None, 1 - 1j])}
        if rng.random() < 0.3:
            x = np.sign(x.real + 0.5).astype(rng.choice(["float32", "int8"]))
        arrays = map(library.give, [a, x][name != "recurrence" :])
        actual = getattr(ksscan, name)(*arrays, axis, dtype.name, total=True, **options)
        for result, wanted in zip(
            actual, reference.scan(name, x, a, axis, dtype, **options), strict=True
        ):
            reference.assert_matches(name, library.take(result), wanted)


def test_a_complex_number_makes_a_recurrence_complex(library):
    ones = library.give(np.ones(3, np.float32))
    h = library.take(ksscan.recurrence(1j, ones))
    assert (h.dtype, h.tolist()) == (np.complex64, [1, 1 + 1j, 1j])
    assert library.take(ksscan.recurrence(ones, 1j)).tolist() == [1j, 2j, 3j]
    assert library.take(ksscan.offsets(library.give(h.copy()))).tolist() == [0, 1, 2 + 1j, 2 + 2j]


def test_complex_numbers_that_are_aligned_as_their_parts():
    parts = np.arange(10.0)
    for x in (
        parts[1:-1].view(complex),
        parts.view(complex),
        parts[:9].reshape(3, 3)[:, :2].view(complex),
    ):
        assert_array_equal(ksscan.cumsum(x, 0), x.cumsum(0))


def test_dim_is_axis(library):
    assert library.take(ksscan.cumsum(library.give(np.ones((2, 2))), dim=0)).tolist() == [
        [1, 1],
        [2, 2],
    ]


@pytest.mark.parametrize("name", ["cummin", "cummax"])
def test_indices_name_the_latest_extreme(library, name):
    for rng, shape, axis, options in draws(library, name):
        x = rng.integers(0, 9, shape).astype(rng.choice(["float32", "int8"]))
        if x.dtype.kind == "f":
            x[rng.random(shape) < 0.01] = np.nan
        init, length = rng.choice([None, 4]), shape[axis]
        options |= {"segments": draw_segments(rng, length), "init": init}
        y, indices = getattr(ksscan, name)(library.give(x), axis, indices=True, **options)
        assert_array_equal(
            library.take(y), reference.scan(name, x, None, axis, x.dtype, **options)[0]
        )

        signed = np.moveaxis(x, axis, 0) * (sign := 1 if name == "cummax" else -1)
        expected = np.empty(signed.shape, np.int64)
        for begin, end in itertools.pairwise(options["segments"] or [0, length]):
            best = np.full(signed.shape[1], -np.inf if init is None else sign * init)
            latest = np.full(signed.shape[1], -1)
            for t in range(begin, end)[:: -1 if options["reverse"] else 1]:
                before, wins = latest, (signed[t] >= best) | np.isnan(signed[t])
                best, latest = np.where(wins, signed[t], best), np.where(wins, t, latest)
                expected[t] = before if options["exclusive"] else latest
        assert_array_equal(library.take(indices), np.moveaxis(expected, 0, axis), strict=True)


def test_indices_of_a_scan_in_place_with_totals():
    x = np.array([1, 3, 2, 3])
    y, indices, total = ksscan.cummax(x, out=x, indices=True, total=True)
    assert (y is x, x.tolist(), indices.tolist(), total) == (True, [1, 3, 3, 3], [0, 1, 1, 3], 3)


def test_skipna(library):
    x = np.array([np.nan, 2, np.nan, 3, 1], np.float32)
    expected = {
        "cumsum": np.nancumsum(x),
        "cumprod": np.nancumprod(x),
        "offsets": [0, 0, 2, 2, 5, 6],
    }
    expected |= {"cummax": [-np.inf, 2, 2, 3, 3], "cummin": [np.inf, 2, 2, 2, 1]}
    for name, values in expected.items():
        actual = library.take(getattr(ksscan, name)(library.give(x), skipna=True))
        assert_array_equal(actual, np.array(values, np.float32), strict=True)
    assert library.take(ksscan.logcumsumexp(library.give(x), skipna=True))[:3].tolist() == [
        -np.inf,
        2,
        2,
    ]
    a = library.give(np.array([2, 2, 2, np.nan, 2], np.float32))
    assert library.take(ksscan.recurrence(a, library.give(x), skipna=True)).tolist() == [
        0,
        2,
        2,
        2,
        5,
    ]
    assert library.take(ksscan.cumsum(library.give(np.ones(2, int)), skipna=True)).tolist() == [
        1,
        2,
    ]


def test_a_skipped_nan_gets_no_gradient(framework):
    x = np.array([2, np.nan, 3])
    (gradient,) = framework.vjp(lambda y: ksscan.cumprod(y, skipna=True), [x], np.ones(3))
    assert gradient.tolist() == [5, 0, 2]


@pytest.mark.parametrize("name", SCANS)
def test_keys_restart_each_line(library, name):
    for rng, shape, axis, options in draws(library, name):
        types = ["float32", "float64", "float16"] + ["int32", "uint64"] * (
            name in ("cumsum", "cummax")
        )
        dtype = np.dtype(rng.choice(types))
        x = rng.choice([1, 2] if dtype.kind == "u" else [1, -1], shape).astype(dtype)
        a = rng.choice([0.5, -0.25], shape).astype(dtype) if name == "recurrence" else None
        shared = rng.random() < 0.4
        keys = (rng.random(shape[axis] if shared else shape) < 0.1).cumsum(
            0 if shared else axis
        ) % 3
        keys = keys.astype(rng.choice(["bool", "int8", "int64"]))
        arrays = [library.give(each) for each in (a, x) if each is not None]
        actual = library.take(
            getattr(ksscan, name)(*arrays, axis, dtype.name, keys=library.give(keys), **options)
        )
        for k in rng.integers(shape[1 - axis], size=3):
            own = keys if shared else keys.take(k, 1 - axis)
            cuts = [0, *(np.flatnonzero(own[1:] != own[:-1]) + 1), len(own)]
            factors = None if a is None else a.take(k, 1 - axis)
            line, _ = reference.scan(
                name, x.take(k, 1 - axis), factors, 0, dtype, segments=cuts, **options
            )
            reference.assert_matches(name, actual.take(k, 1 - axis), line)


@pytest.mark.parametrize("name", SCANS)
def test_keys_have_the_gradients_of_segments(framework, name):
    *arrays, g = np.random.default_rng(0).normal(size=(2 + (name == "recurrence"), 2, 6))
    actual, expected = (
        framework.vjp(lambda *v, o=options: getattr(ksscan, name)(*v, 1, **o), arrays, g)
        for options in ({"keys": [7, 7, 3, 7, 7, 7]}, {"segments": [0, 2, 3, 6]})
    )
    np.testing.assert_allclose(actual, expected, 1e-12)


def bracketed_sum(x):
    """As docs/accuracy.md defines it."""
    if len(x) <= 1:
        return x.copy()
    piece = max(size for size in (1, 2, 4, 8, 16, 256, 4096, 65536) if size < len(x))
    sums = [bracketed_sum(x[begin : begin + piece]) for begin in range(0, len(x), piece)]
    for k in range(1, len(sums)):
        sums[k] = sums[k - 1][-1] + sums[k]
    return np.concatenate(sums)


@pytest.mark.parametrize("dtype", [dtype for dtype in TYPES if "float" in dtype])
def test_reproducible_sums_have_the_fixed_bits(library, dtype):
    x = np.random.default_rng(0).normal(size=(9000, 3)).astype(dtype)
    wide = x.astype(np.float64 if dtype == "float64" else np.float32)
    cuts = [0, 700, 700, 9000]
    whole = bracketed_sum(wide).astype(dtype)
    parts = np.concatenate([bracketed_sum(wide[:700]), bracketed_sum(wide[700:])]).astype(dtype)
    for name, value in [("", None), ("segments", cuts), ("keys", np.arange(9000) < 700)]:
        options = {name: library.give(np.array(value))} if name else {}
        expected = parts if options else whole
        columns = ksscan.cumsum(library.give(x), 0, reproducible=True, **options)
        rows = ksscan.cumsum(library.give(x.T.copy()), 1, reproducible=True, **options)
        assert_array_equal(library.take(columns), expected)
        assert_array_equal(library.take(rows).T, expected)


@pytest.mark.parametrize("shape", [(1, 500), (3000, 2), (300_000, 1)])
@pytest.mark.parametrize("segmented", [False, True])
def test_a_state_is_updated_in_place(library, shape, segmented):
    if not library.mutable:
        pytest.skip("its arrays are never written")
    b = np.random.default_rng(0).integers(0, 5, (2, *shape)).astype(np.float32)
    segments = [0, 0, shape[0] // 2, shape[0]] if segmented else None
    expected = np.ones((3, shape[1]) if segmented else shape[1], np.float32)
    state = library.give(expected.copy())
    for step in b:
        h = ksscan.recurrence(
            1.0, library.give(step), 0, init=state, total=state, segments=segments
        )
        wanted, expected = reference.scan(
            "cumsum", step, None, 0, b.dtype, init=expected, segments=segments
        )
        assert_array_equal(library.take(h), wanted)
        assert_array_equal(library.take(state), expected)
