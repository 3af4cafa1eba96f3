#!/usr/bin/env python3
"""Times a forward and a backward pass of the installed ksscan and of its peers.

Prints a Markdown table. Speeds are shares of the speed of copying the arrays that the step must
move. The peers are the framework's own function, and in PyTorch accelerated-scan if it is installed.
"""

import argparse
import importlib.util
import math
import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import ksscan
from python_scans import Call, Library, jax, median_seconds, pytorch

ARRAYS_MOVED = {"cumsum": 4, "cumprod": 6, "logcumsumexp": 6, "recurrence": 8}
Scan = Callable[..., Any]  # of the inputs and an axis


def pytorch_step(scan: Scan, axis: int, inputs: list[Any], g: Any) -> Call:
    import torch

    leaves = [each.detach().requires_grad_() for each in inputs]
    return lambda: torch.autograd.grad(scan(*leaves, axis), leaves, g)


def jax_step(scan: Scan, axis: int, inputs: list[Any], g: Any) -> Call:
    import jax

    def step(given: list[Any], cotangent: Any) -> Any:
        result, pull_back = jax.vjp(lambda *v: scan(*v, axis), *given)
        return result, pull_back(cotangent)

    return partial(jax.jit(step).lower(inputs, g).compile(), inputs, g)


def accelerated_scan(a: Any, b: Any, axis: int) -> Any:
    """Its Triton kernel, which needs time as the last, contiguous axis."""
    from accelerated_scan.scalar import scan

    return scan(*(each.transpose(axis, 2).contiguous() for each in (a, b))).transpose(axis, 2)


def associative_scan(a: Any, b: Any, axis: int) -> Any:
    import jax

    def compose(earlier: Any, later: Any) -> Any:
        return earlier[0] * later[0], later[0] * earlier[1] + later[1]

    return jax.lax.associative_scan(compose, (a, b), axis=axis)[1]


def inputs_of(name: str, uniform: Any) -> list[Any]:
    """Products stay near 1, so that they do not underflow."""
    x = 1 + (uniform - 0.5) / 64 if name == "cumprod" else 2 * uniform - 1
    return [uniform, x] if name == "recurrence" else [x]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=("pytorch", "jax"))
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--channels", type=int, default=1536)
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    options = parser.parse_args()
    library: Library = pytorch() if options.library == "pytorch" else jax()
    step = pytorch_step if options.library == "pytorch" else jax_step
    peers = dict(library.scans)
    if options.library == "jax":
        peers["recurrence"] = associative_scan
    elif importlib.util.find_spec("accelerated_scan"):
        peers["recurrence"] = accelerated_scan

    batch, channels = options.batch, options.channels
    layouts = [((batch, channels, 8192), 2), ((batch, 8192, channels), 1)]
    cases = [(name, *layout) for name in ARRAYS_MOVED for layout in layouts]
    cases.append(("recurrence", (20 * batch, channels, 400), 2))
    print(f"{library.description}\n\n| function | type | shape | axis | ksscan | peer |")
    print("|---" * 6 + "|")
    shares = []
    for dtype in library.dtypes:
        values = library.uniform(batch * channels * 8192, dtype)

        def prepare(case: tuple[str, tuple[int, ...], int], values: Any = values) -> list[Call]:
            name, shape, axis = case
            g = values[: math.prod(shape)].reshape(shape)
            scans = [getattr(ksscan, name), *[peers.get(name)] * (not options.alone)]
            inputs, cotangent = inputs_of(name, g), g + 1
            steps = [step(scan, axis, inputs, cotangent) for scan in scans if scan]
            return [partial(library.prepare(library.xp.negative), g), *steps]

        with ThreadPoolExecutor() as pool:  # JAX compiles side by side
            prepared = list(pool.map(prepare, cases))
        for (name, shape, axis), calls in zip(cases, prepared, strict=True):
            copy, *seconds = median_seconds(library, calls)
            ours, *theirs = (copy * ARRAYS_MOVED[name] / 2 / each for each in seconds)
            shares += [ours] * (shape[axis] != 400)
            print(
                f"| {name} | {dtype} | {' × '.join(map(str, shape))} | {axis} | {ours:.2f} "
                f"| {''.join(f'{share:.3f}' for share in theirs)} |",
                flush=True,
            )
        del prepared, calls  # or both types' arrays would need over 60 GB
    print(f"\ngeometric mean, without a time of 400: {statistics.geometric_mean(shares):.2f}")


if __name__ == "__main__":
    main()
