"""Gradients, the compiler, transformations, streams and graphs of PyTorch."""

import cases
import ksscan
import pytest

torch = pytest.importorskip("torch")

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
on_gpu = pytest.mark.skipif(len(DEVICES) == 1, reason="there is no GPU")
each_function = pytest.mark.parametrize("name", ksscan.__all__)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
assert_close = torch.testing.assert_close


@pytest.fixture(params=DEVICES)
def device(request):
    torch.manual_seed(0)
    return request.param


def case(device, name, **options):
    function, inputs = cases.function_and_inputs(name, **options)
    return function, [torch.tensor(each, device=device, requires_grad=True) for each in inputs]


@each_function
def test_derivatives_match_differences(device, name):
    for options in cases.all_options(name):
        function, inputs = case(device, name, **options)
        assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True), options
        assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True), options


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummin", "cummax", "logcumsumexp"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_gradients_match_pytorch_with_zeros_and_ties(device, name, dtype):
    x = torch.randint(-1, 3, (50, 12), device=device).to(dtype).requires_grad_()
    g = torch.randn_like(x)
    wide = x.detach().double().requires_grad_()
    theirs = getattr(torch, name)(wide, 1)
    (theirs[0] if name in ("cummin", "cummax") else theirs).backward(g.double())
    getattr(ksscan, name)(x, 1).backward(g)
    assert_close(x.grad, wide.grad.to(dtype), rtol=0.02, atol=0.02)


def test_gradients_pass_by_what_the_result_ignores(device):
    x = torch.tensor([-torch.inf, -torch.inf, 0.0, 0.0], device=device, requires_grad=True)
    ksscan.logcumsumexp(x)[-1].backward()
    assert x.grad.tolist() == [0, 0, 0.5, 0.5]

    a = torch.tensor([torch.nan, 2.0], device=device, requires_grad=True)
    b = torch.tensor([3.0, 1.0], device=device, requires_grad=True)
    ksscan.recurrence(a, b).sum().backward()
    assert (a.grad.tolist(), b.grad.tolist()) == ([0, 3], [3, 1])


@each_function
def test_opcheck(device, name):
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            if function.namespace == "ksscan":
                calls.append((function, arguments))
            return function(*arguments, **(keywords or {}))

    function, inputs = case(device, name, ends=name != "cumsum", segmented=name == "cummax")
    with Recorder():
        function(*inputs)
    ((operator, arguments),) = calls
    leaves = [
        each.detach().requires_grad_(each.is_floating_point()) if torch.is_tensor(each) else each
        for each in arguments
    ]
    assert set(torch.library.opcheck(operator, leaves).values()) == {"SUCCESS"}


@each_function
def test_compiles_as_one_graph(device, name):
    function, inputs = case(device, name, reverse=True, ends=True, segmented=name == "cumprod")
    torch.compiler.reset()
    actual = torch.compile(function, fullgraph=True, backend="aot_eager")(*inputs)
    expected = function(*inputs)
    assert_close(actual, expected)
    assert_close(*(torch.autograd.grad(y.sum() + t.sum(), inputs) for y, t in (actual, expected)))


def test_inductor_with_dynamic_shapes(device):
    def function(x):
        return ksscan.offsets(ksscan.cumsum((x + 1).T, 1, init=2), 0) * 2

    compiled = torch.compile(function, fullgraph=True, dynamic=True)
    for shape in [(5, 7), (9, 4)]:
        x = torch.randn(shape, device=device)
        assert_close(compiled(x), function(x))


@each_function
def test_torch_func(device, name):
    function, inputs = case(device, name, ends=True)
    expected = torch.autograd.functional.jacobian(function, tuple(inputs))
    for jacobian in (torch.func.jacrev, torch.func.jacfwd):
        assert_close(jacobian(function, tuple(range(len(inputs))))(*inputs), expected)

    for k, mapped in enumerate(inputs):
        batch = [[*inputs[:k], mapped * scale, *inputs[k + 1 :]] for scale in (1, -2, 3)]
        stacked = [*inputs[:k], torch.stack([each[k] for each in batch], -1), *inputs[k + 1 :]]
        actual = torch.vmap(function, tuple(-1 if j == k else None for j in range(len(inputs))))
        expected = [torch.stack(ys) for ys in zip(*(function(*e) for e in batch), strict=True)]
        assert_close(list(actual(*stacked)), expected)


def test_torch_func_inside_the_compiler(device):
    def compiled(function, **options):
        torch.compiler.reset()
        return torch.compile(function, backend="aot_eager", **options)

    x = torch.tensor([1.0, 2, 3], device=device)
    assert compiled(torch.vmap(ksscan.cumprod), fullgraph=True)(x[None]).tolist() == [[1, 2, 6]]
    assert compiled(torch.func.grad(lambda y: ksscan.cumprod(y)[-1]))(x).tolist() == [6, 3, 2]
    assert compiled(lambda y: torch.func.jvp(ksscan.cumprod, (y,), (y,))[1])(x).tolist() == [
        1,
        4,
        18,
    ]


