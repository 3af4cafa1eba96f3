"""Compiles hipcc's optimised LLVM IR for an AMD GPU into an object file for this CPU.

AMD's intrinsics become calls into the emulator, and the table of kernels takes the name under which
the host half of the same source file expects its GPU binary.
"""

import re
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

import steps

DEFINITION = re.compile(
    r"^define (.*?)@([\w.$]+)\((.*)\)[^()\n]*#(\d+)[^\n]*\{\n((?s:.*?))^\}", re.MULTILINE
)
INTRINSIC = re.compile(r"^declare (.*?)@(llvm\.amdgcn\.[\w.]+)(\(.*\)).* #(\d+)$", re.MULTILINE)
LDS_VARIABLE = re.compile(
    r"^@([\w.$]+) = (external )?.*addrspace\(3\) global (.*?)"
    r"(?: undef| poison)?(?:, comdat.*)?, align (\d+)$",
    re.MULTILINE,
)
INLINE_ASSEMBLY = re.compile(
    r'^  (%\S+ = )?(?:tail )?call (.*?) asm [a-z ]*"(.*?)", "(.*?)"(.*)', re.MULTILINE
)
DEVICE_VARIABLE = re.compile(r"^@([\w.$]+) = .* externally_initialized ", re.MULTILINE)
ASSERT_FAIL = re.compile(r"^(define .*@__assert_fail\((.*)\).*\{\n)(?s:.*?)^\}", re.MULTILINE)
BY_REFERENCE = re.compile(r' byref\((%"[^"]*"|[^()]*)\)')
JUNK = 0x7FC0DEAD  # As `emulator::junk`.


class Module:
    def __init__(self, text: str) -> None:
        self.text = text
        self.attributes = dict(re.findall(r"^attributes #(\d+) = (.*)", text, re.MULTILINE))
        self.additions = [
            steps.DECLARATIONS,
            "@emulator_dynamic_lds = external global i8",
            "declare void @emulator_unmodelled(ptr)",
        ]
        self.kernels: list[str] = []
        self.static_lds: dict[str, str] = {}

    def constant(self, value: str) -> str:
        name = f"@constant.{len(self.additions)}"
        self.additions.append(f"{name} = private constant {value}")
        return name

    def string(self, text: str) -> str:
        return self.constant(f'[{len(text) + 1} x i8] c"{text}\\00"')

    def table(self, kind: str, rows: Sequence[str]) -> str:
        """Defines an array, and returns the two fields of a struct that give its address and size."""
        array = self.constant(f"[{len(rows)} x {kind}] [{', '.join(f'{kind} {r}' for r in rows)}]")
        return f"ptr {array}, i32 {len(rows)}"

    def stop(self, instruction: str) -> str:
        return f"  call void @emulator_unmodelled(ptr {self.string(instruction)})"

    def lds_variable(self, match: re.Match[str]) -> str:
        name, dynamic, kind, alignment = match.groups()
        if dynamic:
            return f"; dynamic LDS: {name}"
        self.static_lds[name] = kind
        return f"@{name} = internal global {kind} zeroinitializer, align {alignment}"

    def intrinsic(self, match: re.Match[str]) -> str:
        """A weak definition that stops the test, for the emulator's model to override."""
        result, name, parameters, _ = match.groups()
        return f"define weak {result}@{name}{parameters} {{\n{self.stop(name)}\n  unreachable\n}}"

    def inline_assembly(self, match: re.Match[str]) -> str:
        target, kind, code, constraints, operands = match.groups()
        if not code or code.startswith(";"):  # Only a hint to the optimiser.
            registers = re.sub(r"\b[vs]\b", "r", constraints)
            return f'  {target or ""}call {kind} asm "", "{registers}"{operands}'
        stop = self.stop(code.split("\\")[0])
        return f"{stop}\n  {target}freeze {kind} poison" if target else stop

    def definition(self, match: re.Match[str], wave_instructions: Collection[str]) -> str:
        prefix, name, parameters, attributes, body = match.groups()
        if "amdgpu_kernel" not in prefix:
            raise ValueError(f"{name} could not be inlined into its kernels")
        limit = re.search(r'flat-work-group-size"="\d+,(\d+)', self.attributes[attributes])
        variables = [
            f"{{ ptr @{variable}, ptr {size_of(self.static_lds[variable])} }}"
            for variable in sorted(self.static_lds.keys() & re.findall(r"@([\w.$]+)", body))
        ]
        arguments = parse_parameters(parameters)
        sizes = self.table("ptr", [size_of(kind) for kind, _ in arguments])
        self.kernels.append(
            f"{{ ptr {self.string(name)}, ptr {self.entry_point(name, arguments)}, "
            f"{self.table('{ ptr, ptr }', variables)}, i32 {limit[1] if limit else 1024}, {sizes} }}"
        )
        parameters = BY_REFERENCE.sub("", parameters)
        body = steps.add_steps(body, wave_instructions)
        return f"define internal void @{name}({parameters}) {{\n{body}\n}}"

    def entry_point(self, kernel: str, parameters: Sequence[tuple[str, bool]]) -> str:
        """Defines a function that calls `kernel` with hipLaunchKernel's array of arguments."""
        lines, arguments = [f"define internal void @{kernel}.entry(ptr %arguments) {{"], []
        for i, (kind, by_reference) in enumerate(parameters):
            lines.append(f"  %slot{i} = getelementptr ptr, ptr %arguments, i32 {i}")
            lines.append(f"  %address{i} = load ptr, ptr %slot{i}")
            if by_reference:
                arguments.append(f"ptr %address{i}")
            else:
                lines.append(f"  %value{i} = load {kind}, ptr %address{i}, align 1")
                arguments.append(f"{kind} %value{i}")
        lines.append(f"  call void @{kernel}({', '.join(arguments)})\n  ret void\n}}")
        self.additions.append("\n".join(lines))
        return f"@{kernel}.entry"

    def retarget(self) -> str:
        wave_instructions = {
            name
            for _, name, _, attributes in INTRINSIC.findall(self.text)
            if "convergent" in self.attributes[attributes] or name == "llvm.amdgcn.s.sleep"
        }
        wave_size = 32 if "+wavefrontsize32" in self.text else 64
        unit = re.findall(r"@__hip_cuid_(\w+)", self.text)[0]

        text = LDS_VARIABLE.sub(self.lds_variable, self.text)
        for name in re.findall(r"^; dynamic LDS: (.*)", text, re.MULTILINE):
            text = re.sub(rf"@{re.escape(name)}(?![\w.$])", "@emulator_dynamic_lds", text)
        text = DEFINITION.sub(lambda match: self.definition(match, wave_instructions), text)
        text = INTRINSIC.sub(self.intrinsic, text)
        text = INLINE_ASSEMBLY.sub(self.inline_assembly, text)

        # The layouts are those of `emulator::Kernel` and `emulator::Module`.
        kernels = self.table("{ ptr, ptr, ptr, i32, i32, ptr, i32 }", self.kernels)
        variables = self.table(
            "{ ptr, ptr }",
            [f"{{ ptr {self.string(v)}, ptr @{v} }}" for v in DEVICE_VARIABLE.findall(self.text)],
        )
        table = (
            f"@__hip_fatbin_{unit} = constant {{ ptr, i32, i32, ptr, i32 }} "
            f"{{ {kernels}, i32 {wave_size}, {variables} }}"
        )
        return "\n".join([drop_gpu_syntax(text), *self.additions, table])


