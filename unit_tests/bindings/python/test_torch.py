"""Gradients, transformations, autocast, streams and graphs of PyTorch."""

import itertools

import cases
import ksscan
import pytest

torch = pytest.importorskip("torch")

on_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
each_function = pytest.mark.parametrize("name", ksscan.__all__)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
assert_close = torch.testing.assert_close


@pytest.mark.parametrize(
    ("name", "phase"),
    [(name, 1) for name in ksscan.__all__] + [(name, -1 + 1j) for name in cases.COMPLEX_FUNCTIONS],
)
def test_derivatives_match_differences(device, name, phase):
    for options in cases.all_options(name):
        function, inputs = cases.torch_case(device, name, phase=phase, **options)
        check = torch.autograd.gradcheck
        assert check(function, inputs, check_forward_ad=True, fast_mode=phase != 1), options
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


@each_function
def test_torch_func(device, name):
    function, inputs = cases.torch_case(device, name, ends=True)
    expected = torch.autograd.functional.jacobian(function, tuple(inputs))
    for jacobian in (torch.func.jacrev, torch.func.jacfwd):
        assert_close(jacobian(function, tuple(range(len(inputs))))(*inputs), expected)

    for k, mapped in enumerate(inputs):
        batch = [[*inputs[:k], mapped * scale, *inputs[k + 1 :]] for scale in (1, -2, 3)]
        stacked = [*inputs[:k], torch.stack([each[k] for each in batch], -1), *inputs[k + 1 :]]
        actual = torch.vmap(function, tuple(-1 if j == k else None for j in range(len(inputs))))
        expected = [torch.stack(ys) for ys in zip(*(function(*e) for e in batch), strict=True)]
        assert_close(list(actual(*stacked)), expected)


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


def test_a_product_in_place_has_a_gradient(device):
    x = torch.tensor([2.0, 0.0, 3.0], device=device, requires_grad=True)
    y = x.clone()
    ksscan.cumprod(y, out=y).sum().backward()
    assert x.grad.tolist() == [1, 8, 0]


@each_function
def test_second_derivatives_in_each_pair_of_modes(device, name):
    function, (*factors, x) = cases.torch_case(device, name)

    def loss(y):
        return function(*(y[:1] for _ in factors), y)[0].square().sum()

    expected = torch.autograd.functional.hessian(loss, x)
    for outer, inner in itertools.product((torch.func.jacfwd, torch.func.jacrev), repeat=2):
        assert_close(outer(inner(loss))(x), expected)


def test_functionalize(device):
    def function(x):
        y = x.clone()
        return ksscan.cumprod(y, out=y, init=2)

    x = torch.tensor([1.0, 2, 3], device=device)
    assert torch.func.functionalize(function)(x).tolist() == [2, 4, 12]
    last = torch.func.functionalize(lambda y: ksscan.cumprod(y)[-1])
    assert torch.func.grad(last)(x).tolist() == [6, 3, 2]


def test_a_list_of_parameters_gets_gradients(device):
    p, q = (torch.tensor(value, device=device, requires_grad=True) for value in (2.0, 3.0))
    ones = torch.ones(3, 3, device=device)
    ksscan.cumprod(ones, 1, init=[p, 5, q]).sum().backward()
    assert (p.grad, q.grad) == (3, 3)
    assert torch.autograd.grad(ksscan.recurrence([0.0, p, q], ones[0])[-1], (p, q)) == (3, 3)
    learned = torch.nn.ParameterList([ones[0, 0].clone() for _ in range(3)])
    assert torch.autograd.grad(ksscan.recurrence(learned, ones[0])[-1], [*learned]) == (0, 1, 2)


def test_a_scalar_stays_one(device):
    x, out = torch.tensor(2.0, device=device), torch.zeros((), device=device)
    assert ksscan.cumsum(x, -1, out=out, init=1) is out and out == 3
    assert [y.shape for y in ksscan.recurrence(x, x, 0, total=True)] == [(), ()]
    assert (ksscan.cumsum(x).shape, ksscan.offsets(x, 0).tolist()) == ((1,), [0, 2])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.uint8])
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "logcumsumexp"])
def test_autocast_gives_the_types_of_pytorch(device, name, dtype):
    if name == "logcumsumexp" and dtype == torch.uint8:
        pytest.skip("PyTorch takes no integers")
    x = torch.ones(3, dtype=dtype, device=device)
    with torch.autocast(device):
        theirs = getattr(torch, name)(x, 0)
        assert_close(getattr(ksscan, name)(x, 0), theirs[0] if name == "cummax" else theirs)
        assert getattr(ksscan, name)(x, 0, dtype).dtype == dtype


def test_cuda_autocast_on_fake_tensors():
    """This needs no GPU."""
    from torch._subclasses import FakeTensorMode

    with FakeTensorMode():
        x = torch.empty(3, dtype=torch.float16, device="cuda")
        torch.set_autocast_enabled("cuda", True)
        try:
            assert ksscan.cumsum(x, 0).dtype == torch.float32
        finally:
            torch.set_autocast_enabled("cuda", False)
        assert ksscan.cumsum(x, 0).dtype == torch.float16


@on_gpu
def test_a_half_sum_stays_finite_under_autocast():
    x = torch.ones(100_000, dtype=torch.float16, device="cuda", requires_grad=True)
    with torch.autocast("cuda"):
        last = ksscan.cumsum(x, 0)[-1]
    last.backward()
    assert last == 100_000 and (x.grad == 1).all()
