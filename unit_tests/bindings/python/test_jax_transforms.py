"""Derivatives, `jit`, `vmap` and sharding in JAX."""

import re

import cases
import ksscan
import numpy as np
import pytest

jax = pytest.importorskip("jax")
jnp = jax.numpy
check_grads = pytest.importorskip("jax.test_util").check_grads

each_function = pytest.mark.parametrize("name", ksscan.__all__)
AxisType = jax.sharding.AxisType


def assert_close(actual, expected):
    jax.tree.map(lambda y, z: np.testing.assert_allclose(y, z, 1e-12, 1e-12), actual, expected)


def case(name, **options):
    function, inputs = cases.function_and_inputs(name, **options)
    return function, [jnp.asarray(each) for each in inputs]


@each_function
def test_derivatives_match_differences(name):
    chosen = list(cases.all_options(name))
    functions, inputs = zip(*(case(name, **options) for options in chosen), strict=True)

    @jax.jit
    def together(arrays):
        return [function(*each) for function, each in zip(functions, arrays, strict=True)]

    check_grads(together, (inputs,), order=1, eps=1e-6)
    check_grads(jax.jit(functions[-1]), inputs[-1], order=2, modes=["rev"], eps=1e-6)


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


def test_vmap_over_segments():
    scan = jax.vmap(lambda segments: ksscan.cumsum(jnp.ones(3), segments=segments))
    assert scan(jnp.array([[0, 1, 3], [0, 2, 3]])).tolist() == [[1, 1, 2], [1, 2, 1]]


def test_follows_the_32_bit_default():
    with jax.enable_x64(False):
        assert ksscan.cumsum(jnp.ones(2, bool)).dtype == jnp.int32
        assert ksscan.logcumsumexp(jnp.ones(2, int)).dtype == jnp.float32


def mesh_of(axis_type):
    return jax.make_mesh((2,), ("rows",), (axis_type,), devices=jax.devices("cpu"))


def split(array, mesh, *spec):
    return jax.device_put(array, jax.NamedSharding(mesh, jax.P(*spec)))


def collectives(compiled):
    return set(
        re.findall(r"all-gather|all-reduce|all-to-all|collective-permute", compiled.as_text())
    )


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "offsets", "recurrence"])
def test_lines_on_other_devices_are_not_gathered(axis_type, name):
    function, inputs = cases.function_and_inputs(name, ends=True, segmented=name == "cumsum")
    mesh = mesh_of(axis_type)
    arrays = [split(each, mesh, *["rows"] * (len(each) == 2)) for each in inputs]

    def with_gradient(*given):
        results, pull_back = jax.vjp(lambda x: function(*given[:-2], x, given[-1]), given[-2])
        return results, pull_back(results)

    expected = with_gradient(*map(jnp.asarray, inputs))
    with jax.set_mesh(mesh):
        compiled = jax.jit(with_gradient).lower(*arrays).compile()
        assert not collectives(compiled)
        assert_close(compiled(*arrays), expected)
    assert function(*arrays)[0].sharding.shard_shape((2, 6)) == (1, 6)


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
def test_a_line_that_spans_devices(axis_type):
    x = np.arange(24.0).reshape(4, 6)
    actual = ksscan.cumsum(split(x, mesh_of(axis_type), "rows"), 0, total=True)
    assert_close(actual, (x.cumsum(0), x.sum(0)))


def test_shard_map_sums_the_gradient_of_shared_factors():
    function, (a, b) = cases.function_and_inputs("recurrence")
    mesh, rows = mesh_of(AxisType.Auto), jax.P("rows")
    mapped = jax.shard_map(function, mesh=mesh, in_specs=(jax.P(), rows), out_specs=rows)
    gradients = [jax.grad(lambda *v, f=f: f(*v)[0].sum(), (0, 1)) for f in (mapped, function)]
    assert_close(gradients[0](split(a, mesh), split(b, mesh, "rows")), gradients[1](a, b))


def test_gradients_take_the_sharding_of_their_inputs():
    mesh = mesh_of(AxisType.Explicit)
    x, init = split(np.ones((4, 6)), mesh, "rows"), split(np.ones(4), mesh)
    with jax.set_mesh(mesh):
        assert jax.grad(lambda h: ksscan.cumsum(x, 1, init=h).sum())(init).tolist() == [6] * 4
        gradient = jax.grad(lambda y: ksscan.offsets(y, 0).sum())(x)
    assert np.asarray(gradient)[:, 0].tolist() == [4, 3, 2, 1]


def test_shard_map_is_lowered_without_devices():
    mesh, rows = jax.sharding.AbstractMesh((2,), ("rows",)), jax.P("rows")
    mapped = jax.shard_map(lambda x: ksscan.cumsum(x, 1), mesh=mesh, in_specs=rows, out_specs=rows)
    x = jax.ShapeDtypeStruct((4, 6), jnp.float32, sharding=jax.NamedSharding(mesh, rows))
    assert "ksscan_scan" in jax.jit(mapped).trace(x).lower(lowering_platforms=("cpu",)).as_text()
