"""A compiler launcher that builds HIP source files for the emulator, and others as usual.

The host half is compiled by itself. The device half is compiled to LLVM IR, which stays beside the
object as OBJECT.ll, and is retargeted to this CPU. The object holds both.
"""

import hashlib
import subprocess
import sys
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


def compile_halves(llvm: Path, command: list[str]) -> None:
    output, depfile, rule = take(command, "-o"), Path(take(command, "-MF")), take(command, "-MT")
    command.remove("-MD")
    command.remove("-c")
    # Both halves derive the name of the GPU binary from this.
    command.append("-cuid=" + hashlib.sha1(str(Path(output).resolve()).encode()).hexdigest())
    host, device, ir = (Path(output + suffix) for suffix in (".host", ".device", ".ll"))

    # The driver gives -MD to the host half only, but the device half includes more.
    dependencies = ["-dependency-file", str(depfile), "-MT", rule, "-sys-header-deps"]
    to_frontend = [word for flag in dependencies for word in ("-Xclang", flag)]
    subprocess.run(
        [*command, *to_frontend, "--cuda-device-only", "-emit-llvm", "-S", "-o", ir], check=True
    )
    retarget.compile_for_cpu(llvm, ir, device)
    # The time goes to emulating kernels, so the host half need not be fast.
    subprocess.run([*command, "--cuda-host-only", "-O0", "-c", "-o", host], check=True)
    subprocess.run(["ld", "-r", host, device, "-o", output], check=True)
    host.unlink()
    device.unlink()


def main() -> None:
    llvm, *command = sys.argv[1:]
    try:
        if is_hip(command):
            compile_halves(Path(llvm), command)
        else:
            subprocess.run(command, check=True)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)


if __name__ == "__main__":
    main()
