#!/usr/bin/env python3
"""Prints ksscan's speed over each peer's, for the cases named around/ in a run's JSON."""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path


def speedups(run: dict[str, float]) -> dict[str, float]:
    """ksscan's speed over that of each other entry, and of the fastest in plain Kokkos."""
    prefix = "seconds:"
    seconds = {key[len(prefix) :]: value for key, value in run.items() if key.startswith(prefix)}
    ours = seconds.pop("ksscan")
    plain = [value for name, value in seconds.items() if name.startswith("kokkos")]
    if plain:
        seconds["best Kokkos"] = min(plain)
    return {name: value / ours for name, value in seconds.items()}


def main(path: str) -> None:
    large: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    against_kokkos = []
    for run in json.loads(Path(path).read_text())["benchmarks"]:
        family, call, shape = run["name"].split("/")[:3]
        if family != "around" or not run.get("seconds:ksscan"):
            continue
        ratios = speedups(run)
        if "best Kokkos" in ratios:
            against_kokkos.append((ratios["best Kokkos"], f"{call}/{shape}"))
        if shape.startswith("large"):
            for name, ratio in ratios.items():
                large[call][name].append(ratio)

    print("Large inputs: ksscan's speed over each entry's, as the geometric mean and by case")
    for call, entries in large.items():
        for name, values in entries.items():
            each = " ".join(f"{value:7.2f}" for value in values)
            print(f"{call:14} {name:19} {statistics.geometric_mean(values):7.2f}  | {each}")
    slow = sorted(case for case in against_kokkos if case[0] < 0.85)
    print(
        f"\n{len(slow)} of {len(against_kokkos)} cases are under 0.85 of the best in plain Kokkos"
    )
    for ratio, name in slow:
        print(f"{ratio:6.2f}  {name}")


if __name__ == "__main__":
    main(sys.argv[1])
