"""Checks the assembly of ksscan's kernels for what would make them slow on an AMD GPU."""

import argparse
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from emulator.control_flow import Loop, flatten, nest

LDS_BYTES = 64 << 10
MAX_SCALAR_SPILLS = 48  # These cost an instruction each, and no memory.
WIDE_ACCESSES = {
    "load": re.compile(r"\bglobal_load_(dwordx4|b128)\b"),
    "store": re.compile(r"\bglobal_store_(dwordx4|b128)\b"),
}
# A flat access may go to LDS too, so every wait for LDS also waits for it.
WIDE_FLAT_ACCESS = re.compile(r"\bflat_(load|store)_(dwordx4|b128)\b")
# What a fence compiles to. On RDNA even a barrier invalidates the first level, gl0.
DEVICE_FENCE = re.compile(r"\b(buffer_(wbl2|invl2|inv|wbinvl1\w*|gl1_inv)|global_(wb|inv))\b")
# A load of a byte or two from a scalar address plus a constant, as of a `bool` among a kernel's
# arguments. No scalar load is that narrow, so each is a round trip to memory.
NARROW_LOAD = re.compile(
    r"\bglobal_load_(?:[us]byte|[us]short|[ui]8|[ui]16)\w* v\d+, v\d+, s\S+ offset:.*"
)
BLOCK_FENCE = re.compile(r"\bbuffer_gl0_inv\b")


def basic_blocks(code: str) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The text of each block, and its successors. The first is called "entry"."""
    pieces = re.split(r"^(?:(\.LBB\w+)|; (%bb\.\d+)):", code, flags=re.MULTILINE)
    names = ["entry"] + [a or b for a, b in zip(pieces[1::3], pieces[2::3], strict=True)]
    blocks = dict(zip(names, pieces[::3], strict=True))
    successors = {}
    for name, following in zip(names, [*names[1:], None], strict=True):
        successors[name] = re.findall(r"^\s+s_\w+ .*?(\.LBB\w+)", blocks[name], re.MULTILINE)
        if following and not re.search(r"\bs_(branch|endpgm|setpc_b64)\b", blocks[name]):
            successors[name].append(following)
    return blocks, successors


def polling_loops(items: Sequence[str | Loop], blocks: Mapping[str, str]) -> Iterator[str]:
    """The text of each innermost loop around an s_sleep."""
    for loop in items:
        if isinstance(loop, Loop):
            own = [loop.header, *(item for item in loop.body if isinstance(item, str))]
            if any("s_sleep" in blocks[name] for name in own):
                yield "".join(blocks[name] for name in flatten([loop]))
            yield from polling_loops(loop.body, blocks)


def polls_of(code: str) -> list[str]:
    """A kernel whose blocks share no line has none."""
    blocks, successors = basic_blocks(code)
    return list(polling_loops(nest(successors, "entry"), blocks))


def faults(code: str, resources: Mapping[str, int], tuned: bool) -> Iterator[str]:
    if resources["group_segment_fixed_size"] > LDS_BYTES:
        yield f"needs {resources['group_segment_fixed_size']} bytes of LDS"
    if fence := DEVICE_FENCE.search(code):
        yield f"flushes or invalidates a cache with {fence[0]}"
    if any(BLOCK_FENCE.search(loop) for loop in polls_of(code)):
        yield "invalidates a cache while it polls"
    if not tuned:
        return
    if narrow := NARROW_LOAD.search(code):
        yield f"loads part of a word of its arguments with {narrow[0]}"
    if resources["vgpr_spill_count"] or resources["private_segment_fixed_size"]:
        yield f"spills {resources['private_segment_fixed_size']} bytes a thread to memory"
    if resources["sgpr_spill_count"] > MAX_SCALAR_SPILLS:
        yield f"keeps {resources['sgpr_spill_count']} scalars in the lanes of vector registers"
    for access, pattern in WIDE_ACCESSES.items():
        if not pattern.search(code):
            yield f"has no 128-bit global {access}"
    if flat := WIDE_FLAT_ACCESS.search(code):
        yield f"moves 128 bits with {flat[0]}"


def kernels(
    assembly: str, pattern: str = "^_ZN6ksscan.*scan_(tiles|rows)"
) -> Iterator[tuple[str, str, dict[str, int]]]:
    """The name, code and resources of each kernel that scans tiles."""
    for entry in re.split(r"^  - \.", assembly.split("amdhsa.kernels:")[1], flags=re.MULTILINE)[1:]:
        name = re.findall(r"^    \.name: +(\S+)", entry, re.MULTILINE)[0]
        if re.search(pattern, name):
            code = assembly.split(f"\n{name}:")[1].split("\n.Lfunc_end")[0]
            numbers = re.findall(r"^    \.(\w+): +(\d+)$", entry, re.MULTILINE)
            yield name, code, {key: int(value) for key, value in numbers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", type=Path, help="must also spill nothing, and move 128 bits")
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--quiet", action="store_true", help="name only kernels with faults")
    args = parser.parse_args()

    failed = False
    for path in filter(None, [args.tuned, *args.others]):
        found = list(kernels(path.read_text()))
        if not any(polls_of(code) for _, code, _ in found):
            sys.exit(f"{path} holds no kernel with a polling loop")
        for name, code, resources in found:
            its_faults = list(faults(code, resources, tuned=path == args.tuned))
            if its_faults or not args.quiet:
                print(f"{resources['vgpr_count']:3} registers: {name}")
            for fault in its_faults:
                print(f"FAULT: it {fault}")
                failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
