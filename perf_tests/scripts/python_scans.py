#!/usr/bin/env python3
"""Times the installed ksscan against one library's own scans, on that library's default device.

Prints a Markdown table. Each call allocates its result. Speeds are shares of the speed of a pass
that only negates each element, which moves the same bytes as a copy.
"""

import argparse
import math
import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import ksscan

Call = Callable[[], Any]
ROUNDS = 5
SAMPLE_SECONDS = 0.01
LONG_CALL_SECONDS = 0.3


@dataclass(frozen=True)
class Library:
    description: str
    xp: Any
    scans: dict[str, Any]  # functions of an array and an axis
    dtypes: tuple[str, ...]
    uniform: Callable[..., Any]  # of a count and a type: values from 0 to 1
    wait: Callable[[Any], Any] = lambda result: None
    prepare: Callable[[Any], Any] = lambda function: function


def numpy() -> Library:
    import numpy as np

    scans = {"cumsum": np.cumsum, "cumprod": np.cumprod, "cummax": np.maximum.accumulate}
    scans["logcumsumexp"] = np.logaddexp.accumulate
    return Library(
        f"NumPy {np.__version__}", np, scans, ("float32",), np.random.default_rng(0).random
    )


def pytorch() -> Library:
    import torch

    on_gpu = torch.cuda.is_available()
    return Library(
        f"PyTorch {torch.__version__}, {torch.cuda.get_device_name() if on_gpu else 'CPU'}",
        torch,
        {name: getattr(torch, name) for name in ("cumsum", "cumprod", "cummax", "logcumsumexp")},
        ("float32", "bfloat16"),
        lambda n, dtype: torch.rand(
            n, dtype=getattr(torch, dtype), device="cuda" if on_gpu else "cpu"
        ),
        lambda result: torch.cuda.synchronize() if on_gpu else None,
    )


def jax() -> Library:
    import jax

    scans = {name: getattr(jax.lax, name) for name in ("cumsum", "cumprod", "cummax")}
    return Library(
        f"JAX {jax.__version__} under jit, {jax.devices()[0].device_kind}",
        jax.numpy,
        scans | {"logcumsumexp": jax.lax.cumlogsumexp},
        ("float32", "bfloat16"),
        lambda n, dtype: jax.random.uniform(jax.random.key(0), (n,), dtype),
        jax.block_until_ready,
        jax.jit,
    )


def cases(
    elements: int, dtypes: tuple[str, ...]
) -> Iterator[tuple[str, str, tuple[int, ...], int]]:
    """The function, type, shape and axis of each."""

    def rows(*lengths: int) -> list[tuple[tuple[int, ...], int]]:
        return [((elements // length, length), 1) for length in lengths]

    def columns(*heights: int) -> list[tuple[tuple[int, ...], int]]:
        return [((height, elements // height), 0) for height in heights]

    line = [((elements,), 0)]
    sums = line + rows(4, 16, 128, 1000, 4096, 131072, elements // 16)
    for dtype in dtypes:
        for shape, axis in sums + columns(16, 4096, elements // 64):
            yield "cumsum", dtype, shape, axis
    for name in ("cumprod", "logcumsumexp", "cummax"):
        for shape, axis in line + rows(128, 4096) + columns(4096):
            yield name, "float32", shape, axis


def drawn_cases(elements: int, seed: int) -> Iterator[tuple[str, str, tuple[int, ...], int]]:
    """Likewise, with sizes from 1,000 up and lengths from 2 to 2,000, both log-uniform."""
    draw = random.Random(seed).random
    for name in ("cumsum", "cumprod", "logcumsumexp", "cummax"):
        for _ in range(5):
            size = int(1000 * (elements / 1000) ** draw())
            length = min(int(2 * 1000 ** draw()), size)
            yield name, "float32", (size,), 0
            yield name, "float32", (size // length, length), 1
            yield name, "float32", (length, size // length), 0


def median_seconds(library: Library, calls: list[Call]) -> list[float]:
    """Times the calls in turn, each in a stream of calls. A very slow one is timed only once."""

    def sample(call: Call, count: int) -> float:
        start = time.perf_counter()
        for _ in range(count - 1):
            call()
        library.wait(call())
        return (time.perf_counter() - start) / count

    for call in calls:
        sample(call, 1)
    first = [sample(call, 1) for call in calls]
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, seconds, times in zip(calls, first, samples, strict=True):
            slow = seconds > LONG_CALL_SECONDS
            times.append(seconds if slow else sample(call, math.ceil(SAMPLE_SECONDS / seconds)))
    return [statistics.median(times) for times in samples]


def race(library: Library, name: str, x: Any, axis: int) -> list[float]:
    """The seconds of the negation, of ksscan and of the library."""
    scans = getattr(ksscan, name), library.scans[name]
    functions = [library.xp.negative, *(lambda y, scan=scan: scan(y, axis) for scan in scans)]
    return median_seconds(library, [partial(library.prepare(f), x) for f in functions])


def main() -> None:
    libraries = {"numpy": numpy, "pytorch": pytorch, "jax": jax}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=libraries)
    parser.add_argument("--elements", type=int, default=1 << 28, help="at least 131072")
    parser.add_argument("--seed", type=int, help="draw smaller shapes from this seed")
    options = parser.parse_args()
    if options.elements < 131072:
        parser.error("--elements must be at least 131072")
    library = libraries[options.library]()

    print(f"{library.description}, {options.elements} elements\n")
    print("| function | type | shape | axis | ksscan | its own | times as fast |")
    print("|---" * 7 + "|")
    values = {dtype: library.uniform(options.elements, dtype) for dtype in library.dtypes}
    gains: dict[str, list[float]] = {"cumsum": [], "all": []}
    chosen = cases(options.elements, library.dtypes)
    if options.seed is not None:
        chosen = drawn_cases(options.elements, options.seed)
    for name, dtype, shape, axis in chosen:
        x = values[dtype][: math.prod(shape)].reshape(shape)
        if name == "cumprod":  # near 1, so that the products do not underflow
            x = 1 + (x - 0.5) / 1024
        copy, ours, theirs = race(library, name, x, axis)
        for group in {name, "all"} & set(gains):
            gains[group].append(theirs / ours)
        print(
            f"| {name} | {dtype} | {' × '.join(map(str, shape))} | {axis} "
            f"| {copy / ours:.2f} | {copy / theirs:.3f} | {theirs / ours:.2f} |",
            flush=True,
        )
    print()
    for group, ratios in gains.items():
        print(
            f"{group}: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}"
        )
    for size in (1 << 10, 1 << 16):
        _, ours, theirs = race(library, "cumsum", library.uniform(size, "float32"), 0)
        print(f"cumsum of {size}: {ours * 1e6:.1f} µs a call, its own {theirs * 1e6:.1f}")


if __name__ == "__main__":
    main()
