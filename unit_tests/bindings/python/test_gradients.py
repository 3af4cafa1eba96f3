"""Derivatives at the ends of the types' ranges and on long lines, in PyTorch and JAX."""

import ksscan
import numpy as np
import pytest
from libraries import TYPES
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize("length", [8_000_000, pytest.param(2**25, marks=pytest.mark.slow)])
def test_a_long_logcumsumexp(framework, length):
    g = np.zeros(length, np.float32)
    g[-1] = 1
    (gradient,) = framework.vjp(ksscan.logcumsumexp, [np.zeros_like(g)], g)
    # The result, which the gradient reads, is rounded to 1e-6, and may be a few such steps off.
    assert_allclose([gradient.min(), gradient.max()], 1 / length, 1e-5)


@pytest.mark.parametrize(("first", "last"), [(-14, -14), (0, 0.001), (-50, 50), (1e30, 1e30)])
def test_logcumsumexp_in_both_modes(framework, first, last):
    x = np.linspace(first, last, 1_000_000, dtype=np.float32)
    weights, v = np.exp(x - np.float64(x[-1])), np.random.default_rng(0).random(x.size, np.float32)
    sums = weights.cumsum()

    def by_keys(y):  # whose gradient does not read the result, which near 1e30 has no digits left
        return ksscan.logcumsumexp(y, keys=[0])

    (gradient,) = framework.vjp(ksscan.logcumsumexp if last < 1e30 else by_keys, [x], v)
    assert_allclose(gradient, weights * (v / sums)[::-1].cumsum()[::-1], 5e-5)
    assert_allclose(
        framework.jvp(ksscan.logcumsumexp, [x], [v]), (weights * v).cumsum() / sums, 2e-5
    )


@pytest.mark.parametrize("dtype", [dtype for dtype in TYPES if dtype.endswith("float16")])
@pytest.mark.parametrize("centre", [0, 100, -1000])
def test_a_16_bit_logcumsumexp_has_a_gradient_that_is_rounded_once(framework, dtype, centre):
    rng = np.random.default_rng(abs(centre))
    x, g = rng.normal(centre, 1, (3, 2000)).astype(dtype), rng.random((3, 2000)).astype(dtype)
    (gradient,) = framework.vjp(lambda y: ksscan.logcumsumexp(y, 1), [x], g)
    weights = np.exp(x.astype(float) - centre)
    expected = weights * (g.astype(float) / weights.cumsum(1))[:, ::-1].cumsum(1)[:, ::-1]
    assert_allclose(gradient.astype(float), expected, 2**-7 if dtype == "bfloat16" else 2e-3, 1e-7)


@pytest.mark.parametrize("length", [40, 3000, 400_000])
@pytest.mark.parametrize("bits", [-1900, 1900])
def test_factors_whose_product_leaves_the_range_of_double(framework, length, bits):
    """The states stay within it, as they start at its other end."""
    rng = np.random.default_rng(length)
    steps = np.zeros(length, int)
    steps[length // 3 + rng.choice(min(length // 2, 500), 19, replace=False)] = bits // 19
    a, first = np.ldexp(1.0, steps), np.zeros(length)
    first[0] = 2.0 ** (-bits // 2)
    expected = np.ldexp(first[0], steps.cumsum())

    def scan(b):
        return ksscan.recurrence(framework.give(np.append(1, a[:0:-1])), b)

    assert_array_equal(framework.vjp(scan, [first], first[::-1].copy())[0], expected[::-1])
    a[0] = 2.0 ** (-bits // 2)
    tangent = framework.jvp(ksscan.cumprod, [a], [first])
    assert_array_equal(tangent, expected)


def test_logcumsumexp_passes_nothing_to_minus_infinity(framework):
    (gradient,) = framework.vjp(ksscan.logcumsumexp, [floats(-inf, -inf, 0, 0)], floats(0, 0, 0, 1))
    assert gradient.tolist() == [0, 0, 0.5, 0.5]


def test_a_float32_decay_of_a_float16_recurrence(framework):
    def total(a):
        return (10 * (1 - a ** np.arange(1, 1001)) / (1 - a)).sum()

    def scan(a, b):
        return ksscan.recurrence(a, b, dtype="float16")

    b = np.full(1000, 10, np.float16)
    of_a, of_b = framework.vjp(scan, [np.array(0.99, np.float32), b], np.ones_like(b))
    assert_allclose(of_a, (total(0.99 + 1e-7) - total(0.99 - 1e-7)) / 2e-7, 1e-4)
    assert_allclose(of_b, (1 - 0.99 ** np.arange(1000, 0, -1)) / 0.01, 6e-4)


@pytest.mark.parametrize(
    ("dtype", "count"), [("float32", 60), ("float32", 9000), ("float64", 9000)]
)
def test_products_that_overflow_behind_a_zero(framework, dtype, count):
    x = np.array([2, 3, 0, *[7] * count, 0, *[-7] * count], dtype)
    (gradient,) = framework.vjp(ksscan.cumprod, [x], np.ones_like(x))
    assert_array_equal(gradient, [4, 2, inf, *[0] * (2 * count + 1)])
    tangent = framework.jvp(ksscan.cumprod, [x], [np.ones_like(x)])
    assert_array_equal(tangent[[0, 1, 2, 3, count + 2]], [1, 5, 6, 42, inf])
    assert not tangent[count + 3 :].any()


@pytest.mark.parametrize("name", ["cummin", "cummax"])
@pytest.mark.parametrize("segments", [None, [0, 2000, 2000, 7001, 9000]])
def test_an_extreme_gets_only_its_own_gradients(framework, name, segments):
    rng = np.random.default_rng(0)
    sign = 1 if name == "cummax" else -1
    x = (sign * rng.normal(0.3, 1, 9000).cumsum().round()).astype(np.float32)
    g = rng.choice(floats(1, 2, inf, -inf, nan), x.size, p=[0.5, 0.47, 0.01, 0.01, 0.01])
    sources = np.arange(x.size)
    for t in range(1, x.size):
        if t not in (segments or ()) and sign * x[t] < sign * x[sources[t - 1]]:
            sources[t] = sources[t - 1]

    def scan(y):
        return getattr(ksscan, name)(y, segments=segments)

    assert_array_equal(framework.vjp(scan, [x], g)[0], np.bincount(sources, g, x.size))
    assert_array_equal(framework.jvp(scan, [x], [g]), g[sources])


def test_a_recurrence_ignores_only_its_first_factor(framework):
    b, ones = floats(3, 1, 1), floats(1, 1, 1)
    of_a, of_b = framework.vjp(ksscan.recurrence, [floats(nan, 2, 1), b], ones)
    assert (of_a.tolist(), of_b.tolist()) == ([0, 6, 7], [5, 2, 1])
    tangent = framework.jvp(ksscan.recurrence, [floats(nan, 2, 1), b], [floats(nan, 1, 0), ones])
    assert tangent.tolist() == [1, 6, 7]
    for bad in (nan, inf):
        of_a, of_b = framework.vjp(ksscan.recurrence, [floats(1, bad, 2), b], ones)
        assert_array_equal(of_a, [0, 9, bad])
        assert_array_equal(of_b, [bad, 3, 1])
