#!/usr/bin/env python3
"""Compares the CPU time to compile one ksscan call with that for Kokkos::parallel_scan."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

SOURCES = {
    "Kokkos::parallel_scan": """
        #include <Kokkos_Core.hpp>
        void scan(Kokkos::View<float*> in, Kokkos::View<float*> out) {
          Kokkos::parallel_scan("scan", in.extent(0), KOKKOS_LAMBDA(int i, float& sum, bool last) {
            sum += in(i);
            if (last) out(i) = sum;
          });
        }""",
    "inclusive_sum": """
        #include <ksscan/ksscan.hpp>
        void scan(Kokkos::View<float*> in, Kokkos::View<float*> out) {
          ksscan::inclusive_sum(in, out);
        }""",
    "a user's operator": """
        #include <ksscan/ksscan.hpp>
        void scan(Kokkos::View<float*> in, Kokkos::View<float*> out) {
          ksscan::inclusive_scan(in, out, KOKKOS_LAMBDA(float a, float b) { return b != 0 ? b : a; });
        }""",
}


def compiler_command(build: Path) -> list[str]:
    """The compiler and flags that `build` uses for Kokkos code, without the file names."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if "/ksscan.dir/Unity/" in entry["file"])
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    return [word for word in words if word not in (entry["file"], "-fPIC")]


def cpu_seconds(command: list[str], source: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scan.cpp").write_text(source)
        before = os.times()
        subprocess.run([*command, "scan.cpp"], cwd=folder, check=True)
        after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="configured with CMAKE_EXPORT_COMPILE_COMMANDS=ON")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    command = compiler_command(arguments.build)
    rounds = [
        [cpu_seconds(command, source) for source in SOURCES.values()]
        for _ in range(arguments.rounds)
    ]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(SOURCES, medians, strict=True):
        print(f"{name:22} {seconds:5.2f} s  {seconds / medians[0]:.2f}x")


if __name__ == "__main__":
    main()
