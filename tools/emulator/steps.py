"""Cuts a kernel into the steps that the lanes of a wave take together.

A step starts at each access to shared or global memory and at each cross-lane instruction, and has
a position. The emulator always advances the lanes with the lowest position. Positions follow the
control flow, and a loop's header counts as its end, so lanes that part at a branch meet again where
the paths join, and those that leave a loop wait there for the rest, as on the hardware.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from control_flow import Loop, flatten, nest

POSITION = "<position>"
STEP = f"  call void @emulator_step(i32 {POSITION})"
GLOBAL_WRITE = f"  call void @emulator_global_write(i32 {POSITION})"
GLOBAL_READ = "  call void @emulator_global_read()"
SET_POSITION = f"  store i32 {POSITION}, ptr @emulator_position"
DECLARATIONS = """
@emulator_position = external global i32
declare void @emulator_step(i32)
declare void @emulator_global_read()
declare void @emulator_global_write(i32)
"""

GLOBAL, LDS, CONSTANT, PRIVATE = "1", "3", "4", "5"
POINTER = r"ptr(?: addrspace\((\d)\))? "
CALLEE = re.compile(r"\bcall .*?@([\w.]+)\(")
OPCODE = re.compile(r"  (?:%\S+ = )?(\w+)")


def add_steps(body: str, wave_instructions: Collection[str]) -> str:
    """`wave_instructions` names the intrinsics whose model waits for the wave by itself."""
    blocks: dict[str, list[str]] = {"": []}
    lines = blocks[""]
    for line in body.splitlines():
        if label := re.match(r"([\w.$-]+):", line):
            lines = blocks[label[1]] = []
        lines.append(line)
    successors = {
        name: re.findall(r"label %([\w.$-]+)", "\n".join(lines)) for name, lines in blocks.items()
    }
    entry = next(name for name, lines in blocks.items() if lines)
    order = nest(successors, entry)
    for name in flatten(order):
        blocks[name] = list(_mark(blocks[name], wave_instructions))
    _number(order, blocks, itertools.count())
    return "\n".join(itertools.chain(*blocks.values()))


def _mark(lines: Sequence[str], wave_instructions: Collection[str]) -> Iterator[str]:
    reading = False  # Plain loads that follow each other share a step.
    for line in lines:
        opcode = match[1] if (match := OPCODE.match(line)) else ""
        callee = match[1] if (match := CALLEE.search(line)) else ""
        if callee in wave_instructions:
            yield SET_POSITION
        elif callee.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
            reading = False
            yield GLOBAL_WRITE if callee.split(".")[2] in ("p0", "p1") else STEP
        elif opcode == "load" and _address_space(opcode, line) not in (CONSTANT, PRIVATE):
            if not reading or " atomic " in line:
                yield STEP
            if _address_space(opcode, line) == GLOBAL:
                yield GLOBAL_READ
            reading = True
        elif opcode in ("store", "atomicrmw", "cmpxchg"):
            space = _address_space(opcode, line)
            if space != PRIVATE:
                reading = False
                yield STEP if space == LDS else GLOBAL_WRITE
        yield line


def _address_space(opcode: str, line: str) -> str:
    # In a load or a store the address follows the type or the value, which may be a pointer too.
    match = re.search(", " + POINTER if opcode in ("load", "store") else POINTER, line)
    if not match:
        raise ValueError(f"no address in: {line}")
    return match[1] or "0"


def _number(
    items: "Sequence[str | Loop]", blocks: dict[str, list[str]], positions: Iterator[int]
) -> bool:
    """Gives every step in `items` its position, and says whether there was any."""
    found = False
    for item in items:
        if isinstance(item, Loop):
            if _number([item.header, *item.body], blocks, positions):
                header = blocks[item.header]
                start = 1 + sum(" = phi " in line for line in header)
                header.insert(start, STEP.replace(POSITION, str(next(positions))))
                found = True
            continue
        for i, line in enumerate(blocks[item]):
            if POSITION in line:
                blocks[item][i] = line.replace(POSITION, str(next(positions)))
                found = True
    return found
