"""Scans of PyTorch's tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._containers import LISTS, as_list, listed_arrays
from ._derivatives import Derivatives
from ._kind import KINDS, Kind
from ._scan import PRODUCT, RECURRENCE, RESET, SUM, Arrays, Results, Scan, plain_scan, rounds
from ._torch_kernel import DTYPES, are_plain, is_differentiated, launch, launch_plain
from ._torch_operator import dispatch, recorded, register

_NAMES: dict[Any, str] = {dtype: name for name, dtype in DTYPES.items()}
_NAMES |= {name: name for name in DTYPES}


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
        if isinstance(value, (int, float, complex)) and wanted is not None:
            # Unlike a copy from the host, `full` does not wait, and can be captured in a graph.
            return torch.full((), value, dtype=wanted, device=like.device)
        return torch.tensor(value, dtype=wanted, device=like.device)

    def type_name(self, dtype: Any) -> str | None:
        if isinstance(dtype, (torch.dtype, str)) and dtype in _NAMES:
            return _NAMES[dtype]
        return super().type_name(dtype)

    def promoted(self, a: Any, b: Any) -> Any:
        """As `torch.result_type`, which the compiler cannot trace."""
        for number, array in ((a, b), (b, a)):
            if number.ndim == 0 and array.ndim > 0 and rounds(_NAMES.get(array.dtype, "")):
                least = torch.complex64 if number.is_complex() else array.dtype
                return torch.promote_types(array.dtype, least)
        return torch.promote_types(a.dtype, b.dtype)

    def default_dtype(self, op: int, given: str, x: Any) -> str:
        """As for `torch.cumsum` and `torch.cumprod`, which CUDA's autocast runs in float32."""
        if op != SUM and op != PRODUCT:
            return super().default_dtype(op, given, x)
        if not rounds(given):
            return "int64"
        widens = given.endswith("16") and x.is_cuda and torch.is_autocast_enabled("cuda")
        return "float32" if widens else given

    def cast(self, array: Any, dtype: str) -> Any:
        return array.to(DTYPES[dtype])

    def arange(self, count: int, like: Any) -> Any:
        return torch.arange(count, device=like.device)

    def surely(self, condition: Any) -> bool:
        if not torch.compiler.is_compiling() and not isinstance(condition, torch.SymBool):
            return bool(condition)
        from torch.fx.experimental.symbolic_shapes import guard_or_false  # slow to import

        return guard_or_false(condition)

    def run_plain(self, op: int, x: Any, axis: int) -> Any:
        if torch.compiler.is_compiling() or is_differentiated((x,)) or not are_plain((x,)):
            return None
        scan = plain_scan(op, _NAMES.get(x.dtype), x.ndim, axis)
        autocasts = torch._C._is_any_autocast_enabled()
        return None if scan is None or autocasts else launch_plain(scan, x)

    def run(self, scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
        tensors = (*arrays, out, total)
        differentiated = is_differentiated(tensors)
        plain = not torch.compiler.is_compiling() and are_plain(tensors)
        if plain and not differentiated:
            results = launch(scan, arrays, out, total)
            for written in (out, total):
                if written is not None:
                    torch.autograd.graph.increment_version(written)
            return results

        if arrays.x.device.type not in ("cpu", "cuda", "meta"):
            place = f"{'x' if arrays.a is None else 'b'} is on {arrays.x.device}"
            raise ValueError(f"ksscan: {place}, but must be on a CPU or a CUDA device")
        # The gradients need these, and the outputs may be the same memory.
        if differentiated and out is not None and SUM < scan.op < RECURRENCE:
            arrays = arrays._replace(x=arrays.x.clone())
        if differentiated and total is not None and arrays.init is not None:
            arrays = arrays._replace(init=arrays.init.clone())
        if plain and scan.op <= RESET:
            result, of_a, totals = recorded(_RULES, scan, arrays, lambda: launch(scan, arrays))
        else:
            result, of_a, totals = dispatch(scan, arrays)
        result = result if out is None else out.copy_(result)
        return result, of_a, totals if total is None else total.copy_(totals)


def _times(gain: Tensor, value: Tensor) -> Tensor:
    return gain * torch.where((gain == 0) & ~value.isfinite(), 0, value)


KIND = KINDS[Tensor] = _PyTorch()
_RULES = Derivatives(KIND, KIND.run, Tensor.detach, _times, conjugates=True)
register(_RULES)
