"""The speeds that ksscan aims for, and whether a set of results reaches them."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from results import DENSE, IRREGULAR, Case, Results


@dataclass
class Target:
    claim: str
    bound: float
    figures: dict[str, float]  # by case; all must be at least the bound
    at_most: bool = False

    def worst_first(self) -> list[tuple[str, float]]:
        return sorted(self.figures.items(), key=lambda item: item[1], reverse=self.at_most)

    def misses(self) -> list[tuple[str, float]]:
        sign = -1 if self.at_most else 1
        return [item for item in self.worst_first() if sign * item[1] < sign * self.bound]


def each(cases: Iterable[Case], figure: Callable[[Case], float | None]) -> dict[str, float]:
    return {case.name: value for case in cases if (value := figure(case)) is not None}


def shares(cases: Iterable[Case]) -> dict[str, float]:
    return each(cases, lambda case: case.share)


def mean_share(cases: list[Case]) -> dict[str, float]:
    if not cases:
        return {}
    values = [case.share for case in cases]
    return {f"{len(cases)} cases": statistics.geometric_mean(values) if all(values) else 0.0}


def time_over(peer: str) -> Callable[[Case], float | None]:
    def ratio(case: Case) -> float | None:
        entries = [share for name, share in case.shares.items() if name.startswith(peer)]
        if not entries:
            return None
        return max(entries) / case.share if case.share else math.inf

    return ratio


def speed_over(peer: str) -> Callable[[Case], float | None]:
    return lambda case: case.share / case.shares[peer] if peer in case.shares else None


def speed_over_best(case: Case) -> float | None:
    best = case.best_peer()
    return case.share / best[1] if best else None


def body_targets(results: Results, long_bound: float) -> list[Target]:
    bodies = results.of("body")
    long = [c for c in bodies if c.dtype in ("count", "compact", "max") and int(c.shape) == 10**8]
    over_kokkos = speed_over("kokkos_scan")
    return [
        Target("Bodies on 10^8 ints, speed over Kokkos's", long_bound, each(long, over_kokkos)),
        Target("Every body and size, speed over Kokkos's", 0.9, each(bodies, over_kokkos)),
    ]


def gpu_targets(results: Results) -> list[Target]:
    grid, sweep = results.of(*DENSE, *IRREGULAR), results.of("sweep")
    lines = [case for case in results.of("sum") if case.shape == "line"]
    small = [case for case in sweep if int(case.shape) <= 1 << 16]
    peer, label = ("rocprim", "rocPRIM") if results.context["backend"] == "HIP" else ("cub", "CUB")
    return [
        Target("One line, share of copy speed", 0.93, shares(lines)),
        Target("One line, same bits every run", 1, each(lines, lambda c: c.facts.get("same_bits"))),
        Target("Grid, geometric mean of shares", 0.90, mean_share(grid)),
        Target("Every dense case, share", 0.80, shares(results.of(*DENSE))),
        Target("Segments and selection, share", 0.70, shares(results.of(*IRREGULAR))),
        Target("Every case, speed over its best peer's", 0.97, each(grid, speed_over_best)),
        Target("Up to 2^16, launches", 1, each(small, lambda c: c.facts.get("launches")), True),
        Target(f"Up to 2^16, time over {label}'s", 0.7, each(small, time_over(peer)), True),
        Target(f"Every size, time over {label}'s", 1, each(sweep, time_over(peer)), True),
        *body_targets(results, 3),
    ]


def cpu_targets(results: Results, crowded: Results | None) -> list[Target]:
    grid = results.of(*DENSE, *IRREGULAR)
    built_in = [case for case in results.of(*DENSE) if case.family != "user_op"]
    lines = [c for n, c in results.cases.items() if n in ("sum/float/line", "sweep/float/1048576")]
    everything = grid + results.of("sweep")

    def slowdown(case: Case) -> float | None:
        other = crowded.cases.get(case.name) if crowded else None
        if other is None or not case.share:
            return None
        return other.seconds.get("ksscan", math.inf) / case.seconds["ksscan"]

    return [
        Target("Grid, geometric mean of shares", 0.80, mean_share(grid)),
        Target("Every dense case with a built-in operator, share", 0.55, shares(built_in)),
        Target("One line, speed over `parallel_scan`'s", 3, each(lines, speed_over("kokkos_scan"))),
        Target(
            "Every case, time over a plain loop's", 1, each(everything, time_over("loop")), True
        ),
        Target("Four threads a core, time over one's", 2, each(grid, slowdown), True),
        *body_targets(results, 1),
    ]
