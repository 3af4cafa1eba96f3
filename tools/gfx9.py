"""Interprets one block of a kernel from its gfx90a or gfx942 assembly.

It knows the instructions of the kernels that count_instructions.py runs, and names any other that
it meets. Waves take turns from barrier to barrier, and every access completes at once.
"""

import math
import operator
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

LANES = 64
WORD = 2**32 - 1
VCC, EXEC = 106, 126  # their numbers among the scalar registers
SCALAR_PAIRS = {"vcc": VCC, "exec": EXEC}
REGISTER = re.compile(r"([sv])(?:(\d+)|\[(\d+):(\d+)\])")
MNEMONIC = re.compile(r"([sv])_(\w+?)((?:_[biuf]\d+)*)(?:_e32|_e64|_dpp)?")
ACCESS = re.compile(r"(s|global|flat|ds)_(load|store|read|write)(2?)_(\w+?)(_d16_hi)?")
BYTES = {"byte": 1, "ubyte": 1, "short": 2, "ushort": 2, "dword": 4}
BYTES |= {f"dwordx{count}": 4 * count for count in (2, 3, 4, 8, 16)}
BYTES |= {f"{kind}{bits}": bits // 8 for kind in "bu" for bits in (8, 16, 32, 64, 96, 128)}


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def field(value: int, start: int, bits: int, kind: str) -> int:
    unsigned = value >> start & (1 << bits) - 1
    return signed(unsigned, bits) if kind[0] == "i" and bits > 0 else unsigned


COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "lg": operator.ne,
    "neq": operator.ne,
    "nge": lambda a, b: not a >= b,
    "nle": lambda a, b: not a <= b,
    "u": lambda a, b: math.isnan(a) or math.isnan(b),
}
# These set the scalar condition code if their result is not zero.
LOGIC: dict[str, Callable[..., int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "nor": lambda a, b: ~(a | b),
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "lshl": lambda a, b: a << (b & 63),
    "lshr": lambda a, b: a >> (b & 63),
    "ashr": lambda a, b: a >> (b & 63),
    "bcnt1": int.bit_count,
}
ARITHMETIC: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("mov", "movk", "cvt"), lambda a: a),
    **dict.fromkeys(("add", "addk", "addc", "add3"), lambda first, *rest: sum(rest, first)),
    **dict.fromkeys(("sub", "subb"), lambda a, *rest: a - sum(rest)),
    **dict.fromkeys(("subrev", "subbrev"), lambda a, b, *rest: b - a - sum(rest)),
    **dict.fromkeys(("mul", "mulk", "mul_lo"), operator.mul),
    **dict.fromkeys(("mad", "fma", "mac", "fmac"), lambda a, b, c: a * b + c),
    **dict.fromkeys(("brev", "bfrev"), lambda a: int(f"{a:032b}"[::-1], 2)),
    **dict.fromkeys(("lshrrev", "ashrrev"), lambda a, b: b >> (a & 31)),
    **dict.fromkeys(("min", "min3"), min),
    **dict.fromkeys(("max", "max3"), max),
    "med3": lambda *values: sorted(values)[1],
    "mul_hi": lambda a, b: a * b >> 32,
    "lshlrev": lambda a, b: b << (a & 31),
    "lshl_add": lambda a, b, c: (a << (b & 31)) + c,
    "lshl_or": lambda a, b, c: a << (b & 31) | c,
    "add_lshl": lambda a, b, c: a + b << (c & 31),
    "and_or": lambda a, b, c: a & b | c,
    "or3": lambda a, b, c: a | b | c,
    "xad": lambda a, b, c: (a ^ b) + c,
    "alignbit": lambda a, b, c: (a << 32 | b) >> (c & 31),
    "bcnt": lambda a, b: a.bit_count() + b,
    "frexp_mant": lambda a: math.frexp(a)[0],
    "frexp_exp": lambda a: math.frexp(a)[1],
    **LOGIC,
}


class Memory(Protocol):
    def load(self, address: int, size: int) -> int: ...
    def store(self, address: int, size: int, value: int) -> None: ...


