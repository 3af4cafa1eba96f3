"""The types in which inputs, `init`, results and totals are held."""

import ksscan
import numpy as np
import pytest
import reference
from libraries import TYPES, CuPy, NumPy, PyTorch

HALVES = [dtype for dtype in TYPES if dtype.endswith("float16")]


@pytest.mark.parametrize("dtype", HALVES)
def test_16_bit_sums_are_rounded_once(library, dtype):
    x = np.full((20_000, 8), 0.01, dtype)
    sums = library.take(ksscan.cumsum(library.give(x), 0)).astype(float)
    np.testing.assert_allclose(sums, np.cumsum(x.astype(float), 0), rtol=2**-8 + 1e-5)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("segments", [None, [0, 1]])
@pytest.mark.parametrize(
    ("name", "value", "first"),
    [
        ("cumsum", 1, 4096),
        ("cumprod", 1 + 2**-7, 1.1),
        ("logcumsumexp", 0, 6),
        ("recurrence", 1, 4096),
    ],
)
def test_a_16_bit_scan_continues_token_by_token(library, dtype, segments, name, value, first):
    factors, token = [1.0] * (name == "recurrence"), np.full(1, value, dtype)
    state, given = first, library.give(token)
    for _ in range(40):
        _, state = getattr(ksscan, name)(*factors, given, init=state, total=True, segments=segments)
    _, expected = reference.scan(name, token.repeat(40), 1, 0, token.dtype, init=first)
    state = library.take(state)
    assert state.dtype == np.float32
    np.testing.assert_allclose(state, expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummin", "cummax"])
def test_out_of_another_type_holds_what_numpy_puts_there(library, name):
    if not isinstance(library, (NumPy, CuPy)):
        pytest.skip("PyTorch converts the terms, and JAX has no `out`")
    inputs = [np.array([0.5, 2.5, 0.75, 1.5]), np.array([3, 257, -2, 100], np.int16)]
    inputs += [np.array([1, 2**-24, 2**-24, 2**-24]), np.array([1, -1, 0, 2], np.int8)]
    for x in inputs:
        for dtype in ("int64", "int8", "float32", "float64", "bool"):
            expected = reference.UFUNCS[name].accumulate(x, out=np.empty(4, dtype))
            out, total = (library.give(np.empty(shape, dtype)) for shape in (4, ()))
            assert getattr(ksscan, name)(library.give(x), out=out, total=total) is out
            np.testing.assert_array_equal(library.take(out), expected, f"{x} into {dtype}")
            assert library.take(total) == expected[-1]


def test_out_and_dtype_differ_as_the_library_allows(library):
    x, out = library.give(np.array([100, 100])), library.give(np.empty(2))
    if isinstance(library, (NumPy, CuPy)):
        assert library.take(ksscan.cumsum(x, 0, "int8", out)).tolist() == [100, -56]
    elif isinstance(library, PyTorch):
        with pytest.raises(TypeError, match="out has dtype .*float64, but needs int8"):
            ksscan.cumsum(x, 0, "int8", out)
    else:
        pytest.skip("its arrays are never written")


def test_lists_keep_their_digits(library):
    time = 1700000001.5
    counts, narrow = (library.give(np.zeros((2, 1), dtype)) for dtype in ("int32", "float32"))
    for x in (counts, narrow):
        assert library.take(ksscan.cumsum(x, 1, "float64", init=[time, 0.1])).tolist() == [
            [time],
            [0.1],
        ]
    ones = library.give(np.ones(2, np.float32))
    assert library.take(ksscan.recurrence([0, time], ones, 0, "float64"))[1] == time + 1
    assert library.take(ksscan.recurrence(ones, [time, 0], 0, "float64"))[1] == time
    assert library.take(ksscan.recurrence(ones, time, 0, "float64"))[1] == 2 * time
    assert library.take(ksscan.cumsum(counts, 1, init=[2**53 + 1, 0]))[0, 0] == 2**53 + 1
    halves = library.give(np.zeros((1, 1), np.float16))
    assert library.take(ksscan.cumsum(halves, 1, init=[4097], total=True)[1]).tolist() == [4097]


def test_any_byte_but_0_is_true(library):
    x = library.give(np.array([255, 0, 2], np.uint8).view(bool))
    assert library.take(ksscan.cumsum(x)).tolist() == [1, 1, 2]
    assert library.take(ksscan.cumsum(x, dtype="float32")).tolist() == [1, 1, 2]
    assert library.take(ksscan.cummax(x)).view(np.uint8).tolist() == [1, 1, 1]


@pytest.mark.parametrize("segments", [None, [0, 2]])
def test_an_array_as_the_init_of_an_extreme_saturates(library, segments):
    x = library.give(np.array([[1, 2], [1, 2]], np.uint8))
    init = library.give(np.array([[-1], [300]] if segments else [-1, 300]))
    options = {"axis": 1, "init": init, "segments": segments}
    assert library.take(ksscan.cummax(x, **options)).tolist() == [[1, 2], [255, 255]]
    assert library.take(ksscan.cummin(x, **options)).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("name", reference.UFUNCS)
def test_longdouble(name):
    for seed in range(24):
        rng = np.random.default_rng([seed, len(name)])
        x = rng.integers(-2, 3, rng.integers(0, 5, 3)).astype(float)
        options = {"axis": seed % 3, "reverse": bool(rng.integers(2)), "total": True}
        options |= {"exclusive": bool(rng.integers(2))} if name != "offsets" else {}
        options |= {"init": 2} if rng.integers(2) else {}
        wide = "G" if seed % 2 and name in ("cumsum", "cumprod") else "g"
        expected = getattr(ksscan, name)(x, **options)
        for dtype in (wide, "d") if wide == "g" else wide:
            results = getattr(ksscan, name)(x.astype(wide), dtype=dtype, **options)
            for actual, wanted in zip(results, expected, strict=True):
                assert (actual.dtype, actual.shape) == (dtype, wanted.shape)
                np.testing.assert_allclose(actual, wanted, 1e-14, 1e-14, err_msg=f"seed {seed}")


def test_longdouble_keeps_its_digits():
    x = np.array([1, np.finfo("g").eps, np.nan], "g")
    assert ksscan.cumsum(x, skipna=True, out=x) is x
    assert x[2] - 1 == np.finfo("g").eps
    with pytest.raises(TypeError, match="has no recurrence, segments, keys"):
        ksscan.cumsum(x, segments=[0, 1, 3])
