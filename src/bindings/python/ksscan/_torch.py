"""Scans of PyTorch's tensors: the operator `ksscan::scan`, its gradients and its batching."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _numpy
from ._derivatives import Derivatives
from ._scan import SUM, Scan, is_real
from ._torch_kernel import DTYPES, are_plain, empty_result, empty_totals, launch

NAME = "PyTorch"
MUTABLE = True
HAS_DEVICES = True
xp: Any = torch

_NAMES: dict[Any, str] = {dtype: name for name, dtype in DTYPES.items()}
_NAMES |= {name: name for name in DTYPES}


def owns(value: Any) -> bool:
    return isinstance(value, Tensor) and value.layout == torch.strided and not value.is_nested


def refuses(value: Any) -> bool:
    """The compiler cannot ask a symbolic number for an attribute."""
    return not isinstance(value, (int, float)) and hasattr(value, "__dlpack__")


def asarray(value: Any, like: Any, dtype: str | None) -> Any:
    if dtype is None:
        array = torch.tensor(value)
        if array.is_floating_point() and like.dtype == torch.float64:
            array = torch.tensor(value, dtype=like.dtype)
        return array.to(like.device)
    limits = torch.iinfo(DTYPES[dtype]) if "int" in dtype else None
    if limits is not None and not limits.min <= value <= limits.max:
        raise OverflowError(f"{value} is out of bounds for {dtype}")
    # Unlike a copy from the host, `full` does not wait, and can be captured in a graph.
    return torch.full((), value, dtype=DTYPES[dtype], device=like.device)


def type_name(dtype: Any) -> str | None:
    if isinstance(dtype, (torch.dtype, str)) and dtype in _NAMES:
        return _NAMES[dtype]
    return _numpy.type_name(dtype)


def promoted(a: Any, b: Any) -> Any:
    """As `torch.result_type`, which the compiler cannot trace."""
    if a.ndim == 0 and b.ndim > 0 and b.is_floating_point():
        return b.dtype
    if b.ndim == 0 and a.ndim > 0 and a.is_floating_point():
        return a.dtype
    return torch.promote_types(a.dtype, b.dtype)


def run(
    scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
) -> tuple[Any, Any]:
    tensors = x, a, init, segments, out, total
    if (
        not torch.compiler.is_compiling()
        and not _is_differentiated(tensors)
        and are_plain(*tensors)
    ):
        results = launch(scan, x, a, init, segments, out, total)
        for written in (out, total):
            if written is not None:
                torch.autograd.graph.increment_version(written)
        return results

    name = "x" if a is None else "b"
    if x.device.type not in ("cpu", "cuda", "meta"):
        raise ValueError(f"ksscan: {name} is on {x.device}, but must be on a CPU or a CUDA device")
    if out is not None and scan.op != SUM and _is_differentiated(tensors):
        x = x.clone()  # the gradient needs it, and `out` may be the same memory
    result, totals = _differentiable(scan, x, a, init, segments)
    return (
        result if out is None else out.copy_(result),
        totals if total is None else total.copy_(totals),
    )


def _is_differentiated(tensors: tuple[Tensor | None, ...]) -> bool:
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor is not None and tensor.requires_grad:
                return True
    return forward_ad._current_level >= 0


def _differentiable(scan: Scan, *tensors: Any) -> tuple[Any, Any]:
    # The compiler cannot trace `_Function`, and runs it eagerly. The operator alone has no forward
    # derivative, and `torch.func` cannot use its gradient.
    traced = torch.compiler.is_compiling() or torch.jit.is_tracing()
    transformed = forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()
    if is_real(scan.dtype) and (not traced or transformed and _is_differentiated(tensors)):
        result, totals = _Function.apply(*tensors, *scan)
    else:
        result, totals = _operator(*tensors, *scan)
    return result, totals if scan.total else None


def _launch_pair(scan: Scan, *tensors: Any) -> tuple[Tensor, Tensor]:
    """An operator cannot return None, so totals that nobody wants are empty."""
    result, totals = launch(scan, *tensors)
    return result, totals if scan.total else result.new_empty(0)


@torch.library.custom_op("ksscan::scan", mutates_args=(), device_types=("cpu", "cuda"))
def _operator(
    x: Tensor,
    a: Tensor | None,
    init: Tensor | None,
    segments: Tensor | None,
    op: int,
    axis: int,
    exclusive: bool,
    reverse: bool,
    offsets: bool,
    total: bool,
    dtype: str,
) -> tuple[Tensor, Tensor]:
    for name, tensor in (("a", a), ("init", init), ("segments", segments)):
        if tensor is not None and tensor.device != x.device:
            raise ValueError(f"ksscan: {name} is on {tensor.device}, but x is on {x.device}")
    scan = Scan(op, axis, exclusive, reverse, offsets, total, dtype)
    return _launch_pair(scan, x, a, init, segments)


@_operator.register_fake
def _fake(x: Tensor, a: Any, init: Any, segments: Any, *options: Any) -> tuple[Tensor, Tensor]:
    scan = Scan(*options)
    result = empty_result(scan, x)
    return result, empty_totals(scan, x, segments) if scan.total else result.new_empty(0)


def _batch(info: Any, batch_axes: tuple[Any, ...], *inputs: Any) -> tuple[Any, Any]:
    """A mapped axis is one more axis of lines, unless each entry has its own segments."""
    scan = Scan(*inputs[4:])
    pairs = list(zip(inputs[:4], batch_axes[:4], strict=True))
    if batch_axes[3] is not None:
        entries = [
            _operator(*(t if axis is None else t.select(axis, k) for t, axis in pairs), *scan)
            for k in range(info.batch_size)
        ]
        return tuple(torch.stack(outputs) for outputs in zip(*entries, strict=True)), (0, 0)

    def leading(tensor: Any, axis: int | None) -> Any:
        return (
            tensor if tensor is None else tensor[None] if axis is None else tensor.movedim(axis, 0)
        )

    x, a, init = (leading(*pair) for pair in pairs[:3])
    x = x.expand(info.batch_size, *x.shape[1:])
    outputs = _operator(x, a, init, inputs[3], *scan._replace(axis=scan.axis + 1))
    return outputs, (0, 0 if scan.total else None)


_rules = Derivatives(torch, _differentiable, lambda t, dtype: t.to(DTYPES[dtype]), torch.sigmoid)


def _save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    ctx.scan = Scan(*inputs[4:])
    needed = (None, None, None, inputs[3]) if ctx.scan.op == SUM else inputs[:4]
    ctx.save_for_backward(*needed)
    ctx.save_for_forward(*needed)
    ctx.x_shape = inputs[0].shape


def _backward(ctx: Any, g: Tensor, gtotal: Tensor) -> tuple[Any, ...]:
    """Autograd sums each gradient to the shape of its input, and converts it to that type."""
    of_x, of_a, of_init = ctx.needs_input_grad[:3]
    scan = ctx.scan
    gx, ga, ginit = _rules.gradients(
        scan, ctx.saved_tensors, g, gtotal if scan.total else None, of_a, of_init
    )
    return gx if of_x else None, ga, ginit, None, *(None for _ in scan)


_operator.register_vmap(_batch)
_operator.register_autograd(_backward, setup_context=_save)


def _nests_forward_modes() -> bool:
    """PyTorch runs a `jvp` with forward mode off, so an outer tangent would be dropped."""
    transforms = torch._C._functorch.get_interpreter_stack() or ()
    return sum(each.key() == torch._C._functorch.TransformType.Jvp for each in transforms) > 1


class _Function(torch.autograd.Function):
    """The operator, with derivatives in both modes."""

    generate_vmap_rule = True
    setup_context = staticmethod(_save)
    backward = staticmethod(_backward)

    @staticmethod
    def forward(*inputs: Any) -> tuple[Tensor, Tensor]:
        if are_plain(*inputs[:4]):
            return _launch_pair(Scan(*inputs[4:]), *inputs[:4])
        outputs: tuple[Tensor, Tensor] = _operator(*inputs)
        return outputs

    @staticmethod
    def jvp(ctx: Any, dx: Any, da: Any, dinit: Any, *_: Any) -> tuple[Tensor, Tensor]:
        if ctx.scan.op != SUM and _nests_forward_modes():
            raise NotImplementedError(
                "ksscan: PyTorch cannot take a forward-mode derivative of this scan's forward-mode "
                "derivative. Use reverse mode for one of them, as torch.func.hessian does"
            )
        if dx is None:  # x holds integers
            dx = (dinit if da is None else da).new_zeros(ctx.x_shape)
        dy, dtotal = _rules.tangents(ctx.scan, ctx.saved_tensors, dx, da, dinit)
        return dy, dtotal if ctx.scan.total else dy.new_empty(0)
