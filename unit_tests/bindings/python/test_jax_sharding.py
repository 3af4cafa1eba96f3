"""JAX's arrays on several devices, and programs for them that are cached or saved."""

import re

import cases
import ksscan
import numpy as np
import pytest
from processes import output_of

jax = pytest.importorskip("jax")
jnp = jax.numpy

AxisType = jax.sharding.AxisType
each_axis_type = pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])


def assert_close(actual, expected):
    jax.tree.map(lambda y, z: np.testing.assert_allclose(y, z, 1e-12, 1e-12), actual, expected)


def mesh_of(axis_type):
    return jax.make_mesh((2,), ("rows",), (axis_type,), devices=jax.devices("cpu")[:2])


def time_mesh(axis_type):
    return jax.make_mesh((4,), ("time",), (axis_type,), devices=jax.devices("cpu"))


def split(array, mesh, *spec):
    return jax.device_put(array, jax.NamedSharding(mesh, jax.P(*spec)))


def collectives(compiled):
    return set(
        re.findall(r"all-gather|all-reduce|all-to-all|collective-permute", compiled.as_text())
    )


@each_axis_type
@pytest.mark.parametrize("name", ksscan.__all__)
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


@each_axis_type
def test_a_line_that_spans_devices(axis_type):
    x = np.arange(24.0).reshape(4, 6)
    actual = ksscan.cumsum(split(x, mesh_of(axis_type), "rows"), 0, total=True)
    assert_close(actual, (x.cumsum(0), x.sum(0)))


@each_axis_type
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "logcumsumexp", "recurrence"])
def test_a_split_line_stays_split(axis_type, name):
    mesh = time_mesh(axis_type)
    for seed in range(2):
        rng = np.random.default_rng([seed, len(name)])
        x = rng.uniform(0.5, 1.5, (3, 40, 2))
        factors = [rng.normal(size=x.shape if seed else (2,))] * (name == "recurrence")
        options: dict[str, object] = {
            "reverse": bool(rng.integers(2)),
            "exclusive": bool(rng.integers(2)),
        }
        options |= {"segments": [0, 3, 3, 10, 35, 40], "init": 0.5} if seed else {}
        given = split(x, mesh, None, "time")
        y, totals = getattr(ksscan, name)(*factors, given, 1, total=True, **options)
        assert y.sharding.shard_shape(x.shape) == (3, 10, 2)
        assert_close((y, totals), getattr(ksscan, name)(*factors, x, 1, total=True, **options))


@each_axis_type
@pytest.mark.parametrize("seed", range(4))
def test_a_split_sum_never_falls(axis_type, seed):
    mesh = time_mesh(axis_type)
    rng = np.random.default_rng(seed)
    shape, exclusive, reverse = (4 * rng.integers(10, 400), 50), seed % 2 == 1, seed >= 2
    x = (rng.random(shape) * (rng.random(shape) < 0.3)).astype("f" if reverse else "d")
    options = {"init": 0.1, "segments": [0, 0, len(x)]} if exclusive == reverse else {}
    y = ksscan.cumsum(split(x, mesh, "time"), 0, exclusive=exclusive, reverse=reverse, **options)
    x, y = (np.asarray(each)[:: -1 if reverse else 1] for each in (x, y))
    steps, terms = np.diff(y, axis=0), x[:-1] if exclusive else x[1:]
    np.testing.assert_allclose(steps, terms, atol=1e-4)
    assert (steps >= 0).all() and (steps[terms == 0] == 0).all()


@each_axis_type
@pytest.mark.parametrize("seed", range(4))
def test_a_split_recurrence_ignores_its_first_factors(axis_type, seed):
    mesh = time_mesh(axis_type)
    a, b, options = cases.with_bad_first_factors(seed)
    actual = ksscan.recurrence(*(split(each, mesh, None, "time") for each in (a, b)), **options)
    expected = ksscan.recurrence(a, b, **options)
    assert np.isfinite(expected[0]).all()
    assert_close(actual, expected)


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
@pytest.mark.parametrize("options", [{}, {"reverse": True}, {"segments": [0, 3, 3, 10, 16]}])
def test_a_split_recurrence_starts_without_a_factor_that_broadcasts(axis_type, options):
    a, b = np.array([[np.inf], [np.nan], [0.5]]), np.arange(1.0, 49).reshape(3, 16)
    actual = ksscan.recurrence(a, split(b, time_mesh(axis_type), None, "time"), 1, **options)
    expected = ksscan.recurrence(a, b, 1, **options)
    got, wanted = (np.where(np.isfinite(h), h, -1) for h in (actual, expected))
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("factor", [7, 0, np.inf, np.nan])
@pytest.mark.parametrize("place", [1000, 1900])
def test_a_state_of_zero_outlasts_a_piece_that_overflows(factor, place):
    mesh = time_mesh(AxisType.Auto)
    a, b = np.full(4000, 7.0), np.zeros(4000)
    a[0], a[place], b[-2] = 0, factor, 1
    expected = np.where((np.arange(4000) < place) | np.isfinite(factor), 0, np.nan)
    np.testing.assert_array_equal(ksscan.cumprod(split(a, mesh, "time")), expected)
    expected[-2:] += 1, 7
    np.testing.assert_array_equal(ksscan.recurrence(a, split(b, mesh, "time")), expected)


def test_many_segments_of_a_split_line_take_little_memory():
    mesh = mesh_of(AxisType.Explicit)
    x, segments = split(np.ones(2**16), mesh, "rows"), np.arange(0, 2**16 + 1, 32)
    with jax.set_mesh(mesh):
        compiled = jax.jit(lambda y: ksscan.recurrence(y, y, segments=segments)).lower(x).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 4 * x.nbytes


