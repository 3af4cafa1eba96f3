"""Every function against NumPy, in every library, on seeded random calls."""

import math
from itertools import pairwise
from typing import Any

import ksscan
import numpy as np
import pytest
import reference
from libraries import TYPES, Jax, NumPy
from reference import is_real

SHAPES = [(), (0,), (1,), (7,), (3, 0), (0, 0, 2), (33, 5), (2, 3, 4), (130, 3, 17), (3, 2500)]
SHAPES += [(1030, 24), (2, 1, 3, 2, 1, 2, 2, 3, 2, 2, 2), (70001,), (2, 40000), (9000, 16)]


def values(rng, name, shape, dtype):
    """Sums and products of these are exact in float32, and other types hold them."""
    dtype = np.dtype(dtype)
    if name == "cumprod":
        drawn = rng.choice([1, -1, 3] if dtype.kind in "iu" else [1, -1], shape)
        return np.asarray(drawn * (rng.random(shape) > 0.5 / max(math.prod(shape), 2))).astype(
            dtype
        )
    drawn = rng.integers(0 if dtype.kind in "ub" else -3, 5, shape)
    return np.asarray(drawn / 4 if is_real(dtype) else drawn).astype(dtype)


def scattered(rng, array, library):
    """The same values, with the axes in any order in memory, and with gaps and reversals."""
    if array.ndim == 0 or rng.random() < 0.3:
        return array.copy()
    choices = [1, 1, 1, 2, -1] if library.negative_strides else [1, 1, 1, 2]
    steps, order = rng.choice(choices, array.ndim), rng.permutation(array.ndim)
    padded = np.array(array.shape) * abs(steps) + (rng.random(array.ndim) < 0.2)
    memory = np.ones(padded[order], array.dtype).transpose(np.argsort(order))
    view = memory[tuple(slice(None, None, step) for step in steps)]
    view = view[tuple(map(slice, array.shape))]
    view[...] = array
    return view


def stretchable(rng, shape):
    """A shape that broadcasts to this one."""
    return tuple(1 if rng.random() < 0.3 else n for n in shape)[rng.choice([0, 0, 1]) :]


def draw_call(rng, name, library):
    """The input, the factors of a recurrence, and the keywords."""
    shape = SHAPES[rng.integers(len(SHAPES) - 3 * (rng.random() < 0.7))]
    x = values(rng, name, shape, rng.choice(TYPES))
    reals = [dtype for dtype in TYPES if is_real(dtype)]
    a: Any = None
    if name == "recurrence":
        a_type = rng.choice([x.dtype.name, "float32"] if x.dtype.name in reals else ["float64"])
        a = np.asarray(rng.integers(-4, 5, stretchable(rng, shape)) / 4).astype(a_type)
        # The libraries differ on the type of a product with an array of rank 0.
        a = 0.75 if rng.random() < 0.2 or a.ndim == 0 else a

    options: dict[str, Any] = {"reverse": bool(rng.integers(2))}
    if shape and rng.random() < 0.9:
        options["axis"] = int(rng.integers(-len(shape), len(shape)))
    if rng.random() < 0.4:
        fits_all = is_real(x.dtype) or name in ("logcumsumexp", "recurrence")
        options["dtype"] = str(rng.choice(reals if fits_all else TYPES[name == "offsets" :]))
    dtype = np.dtype(
        options.get("dtype") or reference.default_dtype(name, x, a, library.unsigned_sums)
    )
    if name == "cumprod" and is_real(dtype) and not is_real(x.dtype):
        x = np.asarray(x != 0).astype(x.dtype)
    if is_real(dtype) and x.dtype.kind == "u":
        x = np.asarray(np.minimum(x, 4)).astype(x.dtype)

    ends = list(shape if "axis" in options else [x.size])
    length = ends.pop(axis := options.get("axis", 0) % len(ends))
    if name != "offsets":
        options["exclusive"] = bool(rng.integers(2))
        if rng.random() < 0.4:
            inner = np.sort(rng.integers(0, length + 1, rng.choice([0, 3, 40])))
            options["segments"] = np.array([0, *inner, length], rng.choice(["int32", "int64"]))
            ends.insert(axis, len(inner) + 1)
    if rng.random() < 0.5:
        init_type = rng.choice([dtype.name, "int8"])
        init = values(rng, name, stretchable(rng, ends), init_type)
        options["init"] = 1 if rng.random() < 0.3 else abs(init)[...] if init.ndim else init
    return x, a, options


