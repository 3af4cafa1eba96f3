"""Bad arguments raise what NumPy's users expect, name the argument, and write nothing."""

import array
import re

import ksscan
import numpy as np
import processes
import pytest
from libraries import Jax, NumPy

BAD_KEYWORDS = [
    (np.exceptions.AxisError, "cumsum: axis 2 is out of bounds", {"axis": 2}),
    (np.exceptions.AxisError, "axis -3", {"axis": -3}),
    (TypeError, "axis must be an integer", {"axis": 1.0}),
    (TypeError, "axis must be an integer", {"axis": (0, 1)}),
    (TypeError, "dtype is datetime64", {"dtype": "datetime64"}),
    (TypeError, "cumsum: unexpected keyword argument 'indices'", {"indices": True}),
    (TypeError, "axis and dim are both given", {"dim": 1}),
    (TypeError, "init is complex, but the result has dtype float64", {"init": 1j}),
    (TypeError, "keys has dtype .*float64", {"keys": np.ones(3)}),
    (TypeError, "keys cannot be combined with init", {"keys": [0, 0, 1], "init": 1}),
    (ValueError, r"keys has shape \(2,\), but needs \(3,\)", {"keys": [0, 1]}),
    (TypeError, "reproducible does not cover", {"reproducible": True, "dtype": "complex64"}),
    (TypeError, "dtype is floaty", {"dtype": "floaty"}),
    (TypeError, "init is a float", {"init": 0.5, "dtype": "int32"}),
    (TypeError, "init is a float", {"init": np.ones(2), "dtype": "int32"}),
    (TypeError, "init", {"init": "one"}),
    (OverflowError, "init", {"init": 300, "dtype": "int8"}),
    (OverflowError, "init", {"init": np.int64(300), "dtype": "int8"}),
    (OverflowError, "init holds -1, which is no uint8", {"init": [-1, 0], "dtype": "uint8"}),
    (OverflowError, "init holds 256", {"init": (0, np.int64(256)), "dtype": "uint8"}),
    (OverflowError, "init holds 2", {"init": range(1, 3), "dtype": "bool"}),
    (OverflowError, "init holds -1", {"init": array.array("i", [0, -1]), "dtype": "uint8"}),
    (TypeError, "init is a float", {"init": [1, 0.5], "dtype": "int32"}),
    (TypeError, "init", {"init": [None]}),
    (ValueError, r"init has shape \(3,\), but must broadcast to \(2,\)", {"init": np.ones(3)}),
    (TypeError, "segments has dtype", {"segments": np.array([0.0, 3.0])}),
    (ValueError, "segments has shape", {"segments": np.array([[0, 3]])}),
]
BAD_OUTPUTS = [
    (ValueError, r"out has shape \(3, 2\), but needs \(2, 3\)", {"out": np.ones((3, 2))}),
    (TypeError, "out is a list", {"out": [0] * 6}),
    (ValueError, r"total has shape \(3,\)", {"total": np.ones(3)}),
    (TypeError, "total has dtype", {"total": np.ones(2, np.float32)}),
]


