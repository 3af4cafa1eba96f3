"""Derivatives, `jit`, `vmap` and the settings of JAX."""

import cases
import ksscan
import numpy as np
import pytest

jax = pytest.importorskip("jax")
jnp = jax.numpy
check_grads = pytest.importorskip("jax.test_util").check_grads

each_function = pytest.mark.parametrize("name", ksscan.__all__)


def assert_close(actual, expected):
    jax.tree.map(lambda y, z: np.testing.assert_allclose(y, z, 1e-12, 1e-12), actual, expected)


def case(name, **options):
    function, inputs = cases.function_and_inputs(name, **options)
    return function, [jnp.asarray(each) for each in inputs]


@cases.sampled_functions
def test_derivatives_match_differences(name):
    chosen = list(cases.all_options(name))
    functions, inputs = zip(*(case(name, **options) for options in chosen), strict=True)

    @jax.jit
    def together(arrays):
        return [function(*each) for function, each in zip(functions, arrays, strict=True)]

    check_grads(together, (inputs,), order=1, eps=1e-6)
    check_grads(jax.jit(functions[-1]), inputs[-1], order=2, modes=["rev"], eps=1e-6)


@pytest.mark.parametrize("name", ["cumprod", "recurrence"])
def test_complex_derivatives_match_differences(name):
    function, inputs = case(name, ends=True, phase=-1 + 1j)
    check_grads(jax.jit(lambda *v: function(*v)[0]), inputs, order=2, modes=["rev"], eps=1e-6)
    check_grads(jax.jit(function), inputs, order=1, eps=1e-6)


def test_a_backward_pass_can_be_transposed():
    function, (a, b) = case("recurrence")
    pull_back = jax.vjp(function, a, b)[1]
    (tangent,) = jax.linear_transpose(pull_back, (b,))((a, b))
    assert_close(tangent, jax.jvp(function, (a, b), (a, b))[1])


def test_zeros_in_a_product():
    x = jnp.array([[2.0, 0, 3, 0, 5], [0, 1, 2, 3, 4]])
    for derivative in (jax.jacfwd, jax.jacrev, jax.hessian):
        ours, theirs = (jax.jit(derivative(lambda y, m=m: m.cumprod(y, 1))) for m in (ksscan, jnp))
        assert_close(ours(x), theirs(x))


def test_gradient_of_one_input_in_its_own_type():
    b = np.ones(3, np.float32)
    gradient = jax.grad(lambda a: ksscan.recurrence(a, b).sum())(jnp.bfloat16(2))
    assert (gradient.dtype, gradient) == (jnp.bfloat16, 6)
    assert jax.grad(lambda h: ksscan.cumsum(np.arange(3), dtype=float, init=h).sum())(1.0) == 3


@each_function
def test_vmap_over_each_input(name):
    function, inputs = case(name, ends=True, segmented=name == "cumsum")
    for k, mapped in enumerate(inputs):
        batch = [[*inputs[:k], mapped * scale, *inputs[k + 1 :]] for scale in (1, -2, 3)]
        stacked = [*inputs[:k], jnp.stack([each[k] for each in batch], 1), *inputs[k + 1 :]]
        actual = jax.vmap(function, tuple(1 if j == k else None for j in range(len(inputs))))
        expected = [np.stack(ys) for ys in zip(*(function(*e) for e in batch), strict=True)]
        assert_close(list(jax.jit(actual)(*stacked)), expected)


def test_follows_the_32_bit_default():
    with jax.enable_x64(False):
        assert ksscan.cumsum(jnp.ones(2, bool)).dtype == jnp.int32
        assert ksscan.logcumsumexp(jnp.ones(2, int)).dtype == jnp.float32


def test_64_bits_without_x64_are_treated_as_jax_does():
    with jax.enable_x64(False):
        x = jnp.full(2, 2**30)
        with pytest.warns(UserWarning, match="Explicitly requested dtype.*int64"):
            assert ksscan.cumsum(x, dtype="int64").dtype == jnp.int32
        assert ksscan.cumsum(x, dtype=float).dtype == jnp.float32
        with pytest.raises(OverflowError, match="init holds 4294967296"):
            ksscan.cummax(x[None], 1, init=np.array([2**32]))


@pytest.mark.parametrize("name", ["cumsum", "recurrence", "logcumsumexp"])
def test_nested_vmaps_over_segments_and_their_gradients(name):
    rng = np.random.default_rng(0)
    x, segments = rng.normal(size=(3, 2, 4)), np.array([[0, 1, 4], [0, 4, 4]])

    def scan(y, cuts):
        factors = [y[:1]] * (name == "recurrence")
        return getattr(ksscan, name)(*factors, y, 1, segments=cuts, total=name != "logcumsumexp")

    def looped(ys):
        rows = [jax.tree.map(stack, *(scan(y, cuts) for cuts in segments)) for y in ys]
        return jax.tree.map(stack, *rows)

    def stack(*arrays):
        return jnp.stack(arrays)

    def with_gradient(function):
        result, pull_back = jax.vjp(function, x)
        return result, pull_back(result)

    inner = jax.vmap(lambda y: jax.vmap(scan, (None, 0))(y, segments))
    outer = jax.vmap(lambda cuts, ys: jax.vmap(scan, (0, None))(ys, cuts), (0, None), 1)
    expected = jax.jit(lambda: with_gradient(looped))()
    for function in (inner, lambda ys, f=outer: f(segments, ys)):
        assert_close(jax.jit(lambda f=function: with_gradient(f))(), expected)


@each_function
def test_gradients_under_strict_promotion(name):
    x, a = jnp.linspace(1, 2, 4, dtype=jnp.bfloat16), jnp.float32(0.5)

    def loss(y, factor):
        factors = [0.5] * (name == "recurrence")
        result, total = getattr(ksscan, name)(*factors, y, init=factor, total=True)
        return result.astype(jnp.float32).sum() + total

    expected = jax.jit(jax.grad(loss, (0, 1)))(x, a)
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        actual = jax.jit(jax.grad(loss, (0, 1)))(x, a)
    jax.tree.map(np.testing.assert_array_equal, actual, expected)


def test_runs_with_jit_disabled():
    with jax.disable_jit():
        gradient = jax.grad(lambda x: ksscan.cumprod(x)[-1])(jnp.array([1.0, 2, 3]))
    assert gradient.tolist() == [6, 3, 2]


def test_reads_a_transposed_operand_in_a_loop():
    x = np.random.default_rng(0).integers(0, 9, (33, 33))
    actual = jax.lax.fori_loop(0, 2, lambda _, y: ksscan.cumsum(y.T, 0), jnp.asarray(x))
    np.testing.assert_array_equal(actual, x.T.cumsum(0).T.cumsum(0))


def test_repeated_calls_give_the_same_bits():
    x = jnp.asarray(np.random.default_rng(0).random(1 << 22, np.float32))
    first = ksscan.cumsum(x)
    for result in [ksscan.cumsum(x) for _ in range(5)]:
        np.testing.assert_array_equal(result, first)
