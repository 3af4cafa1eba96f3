"""Counts, from AMD assembly, the instructions that a wave issues for each KiB that it moves.

For ksscan's row kernel this is the longest path through one turn of its main loop, with each poll
answered at once. A comment "; runs A B" says how often its block runs for a tile in the interior of
a long line, and for one of whole rows. Loops without such a comment run once if they poll, and
else not at all. For rocPRIM's device scan it is the shortest path that loads and stores a whole
tile, and in one wave looks back. So the first is an upper bound, and the second a lower one.
"""

import argparse
import itertools
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from check_isa import basic_blocks, kernels
from emulator.control_flow import Loop, flatten, nest

KIB = 1024
MIN_BYTES_IN_FLIGHT = 32 * KIB
MIN_TICKET_BYTES = 24 * KIB
LINE, ROWS = 0, 1
SHARED = re.compile(r"ScansE1E")  # in the name of the kernel for a line


@dataclass(frozen=True)
class Case:
    name: str
    pattern: str  # in the kernel's mangled name
    arrays_read: int
    limits: tuple[int, int]  # for a line, and for rows


CASES = (
    Case("float recurrence", "Recur", 2, (125, 120)),
    Case("bf16 sum", "BFloat16", 1, (110, 110)),
    Case("float sum", "SinkIfNS._IfEE", 1, (50, 60)),
)

INSTRUCTION = re.compile(r"^\t[a-z]\w+", re.MULTILINE)
RUNS = re.compile(r"; runs (\S+) (\S+)")
TILE_BYTES = re.compile(r"^(\w+tile_bytes\w+):\n\t\.long\t(\d+)", re.MULTILINE)
POLL = re.compile(r"\bs_sleep\b")
OUT_OF_RANGE = re.compile(r"\bv_frexp_")  # a product of factors has left the range of its type
COHERENT_LOAD = re.compile(r"\b(global|flat)_load_.* (sc1|glc)\b")
ACCESS = re.compile(
    r"\bglobal_(load|store)_(u?short|dword)(?:x(\d))?(?:_d16\w*)?\b(?!.* (?:sc1|glc)\b)"
)
SIZES = {"short": 2, "ushort": 2, "dword": 4}
ROW = "{:32}{:>19}{:>7}{:>7}{:>8}{:>11}"


class Route(NamedTuple):
    cost: int
    code: str


class Work(NamedTuple):
    loads: int
    stores: int
    polls: bool