class Bytes:
    def __init__(self, size: int) -> None:
        self.data = bytearray(size)

    def load(self, address: int, size: int) -> int:
        return int.from_bytes(self.data[address : address + size], "little")

    def store(self, address: int, size: int, value: int) -> None:
        memoryview(self.data)[address : address + size] = value.to_bytes(size, "little")


@dataclass
class Instruction:
    text: str
    name: str
    operands: list[str]
    modifiers: dict[str, str]


def parse(code: str) -> tuple[list[Instruction], dict[str, int]]:
    """The instructions, and the place of each label among them."""
    instructions: list[Instruction] = []
    labels = {}
    for line in (line.split(";")[0].rstrip() for line in code.splitlines()):
        if line.startswith(".LBB"):
            labels[line[:-1]] = len(instructions)
        elif re.match(r"\t[a-z]", line):
            name, _, rest = line.strip().partition(" ")
            *operands, last = rest.split(", ")
            last, *others = last.split(" ")
            modifiers = dict(other.partition(":")[::2] for other in others)
            instructions.append(Instruction(line.strip(), name, [*operands, last], modifiers))
    return instructions, labels


def decode(bits: int, kind: str) -> Any:
    width = int(kind[1:])
    if kind[0] != "f":
        return field(bits, 0, width, kind)
    return struct.unpack("<f" if width == 32 else "<d", bits.to_bytes(width // 8, "little"))[0]


def encode(value: Any, kind: str) -> int:
    if kind[0] != "f":
        return int(value)
    return int.from_bytes(struct.pack("<f" if kind == "f32" else "<d", value), "little")


def span(operand: str) -> tuple[str, range] | None:
    """The kind and numbers of an operand's registers."""
    if operand in SCALAR_PAIRS:
        return "s", range(SCALAR_PAIRS[operand], SCALAR_PAIRS[operand] + 2)
    if found := REGISTER.fullmatch(operand):
        return found[1], range(int(found[2] or found[3]), int(found[2] or found[4]) + 1)
    return None


class Wave:
    def __init__(self, number: int, scalars: Sequence[int], memory: Memory, lds: Memory) -> None:
        self.s = [*scalars, *[0] * (EXEC - len(scalars)), WORD, WORD]
        self.v = [[0] * LANES for _ in range(512)]
        self.v[0] = list(range(number * LANES, (number + 1) * LANES))
        self.scc = False
        self.place = 0
        self.memory, self.lds = memory, lds

    def bits(self, operand: str, kind: str = "b64") -> list[int]:
        """The operand in each lane. Only a constant depends on the kind."""
        if (registers := span(operand)) is None:
            constant = encode(float(operand), kind.replace("b", "f")) if "." in operand else None
            return [int(operand, 0) % 2 ** int(kind[1:]) if constant is None else constant] * LANES
        if registers[0] == "s":
            return [sum(self.s[r] << 32 * k for k, r in enumerate(registers[1]))] * LANES
        words = zip(*(self.v[r] for r in registers[1]), strict=True)
        return [sum(word << 32 * k for k, word in enumerate(lane)) for lane in words]

    def values(self, operand: str, kind: str) -> list[Any]:
        if operand[0] == "-" and not operand[1].isdigit():
            return [-value for value in self.values(operand[1:], kind)]
        if operand[0] == "|":
            return [abs(value) for value in self.values(operand[1:-1], kind)]
        return [decode(bits, kind) for bits in self.bits(operand, kind)]

    def flags(self, operand: str) -> list[int]:
        mask = self.bits(operand)[0]
        return [mask >> lane & 1 for lane in range(LANES)]

    def active(self) -> list[int]:
        return [lane for lane, flag in enumerate(self.flags("exec")) if flag]

    def set(self, operand: str, value: int) -> int:
        """Of scalar registers. Returns the bits that fit."""
        _, registers = span(operand) or ("", range(0))
        for k, register in enumerate(registers):
            self.s[register] = value >> 32 * k & WORD
        return value % (1 << 32 * len(registers))

    def set_lanes(self, operand: str, values: dict[int, int]) -> None:
        _, registers = span(operand) or ("", range(0))
        for k, register in enumerate(registers):
            for lane, value in values.items():
                self.v[register][lane] = value >> 32 * k & WORD

    def run(self, program: Sequence[Instruction], labels: dict[str, int]) -> Iterator[Instruction]:
        """Yields each instruction before it is executed, up to a barrier."""
        while True:
            instruction = program[self.place]
            yield instruction
            self.place += 1
            name = instruction.name
            if name == "s_barrier":
                return
            if name == "s_branch" or name.startswith("s_cbranch_"):
                self.place = labels[instruction.operands[0]] if self.takes(name) else self.place
            elif name not in ("s_nop", "s_waitcnt"):
                try:
                    self.execute(instruction)
                except KeyError:
                    raise NotImplementedError(f"{instruction.text} has no model") from None

    def takes(self, branch: str) -> bool:
        if branch == "s_branch":
            return True
        tested = self.scc if "scc" in branch else self.bits("vcc" if "vcc" in branch else "exec")[0]
        return bool(tested) == branch.endswith(("1", "nz"))

    def execute(self, instruction: Instruction) -> None:
        name, operands = instruction.name, instruction.operands
        if found := ACCESS.fullmatch(name):
            self.access(instruction, *found.groups())
        elif name == "global_atomic_add":
            addresses, values = self.addresses(operands[1], operands[3]), self.bits(operands[2])
            for lane in self.active():
                old = self.memory.load(addresses[lane], 4)
                self.memory.store(addresses[lane], 4, old + values[lane])
                self.set_lanes(operands[0], {lane: old})
        elif name == "ds_bpermute_b32":
            places, values = self.bits(operands[1]), self.bits(operands[2])
            self.set_lanes(operands[0], {k: values[places[k] // 4 % LANES] for k in self.active()})
        elif found := MNEMONIC.fullmatch(name):
            kinds = found[3].split("_")[1:] or ["b32"]
            (self.scalar if found[1] == "s" else self.vector)(instruction, found[2], kinds)
        else:
            raise KeyError(name)

    def addresses(self, offsets: str, base: str) -> list[int]:
        start = 0 if base == "off" else self.bits(base)[0]
        return [start + offset for offset in self.bits(offsets)]

    def access(self, instruction: Instruction, *parts: str) -> None:
        space, verb, two, unit, upper_half = parts
        operands, size, loads = instruction.operands, BYTES[unit], verb in ("load", "read")
        names = ("offset0", "offset1") if two else ("offset",)
        offsets = [int(instruction.modifiers.get(n, "0"), 0) * (size if two else 1) for n in names]
        if space == "s":
            address = self.bits(operands[1])[0] + self.bits(operands[2])[0] + offsets[0]
            self.set(operands[0], self.memory.load(address & ~3, size))
            return
        memory = self.lds if space == "ds" else self.memory
        wraps = 2**32 if space == "ds" else 2**64
        places = self.addresses(operands[loads], operands[2] if space == "global" else "off")
        if loads:
            values = dict.fromkeys(self.active(), 0)
            for k, offset in enumerate(offsets):
                for lane in values:
                    values[lane] |= (
                        memory.load((places[lane] + offset) % wraps, size) << 8 * size * k
                    )
            self.set_lanes(operands[0], values)
        else:
            for data, offset in zip(operands[1:], offsets, strict=False):
                stored = self.bits(data)
                for lane in self.active():
                    value = field(stored[lane], 16 if upper_half else 0, 8 * size, "b")
                    memory.store((places[lane] + offset) % wraps, size, value)

    def scalar(self, instruction: Instruction, op: str, kinds: Sequence[str]) -> None:
        target, kind = instruction.operands[0], kinds[-1]
        values = [self.values(operand, kind)[0] for operand in instruction.operands]
        if op in ("movk", "addk", "mulk") or (op.startswith("cmpk") and kind == "i32"):
            values[1] = signed(values[1], 16)
        sources = values if op in ("addk", "mulk") else values[1:]
        if op.startswith("cmp"):
            self.scc = COMPARISONS[op.split("_")[1]](*values)
        elif op.startswith("bitcmp"):
            self.scc = values[0] >> (values[1] & 31) & 1 == int(op[-1])
        elif op == "cselect":
            self.set(target, sources[0 if self.scc else 1])
        elif op == "bfe":
            self.scc = bool(
                self.set(target, field(sources[0], sources[1] & 63, sources[1] >> 16, kind))
            )
        elif op.endswith("_saveexec"):
            before = self.set(target, self.bits("exec")[0])
            self.scc = bool(self.set("exec", LOGIC[op.split("_")[0]](sources[0], before)))
        else:
            result = ARITHMETIC[op](*sources, *[self.scc] * (op in ("addc", "subb")))
            kept = self.set(target, result)
            if op in LOGIC or op.startswith(("add", "sub")):
                self.scc = kept != 0 if op in LOGIC else kept != result

    def vector(self, instruction: Instruction, op: str, kinds: Sequence[str]) -> None:
        target, *operands = instruction.operands
        lanes = self.active()
        if op in ("readlane", "readfirstlane"):
            lane = self.bits(operands[1])[0] if op == "readlane" else [*lanes, 0][0]
            self.set(target, self.bits(operands[0])[lane % LANES])
            return
        if op == "writelane":
            self.set_lanes(target, {self.bits(operands[1])[0]: self.bits(operands[0])[0]})
            return
        if op == "pk_mov":
            halves = re.findall(r"\d", instruction.modifiers.get("op_sel", "00"))
            low, high = (self.bits(o) for o in operands)
            picks = [32 * int(half) for half in halves]
            self.set_lanes(
                target, {k: low[k] >> picks[0] & WORD | high[k] >> picks[1] << 32 for k in lanes}
            )
            return

        carries = (
            operands.pop(0) if op.endswith("_co") or kinds[0] == "u64" and op == "mad" else None
        )
        takes_flags = op in ("cndmask", "addc_co", "subb_co", "subbrev_co")
        flags = [self.flags(operands.pop())] if takes_flags else []
        operands += [target] * (op in ("mac", "fmac"))
        source_kinds = [kinds[-1], kinds[-1], kinds[0]]  # the addend of a `mad` is as its result
        sources = [self.values(*pair) for pair in zip(operands, source_kinds, strict=False)] + flags
        if instruction.name.endswith("_dpp"):
            moves = {k: dpp_source(k, instruction.modifiers) for k in lanes}
            lanes = [lane for lane in lanes if moves[lane] in moves]
            sources[0] = [sources[0][moves.get(k) or 0] for k in range(LANES)]

        results = {k: lane_result(op, kinds[0], k, [each[k] for each in sources]) for k in lanes}
        if op.startswith("cmp_"):
            self.set(target, sum(result << k for k, result in results.items()))
            return
        self.set_lanes(target, {k: encode(result, kinds[0]) for k, result in results.items()})
        if carries:
            self.set(carries, sum((not 0 <= result <= WORD) << k for k, result in results.items()))


def lane_result(op: str, kind: str, lane: int, sources: Sequence[Any]) -> Any:
    if op.startswith("cmp_"):
        return COMPARISONS[op[4:]](*sources)
    if op == "cndmask":
        return sources[sources[2]]
    if op == "bfe":
        return field(sources[0], sources[1] & 31, sources[2] & 31, kind)
    if op.startswith("mbcnt"):
        below = lane if op == "mbcnt_lo" else max(lane - 32, 0)
        return (sources[0] % (1 << below)).bit_count() + sources[1]
    return ARITHMETIC[op.removesuffix("_co")](*sources)


def dpp_source(lane: int, modifiers: dict[str, str]) -> int | None:
    """The lane that a lane reads, unless it keeps its old value."""
    if not int(modifiers["row_mask"], 0) >> lane // 16 & 1:
        return None
    if "row_shr" in modifiers:
        reach = int(modifiers["row_shr"])
        return lane - reach if lane % 16 >= reach else None
    row = int(modifiers["row_bcast"]) + 1
    return lane // row * row - 1 if lane >= row else None
