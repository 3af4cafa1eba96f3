"""The operator `ksscan::scan` of PyTorch, with its derivatives and its batching.

The derivatives are registered in the dispatcher, as those of PyTorch's own operators are. So
autograd and `torch.func` find them in both modes, also in an exported or traced program.
`torch.library.register_autograd` has no forward mode, and would give zeros there.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from ._derivatives import Derivatives
from ._scan import SUM, Scan, is_real
from ._torch_kernel import DTYPES, empty_result, empty_totals, launch

_library = torch.library.Library("ksscan", "DEF")
_library.define(
    "scan(Tensor x, Tensor? a, Tensor? init, Tensor? segments, SymInt op, SymInt axis,"
    " bool exclusive, bool reverse, bool offsets, bool total, str dtype) -> (Tensor, Tensor)",
    tags=[torch.Tag.pt2_compliant_tag],
)
_operator = torch.ops.ksscan.scan.default


def dispatch(scan: Scan, *tensors: Any) -> tuple[Any, Any]:
    """An operator cannot return None, so its totals are empty if nobody wants them."""
    result, totals = _operator(*tensors, *scan)
    return result, totals if scan.total else None


def _untraced(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps the compiler out of a kernel, without importing it, which takes seconds."""
    disabled = torch._disable_dynamo(kernel)

    @functools.wraps(kernel)
    def chosen(*inputs: Any) -> Any:
        return (disabled if "torch._dynamo" in sys.modules else kernel)(*inputs)

    return chosen


def _kernel(x: Tensor, a: Any, init: Any, segments: Any, *options: Any) -> tuple[Tensor, Tensor]:
    for name, tensor in (("a", a), ("init", init), ("segments", segments)):
        if tensor is not None and tensor.device != x.device:
            raise ValueError(f"ksscan: {name} is on {tensor.device}, but x is on {x.device}")
    scan = Scan(*options)
    result, totals = launch(scan, x, a, init, segments)
    return result, totals if scan.total else result.new_empty(0)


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


_rules = Derivatives(
    torch,
    dispatch,
    cast=lambda tensor, dtype: tensor.to(DTYPES[dtype]),
    constant=Tensor.detach,
    zeros=lambda shape, like: like.new_zeros(shape),
    times=lambda gain, v: gain * torch.where(gain == 0, v.nan_to_num(0.0, 0.0, 0.0), v),
)


class _Scan(torch.autograd.function._SingleLevelFunction):
    """The derivatives for one level of `torch.func`. The dispatcher visits each level in turn."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, a: Any, init: Any, segments: Any, call: Any) -> Any:
        ctx.scan, compute = call
        ctx.x_shape = x.shape
        needed = (None, None, None, segments) if ctx.scan.op == SUM else (x, a, init, segments)
        ctx.save_for_backward(*needed)
        ctx.save_for_forward(*needed)
        return compute()

    @staticmethod
    def backward(ctx: Any, g: Tensor, gtotal: Tensor) -> tuple[Any, ...]:
        """Autograd sums each gradient to the shape of its input, and converts it to that type."""
        of_x, of_a, of_init = ctx.needs_input_grad[:3]
        gx, ga, ginit = _rules.gradients(
            ctx.scan, ctx.saved_tensors, g, gtotal if ctx.scan.total else None, of_a, of_init
        )
        return gx if of_x else None, ga, ginit, None, None

    @staticmethod
    def jvp(ctx: Any, dx: Any, da: Any, dinit: Any, *_: Any) -> tuple[Tensor, Tensor]:
        # PyTorch has turned forward mode off, but an outer level needs it.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = tuple(
                t if t is None else forward_ad.unpack_dual(t, level=0).primal
                for t in ctx.saved_tensors
            )
            if dx is None:  # x holds integers
                dx = (dinit if da is None else da).new_zeros(ctx.x_shape)
            dy, dtotal = _rules.tangents(ctx.scan, primals, dx, da, dinit)
            return dy, dtotal if ctx.scan.total else dy.new_empty(0)


def _with_derivatives(keys: Any, *inputs: Any) -> Any:
    # A Function's `forward` runs with both modes off, but outer levels need them as they are now.
    reverse_mode, forward_mode = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

    def compute() -> Any:
        with (
            torch.set_grad_enabled(reverse_mode),
            forward_ad._set_fwd_grad_enabled(forward_mode),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return _operator.redispatch(keys & torch._C._after_autograd_keyset, *inputs)

    scan = Scan(*inputs[4:])
    if not is_real(scan.dtype):
        return compute()
    with enable_single_level_autograd_function():
        return _Scan.apply(*inputs[:4], (scan, compute))  # type: ignore[attr-defined]


for _device in ("CPU", "CUDA"):
    _library.impl("scan", _untraced(_kernel), _device)
_library.impl("scan", _untraced(_with_derivatives), "Autograd", with_keyset=True)
torch.library.register_fake(_operator, _fake, lib=_library)
torch.library.register_vmap(_operator, _batch, lib=_library)
