"""Draws share of copy speed against shape, for float and bf16 sums."""

import math
from pathlib import Path

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import Case, Results

# Each library is drawn at the best of its entries, which share a prefix.
LIBRARIES = {
    "ksscan": ("ksscan", "#0b5cad", "o"),
    "cub": ("CUB", "#009e73", "s"),
    "rocprim": ("rocPRIM", "#009e73", "s"),
    "block_per_row": ("a block per row", "#8c8c8c", "x"),
    "kokkos": ("Kokkos", "#e69f00", "^"),
    "pytorch": ("PyTorch", "#d55e00", "v"),
    "jax": ("JAX", "#cc79a7", "D"),
    "tbb": ("oneTBB", "#009e73", "s"),
    "loop": ("a plain loop", "#8c8c8c", "x"),
}
GROUPS = {
    "line": "",
    "rows": "contiguous rows, by length",
    "strided": "strided lines, by number",
    "middle": "",
}


def tick(shape: str) -> str:
    group, _, number = shape.partition("_")
    if not number:
        return {"line": "one\nline", "middle": "middle\naxis"}[group]
    n = int(number)
    if n > 4096 and n.bit_count() == 1:
        return "2" + str(n.bit_length() - 1).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{n:,}"


def best_share(case: Case, prefix: str) -> float:
    shares = {"ksscan": case.share} if prefix == "ksscan" else case.peers()
    return max((v for name, v in shares.items() if name.startswith(prefix)), default=math.nan)


def draw_panel(axes: Axes, cases: list[Case]) -> None:
    ticks: dict[float, str] = {}
    x = 0.0
    for group, caption in GROUPS.items():
        members = [case for case in cases if case.shape.startswith(group)]
        if not members:
            continue
        xs = [x + i for i in range(len(members))]
        ticks |= {at: tick(case.shape) for at, case in zip(xs, members, strict=True)}
        for prefix, (label, colour, marker) in LIBRARIES.items():
            ys = [best_share(case, prefix) for case in members]
            if all(math.isnan(y) for y in ys):
                continue
            width, size, order = (2.4, 6.5, 4) if prefix == "ksscan" else (1.0, 4.0, 3)
            axes.plot(xs, ys, label=label, c=colour, marker=marker, lw=width, ms=size, zorder=order)
        if x > 0:
            axes.axvline(x - 0.75, color="#d0d0d0", linewidth=0.8)
        if axes.get_subplotspec().is_last_row():  # type: ignore[union-attr]
            centre = (xs[0] + xs[-1]) / 2
            axes.text(centre, -0.19, caption, ha="center", transform=axes.get_xaxis_transform())
        x = xs[-1] + 1.5
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(-0.7, x - 0.8)
    axes.axhline(1, color="#404040", linewidth=0.8, linestyle="--")
    axes.set_ylim(0, max(1.08, axes.get_ylim()[1]))
    axes.grid(axis="y", color="#ececec")
    axes.spines[["top", "right"]].set_visible(False)


def draw(results: Results, path: Path) -> None:
    matplotlib.rcParams.update({"font.size": 9, "svg.hashsalt": "ksscan"})
    figure = Figure(figsize=(9.5, 5.6), layout="constrained")
    handles: dict[str, Artist] = {}
    for row, dtype in enumerate(["float", "bf16"]):
        axes = figure.add_subplot(2, 1, row + 1)
        draw_panel(axes, [case for case in results.of("sum") if case.dtype == dtype])
        axes.set_ylabel(f"{dtype}: share of copy speed")
        handles |= {
            label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    labels = [label for label, _, _ in LIBRARIES.values() if label in handles]
    lines = [handles[label] for label in labels]
    figure.legend(lines, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    figure.suptitle(f"Inclusive sums: {results.hardware()}")
    figure.savefig(path, dpi=130, metadata={"Date": None})
