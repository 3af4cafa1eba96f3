"""A compiler launcher that builds HIP source files for the emulator, and others as usual.

The host half is compiled by itself. The device half is compiled to LLVM IR, and that is retargeted
to this CPU. The object holds both, and keeps the IR in its section .device_ir.
"""

import hashlib
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import retarget


def is_hip(command: list[str]) -> bool:
    languages = [after for flag, after in pairwise(command) if flag == "-x"]
    return languages[-1:] == ["hip"]


def take(command: list[str], flag: str) -> str:
    """Removes a flag and its value from the command, and returns the value."""
    place = command.index(flag)
    del command[place]
    return command.pop(place)


def compile_halves(command: list[str], work: Path) -> None:
    llvm = Path(command[0]).parent
    output, depfile, rule = take(command, "-o"), Path(take(command, "-MF")), take(command, "-MT")
    command.remove("-MD")
    command.remove("-c")
    # Both halves derive the name of the GPU binary from this.
    command.append("-cuid=" + hashlib.sha1(str(Path(output).resolve()).encode()).hexdigest())
    host, device, ir, headers = (work / name for name in ("host.o", "device.o", "ir.ll", "headers"))
    prerequisites: list[str] = []

    def compile_half(*flags: str | Path) -> None:
        # The driver gives -MD to the host half only, and each half includes files of its own.
        dependencies = ["-dependency-file", str(headers), "-MT", "half", "-sys-header-deps"]
        to_frontend = [word for flag in dependencies for word in ("-Xclang", flag)]
        subprocess.run([*command, *to_frontend, *flags], check=True)
        prerequisites.append(headers.read_text().removeprefix("half:").rstrip())

    compile_half("--cuda-device-only", "-emit-llvm", "-S", "-o", ir)
    retarget.compile_for_cpu(llvm, ir, device)
    # The time goes to emulating kernels, so the host half need not be fast.
    compile_half("--cuda-host-only", "-O0", "-c", "-o", host)
    subprocess.run(["ld", "-r", host, device, "-o", output], check=True)
    section = [f"--add-section=.device_ir={ir}", "--set-section-flags=.device_ir=exclude,readonly"]
    subprocess.run([llvm / "llvm-objcopy", *section, output], check=True)
    depfile.write_text(f"{rule}:{''.join(prerequisites)}\n")


def main() -> None:
    command = sys.argv[1:]
    try:
        if is_hip(command):
            with tempfile.TemporaryDirectory() as work:
                compile_halves(command, Path(work))
        else:
            subprocess.run(command, check=True)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)


if __name__ == "__main__":
    main()