def check_random_call(library, name, seed):
    rng = np.random.default_rng(seed)
    x, a, options = draw_call(rng, name, library)
    dtype = np.dtype(
        options.get("dtype") or reference.default_dtype(name, x, a, library.unsigned_sums)
    )
    plain = {key: value for key, value in options.items() if key not in ("axis", "dtype")}
    if "axis" in options:
        expected = reference.scan(name, x, a, options["axis"] % x.ndim, dtype, **plain)
    else:
        flat_a = a if a is None else np.broadcast_to(a, x.shape).ravel()
        expected = reference.scan(name, x.ravel(), flat_a, 0, dtype, **plain)

    if name == "offsets" and not is_real(dtype):
        flat = x if "axis" in options else x.ravel()
        exact, _ = reference.scan(name, flat, a, options.get("axis", 0), np.dtype(int), **plain)
        if (exact != expected[0]).any():
            return  # they do not fit, which is an error

    def give(value):
        is_array = isinstance(value, np.ndarray)
        return library.give(scattered(rng, value, library)) if is_array else value

    arrays = [give(x)] if a is None else [give(a), give(x)]
    options = {key: give(value) for key, value in options.items()}
    outputs = rng.choice(["new", "pair", "given", "in place"][: 4 if library.mutable else 2])
    if outputs == "given":
        options["out"], options["total"] = (give(np.ones_like(each)) for each in expected)
    elif outputs == "in place" and (x.shape, x.dtype) == (expected[0].shape, dtype):
        options["out"] = arrays[-1]
    elif outputs == "pair":
        options["total"] = True

    actual = getattr(ksscan, name)(*arrays, **options)
    if "out" in options:
        assert actual is options["out"]
    if options.get("out") is not arrays[-1]:
        np.testing.assert_array_equal(library.take(arrays[-1]), x)
    results = actual if outputs == "pair" else (actual, options.get("total"))
    for result, wanted in zip(results, expected, strict=True):
        if result is not None:
            reference.assert_matches(name, library.take(result), wanted)


@pytest.mark.parametrize("name", ksscan.__all__)
def test_random_calls(library, name):
    # JAX compiles each call.
    for seed in range({NumPy: 400, Jax: 25}.get(type(library), 150)):
        try:
            check_random_call(library, name, seed)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise


@pytest.mark.parametrize("given", TYPES)
def test_each_pair_of_types_converts_as_numpy_does(given):
    x = np.array([[3, 0, 100], [1, 120, 2]]).astype(given)
    for dtype in TYPES:
        expected = np.cumsum(x.astype(dtype), 1, float if is_real(dtype) else dtype)
        reference.assert_matches("cumsum", ksscan.cumsum(x, 1, dtype), expected.astype(dtype))


@pytest.mark.parametrize("dtype", [dtype for dtype in TYPES if "int" in dtype])
def test_integers_use_their_whole_range(library, dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, 300, dtype, endpoint=True)
    for name in ("cumsum", "cummin", "cummax"):
        for segments in (None, [0, 100, 100, 300]):
            wide = reference.default_dtype(name, x, None, library.unsigned_sums)
            expected, _ = reference.scan(name, x, None, 0, wide, exclusive=True, segments=segments)
            actual = getattr(ksscan, name)(library.give(x), exclusive=True, segments=segments)
            reference.assert_matches(name, library.take(actual), expected)


