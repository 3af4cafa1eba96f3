#!/usr/bin/env python3
"""Turns benchmark results into Markdown: a verdict on each target, then the figures."""

import argparse
import re
from pathlib import Path

from results import DENSE, IRREGULAR, Case, Results, load
from targets import Target, cpu_targets, gpu_targets


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines) if rows else ""


def verdicts(targets: list[Target]) -> list[str]:
    rows, notes = [], []
    for target in targets:
        bound = f"{'≤' if target.at_most else '≥'} {target.bound:g}"
        misses = target.misses()
        if not target.figures:
            rows.append([target.claim, bound, "", "not measured"])
            continue
        name, worst = target.worst_first()[0]
        verdict = "**missed**" if misses else "met"
        if misses and len(target.figures) > 1:
            verdict += f" in {len(misses)} of {len(target.figures)}"
            listed = ", ".join(f"`{case}` {figure:.3f}" for case, figure in misses)
            notes.append(f"- {target.claim}: {listed}.")
        rows.append([target.claim, bound, f"{worst:.3f} ({name})", verdict])
    summary = table(["target", "bound", "worst", "verdict"], rows)
    return [summary, "Every case that misses:", "\n".join(notes)] if notes else [summary]


def cell(case: Case | None) -> str:
    if case is None:
        return ""
    ours = "wrong" if "ksscan" in case.wrong else f"**{case.share:.2f}**"
    best = case.best_peer()
    return f"{ours} / {best[1]:.2f} {best[0]}" if best else ours


def grid_table(cases: list[Case]) -> str:
    """A row for each family and shape, and a column for each type."""
    dtypes = list(dict.fromkeys(case.dtype for case in cases))
    rows: dict[str, dict[str, Case]] = {}
    for case in cases:
        label = case.shape if case.family == "sum" else f"{case.family}, {case.shape}"
        rows.setdefault(label, {})[case.dtype] = case
    body = [[label, *(cell(row.get(dtype)) for dtype in dtypes)] for label, row in rows.items()]
    return table(["case", *dtypes], body)


def entry_table(cases: list[Case], microseconds: bool = False) -> str:
    """A row for each case, and a column for each entry."""
    names = {name for case in cases for name in case.shares} - {"copy"}
    entries = sorted(names, key=lambda name: (not name.startswith("ksscan"), name))

    def figure(case: Case, entry: str) -> str:
        if entry not in case.shares:
            return ""
        return f"{case.seconds[entry] * 1e6:,.1f}" if microseconds else f"{case.shares[entry]:.2f}"

    entries = ["copy", *entries] if microseconds else entries
    rows = [[case.name, *(figure(case, entry) for entry in entries)] for case in cases]
    return table(["case", *entries], rows)


def markdown(results: Results, crowded: Results | None) -> str:
    context = results.context
    parts = [f"{results.hardware()}, Kokkos {context['kokkos']} {context['backend']}."]
    parts += verdicts(cpu_targets(results, crowded) if results.on_cpu else gpu_targets(results))
    wrong = [f"{e} in `{c.name}`" for c in results.cases.values() for e in sorted(c.wrong)]
    if wrong:
        parts.append(f"Failed or wrong, and so not timed: {', '.join(wrong)}.")

    floats = [case for case in results.of("sum") if case.dtype == "float" and case.peers()]
    sections = {
        "Sums, as shares of copy speed: **ksscan** / its best peer": grid_table(results.of("sum")),
        "Other calls, likewise": grid_table(results.of(*DENSE[1:], *IRREGULAR)),
        "Float sums, with every peer": entry_table(floats),
        "One line by size, in microseconds a call": entry_table(results.of("sweep"), True),
    }
    for family in dict.fromkeys(case.family for case in results.cases.values()):
        # Scans inside a kernel have a page of their own.
        if family not in (*DENSE, *IRREGULAR, "sweep", "team", "block", "random"):
            sections[f"`{family}`, as shares of copy speed"] = entry_table(results.of(family))
    parts += [f"{title}:\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join(parts) + "\n"


def paste(page: Path, section: str, text: str) -> None:
    begin, end = f"<!-- {section} figures -->\n", f"<!-- end of {section} figures -->"
    pattern = re.compile(f"{begin}.*{end}", re.DOTALL)
    updated, found = pattern.subn(lambda _: f"{begin}{text}\n{end}", page.read_text())
    if not found:
        raise SystemExit(f"{page} lacks the lines {begin.strip()} and {end}")
    page.write_text(updated)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="JSON files, ksscan_bench's first")
    parser.add_argument("--crowded", type=Path, help="a CPU run with four threads for each core")
    parser.add_argument("--into", type=Path, help="replace the figures in this page")
    parser.add_argument("--plot", type=Path, help="draw the sums, as SVG or PNG")
    arguments = parser.parse_args()

    results = load(arguments.results)
    text = markdown(results, load([arguments.crowded]) if arguments.crowded else None)
    if arguments.into:
        paste(arguments.into, "CPU" if results.on_cpu else "GPU", text)
    else:
        print(text, end="")
    if arguments.plot:
        from plot import draw  # only this needs matplotlib

        draw(results, arguments.plot)


if __name__ == "__main__":
    main()
