"""The fused backward passes against a loop, on seeded random calls."""

import itertools

import ksscan
import numpy as np
import pytest
from libraries import COMPLEX, TYPES, Jax
from test_results import scattered, stretchable

SHAPES = [
    (1, 1, 1),
    (2, 7, 3),
    (300, 5, 1),
    (2, 400, 64),
    (24, 3000, 1),
    (1, 30_001, 1),
    (3, 2000, 37),
]
ERRORS = {"bfloat16": 2**-7, "float16": 2**-10, "float32": 1e-5, "complex64": 1e-5}


def looped_gradients(name, lines, bounds, reverse):
    """Those of a, x and init along axis 0, without conjugates. `init` has a row for each segment."""
    a, x, init, g = lines
    of_a, of_x, of_init = np.zeros_like(x), np.zeros_like(x), np.zeros_like(init)
    for k, (begin, end) in enumerate(itertools.pairwise(bounds)):
        steps, h = range(begin, end)[:: -1 if reverse else 1], [init[k]]
        for t in steps:
            log = name == "logcumsumexp"
            h.append(
                np.logaddexp(h[-1], x[t])
                if log
                else h[-1] * x[t]
                if name == "cumprod"
                else a[t] * h[-1] + x[t]
            )
        for t, before, after in zip(steps[::-1], h[-2::-1], h[::-1], strict=False):
            u = of_init[k] + g[t]
            if name == "logcumsumexp":
                of_x[t], of_init[k] = u * np.exp(x[t] - after), u * np.exp(before - after)
            elif name == "cumprod":
                of_x[t], of_init[k] = u * before, u * x[t]
            else:
                of_a[t], of_x[t], of_init[k] = u * before, u, u * a[t]
    return of_a, of_x, of_init


def summed_to(array, shape):
    array = array.sum(tuple(range(array.ndim - len(shape))))
    return array.sum(tuple(k for k, n in enumerate(shape) if n == 1), keepdims=True)


def check_random_gradients(framework, name, seed):
    rng = np.random.default_rng([seed, len(name)])
    shape = SHAPES[seed % len(SHAPES)]
    types = [dtype for dtype in TYPES if "float" in dtype] + COMPLEX * (name != "logcumsumexp")
    dtype = np.dtype(
        rng.choice([*types, "float32", "bfloat16"][: len(types) + 1 + ("bfloat16" in types)])
    )
    wide = complex if dtype.kind == "c" else float

    def draw(size, spread=1.0, centre=0.0, of=dtype):
        values = centre + spread * rng.uniform(-1, 1, size)
        return np.asarray(
            values * np.exp(1j * rng.normal(size=size)) if wide is complex else values
        ).astype(of)

    x = draw(shape, 0.01, 1) if name == "cumprod" else draw(shape)
    if name == "cumprod":
        x[rng.random(shape) < 0.3 / shape[1]] = 0
    a_type = "float32" if dtype.itemsize == 2 and rng.random() < 0.4 else dtype
    a = draw(stretchable(rng, shape) if rng.random() < 0.5 else shape, 0.5, 0.5, a_type)
    a[rng.random(a.shape) < 0.01] = 0
    bounds = [0, *sorted(rng.integers(0, shape[1] + 1, rng.choice([0, 0, 5]))), shape[1]]
    init = draw((shape[0], len(bounds) - 1, shape[2])) if rng.random() < 0.5 else None
    g, reverse = draw(shape), bool(rng.integers(2))
    wanted = {"a": a if name == "recurrence" and rng.random() < 0.8 else None, "x": x, "init": init}
    wanted = {key: value for key, value in wanted.items() if value is not None}

    def scan(*arrays):
        given = {"a": framework.give(a), "init": None} | dict(zip(wanted, arrays, strict=True))
        first = given["init"] if init is None or len(bounds) > 2 else given["init"][:, 0]
        inputs = [given["a"], given["x"]][name != "recurrence" :]
        segments = np.array(bounds).tolist() if len(bounds) > 2 else None
        return getattr(ksscan, name)(
            *inputs, 1, dtype.name, init=first, reverse=reverse, segments=segments
        )

    def laid_out(array):
        return scattered(rng, array, framework) if rng.random() < 0.3 else array

    actual = framework.vjp(scan, list(map(laid_out, wanted.values())), laid_out(g))
    identity = {"cumprod": 1, "logcumsumexp": -np.inf}.get(name, 0)
    seeds = np.full((shape[0], len(bounds) - 1, shape[2]), identity) if init is None else init
    lines = [np.moveaxis(v.astype(wide), 1, 0) for v in (np.broadcast_to(a, shape), x, seeds, g)]
    lines[:3] = [v.conj() if framework.conjugates else v for v in lines[:3]]
    looped = dict(
        zip(("a", "x", "init"), looped_gradients(name, lines, bounds, reverse), strict=True)
    )
    for (key, array), gradient in zip(wanted.items(), actual, strict=True):
        assert (gradient.dtype, gradient.shape) == (array.dtype, array.shape)
        terms = np.moveaxis(looped[key], 0, 1)
        # Each term has the rounding of a saved result. A logarithm is up to 16, in 32 bits or more.
        of_logs = name == "logcumsumexp" and dtype.itemsize > 2
        error = ERRORS.get(dtype.name, 1e-12) * (8 if of_logs else 2)
        scale = abs(terms).max() * (terms.size / array.size) ** 0.5
        np.testing.assert_allclose(
            gradient.astype(wide), summed_to(terms, array.shape), error, error * scale, err_msg=key
        )