def test_special_values(library):
    def run(function, *arrays, **options):
        given = (library.give(np.array(array, np.float32)) for array in arrays)
        return library.take(function(*given, **options))

    nan, inf = np.nan, np.inf
    np.testing.assert_array_equal(run(ksscan.cummax, [1, nan, 3]), [1, nan, nan])
    np.testing.assert_array_equal(run(ksscan.logcumsumexp, [-inf, -inf, 1e4]), [-inf, -inf, 1e4])
    np.testing.assert_array_equal(run(ksscan.recurrence, [nan, 2], [1, 1]), [1, 3])
    np.testing.assert_array_equal(run(ksscan.cumsum, [1.9, -2.9], dtype="int32"), [1, -1])
    assert np.signbit(run(ksscan.cumsum, [-0.0, -0.0])).all()


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("segments", [None, [0, 0, 3000, 3001, 9000, 9000]])
def test_a_recurrence_ignores_its_first_factor(library, reverse, segments):
    for dtype, axis in [("float32", 0), ("float32", 1), ("float64", 1), ("float16", 1)]:
        a, b = np.full((2, 3, 9000), 0.5, dtype)
        options = {"reverse": reverse, "exclusive": True, "segments": segments}
        a, b = (np.ascontiguousarray(np.moveaxis(each, 1, axis)) for each in (a, b))
        expected = reference.scan("recurrence", b, a, axis, b.dtype, **options)
        bounds = np.unique(segments or [0, 9000])
        np.moveaxis(a, axis, 0)[bounds[1:] - 1 if reverse else bounds[:-1]] = np.nan, np.inf, 2
        actual = ksscan.recurrence(library.give(a), library.give(b), axis, total=True, **options)
        for result, wanted in zip(actual, expected, strict=True):
            reference.assert_matches("recurrence", library.take(result), wanted)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1_000_003,), 0), ((3, 70_001), 1), ((70_001, 3), 0), ((5000, 67), 0), ((3000, 47), 1)],
)
def test_a_sum_of_weights_never_falls(library, dtype, shape, axis):
    """And a weight of 0 repeats the sum, so that a search never picks it."""
    rng = np.random.default_rng(0)
    weights = (rng.random(shape) ** 8 * (rng.random(shape) < 0.5)).astype(dtype)
    length, given = shape[axis], library.give(weights)
    cuts = [0, *np.sort(rng.integers(0, length, 5)).tolist(), length]
    seeded: dict[str, Any] = {"reverse": True, "init": 0.3}
    calls: list[dict[str, Any]] = [{}, seeded, {"exclusive": True}, {"segments": cuts}]
    for options in [*calls, seeded | {"segments": cuts}]:
        sums = library.take(ksscan.cumsum(given, axis, **options))
        expected, _ = reference.scan("cumsum", weights, None, axis, weights.dtype, **options)
        np.testing.assert_allclose(sums, expected, 1e-5 if dtype == "float32" else 1e-11)
        for begin, end in pairwise(options.get("segments", [0, length])):
            order = slice(None, None, -1 if options.get("reverse") else 1)
            y, x = (np.moveaxis(each, axis, 0)[begin:end][order] for each in (sums, weights))
            steps, added = np.diff(y, axis=0), x[:-1] if options.get("exclusive") else x[1:]
            assert (steps >= 0).all() and not steps[added == 0].any(), options


def test_b_broadcasts_with_a(library):
    a, b = library.give(np.array([[0.5], [2.0]])), library.give(np.ones(3))
    assert library.take(ksscan.recurrence(a, b, 1)).tolist() == [[1, 1.5, 1.75], [1, 3, 7]]
    h = library.take(ksscan.recurrence(library.give(np.full(3, 2, np.float32)), 1.0))
    assert (h.dtype, h.tolist()) == (np.float32, [1, 3, 7])


def test_whatever_numpy_takes():
    records = np.zeros(3, [("tag", "u1"), ("value", "<i4")])
    records["value"] = 1, 2, 3
    read_only = np.broadcast_to(np.int8(2), 3)
    for x in ([[1, 2], [3, 4]], 2.5, np.float32(2), records["value"], read_only, range(4)):
        np.testing.assert_array_equal(ksscan.cumsum(x), np.cumsum(x), strict=True)
    assert ksscan.cumsum(np.ones((2, 2)).view(np.matrix)).tolist() == [1, 2, 3, 4]
    assert ksscan.cumsum(np.array([1, 2], ">f4"), np.int8(0)).tolist() == [1, 3]
    assert ksscan.cumsum(np.ones((3, 4), order="F"), 0).flags.f_contiguous
