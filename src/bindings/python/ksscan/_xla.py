"""Registers the XLA custom call, and emits it for arrays on one device or several."""

import ctypes
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning
from jax.interpreters import mlir
from jax.sharding import NamedSharding, PartitionSpec

from ._scan import Scan

_TARGET = "ksscan_scan"

# Which of x, a, init and segments a call has.
Present = tuple[bool, ...]


def _load_library() -> ctypes.CDLL:
    package = importlib.util.find_spec("ksscan_jax")
    for folder in package and package.submodule_search_locations or ():
        path = Path(folder, "libksscan_xla.so")
        if path.exists():
            return ctypes.CDLL(str(path))
    raise ImportError("ksscan was built without jaxlib. To scan JAX arrays, install ksscan again.")


_library = _load_library()
for _platform in ("cpu", "CUDA", "ROCM"):
    _handler = jax.ffi.pycapsule(_library[f"ksscan_xla_{_platform.lower()}"])
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)

_library.ksscan_xla_type_names.restype = ctypes.c_char_p
TYPE_NAMES: tuple[str, ...] = tuple(_library.ksscan_xla_type_names().decode().split())


def spread(operands: Sequence[Any], present: Present) -> list[Any]:
    """Returns x, a, init and segments, with None for those that are absent."""
    given = iter(operands)
    return [next(given) if has else None for has in present]


def result_types(scan: Scan, x: Any, segments: Any) -> list[jax.ShapeDtypeStruct]:
    types = [jax.ShapeDtypeStruct(scan.out_shape(x), scan.dtype)]
    if scan.total:
        types.append(jax.ShapeDtypeStruct(scan.total_shape(x, segments), scan.total_dtype()))
    return types


def _attributes(scan: Scan, present: Present) -> dict[str, Any]:
    return {
        "op": np.int32(scan.op),
        "axis": np.int64(scan.axis),
        "exclusive": scan.exclusive,
        "reverse": scan.reverse,
        "offsets": scan.offsets,
        "init": present[2],
        "segments": present[3],
    }


def lower(context: Any, *operands: Any, scan: Scan, present: Present) -> Any:
    """Where a program spans devices, each scans its own lines. Only `axis` is gathered."""
    if getattr(context.module_context.axis_context, "num_devices", 1) == 1:
        return jax.ffi.ffi_lowering(_TARGET)(context, *operands, **_attributes(scan, present))

    def local(*arrays: Any) -> Any:
        x, _, _, segments = spread(arrays, present)
        call = jax.ffi.ffi_call(_TARGET, result_types(scan, x, segments))
        return tuple(call(*arrays, **_attributes(scan, present)))

    def partition(mesh: Any, operand_types: Any, results: Any) -> tuple[Any, ...]:
        x = operand_types[0]
        spec = (*x.sharding.spec, *(None,) * x.ndim)[: x.ndim]

        def sharding(array: Any) -> NamedSharding:
            axes = (spec[k] if _follows_x(scan, array, x, k) else None for k in range(array.ndim))
            return NamedSharding(mesh, PartitionSpec(*axes))

        return mesh, local, tuple(map(sharding, results)), tuple(map(sharding, operand_types))

    x = context.avals_in[0]
    rule, whole = _sharding_rule(scan, x, context.avals_in, context.avals_out)
    partitioned: Any = custom_partitioning(local)
    partitioned.def_partition(partition, sharding_rule=rule, need_replication_factors=whole)
    return mlir.lower_fun(partitioned)(context, *operands)


def _follows_x(scan: Scan, array: Any, x: Any, axis: int) -> bool:
    """Whether that axis of an operand or result is split like the same axis of x."""
    return bool(array.ndim == x.ndim and axis != scan.axis and array.shape[axis] == x.shape[axis])


def _sharding_rule(
    scan: Scan, x: Any, operands: Sequence[Any], results: Sequence[Any]
) -> tuple[str, tuple[str, ...]]:
    """The rule in einsum's notation, and its factors that no device may split."""
    whole: list[str] = []

    def factor(array: Any, axis: int) -> str:
        if _follows_x(scan, array, x, axis):
            return f"line{axis}"
        whole.append(f"whole{len(whole)}")
        return whole[-1]

    def side(arrays: Sequence[Any]) -> str:
        return ", ".join(" ".join(factor(each, k) for k in range(each.ndim)) for each in arrays)

    return f"{side(operands)} -> {side(results)}", tuple(whole)
