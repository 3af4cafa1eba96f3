"""CuPy's streams and graphs."""

import ksscan
import pytest

cupy = pytest.importorskip("cupy")


def test_is_captured_on_the_current_stream():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, out = cupy.zeros(1 << 22), cupy.zeros(1 << 22)
        ksscan.cumsum(x, out=out, init=1)  # fills the stream's memory pool
        stream.begin_capture()
        ksscan.cumsum(x, out=out, init=5)
        graph = stream.end_capture()
        x.fill(2)
        assert out[-1].item() == 1
        graph.launch()
        assert out[-1].item() == 5 + 2 * x.size
