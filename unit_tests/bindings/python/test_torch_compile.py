"""PyTorch's compiler, and exported and traced programs."""

import cases
import ksscan
import numpy as np
import pytest
from cases import sampled_functions
from processes import output_of

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
assert_close = torch.testing.assert_close


def compiled(function, **options):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


def exported(function, *inputs):
    module = type("Model", (torch.nn.Module,), {"forward": lambda _, *given: function(*given)})
    return torch.export.export(module(), inputs)


@sampled_functions
def test_opcheck(device, name):
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            if function.namespace == "ksscan":
                calls.append((function, arguments))
            return function(*arguments, **(keywords or {}))

    function, inputs = cases.torch_case(
        device, name, ends=name != "cumsum", segmented=name == "cummax"
    )
    with Recorder():
        function(*inputs)
    ((operator, arguments),) = calls
    leaves = [
        each.detach().requires_grad_(each.is_floating_point()) if torch.is_tensor(each) else each
        for each in arguments
    ]
    assert set(torch.library.opcheck(operator, leaves).values()) == {"SUCCESS"}


@sampled_functions
def test_compiles_as_one_graph(device, name):
    function, inputs = cases.torch_case(
        device, name, reverse=True, ends=True, segmented=name == "cumprod"
    )
    actual = compiled(function)(*inputs)
    expected = function(*inputs)
    assert_close(actual, expected)
    assert_close(*(torch.autograd.grad(y.sum() + t.sum(), inputs) for y, t in (actual, expected)))


@pytest.mark.slow
def test_inductor_with_dynamic_shapes(device):
    def function(x):
        return ksscan.offsets(ksscan.cumsum((x + 1).T, 1, init=2), 0) * 2

    graph = torch.compile(function, fullgraph=True, dynamic=True)
    for shape in [(5, 7), (9, 4)]:
        x = torch.randn(shape, device=device)
        assert_close(graph(x), function(x))


def test_torch_func_inside_the_compiler(device):
    x = torch.tensor([1.0, 2, 3], device=device)
    assert compiled(torch.vmap(ksscan.cumprod))(x[None]).tolist() == [[1, 2, 6]]
    assert compiled(torch.func.grad(lambda y: ksscan.cumprod(y)[-1]))(x).tolist() == [6, 3, 2]
    tangent = compiled(lambda y: torch.func.jvp(ksscan.cumprod, (y,), (y,))[1])(x)
    assert tangent.tolist() == [1, 4, 18]


def test_numbers_that_vary(device):
    function = compiled(lambda x, a: ksscan.recurrence(a, x, 0, init=x.shape[0]))
    assert function(torch.ones(2, device=device), 0.5).tolist() == [2, 2]
    assert function(torch.ones(4, device=device), 0.25).tolist() == [2, 1.5, 1.375, 1.34375]


def test_numpy_scalars_and_lists(device):
    def function(x, a, first):
        return (
            ksscan.recurrence(a, x, 1, init=first),
            ksscan.recurrence(np.exp(-1.0), x.half(), 1, init=np.float32(1)),
            ksscan.recurrence(x.float(), a, 1, init=[1, 2.5]),
            ksscan.cumsum(x, 1, init=[3, 4], segments=[0, 1, 3]),
        )

    x = torch.ones(2, 3, dtype=torch.int32, device=device)
    scalars = np.float32(0.5), np.int64(4)
    assert_close(compiled(function)(x, *scalars), function(x, *scalars))


def test_a_length_that_depends_on_data(device):
    def function(x, y):
        rows, factors = x[x[:, 0] > 0], y[y[:, 0] > 0]
        cuts = torch.nn.functional.pad(torch.nonzero(x[:, 1])[:, 0], (1, 0))
        return (
            ksscan.cumsum(rows),
            ksscan.offsets(rows, 0, init=1),
            *ksscan.cummax(rows, 1, init=factors[:, 0], total=True),
            ksscan.recurrence(factors, rows, 0),
            ksscan.recurrence(0.5, rows, 0, out=torch.empty_like(rows)),
            *ksscan.cumprod(x[:-1], 0, segments=cuts, total=True),
        )

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        graph = compiled(function)
        for least in (-1, 2, 4, 5):
            x = torch.arange(10.0, device=device).reshape(2, 5).T.add(1) - least
            x[:, 1] = torch.tensor([0, 0, least % 2, 0, 1])
            assert_close(graph(x, 2 * x), function(x, 2 * x))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("way", ["export", "make_fx", "trace"])
def test_derivatives_of_a_recorded_program(device, way):
    from torch.fx.experimental.proxy_tensor import make_fx

    def function(x):
        return ksscan.recurrence(x, ksscan.cumprod(x, 0), 0, reverse=True)

    x = torch.tensor([1.0, 3, 2], device=device)
    program = {
        "export": lambda: exported(function, x).module(),
        "make_fx": lambda: make_fx(function)(x),
        "trace": lambda: torch.jit.trace(function, x),
    }[way]()
    expected = torch.autograd.functional.jacobian(function, x)
    assert_close(torch.func.jvp(program, (x,), (x,))[1], expected @ x)
    assert_close(torch.autograd.functional.jacobian(program, x), expected)


@pytest.mark.parametrize(
    "modules", ["ksscan, torch", pytest.param("torch, ksscan", marks=pytest.mark.slow)]
)
def test_a_saved_program_loads_before_any_call(modules, tmp_path):
    torch.export.save(exported(ksscan.cummax, torch.zeros(3)), tmp_path / "scan.pt2")
    code = f"""
import warnings, {modules}
warnings.simplefilter("ignore")
program = torch.export.load("{tmp_path}/scan.pt2").module()
print(*program(torch.tensor([1.0, 3, 2])).tolist())"""
    assert output_of(code) == ["1.0", "3.0", "3.0"]


@pytest.mark.slow
def test_the_first_call_may_be_compiled():
    code = """
import ksscan, torch
scan = torch.compile(lambda x: ksscan.cumsum(x, 0), fullgraph=True, backend="eager")
print(*scan(torch.ones(3, dtype=torch.int8)).tolist())"""
    assert output_of(code) == ["1", "2", "3"]
