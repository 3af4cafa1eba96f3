"""Reads the JSON that ksscan_bench and frameworks.py write."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DENSE = ("sum", "in_place", "reverse", "exclusive", "unaligned", "max", "user_op", "offsets")
IRREGULAR = ("select", "segments")


@dataclass
class Case:
    family: str
    dtype: str
    shape: str
    seconds: dict[str, float] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)  # of the copy in the entry's own run
    wrong: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return f"{self.family}/{self.dtype}/{self.shape}"

    @property
    def share(self) -> float:
        return self.shares.get("ksscan", 0.0)

    def peers(self) -> dict[str, float]:
        return {k: v for k, v in self.shares.items() if k != "copy" and not k.startswith("ksscan")}

    def best_peer(self) -> tuple[str, float] | None:
        return max(self.peers().items(), key=lambda peer: peer[1], default=None)

    def update(self, run: dict[str, Any]) -> None:
        for key, value in run.items():
            kind, _, entry = key.partition(":")
            if kind == "seconds" and value > 0:
                self.seconds[entry] = value
                self.shares[entry] = run["seconds:copy"] / value
                self.wrong.discard(entry)
            if f"wrong:{entry}" in run:
                self.wrong.add(entry)
                self.seconds.pop(entry, None)
                self.shares.pop(entry, None)


@dataclass
class Results:
    context: dict[str, Any]
    cases: dict[str, Case]

    @property
    def on_cpu(self) -> bool:
        return bool(self.context["device"] == "CPU")

    def of(self, *families: str) -> list[Case]:
        return [case for case in self.cases.values() if case.family in families]

    def hardware(self) -> str:
        context = self.context
        device = f"CPU, {context['concurrency']} threads" if self.on_cpu else context["device"]
        return f"{device}, 2^{context['size']} elements"


def load(paths: list[Path]) -> Results:
    """The first file is from ksscan_bench. Where two time one entry of a case, the later counts."""
    files = [json.loads(path.read_text()) for path in paths]
    results = Results(files[0]["context"], {})
    for path, file in zip(paths, files, strict=True):
        for key in ("device", "size", "concurrency"):
            if file["context"].get(key, results.context[key]) != results.context[key]:
                raise SystemExit(f"{path} and {paths[0]} differ in {key}")
        for run in file["benchmarks"]:
            if run["run_type"] == "iteration" and "seconds:copy" in run:
                family, dtype, shape = run["name"].split("/")[:3]
                case = Case(family, dtype, shape)
                results.cases.setdefault(case.name, case).update(run)
    return results
