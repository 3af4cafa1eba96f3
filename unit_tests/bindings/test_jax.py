"""ksscan_jax against NumPy, on JAX's default device."""

import jax
import jax.numpy as jnp
import ksscan_jax
import numpy as np
import pytest

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", 2)

DTYPES = [jnp.float16, jnp.bfloat16, np.float32, np.float64] + [
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
]
SHAPES = [((300_001,), 0), ((501, 4), 1), ((7, 5000), -1), ((1030, 24), 0), ((3, 129, 5), 1)]


def sample(shape, dtype, seed=0):
    """Integers span their type. Reals are quarters, so that their sums are exact in float32."""
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return (rng.integers(-2, 4, shape) / 4).astype(dtype)


def reference(x, axis, reverse=False):
    if reverse:
        return np.flip(reference(np.flip(x, axis), axis), axis)
    wide = x.dtype if np.issubdtype(x.dtype, np.integer) else np.float64
    return np.cumsum(x.astype(wide), axis, wide).astype(x.dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


@pytest.mark.parametrize("dtype", [np.dtype(dtype) for dtype in DTYPES], ids=str)
def test_matches_numpy(dtype):
    cases = [(sample(s, dtype), axis, reverse) for s, axis in SHAPES for reverse in (False, True)]

    @jax.jit
    def scan_all(arrays):
        return [
            ksscan_jax.cumsum(x, a, reverse=r) for x, (_, a, r) in zip(arrays, cases, strict=True)
        ]

    for actual, case in zip(scan_all([x for x, _, _ in cases]), cases, strict=True):
        assert_same(actual, reference(*case))


@pytest.mark.parametrize("seed", range(10))
def test_random_shapes_of_any_rank(seed):
    rng = np.random.default_rng(seed)
    rank = seed + 1
    x = sample(rng.integers(1, 2 + int(3000 ** (1 / rank)), rank), np.int32, seed)
    axis, reverse = int(rng.integers(-rank, rank)), bool(rng.integers(2))
    assert_same(ksscan_jax.cumsum(x, axis, reverse=reverse), reference(x, axis, reverse))


@pytest.mark.parametrize("axis", [0, 1])
def test_long_bfloat16_lines_are_rounded_once(axis):
    x = np.moveaxis(np.full((8, 20_000), 0.01, jnp.bfloat16), 1, axis)
    actual = np.asarray(ksscan_jax.cumsum(x, axis), np.float64)
    np.testing.assert_allclose(actual, np.cumsum(x.astype(np.float64), axis), rtol=2**-8 + 1e-5)


def test_repeated_calls_give_the_same_bits():
    x = jnp.asarray(np.random.default_rng(0).random(1 << 22, np.float32))
    scan = jax.jit(ksscan_jax.cumsum)
    first = scan(x)
    np.testing.assert_allclose(first, np.cumsum(np.asarray(x, np.float64)), rtol=1e-5)
    for result in [scan(x) for _ in range(5)]:
        assert_same(result, first)


@pytest.mark.parametrize(
    ("x", "axis"),
    [
        (np.arange(6.0).reshape(2, 3), None),
        (np.array([True, False, True]), 0),
        (np.float32(2), None),
        (np.zeros((0, 3), np.float32), 0),
        (np.zeros((0, 3), np.float32), 1),
    ],
)
def test_follows_jax_numpy(x, axis):
    assert_same(ksscan_jax.cumsum(x, axis), jnp.cumsum(x, axis))


def test_runs_with_jit_disabled():
    with jax.disable_jit():
        assert_same(ksscan_jax.cumsum(np.array([1, 2, 3])), np.array([1, 3, 6]))


def test_reads_a_transposed_operand_in_a_loop():
    x = sample((33, 33), np.int32)
    actual = jax.lax.fori_loop(0, 2, lambda _, y: ksscan_jax.cumsum(y.T, 0), x)
    assert_same(actual, reference(reference(x.T, 0).T, 0))


@pytest.mark.parametrize("mapped", range(3))
@pytest.mark.parametrize("axis", [0, -1])
def test_vmap(mapped, axis):
    x = sample((4, 5, 6), np.float32)
    actual = jax.vmap(lambda y: ksscan_jax.cumsum(y, axis, reverse=True), mapped)(x)
    assert_same(actual, np.stack([reference(y, axis, True) for y in np.moveaxis(x, mapped, 0)]))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("derivative", [jax.grad, jax.jacfwd, jax.hessian])
def test_derivatives(derivative, reverse):
    x = sample((3, 7), np.float64)

    def through(cumsum):
        return jax.jit(derivative(lambda y: (cumsum(y, 1, reverse=reverse) ** 3).sum()))(x)

    assert_same(through(ksscan_jax.cumsum), through(jax.lax.cumsum))


def test_each_cpu_device_scans_its_own_rows():
    x = sample((4, 100_000), np.int32)
    mesh = jax.make_mesh((2,), ("rows",), devices=jax.devices("cpu"))
    rows = jax.P("rows")
    scan = jax.shard_map(
        lambda y: ksscan_jax.cumsum(y, 1), mesh=mesh, in_specs=rows, out_specs=rows
    )
    assert_same(jax.jit(scan)(jax.device_put(x, jax.NamedSharding(mesh, rows))), reference(x, 1))


def test_bad_arguments():
    with pytest.raises(ValueError, match="axis 2 is out of range"):
        ksscan_jax.cumsum(np.ones((2, 2)), 2)
    with pytest.raises(TypeError, match="complex64"):
        ksscan_jax.cumsum(np.ones(2, np.complex64))


def custom_call(x, result, **changes):
    attributes = {"op": np.int32(0), "axis": np.int64(-1), "exclusive": False, "reverse": False}
    return np.asarray(jax.ffi.ffi_call("ksscan_scan", result)(x, **(attributes | changes)))


def test_custom_call_takes_any_operator():
    x = np.array([3, 1, 4, 1, 5], np.int16)
    actual = custom_call(x, x, op=np.int32(3), exclusive=True)
    assert_same(actual, np.array([-32768, 3, 3, 4, 4], np.int16))


@pytest.mark.parametrize(
    ("result", "changes", "words"),
    [
        (np.ones(4, np.float32), {"op": np.int32(9)}, "op is 9"),
        (np.ones(4, np.float32), {"axis": np.int64(1)}, "axis 1 is out of range"),
        (np.ones(3, np.float32), {}, "shape of the operand"),
        (np.ones(4, np.complex64), {}, "integers or real numbers"),
        (np.ones(4, np.float32), {"op": np.int32(5)}, "needs an operand for a"),
    ],
)
def test_custom_call_reports_errors(result, changes, words):
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=words):
        custom_call(np.ones(4, np.float32), result, **changes)
