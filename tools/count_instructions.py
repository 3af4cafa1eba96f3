"""Counts, from AMD assembly, the instructions that a wave issues for each KiB that it moves.

One block of each of ksscan's kernels is interpreted on an input of ones, and its results are
checked. The count is that of its second tile. In a shared chain it starts in the middle, and each
poll is answered at once. For rocPRIM's device scan the count is a lower bound: the shortest path
that loads and stores a whole tile, and in one wave looks back.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import gfx9
from check_isa import basic_blocks, kernels
from emulator.control_flow import Loop, flatten, nest

KIB = 1024
MIN_BYTES_IN_FLIGHT = 32 * KIB
MIN_TICKET_BYTES = 24 * KIB
FIRST_TICKET = 10568  # which has earlier nodes on each level of the tree

# Each case of rocm/counted.cpp has a pattern for its kernel's mangled name, and a limit.
CASES = {
    "float sum, line": ("SinkIfNS._IfEE.*ScansE1E", 50),
    "float sum, rows": ("SinkIfNS._IfEE.*ScansE0E", 60),
    "float sum, columns": ("SinkIfNS._IfEE.*ScansE3E", 130),
    "bf16 sum, line": ("BFloat16.*ScansE1E", 110),
    "bf16 sum, rows": ("BFloat16.*ScansE0E", 110),
    "float recurrence, line": ("Recur.*ScansE1E", 125),
    "float recurrence, rows": ("Recur.*ScansE0E", 120),
}

INSTRUCTION = re.compile(r"^\t[a-z]\w+", re.MULTILINE)
COHERENT_LOAD = re.compile(r"\b(global|flat)_load_.* (sc1|glc)\b")
ACCESS = re.compile(
    r"\bglobal_(load|store)_(u?short|dword)(?:x(\d))?(?:_d16\w*)?\b(?!.* (?:sc1|glc)\b)"
)
SIZES = {"short": 2, "ushort": 2, "dword": 4}
ROW = "{:32}{:>19}{:>7}{:>7}{:>8}{:>11}"


@dataclass
class Launch:
    """A line of the output of rocm/counted.cpp."""

    name: str
    length: int
    step: int
    item_bytes: int
    arrays_read: int
    tile_items: int
    blocks: int
    dynamic_lds: int
    tag: int
    argument: str


class Arrays:
    """Global memory, in the regions of rocm/counted.cpp. Tiles before the first have totals of 0."""

    ARGUMENTS, OUT, SCRATCH = 0, 3, 4

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.arguments = gfx9.Bytes(8 * KIB)
        size = len(launch.argument) // 2
        self.arguments.data[:size] = bytes.fromhex(launch.argument)
        self.arguments.store(size, 4, launch.blocks)  # the first hidden argument
        self.scratch = {0: FIRST_TICKET}
        self.outputs: dict[int, int] = {}

    def bits_of(self, value: int) -> int:
        """As a float, or rounded to bf16."""
        bits = gfx9.encode(value, "f32")
        return bits if self.launch.item_bytes == 4 else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16

    def load(self, address: int, size: int) -> int:
        region, offset = divmod(address, 1 << 40)
        if region == self.ARGUMENTS:
            return self.arguments.load(offset, size)
        if region == self.SCRATCH:
            return self.scratch.get(offset, self.launch.tag << 32)
        return sum(self.bits_of(1) << 8 * k for k in range(0, size, self.launch.item_bytes))

    def store(self, address: int, size: int, value: int) -> None:
        region, offset = divmod(address, 1 << 40)
        if region == self.SCRATCH:
            self.scratch[offset] = value
            return
        assert region == self.OUT
        item = self.launch.item_bytes
        for k in range(0, size, item):
            self.outputs[(offset + k) // item] = gfx9.field(value, 8 * k, 8 * item, "b")

    def holds_sums(self) -> bool:
        places = {k: k // self.launch.step % self.launch.length for k in self.outputs}
        first = min(places.values())
        return len(places) == 2 * self.launch.tile_items and all(
            bits == self.bits_of(places[k] - first + 1) for k, bits in self.outputs.items()
        )


class Work(NamedTuple):
    loads: int
    stores: int
    polls: bool


class Kernel:
    def __init__(self, code: str, resources: Mapping[str, int], dynamic_lds: int = 0) -> None:
        self.code = code
        self.blocks, self.successors = basic_blocks(code)
        self.items = nest(self.successors, "entry")
        self.resources = resources
        self.lds = resources["group_segment_fixed_size"] + dynamic_lds
        self.waves = resources["max_flat_workgroup_size"] // resources["wavefront_size"]

    def text(self, item: str | Loop) -> str:
        return "".join(self.blocks[name] for name in flatten([item]))

    def length(self, item: str | Loop) -> int:
        return len(INSTRUCTION.findall(self.text(item)))

    def resident_blocks(self) -> int:
        """On a compute unit of gfx90a or gfx942: 64 KiB of LDS, and four SIMDs of 512 registers."""
        waves = 4 * min(512 // (-(-self.resources["vgpr_count"] // 8) * 8), 8)
        return min(waves // self.waves, 64 * KIB // self.lds)

    def second_tile(self, arrays: Arrays) -> list[list[str]]:
        """Each wave's instructions, from the block's first store of one tile to that of the next."""
        program, labels = gfx9.parse(self.code)
        lds = gfx9.Bytes(self.lds + 64)  # which may be padded before its dynamic part
        waves = [gfx9.Wave(number, [], arrays, lds) for number in range(self.waves)]
        tiles: list[list[list[str]]] = [[[] for _ in waves]]
        loaded = False
        while True:
            for number, wave in enumerate(waves):
                for instruction in wave.run(program, labels):
                    if number == 0 and instruction.name == "global_load_dwordx4":
                        loaded = True
                    elif loaded and instruction.name == "global_store_dwordx4":
                        if len(tiles) == 3:
                            return tiles[2]
                        loaded = False
                        tiles.append([[] for _ in waves])
                    tiles[-1][number].append(instruction.text)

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


def loads_overlap(trace: list[str]) -> bool:
    """Whether the next tile's packets stay in flight while this one's outputs are computed."""
    computing = "\n".join(trace).rpartition("global_load_dwordx4")[2].rpartition("ds_write")[0]
    return bool(computing) and "vmcnt" not in computing


def report_ksscan(assembly: Path, launches: Path) -> Iterator[str]:
    """Prints a row for each kernel, and yields the faults."""
    found = list(kernels(assembly.read_text()))
    for line in launches.read_text().splitlines():
        launch = Launch(**json.loads(line))
        what, (pattern, limit) = launch.name, CASES[launch.name]
        (kernel,) = (
            Kernel(code, resources, launch.dynamic_lds)
            for name, code, resources in found
            if re.search(pattern, name)
        )
        arrays = Arrays(launch)
        traces = kernel.second_tile(arrays)
        array_bytes = launch.tile_items * launch.item_bytes
        tile_bytes = array_bytes * launch.arrays_read
        count = round(sum(map(len, traces)) * KIB / (tile_bytes + array_bytes))
        in_flight = kernel.resident_blocks() * tile_bytes if loads_overlap(traces[-1]) else 0
        show(f"ksscan, {what}", kernel, count, tile_bytes, in_flight)
        if not arrays.holds_sums():
            yield f"{what}: the results are wrong"
        if count > limit:
            yield f"{what}: {count} instructions a KiB are over {limit}"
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
    print(ROW.format(name, count, kernel.resources["vgpr_count"], kernel.lds, tile, in_flight))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ksscan", type=Path, help="the assembly of rocm/counted.cpp")
    parser.add_argument("launches", type=Path, help="the output of its host program")
    parser.add_argument(
        "rocprim", type=Path, nargs="?", help="the assembly of rocm/rocprim_scan.cpp"
    )
    args = parser.parse_args()

    print(ROW.format("", "instructions a KiB", "VGPRs", "LDS", "tile", "in flight"))
    faults = list(report_ksscan(args.ksscan, args.launches))
    if args.rocprim:
        report_rocprim(args.rocprim)
    for fault in faults:
        print(f"FAULT: {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
