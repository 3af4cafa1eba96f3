"""How the package behaves in a process: threads, forks, imports, and a Kokkos of someone else's."""

import ctypes
import re
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ksscan
import numpy as np
import pytest
from processes import output_of

MANUAL = Path(__file__).resolve().parents[3] / "docs" / "python.md"


def test_imports_no_other_library():
    code = """
import sys, ksscan
print(ksscan.cumsum([1, 2])[-1], *{"torch", "jax", "cupy", "dask"} & set(sys.modules))"""
    assert output_of(code) == ["3"]
    assert [name for name in dir(ksscan) if not name.startswith("_")] == sorted(ksscan.__all__)


def test_has_the_version_of_the_project():
    project = (MANUAL.parents[1] / "CMakeLists.txt").read_text()
    assert f"project(ksscan VERSION {ksscan.__version__} " in project


@pytest.mark.parametrize("before", ["", "import ksscan", "import ksscan; ksscan.cumsum(x)"])
def test_the_child_of_a_fork_can_scan(before):
    """The parent has used OpenMP's threads, as another library would. It loads the system's
    libgomp, as conda's may be LLVM's runtime under that name."""
    found = [*Path("/usr/lib").glob("*/libgomp.so.1"), *Path("/usr/lib64").glob("libgomp.so.1")]
    if not found:
        pytest.skip("there is no GNU OpenMP")
    code = f"""
import ctypes
gomp = ctypes.CDLL("{found[0]}", ctypes.RTLD_GLOBAL)
import os, signal, warnings, numpy as np
warnings.simplefilter("ignore", DeprecationWarning)
x = np.ones(1 << 22, np.int16)
{before}
region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
gomp.GOMP_parallel(region, None, 2, 0)
if os.fork() == 0:
    signal.alarm(30)
    import ksscan
    os._exit(int(ksscan.cumsum(x)[-1] != x.size))
print(os.wait()[1])"""
    assert output_of(code) == ["0"]


@pytest.mark.parametrize("modules", ["ksscan, torch", "torch, ksscan"])
def test_runs_beside_the_openmp_of_pytorch(modules):
    pytest.importorskip("torch")
    code = f"""
import {modules}
x = torch.ones(1 << 22)
print(*(int(ksscan.cumsum(x * k)[-1] + (x * k).sum()) >> 23 for k in (1, 2)))"""
    assert output_of(code) == ["1", "2"]


def test_python_exits_while_a_daemon_thread_scans():
    """The last object's destructor gives the thread time to finish a scan during the exit."""
    code = """
import threading, time, ksscan, numpy as np
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
def work(scan, x, started):
    while True:
        scan(x, out=x)
        started.set()
started = threading.Event()
arguments = ksscan.cummax, np.zeros(1 << 22), started
threading.Thread(target=work, args=arguments, daemon=True).start()
np.slow = Slow()
print(started.wait())"""
    assert output_of(code) == ["True"]


def test_a_numpy_array_on_managed_memory_is_scanned_by_the_host():
    """NumPy exports the device type that it imported, which is the int32 after the address."""

    class Managed:
        def __dlpack__(self, **_):
            capsule = np.arange(5.0).__dlpack__()
            pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_int32.from_address(tensor + 8).value = 13
            return capsule

    x = np.from_dlpack(Managed())
    assert x.__dlpack_device__() == (13, 0)
    assert ksscan.cumsum(x).tolist() == [0, 1, 3, 6, 10]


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
