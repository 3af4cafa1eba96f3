"""Runs code in a fresh interpreter."""

import os
import subprocess
import sys


def run(code):
    environment = os.environ | {"OMP_PROC_BIND": "false", "OMP_NUM_THREADS": "2"}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=300, env=environment, check=False
    )


def output_of(code, quiet=True):
    """The words that it prints. It must exit cleanly, and if `quiet` leave standard error empty."""
    done = run(code)
    assert done.returncode == 0 and not (quiet and done.stderr), done.stderr
    return done.stdout.split()
