"""How the package behaves in a process: threads, forks, imports, and a Kokkos of someone else's."""

import os
import re
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ksscan
import numpy as np
import pytest

MANUAL = Path(__file__).resolve().parents[3] / "docs" / "python.md"


def output_of(code):
    """Runs a fresh interpreter, which must exit cleanly and in silence on standard error."""
    environment = os.environ | {"OMP_PROC_BIND": "false", "OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=environment, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_imports_no_other_library():
    code = """
import sys, ksscan
print(ksscan.cumsum([1, 2])[-1], *{"torch", "jax", "cupy"} & set(sys.modules))"""
    assert output_of(code) == ["3"]
    assert [name for name in dir(ksscan) if not name.startswith("_")] == sorted(ksscan.__all__)


def test_the_first_call_may_be_compiled():
    pytest.importorskip("torch")
    code = """
import ksscan, torch
scan = torch.compile(lambda x: ksscan.cumsum(x, 0), fullgraph=True, backend="eager")
print(*scan(torch.ones(3, dtype=torch.int8)).tolist())"""
    assert output_of(code) == ["1", "2", "3"]


def test_the_child_of_a_fork_can_scan():
    code = """
import os, signal, warnings, ksscan, numpy as np
warnings.simplefilter("ignore", DeprecationWarning)
x = np.ones(1 << 22, np.int16)
ksscan.cumsum(x)
if os.fork() == 0:
    signal.alarm(100)
    os._exit(int(ksscan.cumsum(x)[-1] != x.size))
print(os.wait()[1])"""
    assert output_of(code) == ["0"]


def test_works_before_during_and_after_a_kokkos_session():
    ksscan.cumsum([1])
    shared = re.search(r"/\S+/libkokkoscore\.so\S*", Path("/proc/self/maps").read_text())
    if shared is None:
        pytest.skip("this build has a Kokkos of its own")
    code = f"""
import ctypes, ksscan, numpy as np
kokkos, x = ctypes.CDLL("{shared[0]}"), np.ones(1 << 20, np.int32)
print(ksscan.cumsum(x)[-1])
kokkos._ZN6Kokkos10initializeERiPPc(ctypes.byref(ctypes.c_int(0)), (ctypes.c_char_p * 1)())
print(ksscan.cumsum(x)[-1])
kokkos._ZN6Kokkos8finalizeEv()
print(ksscan.cumsum(x)[-1])"""
    assert output_of(code) == [str(1 << 20)] * 3


def test_python_runs_during_a_scan():
    """Another thread can see a scan half done only if that has released the GIL."""
    x, out = np.zeros(1 << 22), np.empty(1 << 22)
    seen, done = threading.Event(), threading.Event()

    def watch():
        while not done.is_set():
            first, last = out[:: len(out) - 1].tolist()
            if first == 0 and last == -1:
                seen.set()

    watcher = threading.Thread(target=watch)
    watcher.start()
    for _ in range(200):
        out[0] = -1
        out[-1] = -1
        ksscan.logcumsumexp(x, out=out)
        if seen.is_set():
            break
    done.set()
    watcher.join()
    assert seen.is_set()


def test_threads_scan_at_once(library):
    arrays = [library.give(np.full(200_000, k, np.int32)) for k in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(ksscan.cumsum, arrays))
    assert [library.take(result)[-1] for result in results] == [200_000 * k for k in range(8)]


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL))
def test_the_manual_runs(code, tmp_path):
    for module in re.findall(r"^import (\w+)", code, re.MULTILINE):
        pytest.importorskip(module)
    assert "assert " in code
    script = tmp_path / "example.py"
    script.write_text(code)
    runpy.run_path(str(script), {"ksscan": ksscan, "np": np})