def size_of(kind: str) -> str:
    return f"getelementptr ({kind}, ptr null, i32 1)"


def parse_parameters(parameters: str) -> list[tuple[str, bool]]:
    """The type of each of a kernel's parameters, and whether it is passed by reference."""
    referenced = iter(BY_REFERENCE.findall(parameters))
    bare = re.sub(r"\([^()]*\)", "", re.sub(r'"[^"]*"', "", parameters))
    return [
        (next(referenced), True) if "byref" in parameter else (parameter.split()[0], False)
        for parameter in filter(None, bare.split(", "))
    ]


def report_assertion(match: re.Match[str]) -> str:
    """A body for __assert_fail that needs no call to the host."""
    # The optimiser drops the parameters if every caller passes the same constants.
    message = re.search(r"^ptr[^,]* (%\w+)", match[2])
    body = f"  call void @emulator_assert(ptr {message[1] if message else 'null'})\n  unreachable"
    return f"{match[1]}{body}\n}}\ndeclare void @emulator_assert(ptr)"


def drop_gpu_syntax(text: str) -> str:
    for pattern, replacement in (
        (
            r"^(source_filename|target |\$|@llvm\.(compiler\.)?used|@__hip_cuid|!llvm\.module\.flags).*\n",
            "",
        ),
        (r'(, | )addrspace\(\d+\)| syncscope\("[^"]*"\)|, comdat(\(\S+\))?| immarg', ""),
        (r"addrspacecast", "bitcast"),
        (r"externally_initialized (constant|global)", "global"),
        (r"^(attributes #\d+) = .*", r"\1 = { nounwind }"),
        # Device variables share their names with their stand-ins in the host half.
        (r"^(@\S+ =)(?: (?:weak\w*|linkonce\w*|protected|hidden|dso_local))+", r"\1 internal"),
        (r"(@llvm\.amdgcn\.update\.dpp\.i32\(i32) (poison|undef)", rf"\1 {JUNK}"),
    ):
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return re.sub(r"@llvm\.(amdgcn\.[\w.]+)", lambda match: "@" + match[1].replace(".", "_"), text)


def compile_for_cpu(llvm: Path, source: Path, output: Path) -> None:
    """`llvm` is the folder of hipcc's opt and llc."""
    text = ASSERT_FAIL.sub(report_assertion, source.read_text())
    # Positions are per function, so whatever calls hipcc left must be inlined.
    inline = ["-force-remove-attribute=noinline", "-force-attribute=alwaysinline"]
    inline.append("-passes=forceattrs,always-inline,globaldce")
    text = subprocess.check_output([llvm / "opt", "-S", *inline], input=text, text=True)
    flags = [
        "-O0",
        "-filetype=obj",
        "-relocation-model=pic",
        "-trap-unreachable",
        "-o",
        str(output),
    ]
    subprocess.run([llvm / "llc", *flags], input=Module(text).retarget(), text=True, check=True)