def test_only_totals_pass_along_a_split_line():
    mesh = time_mesh(AxisType.Explicit)

    def with_gradients(*given):
        h, pull_back = jax.vjp(lambda u, v: ksscan.recurrence(u, v, 1), *given)
        return h, pull_back(h)

    a, b = random(3, 400) / 3, random(3, 400)
    with jax.set_mesh(mesh):
        arrays = [split(each, mesh, None, "time") for each in (a, b)]
        compiled = jax.jit(with_gradients).lower(*arrays).compile()
        actual = compiled(*arrays)
    assert_close(actual, with_gradients(jnp.asarray(a), jnp.asarray(b)))
    passed = re.findall(r"= (.*) (?:all-\w+|all-to-all|collective-permute)\(", compiled.as_text())
    shapes = re.findall(r"\[([\d,]+)\]", " ".join(passed))
    assert 0 < max(np.prod([int(n) for n in shape.split(",")]) for shape in shapes) <= 4 * 3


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


def assert_runs_locally(function, mesh, *arrays):
    """Nothing passes between devices, and the result is that of one device."""
    expected = jax.jit(function)(*map(np.asarray, arrays))
    with jax.set_mesh(mesh):
        compiled = jax.jit(function).lower(*arrays).compile()
        assert not collectives(compiled)
        assert_close(compiled(*arrays), expected)
    return compiled


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def square_mesh():
    return jax.make_mesh(
        (2, 2), ("rows", "columns"), (AxisType.Auto,) * 2, devices=jax.devices("cpu")
    )


@pytest.fixture(params=[True, False], ids=["Shardy", "GSPMD"])
def partitioner(request):
    before = jax.config.jax_use_shardy_partitioner
    jax.config.update("jax_use_shardy_partitioner", request.param)
    yield
    jax.config.update("jax_use_shardy_partitioner", before)


@pytest.mark.parametrize("axis", range(3))
def test_any_axis_is_scanned_locally(partitioner, axis):
    mesh, names = square_mesh(), ("rows", "columns")
    spec = *names[:axis], None, *names[axis:]
    a, b = split(random(1, 1, 1), mesh), split(random(4, 6, 8), mesh, *spec)

    def function(u, v):
        return ksscan.recurrence(u, v, axis, init=2, segments=[0, 1, b.shape[axis]], total=True)

    assert_runs_locally(function, mesh, a, b)


@each_axis_type
def test_only_the_factors_are_split(axis_type):
    mesh = mesh_of(axis_type)
    a, b = split(random(4, 6), mesh, "rows"), split(random(1, 6), mesh)
    compiled = assert_runs_locally(lambda u, v: ksscan.recurrence(u, v, 1), mesh, a, b)
    assert compiled(a, b).sharding.shard_shape((4, 6)) == (2, 6)


@each_axis_type
def test_vmap_over_split_segments(axis_type):
    mesh = mesh_of(axis_type)
    segments = split(np.array([[0, k, 5] for k in range(4)]), mesh, "rows")
    scan = jax.vmap(lambda x, cuts: ksscan.cumsum(x, 0, segments=cuts, total=True))
    assert_runs_locally(scan, mesh, split(random(4, 5, 3), mesh, "rows"), segments)


def test_a_partly_manual_shard_map():
    mesh, rows = square_mesh(), jax.P("rows")
    x = random(4, 5, 6)

    def scans(y):
        return ksscan.recurrence(0.5, y, 1), ksscan.cumsum(jnp.arange(4.0) + y.shape[0])

    mapped = jax.shard_map(scans, in_specs=rows, out_specs=(rows, jax.P()), axis_names={"rows"})
    with jax.set_mesh(mesh):
        given = split(x, mesh, "rows", None, "columns")
        compiled = jax.jit(mapped).lower(given).compile()
        assert not collectives(compiled)
        assert_close(compiled(given), (ksscan.recurrence(0.5, x, 1), np.array([2, 5, 9, 14])))


def test_a_split_program_is_cached_saved_and_exported(tmp_path):
    """The second process makes no call of ksscan until it has run the saved programs."""
    pytest.importorskip("flatbuffers")
    start = f"""
import pathlib, pickle, ksscan, jax, numpy as np
from jax.experimental import serialize_executable
folder = pathlib.Path("{tmp_path}")
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_compilation_cache_dir", str(folder / "cache"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
mesh = jax.make_mesh((2,), ("rows",), (jax.sharding.AxisType.Auto,))
x = jax.device_put(np.ones((2, 3), np.float32), jax.NamedSharding(mesh, jax.P("rows")))
@jax.jit
def scanned(y):
    return ksscan.cumsum(y, 1)"""
    save = """
(folder / "compiled").write_bytes(
    pickle.dumps(serialize_executable.serialize(scanned.lower(x).compile())))
checks = [jax.export.DisabledSafetyCheck.custom_call("ksscan_scan")]
(folder / "exported").write_bytes(jax.export.export(scanned, disabled_checks=checks)(x).serialize())"""
    load = """
compiled = serialize_executable.deserialize_and_load(*pickle.loads((folder / "compiled").read_bytes()))
exported = jax.export.deserialize(bytearray((folder / "exported").read_bytes()))
print(*(np.asarray(run(x))[1, 2] for run in (compiled, exported.call, scanned)))"""
    output_of(start + save, quiet=False)
    assert output_of(start + load, quiet=False) == ["3.0"] * 3
    assert len(list(tmp_path.glob("cache/jit_scanned-*-cache"))) == 1
