#!/usr/bin/env python3
"""Turns benchmark results into Markdown tables."""

import argparse
import re
from pathlib import Path

from results import DENSE, IRREGULAR, Case, Results, load


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines) if rows else ""


def cell(case: Case | None, name_peer: bool = True) -> str:
    if case is None:
        return ""
    ours = "wrong" if "ksscan" in case.wrong else f"**{case.share:.2f}**"
    best = case.best_peer()
    if best is None:
        return ours
    return f"{ours} / {best[1]:.2f}" + (f" {best[0]}" if name_peer else "")


def body_table(cases: list[Case]) -> str:
    """A row for each body, and a column for each size."""
    sizes = sorted({case.shape for case in cases}, key=int)
    found = {(case.dtype, case.shape): case for case in cases}
    rows = [
        [body, *(cell(found.get((body, size)), name_peer=False) for size in sizes)]
        for body in dict.fromkeys(case.dtype for case in cases)
    ]
    return table(["body", *(f"{int(size):,}" for size in sizes)], rows)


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


def markdown(results: Results) -> str:
    context = results.context
    parts = [f"{results.hardware()}, Kokkos {context['kokkos']} {context['backend']}."]
    wrong = [f"{e} in `{c.name}`" for c in results.cases.values() for e in sorted(c.wrong)]
    if wrong:
        parts.append(f"Failed or wrong, and so not timed: {', '.join(wrong)}.")

    # No case stands twice. The sweep's line of the grid's size is sum/float/line.
    floats = [case for case in results.of("sum") if case.dtype == "float"]
    others = [case for case in results.of("sum") if case.dtype != "float"]
    sweep = [case for case in results.of("sweep") if int(case.shape) != 2 ** int(context["size"])]
    sections = {
        "Float sums, as shares of copy speed": entry_table(floats),
        "Other sums: **ksscan** / its best peer": grid_table(others),
        "Other calls, likewise": grid_table(results.of(*DENSE[1:], *IRREGULAR)),
        "One line by size, in microseconds a call": entry_table(sweep[::2], True),
        "Bodies of `parallel_scan` by size: **ksscan** / Kokkos": body_table(results.of("body")),
    }
    for family in dict.fromkeys(case.family for case in results.cases.values()):
        # Scans inside a kernel have a page of their own.
        if family not in (*DENSE, *IRREGULAR, "sweep", "body", "team", "block", "random", "around"):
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
    parser.add_argument("--into", type=Path, help="replace the figures in this page")
    parser.add_argument("--plot", type=Path, help="draw the sums, as SVG or PNG")
    arguments = parser.parse_args()

    results = load(arguments.results)
    text = markdown(results)
    if arguments.into:
        paste(arguments.into, "CPU" if results.on_cpu else "GPU", text)
    else:
        print(text, end="")
    if arguments.plot:
        from plot import draw  # only this needs matplotlib

        draw(results, arguments.plot)


if __name__ == "__main__":
    main()