@pytest.mark.parametrize("name", ["recurrence", "cumprod", "logcumsumexp"])
def test_random_gradients(framework, name):
    for seed in range(56 if framework.on_gpu and not isinstance(framework, Jax) else 14):
        try:
            check_random_gradients(framework, name, seed + 100 * isinstance(framework, Jax))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise


@pytest.mark.filterwarnings("error::numpy.exceptions.ComplexWarning")
def test_a_real_input_of_a_complex_recurrence_gets_a_real_gradient(framework):
    a, b = np.array([9.0, 2]), np.array([3 + 5j, 1j])
    of_a, of_b = framework.vjp(ksscan.recurrence, [a, b], np.array([0, 1 + 0j]))
    assert (of_a.dtype, of_a.tolist(), of_b.tolist()) == (float, [0, 3], [2, 1])


def test_a_backward_pass_of_many_axes(framework):
    shape = (3, 3, 3, 3, 3, 3, 2, 3, 3)
    a, b, g = np.random.default_rng(0).normal(size=(3, *shape)).astype(np.float32)
    actual = framework.vjp(lambda u, v: ksscan.recurrence(u, v, 1), [a, b], g)
    *flat, flat_g = (each.reshape(3, 3, -1) for each in (a, b, g))
    expected = framework.vjp(lambda u, v: ksscan.recurrence(u, v, 1), flat, flat_g)
    np.testing.assert_allclose(np.ravel(actual), np.ravel(expected), 1e-5, 1e-5)


@pytest.mark.parametrize("name", ["recurrence", "cumprod", "logcumsumexp"])
def test_a_step_is_two_scans_and_nothing_else(name):
    torch, jax = pytest.importorskip("torch"), pytest.importorskip("jax")
    from torch.fx.experimental.proxy_tensor import make_fx

    def scan(*arrays):
        return getattr(ksscan, name)(*arrays, 1)

    count = 1 + (name == "recurrence")
    tensors = [torch.ones(2, 3, requires_grad=True) for _ in range(count)]
    graph = make_fx(lambda g, *v: torch.autograd.grad(scan(*v), v, g))(torch.ones(2, 3), *tensors)
    targets = [str(node.target) for node in graph.graph.nodes if node.op == "call_function"]
    assert [t for t in targets if "getitem" not in t and "detach" not in t] == [
        "ksscan.scan.default"
    ] * 2

    step = jax.jit(lambda g, *v: jax.vjp(scan, *v)[1](g))
    text = step.lower(*[jax.numpy.ones((2, 3))] * (count + 1)).as_text()
    assert text.count("custom_call") == 2 and "multiply" not in text