class Kernel:
    def __init__(self, code: str, resources: Mapping[str, int]) -> None:
        self.blocks, self.successors = basic_blocks(code)
        self.items = nest(self.successors, "entry")
        self.resources = resources
        self.waves = resources["max_flat_workgroup_size"] // resources["wavefront_size"]

    def text(self, item: str | Loop) -> str:
        return "".join(self.blocks[name] for name in flatten([item]))

    def length(self, item: str | Loop) -> int:
        return len(INSTRUCTION.findall(self.text(item)))

    def best_route(
        self,
        items: Sequence[str | Loop],
        is_end: Callable[[str], bool],
        cost: Callable[[str | Loop], Route | None],
    ) -> Route | None:
        """The costliest path from the first item to an end. None bars an item."""
        best: dict[str, Route] = {}  # from the start of each block
        for item in reversed(items):
            names = list(flatten([item]))
            rests = [best[to] for name in names for to in self.successors[name] if to in best]
            rests += [Route(0, "") for name in names if is_end(name)]
            if rests and (own := cost(item)) is not None:
                rest = max(rests)
                best.update(dict.fromkeys(names, Route(own.cost + rest.cost, own.code + rest.code)))
        return best.get(next(flatten(items)))

    def once(self, item: str | Loop) -> Route:
        return Route(self.length(item), self.text(item))

    def runs(self, name: str, tile: int, leads: bool) -> list[int]:
        """`leads` says whether the wave is the one that does what only one of a block does."""
        counts = [int(both[tile], 0) for both in RUNS.findall(self.blocks[name])]
        return [count if count >= 0 else int(leads) for count in counts]

    def turn(self, loop: Loop, tile: int, leads: bool) -> Route | None:
        """The longest path through one turn of a loop."""

        def cost(item: str | Loop) -> Route | None:
            if isinstance(item, str):
                barred = 0 in self.runs(item, tile, leads) or OUT_OF_RANGE.search(self.blocks[item])
                return None if barred else self.once(item)
            own = [name for name in (item.header, *item.body) if isinstance(name, str)]
            counts = [count for name in own for count in self.runs(name, tile, leads)]
            trips = max(counts, default=1 if POLL.search(self.text(item)) else 0)
            turn = self.turn(item, tile, leads) if trips else None
            if turn is not None:
                return Route(trips * turn.cost, trips * turn.code)
            return self.once(item.header) if POLL.search(self.text(item)) else None

        return self.best_route(
            [loop.header, *loop.body], lambda name: loop.header in self.successors[name], cost
        )

    def resident_blocks(self) -> int:
        """On a compute unit of gfx90a or gfx942: 64 KiB of LDS, and four SIMDs of 512 registers."""
        waves = 4 * min(512 // (-(-self.resources["vgpr_count"] // 8) * 8), 8)
        return min(waves // self.waves, 64 * KIB // self.resources["group_segment_fixed_size"])

    def tile_route(self, tile: int, leads: bool) -> Route:
        """Of ksscan's kernel, for one wave."""
        loop = max((item for item in self.items if isinstance(item, Loop)), key=self.length)
        return self.turn(loop, tile, leads) or sys.exit("the comments leave no path through a loop")

    def wave_instructions(self, tile: int) -> float:
        """In the mean over the waves of a block."""
        first, other = (self.tile_route(tile, leads).cost for leads in (True, False))
        return (first + (self.waves - 1) * other) / self.waves

    def loads_overlap(self, tile: int) -> bool:
        """Whether the next tile's packets stay in flight while this one's outputs are computed."""
        after_loads = self.tile_route(tile, False).code.rpartition("global_load_dwordx4")[2]
        before_stores, stores, _ = after_loads.partition("global_store_dwordx4")
        computing = before_stores.rpartition("ds_write")[0]
        return bool(computing and stores) and "vmcnt" not in computing

    def shortest_routes(self) -> dict[Work, int]:
        """The fewest instructions from the entry to an end, for any work on the way."""
        best: dict[str, dict[Work, int]] = {}  # from the start of each block
        for item in reversed(self.items):
            names, text = list(flatten([item])), self.text(item)
            rests = [best[to] for name in names for to in self.successors[name] if to in best]
            rests += [{Work(0, 0, False): 0} for name in names if "s_endpgm" in self.blocks[name]]
            loads, stores, length = moved(text, "load"), moved(text, "store"), self.length(item)
            polls = isinstance(item, Loop) and bool(COHERENT_LOAD.search(text))
            own: dict[Work, int] = {}
            for rest, count in (pair for routes in rests for pair in routes.items()):
                work = Work(rest.loads + loads, rest.stores + stores, rest.polls or polls)
                own[work] = min(own.get(work, sys.maxsize), count + length)
            best.update(dict.fromkeys(names, own))
        return best["entry"]


def moved(code: str, direction: str) -> int:
    """The bytes of a thread's plain loads or stores."""
    accesses = ACCESS.findall(code)
    return sum(SIZES[unit] * int(count or 1) for way, unit, count in accesses if way == direction)


def report_ksscan(path: Path) -> Iterator[str]:
    """Prints a row for each kernel, and yields the faults."""
    assembly = path.read_text()
    found = list(kernels(assembly))
    sizes = TILE_BYTES.findall(assembly)
    for case, tile in itertools.product(CASES, (LINE, ROWS)):
        (kernel,) = (
            Kernel(code, resources)
            for name, code, resources in found
            if re.search(case.pattern, name) and bool(SHARED.search(name)) == (tile == LINE)
        )
        what = f"{case.name}, {'line' if tile == LINE else 'rows'}"
        tile_bytes = next(int(size) for name, size in sizes if re.search(case.pattern, name))
        wave_kib = tile_bytes * (1 + 1 / case.arrays_read) / kernel.waves / KIB
        count = round(kernel.wave_instructions(tile) / wave_kib)
        in_flight = kernel.resident_blocks() * tile_bytes if kernel.loads_overlap(tile) else 0
        show(f"ksscan, {what}", kernel, count, tile_bytes, in_flight)
        if count > case.limits[tile]:
            yield f"{what}: {count} instructions a KiB are over {case.limits[tile]}"
        if in_flight < MIN_BYTES_IN_FLIGHT:
            yield f"{what}: only {in_flight} bytes are in flight while it computes"
        if tile_bytes < MIN_TICKET_BYTES:
            yield f"{what}: a tile has only {tile_bytes} bytes"
        if kernel.resources["vgpr_spill_count"] or kernel.resources["private_segment_fixed_size"]:
            yield f"{what}: it spills to memory"


def report_rocprim(path: Path) -> None:
    for name, code, resources in kernels(path.read_text(), "7rocprim.*[0-9]lookback_scan_kernel"):
        kernel = Kernel(code, resources)
        share = max(moved(block, "load") for block in kernel.blocks.values())
        if share == 0:  # an empty variant, for other GPUs
            continue
        routes = kernel.shortest_routes()
        first, other = (routes[Work(share, share, polls)] for polls in (True, False))
        tile_bytes = share * resources["max_flat_workgroup_size"]
        count = round((first + (kernel.waves - 1) * other) * KIB / (2 * tile_bytes))
        kind = "bf16" if "bfloat16" in name else "float"
        show(f"rocPRIM, {kind} sum, line", kernel, count, tile_bytes, "")


def show(name: str, kernel: Kernel, count: int, tile: int, in_flight: object) -> None:
    registers, lds = (kernel.resources[key] for key in ("vgpr_count", "group_segment_fixed_size"))
    print(ROW.format(name, count, registers, lds, tile, in_flight))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ksscan", type=Path, help="the assembly of rocm/counted.cpp")
    parser.add_argument("rocprim", type=Path, nargs="?", help="that of rocm/rocprim_scan.cpp")
    args = parser.parse_args()

    print(ROW.format("", "instructions a KiB", "VGPRs", "LDS", "tile", "in flight"))
    faults = list(report_ksscan(args.ksscan))
    if args.rocprim:
        report_rocprim(args.rocprim)
    for fault in faults:
        print(f"FAULT: {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
