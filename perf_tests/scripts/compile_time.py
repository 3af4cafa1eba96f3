#!/usr/bin/env python3
"""Compares the CPU time to compile ksscan's calls with that for Kokkos::parallel_scan."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

ONE_CALL = {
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


def ten_compactions(header: str, call: str) -> str:
    sites = "".join(
        f"""
        int site{k}(Kokkos::View<const double*> in, Kokkos::View<double*> out) {{
          const auto keep = KOKKOS_LAMBDA(int i) {{ return in(i) > {k}; }};
          int count = 0;
          {call};
          return count;
        }}"""
        for k in range(10)
    )
    return f"#include <{header}>{sites}"


BODY = """::parallel_scan("compact", in.extent(0), KOKKOS_LAMBDA(int i, int& slot, bool last) {
            if (!keep(i)) return;
            if (last) out(slot) = in(i);
            ++slot;
          }, count)"""
COMPACT = """ksscan::compact(in.extent(0), keep,
            KOKKOS_LAMBDA(int slot, int i) { out(slot) = in(i); }, ksscan::total(count))"""

TEN_COMPACTIONS = {
    "Kokkos::parallel_scan": ten_compactions("Kokkos_Core.hpp", "Kokkos" + BODY),
    "ksscan::parallel_scan": ten_compactions("ksscan/ksscan.hpp", "ksscan" + BODY),
    "compact": ten_compactions("ksscan/ksscan.hpp", COMPACT),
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
    for title, sources in (("One call", ONE_CALL), ("Ten compactions", TEN_COMPACTIONS)):
        rounds = [
            [cpu_seconds(command, source) for source in sources.values()]
            for _ in range(arguments.rounds)
        ]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        print(title)
        for name, seconds in zip(sources, medians, strict=True):
            print(f"  {name:22} {seconds:5.2f} s  {seconds / medians[0]:.2f}x")


if __name__ == "__main__":
    main()
