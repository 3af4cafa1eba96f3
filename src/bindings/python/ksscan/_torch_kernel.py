"""Runs a scan on the memory of PyTorch's tensors."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from . import _core
from ._scan import TYPE_NAMES, Arrays, Results, Scan

DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in TYPE_NAMES}

# The dispatch keys of dense tensors, and of a thread that is not traced or transformed.
_DENSE = [name + device for name in ("", "Autograd", "Autocast") for device in ("CPU", "CUDA")]
_PLAIN_KEYS = 0
for _name in (*_DENSE, "ADInplaceOrView", "BackendSelect"):
    _PLAIN_KEYS |= torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, _name)).raw_repr()


def is_differentiated(tensors: tuple[Tensor | None, ...]) -> bool:
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor is not None and tensor.requires_grad:
                return True
    return forward_ad._current_level >= 0


def are_plain(tensors: tuple[Tensor | None, ...]) -> bool:
    """Whether PyTorch's dispatcher would pass these straight to `launch`, autograd aside.

    Then a call may skip it, as it takes longer than a small scan.
    """
    keys = torch._C._dispatch_tls_local_include_set().raw_repr()
    for tensor in tensors:
        if tensor is not None:
            keys |= torch._C._dispatch_keys(tensor).raw_repr()
    return not keys & ~_PLAIN_KEYS and not torch.overrides.has_torch_function(tensors)


def empty_results(scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
    """A backward pass wants the layout of the forward pass's result."""
    x, a_dtype = arrays.x if arrays.saved is None else arrays.saved, scan.a_gradient_dtype(arrays)
    if out is None and scan.offsets:
        out = x.new_empty(scan.out_shape(x), dtype=DTYPES[scan.dtype])
    elif out is None:
        out = torch.empty_like(x, dtype=DTYPES[scan.dtype])
    if total is None and scan.total:
        total = x.new_empty(scan.total_shape(x, arrays.segments), dtype=DTYPES[scan.total_dtype()])
    return out, a_dtype and torch.empty_like(out, dtype=DTYPES[a_dtype]), total


def _scratch(size: int) -> Any:
    return to_dlpack(torch.empty(size, dtype=torch.uint8, device="cuda"))


def _run(scan: Scan, x: Tensor, lent: Any) -> None:
    """Queues the scan on the current stream of the device of x."""
    device = x.get_device()
    if device < 0:
        _core.scan(scan, lent, 0, None)
    elif device == torch._C._cuda_getDevice():
        _core.scan(scan, lent, torch._C._cuda_getCurrentRawStream(device), _scratch)
    else:
        with torch.cuda.device(device):
            _run(scan, x, lent)


def launch(scan: Scan, arrays: Arrays, out: Any = None, total: Any = None) -> Results:
    results = empty_results(scan, arrays, out, total)
    _run(scan, arrays.x, [None if v is None else to_dlpack(v) for v in arrays + results])
    return results


def launch_plain(scan: Scan, x: Tensor) -> Tensor:
    out = torch.empty_like(x)
    _run(scan, x, (to_dlpack(x), None, None, None, None, None, to_dlpack(out), None, None))
    return out
