#!/usr/bin/env python3
"""Times PyTorch and JAX on the sums in a JSON file from ksscan_bench, and writes the same format.

PyTorch makes and checks the data for both, on a GPU if it has one.
"""

import argparse
import json
import math
import os
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TYPES = {"float": "float32", "bf16": "bfloat16", "half": "float16", "double": "float64"}
ROUNDS = 3
SAMPLE_SECONDS = 4e-3
LONG_CALL_SECONDS = 20e-3


@dataclass(frozen=True)
class Case:
    name: str
    dtype: str
    shape: tuple[int, ...]
    axis: int

    def suits_pytorch(self) -> bool:
        """On a GPU it takes about a second for very short rows or a few long strided lines."""
        length = self.shape[self.axis]
        strided = self.axis < len(self.shape) - 1
        return DEVICE == "cpu" or (length <= 1 << 19 if strided else length >= 16)


def read_cases(runs: list[dict[str, Any]], pattern: str) -> list[Case]:
    cases = []
    for run in runs:
        if run["name"].startswith("sum/") and re.search(pattern, run["name"]):
            length, inner = int(run["length"]), int(run["inner"])
            outer = int(run["elements"]) // (length * inner)
            shape = tuple(extent for extent in (outer, length, inner) if extent > 1)
            dtype = run["name"].split("/")[1]
            cases.append(Case(run["name"], TYPES.get(dtype, dtype), shape, int(outer > 1)))
    return cases


def compile_for_jax(cases: list[Case]) -> dict[Case, Any]:
    """Compiles in parallel and before any timing, as that takes longer than the runs."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    jax.config.update("jax_enable_x64", True)

    def compile_one(case: Case) -> Any:
        scan = jax.jit(lambda values: jax.lax.cumsum(values, case.axis))
        return scan.lower(jax.ShapeDtypeStruct(case.shape, case.dtype)).compile()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(cases, pool.map(compile_one, cases), strict=True))


def wait(result: Any) -> None:
    if not isinstance(result, torch.Tensor):
        result.block_until_ready()
    elif DEVICE == "cuda":
        torch.cuda.synchronize()


def sample(call: Callable[[], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    wait(result)
    return (time.perf_counter() - start) / calls


def measure(name: str, call: Callable[[], Any], expected: torch.Tensor) -> dict[str, float]:
    result = call()
    wait(result)
    if not torch.equal(torch.from_dlpack(result), expected):
        return {f"wrong:{name}": 1}
    del result
    seconds = sample(call, 1)
    if seconds < LONG_CALL_SECONDS:
        calls = math.ceil(SAMPLE_SECONDS / seconds)
        seconds = statistics.median(sample(call, calls) for _ in range(ROUNDS))
    return {f"seconds:{name}": seconds}


def race(case: Case, with_pytorch: bool, jax_scan: Any) -> dict[str, float]:
    # The input is the differences of small random integers, whose sums are exact in every type.
    sums = torch.randint(-64, 64, case.shape, dtype=getattr(torch, case.dtype), device=DEVICE)
    values, out = sums.clone(), torch.empty_like(sums)
    rest = case.shape[case.axis] - 1
    values.narrow(case.axis, 1, rest).sub_(sums.narrow(case.axis, 0, rest))

    figures = measure("copy", lambda: out.copy_(values), values)
    if with_pytorch and case.suits_pytorch():
        figures |= measure(
            "pytorch", lambda: torch.cumsum(values, case.axis, dtype=sums.dtype, out=out), sums
        )
    if jax_scan is not None:
        import jax

        array = jax.dlpack.from_dlpack(values)
        figures |= measure("jax", lambda: jax_scan(array), sums)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="from ksscan_bench --benchmark_out")
    parser.add_argument("output", type=Path)
    parser.add_argument("--filter", default="", help="a regular expression for the cases")
    parser.add_argument("--skip", choices=["pytorch", "jax"])
    arguments = parser.parse_args()

    results = json.loads(arguments.results.read_text())
    cases = read_cases(results["benchmarks"], arguments.filter)
    jax_scans = {} if arguments.skip == "jax" else compile_for_jax(cases)
    torch.manual_seed(0)
    context = {"device": torch.cuda.get_device_name() if DEVICE == "cuda" else "CPU"}
    runs: list[dict[str, Any]] = []
    for case in cases:
        figures = race(case, arguments.skip != "pytorch", jax_scans.get(case))
        runs.append({"name": case.name, "run_type": "iteration", **figures})
        # Written after every case, so that a run that is cut short keeps what it has.
        arguments.output.write_text(json.dumps({"context": context, "benchmarks": runs}))
        copy = figures.pop("seconds:copy")
        shares = (
            f"{key[8:]} {copy / value:.2f}" if key.startswith("seconds:") else key
            for key, value in figures.items()
        )
        print(f"{'/'.join(case.name.split('/')[:3]):30}", *shares, sep="  ", flush=True)


if __name__ == "__main__":
    main()
