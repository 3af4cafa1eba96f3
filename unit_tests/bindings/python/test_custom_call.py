"""The XLA custom call, as other clients make it."""

import ksscan  # noqa: F401  (it registers the call)
import numpy as np
import pytest
from processes import output_of

jax = pytest.importorskip("jax")


def custom_call(x, result, **changes):
    attributes = {"op": np.int32(0), "axis": np.int64(-1), "exclusive": False, "reverse": False}
    return np.asarray(jax.ffi.ffi_call("ksscan_scan", result)(x, **(attributes | changes)))


def test_takes_any_operator():
    x = np.array([3, 1, 4, 1, 5], np.int16)
    assert custom_call(x, x, op=np.int32(3), exclusive=True).tolist() == [-32768, 3, 3, 4, 4]


@pytest.mark.parametrize(
    ("result", "changes", "words"),
    [
        (np.ones(4, np.float32), {"op": np.int32(10)}, "op is 10"),
        (np.ones(4, np.float32), {"axis": np.int64(1)}, "axis 1 is out of range"),
        (np.ones(3, np.float32), {}, "shape of the operand"),
        (np.ones(4, "float8_e5m2"), {}, "floats or complex numbers"),
        (np.ones(4, np.float32), {"op": np.int32(5)}, "needs an operand for a"),
        (np.ones(4, np.float32), {"mapped": np.int64(1)}, "lacks the mapped axes"),
    ],
)
def test_reports_errors(result, changes, words):
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=words):
        custom_call(np.ones(4, np.float32), result, **changes)


def test_a_jax_with_an_earlier_ffi_still_starts(tmp_path):
    header = tmp_path / "xla/ffi/api/c_api.h"
    header.parent.mkdir(parents=True)
    header.write_text("#define XLA_FFI_API_MAJOR 0\n#define XLA_FFI_API_MINOR 1\n")
    code = f"""
import jax
jax.ffi.include_dir = lambda: "{tmp_path}"
jax.ffi.register_ffi_target = lambda *given, **options: print("registered")
import ksscan
x = jax.numpy.ones(2)
try:
    ksscan.cumsum(x)
except ImportError as error:
    print(x.sum(), "Upgrade JAX" in str(error))"""
    assert output_of(code, quiet=False) == ["2.0", "True"]