def cumsum_with(library, options):
    given = {k: library.give(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}
    return ksscan.cumsum(library.give(np.ones((2, 3))), **{"axis": 1, **given})


@pytest.mark.parametrize(("error", "words", "options"), BAD_KEYWORDS)
def test_bad_keywords(library, error, words, options):
    with pytest.raises(error, match=words):
        cumsum_with(library, options)


@pytest.mark.parametrize(("error", "words", "options"), BAD_OUTPUTS)
def test_bad_outputs(library, error, words, options):
    if not library.mutable:
        error, words = TypeError, "(out|total) cannot be written"
    with pytest.raises(error, match=words):
        cumsum_with(library, options)


def test_bad_inputs(library):
    ones = library.give(np.ones((2, 3)))
    with pytest.raises(TypeError, match="cummax: x has dtype .*complex64"):
        ksscan.cummax(library.give(np.ones(2, np.complex64)))
    with pytest.raises(ValueError, match=r"a has shape \(2,\) and b has \(2, 3\)"):
        ksscan.recurrence(library.give(np.ones(2)), ones, 1)
    with pytest.raises(TypeError, match="dtype is int32, but must be a float"):
        ksscan.logcumsumexp(ones, dtype="int32")
    if not isinstance(library, (NumPy, Jax)):
        with pytest.raises(TypeError, match="a is a numpy.ndarray"):
            ksscan.recurrence(np.ones(3), ones, 1)


def test_overlap_writes_nothing(library):
    if not library.mutable:
        pytest.skip("its arrays are never written")
    memory = library.give(np.ones(5))
    with pytest.raises(ValueError, match="x and out overlap"):
        ksscan.cumsum(memory[:4], out=memory[1:])
    with pytest.raises(ValueError, match="a and out overlap"):
        ksscan.recurrence(memory, library.give(np.ones(5)), out=memory)
    assert library.take(memory).tolist() == [1] * 5


@pytest.mark.parametrize("segments", [[1, 4], [0, 3, 2, 4], [0, 5], [0, -(2**62), 2**62, 4]])
def test_bad_segments(library, segments):
    if library.on_gpu:
        pytest.skip("the kernel aborts, so another process must try")
    memory = library.give(np.ones(6, np.int32))
    options = {"segments": segments, "total": True, "init": 1}
    if library.mutable:
        options["out"] = memory[1:5]
    with pytest.raises((ValueError, RuntimeError), match="segments must start at 0"):
        library.take(ksscan.cumsum(memory[1:5], **options)[0])
    assert library.take(memory).tolist() == [1] * 6


@pytest.mark.parametrize(
    ("counts", "dtype"), [([10**9] * 5, "int32"), ([100, 100], "int8"), ([1, -2], "uint64")]
)
def test_offsets_that_do_not_fit(library, counts, dtype):
    if library.on_gpu:
        pytest.skip("the kernel aborts, so another process must try")
    x = library.give(np.array(counts, np.int32))
    with pytest.raises(OverflowError if library.mutable else RuntimeError, match="offset"):
        library.take(ksscan.offsets(x, dtype=dtype))
    assert library.take(ksscan.offsets(x))[-1] == sum(counts)


@pytest.mark.parametrize(
    ("call", "words"),
    [("cumsum(x, segments=[0, 3, 2, 5])", "segments"), ("offsets(x, dtype='int32')", "offset")],
)
def test_bad_data_stop_a_gpu(library, call, words):
    if not library.on_gpu:
        pytest.skip("a CPU raises an exception")
    done = processes.run(f"""
import ksscan, numpy as np
from libraries import *
library = {library!r}
x = library.give(np.full(5, 10**9, np.int32))
print(library.take(ksscan.cummax(x))[-1], flush=True)
library.take(ksscan.{call})""")
    assert done.returncode != 0 and done.stdout.startswith("1000000000")
    assert re.search(f"Assertion.*{words}", done.stdout + done.stderr), done.stderr


def test_numpy_arrays_that_cannot_be_used():
    with pytest.raises(ValueError, match="out is read-only"):
        ksscan.cumsum([1.0], out=np.broadcast_to(0.0, 1))
    with pytest.raises(ValueError, match="out must be aligned"):
        ksscan.cumsum([1.0], out=np.ones(1, ">f8"))
    with pytest.raises(TypeError, match="x is a .*MaskedArray"):
        ksscan.cumsum(np.ma.array([1, 2], mask=[False, True]))
    with pytest.raises(TypeError, match="dtype is float64, but the input is complex128"):
        ksscan.recurrence(np.complex64(1j), [1.0], dtype=float)
    with pytest.raises(OverflowError, match="offset 200.5 does not fit"):
        ksscan.offsets([100.0, 100.5], out=np.zeros(3, np.int8))
    with pytest.raises(TypeError, match="x has dtype object"):
        ksscan.cumsum(None)
