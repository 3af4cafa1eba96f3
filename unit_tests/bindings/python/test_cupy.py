"""CuPy's streams and graphs."""

import ksscan
import numpy as np
import pytest

cupy = pytest.importorskip("cupy")


def test_is_captured_on_the_current_stream():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, out = cupy.zeros(1 << 22), cupy.zeros(1 << 22)
        ksscan.cumsum(x, out=out, init=1)  # CuPy compiles its kernels
        stream.begin_capture()
        ksscan.cumsum(x, out=out, init=5)
        graph = stream.end_capture()
        x.fill(2)
        assert out[-1].item() == 1
        graph.launch()
        assert out[-1].item() == 5 + 2 * x.size


def test_a_graph_owns_its_temporaries():
    """Scratch, a number's array, a flattened copy and a wider result, which later arrays reuse
    if they go back to the pool."""

    def scans():
        ksscan.cumsum(x.T, out=sums, init=5)
        ksscan.recurrence(0.5, x.ravel(), out=states, init=1)

    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.ones((2048, 512))
        sums, states = cupy.zeros(x.size, cupy.int64), cupy.zeros(x.size)
        scans()  # CuPy compiles its kernels
        cupy.get_default_memory_pool().free_all_blocks()
        stream.begin_capture()
        scans()
        graph = stream.end_capture()
        sizes = [8 << 20] * 4 + [1 << bits for bits in range(18, 8, -1)] * 8
        later = [cupy.full(size, 7, cupy.uint8) for size in sizes]
        for value in (2, 3):
            x.fill(value)
            graph.launch()
            assert sums[-1].item() == 5 + value * x.size
            assert states[-1].item() == pytest.approx(2 * value)
        assert all((array.get() == 7).all() for array in later)


def test_managed_memory_is_scanned_where_its_array_belongs():
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        on_device = cupy.ones(1 << 20, cupy.int32)
    assert ksscan.cumsum(on_device)[-1].item() == 1 << 20
    cupy.cuda.Device().synchronize()
    assert ksscan.cumsum(np.from_dlpack(on_device))[-1] == 1 << 20
