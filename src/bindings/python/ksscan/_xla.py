"""Registers the XLA custom call, and emits it for arrays on one device or several."""

import ctypes
import math
import re
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import sdy, stablehlo

from . import _version
from ._scan import Scan

_TARGET = "ksscan_scan"


def _check_ffi_version(library: ctypes.CDLL) -> None:
    """XLA refuses a handler that was built for a later FFI, and all of JAX then fails to start."""
    header = Path(jax.ffi.include_dir(), "xla/ffi/api/c_api.h").read_text()
    ours = divmod(library.ksscan_xla_ffi_version(), 1000)
    theirs = tuple(map(int, re.findall(r"#define XLA_FFI_API_M(?:AJ|IN)OR (\d+)", header)))
    if ours > theirs:
        raise ImportError(
            f"ksscan was built for version {ours[0]}.{ours[1]} of XLA's FFI, but JAX "
            f"{jax.__version__} has {theirs[0]}.{theirs[1]}. Upgrade JAX, or build ksscan beside "
            "this one with pip install --no-build-isolation."
        )


# An editable install has the sources in one folder, and what CMake built in another.
_path = Path(_version.__file__).with_name("libksscan_xla.so")
if not _path.exists():
    raise ImportError("ksscan was built without jaxlib. To scan JAX arrays, install it again.")
_library = ctypes.CDLL(str(_path))
_check_ffi_version(_library)
for _platform in ("cpu", "CUDA", "ROCM"):
    _handler = jax.ffi.pycapsule(_library[f"ksscan_xla_{_platform.lower()}"])
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)
jax.ffi.register_ffi_target_as_batch_partitionable(_TARGET)


def lower(context: Any, *operands: Any, scan: Scan, tree: Any) -> Any:
    arrays = tree.unflatten(context.avals_in)
    x, segments = arrays.x, arrays.segments
    flags = "exclusive", "reverse", "offsets", "reproducible"
    optional = "init", "segments", "keys", "saved"
    attributes = {
        "op": np.int32(scan.op),
        "axis": np.int64(scan.axis),
        **{name: getattr(scan, name) for name in flags},
        **{name: getattr(arrays, name) is not None for name in optional},
        "mapped": np.int64(0 if segments is None else segments.ndim - 1),
    }
    symbolic = any(jax.export.is_symbolic_dim(n) for v in context.avals_in for n in v.shape)
    if x.ndim > 1 and not symbolic and _partitions(context.module_context.axis_context) > 1:
        return _lower_batched(context, operands, tree, scan.axis, attributes)
    return jax.ffi.ffi_lowering(_TARGET)(context, *operands, **attributes)


def _partitions(axes: Any) -> int:
    """The number of devices over which XLA may split the call. `shard_map` has split the others."""
    if hasattr(axes, "manual_axes"):
        return math.prod(n for name, n in axes.mesh.shape.items() if name not in axes.manual_axes)
    return int(getattr(axes, "num_devices", 1))


def _lower_batched(
    context: Any, operands: Any, tree: Any, axis: int, attributes: dict[str, Any]
) -> Any:
    """Emits a call of which each device scans its own lines, so that only `axis` is gathered.

    XLA splits the leading axes that all the arrays of a call share. So the scanned axis is stated
    last, in a layout that keeps the order in memory, and the other inputs are broadcast.
    """
    x = context.avals_in[0]
    order = [*(k for k in range(x.ndim) if k != axis), axis]
    inverse = [order.index(k) for k in range(x.ndim)]
    lines = [x.shape[k] for k in order[:-1]]
    values, inputs, layouts = [], [], []
    for place, (value, array) in enumerate(zip(operands, context.avals_in, strict=True)):
        if place == tree.unflatten(range(len(operands))).segments:
            kept, layout = [*range(array.ndim - 1), len(lines)], list(range(x.ndim))
        else:
            kept, layout = list(range(x.ndim)), inverse
            value = stablehlo.transpose(value, order)
        shape = [*lines, value.type.shape[-1]]
        if shape != value.type.shape:
            stretched = ir.RankedTensorType.get(shape, value.type.element_type)
            value = stablehlo.broadcast_in_dim(stretched, value, kept)
        values.append(value)
        inputs.append(jax.core.ShapedArray(tuple(shape), array.dtype))
        layouts.append(layout[::-1])
    outputs = [jax.core.ShapedArray((*lines, y.shape[axis]), y.dtype) for y in context.avals_out]

    batch = ir.DictAttr.get({"num_batch_dims": ir.StringAttr.get(str(len(lines)))})
    extra = {"mhlo.frontend_attributes": batch}
    if jax.config.jax_use_shardy_partitioner:  # type: ignore[attr-defined]
        extra["sdy.sharding_rule"] = _sharding_rule(lines, inputs, outputs)
    call = jax.ffi.ffi_lowering(
        _TARGET,
        operand_layouts=layouts,
        result_layouts=[inverse[::-1]] * len(outputs),
        extra_attributes=extra,
    )
    batched = context.replace(avals_in=inputs, avals_out=outputs)
    results: Any = call(batched, *values, axis_last=True, **attributes)
    return [stablehlo.transpose(result, inverse) for result in results]


def _sharding_rule(lines: list[int], inputs: list[Any], outputs: list[Any]) -> Any:
    """Shardy's rule: the arrays share a factor for each axis of lines, and keep their last whole."""
    lengths = [array.shape[-1] for array in (*inputs, *outputs)]
    whole = range(len(lines), len(lines) + len(lengths))
    mappings = [
        sdy.TensorMappingAttr.get([sdy.DimMappingAttr.get([k]) for k in (*range(len(lines)), last)])
        for last in whole
    ]
    return sdy.OpShardingRuleAttr.get(
        factor_sizes=lines + lengths,
        operand_mappings=mappings[: len(inputs)],
        result_mappings=mappings[len(inputs) :],
        need_replication_factors=list(whole),
        is_custom=True,
    )
