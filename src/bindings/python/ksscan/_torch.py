"""Scans of PyTorch's tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from . import _numpy
from ._containers import LISTS, as_list, listed_arrays
from ._kind import Kind
from ._scan import PRODUCT, SUM, Scan, is_real
from ._torch_kernel import DTYPES, are_plain, launch
from ._torch_operator import dispatch

_NAMES: dict[Any, str] = {dtype: name for name, dtype in DTYPES.items()}
_NAMES |= {name: name for name in DTYPES}


def _is_differentiated(tensors: tuple[Tensor | None, ...]) -> bool:
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor is not None and tensor.requires_grad:
                return True
    return forward_ad._current_level >= 0


class _PyTorch(Kind):
    NAME = "PyTorch"
    xp = torch
    KEEPS_RANK_0 = True

    def owns(self, value: Any) -> bool:
        return isinstance(value, Tensor) and value.layout == torch.strided and not value.is_nested

    def asarray(self, value: Any, like: Any, dtype: str | None) -> Any:
        value = as_list(value)
        if isinstance(value, LISTS) and any(True for _ in listed_arrays(value)):
            # `torch.tensor` would drop the gradients of tensors in the list.
            return torch.stack([self.asarray(element, like, dtype) for element in value])
        wanted = None if dtype is None else DTYPES[dtype]
        if isinstance(value, Tensor):
            return value.to(like.device, wanted)
        if isinstance(value, np.ndarray):
            return torch.from_numpy(value.copy()).to(like.device, wanted)
        if isinstance(value, (int, float)) and wanted is not None:
            # Unlike a copy from the host, `full` does not wait, and can be captured in a graph.
            return torch.full((), value, dtype=wanted, device=like.device)
        return torch.tensor(value, dtype=wanted, device=like.device)

    def type_name(self, dtype: Any) -> str | None:
        if isinstance(dtype, (torch.dtype, str)) and dtype in _NAMES:
            return _NAMES[dtype]
        return _numpy.type_name(dtype)

    def promoted(self, a: Any, b: Any) -> Any:
        """As `torch.result_type`, which the compiler cannot trace."""
        if a.ndim == 0 and b.ndim > 0 and b.is_floating_point():
            return b.dtype
        if b.ndim == 0 and a.ndim > 0 and a.is_floating_point():
            return a.dtype
        return torch.promote_types(a.dtype, b.dtype)

    def default_dtype(self, op: int, given: str, x: Any) -> str:
        """As for `torch.cumsum` and `torch.cumprod`, which CUDA's autocast runs in float32."""
        if op != SUM and op != PRODUCT:
            return super().default_dtype(op, given, x)
        if not is_real(given):
            return "int64"
        widens = given != "float64" and x.is_cuda and torch.is_autocast_enabled("cuda")
        return "float32" if widens else given

    def surely(self, condition: Any) -> bool:
        if not torch.compiler.is_compiling() and not isinstance(condition, torch.SymBool):
            return bool(condition)
        from torch.fx.experimental.symbolic_shapes import guard_or_false  # slow to import

        return guard_or_false(condition)

    def run(
        self, scan: Scan, x: Any, a: Any, init: Any, segments: Any, out: Any, total: Any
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

        if x.device.type not in ("cpu", "cuda", "meta"):
            place = f"{'x' if a is None else 'b'} is on {x.device}"
            raise ValueError(f"ksscan: {place}, but must be on a CPU or a CUDA device")
        if out is not None and scan.op != SUM and _is_differentiated(tensors):
            x = x.clone()  # the gradient needs it, and `out` may be the same memory
        result, totals = dispatch(scan, x, a, init, segments)
        return (
            result if out is None else out.copy_(result),
            totals if total is None else total.copy_(totals),
        )


KIND = _PyTorch()