def test_vmap_over_segments(device):
    segments = torch.tensor([[0, 1, 3], [0, 2, 3]], device=device)
    scan = torch.vmap(lambda s: ksscan.cumsum(torch.ones(3, device=device), segments=s))
    assert scan(segments).tolist() == [[1, 1, 2], [1, 2, 1]]


def test_writing_to_out_is_seen_by_autograd(device):
    weights, saved = torch.ones(3, device=device, requires_grad=True), torch.ones(3, device=device)
    product = (weights * saved).sum()
    ksscan.cumsum(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_a_learned_decay_keeps_the_type_of_b(device):
    a = torch.tensor(2.0, device=device, requires_grad=True)
    h = ksscan.recurrence(a, torch.ones(3, dtype=torch.bfloat16, device=device))
    h.sum().backward()
    assert (h.dtype, a.grad) == (torch.bfloat16, 6)


def test_export(device):
    from torch.nn import Module

    class Model(Module):
        def forward(self, x):
            return ksscan.cummax(x, 0, reverse=True)

    program = torch.export.export(Model(), (torch.zeros(3, device=device),)).module()
    assert program(torch.tensor([1.0, 3, 2], device=device)).tolist() == [3, 3, 2]


def test_unusual_tensors(device):
    negated = torch.tensor([1j, 2j], device=device).conj().imag
    assert ksscan.cumsum(negated).tolist() == [-1, -3]
    assert ksscan.offsets(torch.empty(2, 3, device="meta"), 1).shape == (2, 4)
    with torch.inference_mode():
        assert ksscan.cumsum(torch.ones(2, device=device), dtype=torch.int8).tolist() == [1, 2]
    with pytest.raises(TypeError, match="x is a torch.Tensor, not a dense array"):
        ksscan.cumsum(torch.ones(2, 2, device=device).to_sparse())
    with pytest.raises(ValueError, match=f"init is on meta, but x is on {device}"):
        ksscan.cumsum(torch.ones(2, device=device), init=torch.ones((), device="meta"))


@on_gpu
def test_runs_on_the_current_stream_without_waiting():
    x = torch.zeros(1 << 22, device="cuda")
    stream = torch.cuda.Stream()
    for warm in (False, True):  # the first use of a kernel loads it, which may wait
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(1 << 30 if warm else 1)
            y = ksscan.cumsum(x.add_(1), init=3)
        assert not (warm and stream.query())
        stream.synchronize()
        assert y[-1].item() == 3 + (1 + warm) * x.numel()
        del y


@on_gpu
def test_cuda_graph():
    x = torch.zeros(1 << 22, dtype=torch.int16, device="cuda")
    segments = torch.tensor([0, 5, x.numel()], dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y, totals = ksscan.cumsum(x, init=1, segments=segments, total=True)
        h = ksscan.recurrence(0.5, x, dtype=torch.float32)
    for value in (1, 2):
        x.fill_(value)
        graph.replay()
        assert totals.tolist() == [1 + 5 * value, 1 + (x.numel() - 5) * value]
        assert (y[-1].item(), h[-1].item()) == (totals[1].item(), pytest.approx(2 * value))


def test_second_derivatives_are_right_or_refused(device):
    x = torch.tensor([2.0, 3.0, 4.0], device=device)

    def function(y):
        return ksscan.cumprod(y).sum()

    assert torch.func.hessian(function)(x).tolist() == [[0, 5, 3], [5, 0, 2], [3, 2, 0]]
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jacfwd(torch.func.jacfwd(function))(x)


def test_a_compiled_call_takes_numbers_that_vary(device):
    compiled = torch.compile(
        lambda x, a: ksscan.recurrence(a, x, 0, init=x.shape[0]),
        fullgraph=True,
        backend="aot_eager",
    )
    assert compiled(torch.ones(2, device=device), 0.5).tolist() == [2, 2]
    assert compiled(torch.ones(4, device=device), 0.25).tolist() == [2, 1.5, 1.375, 1.34375]


def test_lists_keep_the_digits_of_float64(device):
    zeros = torch.zeros(2, 1, dtype=torch.float64, device=device)
    assert ksscan.cumsum(zeros, 1, init=[0.1, 0.3]).tolist() == [[0.1], [0.3]]


def test_a_product_in_place_has_a_gradient(device):
    x = torch.tensor([2.0, 0.0, 3.0], device=device, requires_grad=True)
    y = x.clone()
    ksscan.cumprod(y, out=y).sum().backward()
    assert x.grad.tolist() == [1, 8, 0]
