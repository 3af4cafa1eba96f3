"""Times ksscan_jax.cumsum against jnp.cumsum, both under jit, on JAX's default device.

Prints a Markdown table. Speeds are shares of the speed of a pass that only negates each element.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import ksscan_jax

Function = Callable[[jax.Array], jax.Array]


def cases(elements: int) -> list[tuple[tuple[int, ...], int]]:
    """Each shape, with the axis to scan."""
    lengths = (4, 16, 128, 1000, 4096, 131072, elements // 16)
    heights = (16, 4096, elements // 64)
    return [
        ((elements,), -1),
        *(((elements // length, length), -1) for length in lengths),
        *(((height, elements // height), 0) for height in heights),
    ]


def median_seconds(functions: list[Function], x: jax.Array, rounds: int, calls: int) -> list[float]:
    """Times the functions in turn, each as a stream of calls, after one round to compile."""
    compiled = [jax.jit(function) for function in functions]
    samples: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds + 1):
        for function, times in zip(compiled, samples, strict=True):
            start = time.perf_counter()
            for _ in range(calls):
                result = function(x)
            result.block_until_ready()
            times.append((time.perf_counter() - start) / calls)
    return [statistics.median(times[1:]) for times in samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2-elements", type=int, default=28, choices=range(17, 32))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--calls", type=int, default=10, help="in each round")
    options = parser.parse_args()
    elements = 1 << options.log2_elements

    print(f"{jax.devices()[0].device_kind}, JAX {jax.__version__}, {elements} elements\n")
    print("| shape | axis | type | ksscan | `jnp.cumsum` | times as fast |\n" + "|---" * 6 + "|")
    values = jax.random.uniform(jax.random.key(0), (elements,))
    gains = []
    for shape, axis in cases(elements):
        for dtype in (jnp.float32, jnp.bfloat16):
            x = values[: math.prod(shape)].reshape(shape).astype(dtype)
            scans = [partial(cumsum, axis=axis) for cumsum in (ksscan_jax.cumsum, jnp.cumsum)]
            copy, ours, theirs = median_seconds(
                [jnp.negative, *scans], x, options.rounds, options.calls
            )
            gains.append(theirs / ours)
            print(
                f"| {' x '.join(map(str, shape))} | {axis} | {x.dtype} "
                f"| {copy / ours:.2f} | {copy / theirs:.2f} | {gains[-1]:.2f} |",
                flush=True,
            )
    print(f"\nGeometric mean {statistics.geometric_mean(gains):.2f}, least {min(gains):.2f}")


if __name__ == "__main__":
    main()
