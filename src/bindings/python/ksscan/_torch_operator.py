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
from ._scan import RESET, Arrays, Results, Scan, rounds
from ._torch_kernel import empty_results, is_differentiated, launch

_library = torch.library.Library("ksscan", "DEF")
_library.define(
    "scan(Tensor x, Tensor? a, Tensor? init, Tensor? segments, Tensor? keys, Tensor? saved,"
    " str dtype, SymInt op, SymInt axis, bool exclusive, bool reverse, bool offsets,"
    " bool reproducible, bool conjugates, bool total) -> (Tensor, Tensor, Tensor)",
    tags=[torch.Tag.pt2_compliant_tag],
)
_operator = torch.ops.ksscan.scan.default


def _unpacked(inputs: tuple[Any, ...]) -> tuple[Scan, Arrays]:
    return Scan(*inputs[6:]), Arrays(*inputs[:6])


def _filled(results: Results) -> tuple[Tensor, ...]:
    """An operator cannot return None, so the results that nobody wants are empty."""
    return tuple(results[0].new_empty(0) if tensor is None else tensor for tensor in results)


def dispatch(scan: Scan, arrays: Arrays) -> Results:
    result, of_a, totals = _operator(*arrays, *scan)
    return result, of_a if scan.a_gradient_dtype(arrays) else None, totals if scan.total else None


def _untraced(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps the compiler out of a kernel, without importing it, which takes seconds."""
    disabled = torch._disable_dynamo(kernel)

    @functools.wraps(kernel)
    def chosen(*inputs: Any) -> Any:
        return (disabled if "torch._dynamo" in sys.modules else kernel)(*inputs)

    return chosen


def _kernel(*inputs: Any) -> tuple[Tensor, ...]:
    scan, arrays = _unpacked(inputs)
    for name, tensor in zip(arrays._fields, arrays, strict=True):
        if tensor is not None and tensor.device != arrays.x.device:
            raise ValueError(f"ksscan: {name} is on {tensor.device}, but x is on {arrays.x.device}")
    return _filled(launch(scan, arrays))


def _batch(info: Any, batch_axes: tuple[Any, ...], *inputs: Any) -> tuple[Any, Any]:
    """A mapped axis is one more axis of lines, unless each entry has its own segments."""
    scan, arrays = _unpacked(inputs)
    pairs = list(zip(arrays, batch_axes, strict=False))
    if batch_axes[3] is not None:
        entries = [
            _operator(*(t if axis is None else t.select(axis, k) for t, axis in pairs), *scan)
            for k in range(info.batch_size)
        ]
        return tuple(torch.stack(outputs) for outputs in zip(*entries, strict=True)), (0, 0, 0)

    def leading(tensor: Any, axis: int | None) -> Any:
        if axis is not None:
            return tensor.movedim(axis, 0)
        return None if tensor is None else tensor.expand(info.batch_size, *tensor.shape)

    batched = Arrays(*(leading(*pair) for pair in pairs))._replace(segments=arrays.segments)
    results = dispatch(scan._replace(axis=scan.axis + 1), batched)
    return _filled(results), tuple(None if tensor is None else 0 for tensor in results)


class _Scan(torch.autograd.function._SingleLevelFunction):
    """The derivatives for one level of `torch.func`. The dispatcher visits each level in turn."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Any:
        arrays, (ctx.rules, ctx.scan, compute) = Arrays(*inputs[:6]), inputs[6]
        ctx.is_real = [t is not None and not t.is_complex() for t in arrays[:3]]
        results = compute()
        ctx.zeros = functools.partial(torch.zeros, dtype=results[0].dtype, device=arrays.x.device)
        ctx.shapes = arrays.x.shape, results[0].shape
        needed = ctx.rules.needed(ctx.scan, arrays, results[0])
        ctx.save_for_backward(*needed)
        ctx.save_for_forward(*needed)
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(*(v for v in results[1 : 3 - ctx.scan.total] if v is not None))
        return results

    @staticmethod
    def backward(ctx: Any, g: Any, _: Any, gtotal: Any) -> tuple[Any, ...]:
        """Autograd sums each gradient to the shape of its input, and converts it to that type."""
        g = ctx.zeros(ctx.shapes[1]) if g is None else g
        wanted, gtotal = ctx.needs_input_grad[:3], gtotal if ctx.scan.total else None
        found = ctx.rules.gradients(ctx.scan, Arrays(*ctx.saved_tensors), g, gtotal, *wanted[1:])
        fitted = zip(found, wanted, ctx.is_real, strict=True)
        gradients = [(v.real if real else v) if asked else None for v, asked, real in fitted]
        return *gradients, None, None, None, None

    @staticmethod
    def jvp(ctx: Any, dx: Any, da: Any, dinit: Any, *_: Any) -> Any:
        # PyTorch has turned forward mode off, but an outer level needs it.
        with forward_ad._set_fwd_grad_enabled(True):
            unpack = functools.partial(forward_ad.unpack_dual, level=0)
            primals = Arrays(*(t if t is None else unpack(t).primal for t in ctx.saved_tensors))
            dx = ctx.zeros(ctx.shapes[0]) if dx is None else dx
            return ctx.rules.tangents(ctx.scan, primals, dx, da, dinit)


def recorded(rules: Derivatives, scan: Scan, arrays: Arrays, compute: Callable[[], Any]) -> Any:
    """Returns what `compute` does, as results of that scan that autograd can differentiate."""
    if not rounds(scan.dtype):
        return compute()
    with enable_single_level_autograd_function():
        return _Scan.apply(*arrays, (rules, scan, compute))  # type: ignore[attr-defined]


def _with_derivatives(rules: Derivatives, keys: Any, *inputs: Any) -> Any:
    scan, arrays = _unpacked(inputs)
    # A Function's `forward` runs with both modes off, but outer levels need them as they are now.
    reverse_mode, forward_mode = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

    def compute() -> Any:
        with (
            torch.set_grad_enabled(reverse_mode),
            forward_ad._set_fwd_grad_enabled(forward_mode),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return _operator.redispatch(keys & torch._C._after_autograd_keyset, *inputs)

    if scan.op <= RESET:
        return recorded(rules, scan, arrays, compute)
    again = is_differentiated(arrays) or torch._C._are_functorch_transforms_active()
    return _filled(rules.unfused(scan, arrays)) if again else compute()


def register(rules: Derivatives) -> None:
    for device in ("CPU", "CUDA"):
        _library.impl("scan", _untraced(_kernel), device)
    autograd = _untraced(lambda *inputs: _with_derivatives(rules, *inputs))
    _library.impl("scan", autograd, "Autograd", with_keyset=True)
    fake = torch.library.register_fake(_operator, lib=_library)
    fake(lambda *inputs: _filled(empty_results(*_unpacked(inputs))))
    torch.library.register_vmap(_operator, _batch, lib=_library)
