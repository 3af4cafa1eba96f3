"""Runs a scan on the memory of PyTorch's tensors."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from . import _core
from ._scan import Scan

DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in _core.TYPE_NAMES}

_Key = torch._C.DispatchKey
# The dispatch keys of dense tensors, and of a thread that is not traced or transformed.
_PLAIN_KEYS = 0
for _name in ("", "Autograd", "Autocast"):
    for _device in ("CPU", "CUDA"):
        _PLAIN_KEYS |= torch._C.DispatchKeySet(getattr(_Key, _name + _device)).raw_repr()
for _name in ("ADInplaceOrView", "BackendSelect"):
    _PLAIN_KEYS |= torch._C.DispatchKeySet(getattr(_Key, _name)).raw_repr()


def are_plain(*tensors: Tensor | None) -> bool:
    """Whether PyTorch's dispatcher would pass these straight to `launch`, autograd aside.

    Then a call may skip it, as it takes longer than a small scan.
    """
    keys = torch._C._dispatch_tls_local_include_set().raw_repr()
    for tensor in tensors:
        if tensor is not None:
            keys |= torch._C._dispatch_keys(tensor).raw_repr()
    return not keys & ~_PLAIN_KEYS and not torch.overrides.has_torch_function(tensors)


def empty_result(scan: Scan, x: Tensor) -> Tensor:
    if scan.offsets:
        return x.new_empty(scan.out_shape(x), dtype=DTYPES[scan.dtype])
    return torch.empty_like(x, dtype=DTYPES[scan.dtype])


def empty_totals(scan: Scan, x: Tensor, segments: Tensor | None) -> Tensor:
    return x.new_empty(scan.total_shape(x, segments), dtype=DTYPES[scan.total_dtype()])


def _scratch(like: Tensor, size: int) -> Any:
    return to_dlpack(like.new_empty(size, dtype=torch.uint8))


def launch(
    scan: Scan, x: Tensor, a: Any, init: Any, segments: Any, out: Any = None, total: Any = None
) -> tuple[Tensor, Any]:
    """Queues the scan on the current stream of the tensors' device."""
    stream, allocate = 0, None
    if x.is_cuda:
        device = x.get_device()
        if device != torch.cuda.current_device():
            with torch.cuda.device(device):
                return launch(scan, x, a, init, segments, out, total)
        stream = torch._C._cuda_getCurrentRawStream(device)
        allocate = functools.partial(_scratch, x)
    if out is None:
        out = empty_result(scan, x)
    if total is None and scan.total:
        total = empty_totals(scan, x, segments)
    _core.scan(
        scan.op,
        scan.axis,
        scan.exclusive,
        scan.reverse,
        scan.offsets,
        to_dlpack(x),
        None if a is None else to_dlpack(a),
        None if init is None else to_dlpack(init),
        None if segments is None else to_dlpack(segments),
        to_dlpack(out),
        None if total is None else to_dlpack(total),
        stream,
        allocate,
    )
    return out, total
