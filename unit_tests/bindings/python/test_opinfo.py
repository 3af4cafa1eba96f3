"""PyTorch's own samples of its five scans, with its functions as the reference."""

import sys
import types
import unittest

import ksscan
import pytest

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")


@pytest.fixture(scope="module")
def op_db():
    """PyTorch's test package imports expecttest for a base class, of which samples need nothing."""
    stand_in = types.ModuleType("expecttest")
    vars(stand_in)["TestCase"] = unittest.TestCase
    sys.modules.setdefault("expecttest", stand_in)
    from torch.testing._internal.common_methods_invocations import op_db

    return op_db


def values_of(result):
    return result[0] if isinstance(result, tuple) else result


def assert_gradient_close(name, actual, expected, result):
    """A backward pass reads the rounded result, whose error for a logarithm is an absolute one."""
    if actual.numel():
        of_logs = name == "logcumsumexp" and actual.itemsize > 2
        size = result[result.isfinite()].abs().amax() if of_logs else 1
        error = float(4 * torch.finfo(actual.dtype).eps * max(size, 1) * expected.abs().max())
        torch.testing.assert_close(actual.to(expected.dtype), expected, rtol=0, atol=error)


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "cummax", "cummin", "logcumsumexp"])
def test_samples(op_db, device, name):
    (info,) = (each for each in op_db if each.name == name)
    dtypes = info.supported_dtypes(device) - {torch.complex32}
    dtypes = [dtype for dtype in dtypes if not (dtype.is_complex and name == "logcumsumexp")]
    assert torch.float32 in dtypes
    for dtype in dtypes:
        real = dtype.is_floating_point or dtype.is_complex
        for sample in info.sample_inputs(device, dtype, requires_grad=real):
            x, arguments, options = sample.input, sample.args, sample.kwargs
            actual = getattr(ksscan, name)(x, *arguments, **options)
            theirs = values_of(info.op(x, *arguments, **options))
            assert (actual.dtype, actual.shape) == (theirs.dtype, theirs.shape)
            if name in ("cummax", "cummin"):
                both = getattr(ksscan, name)(x, *arguments, indices=True)
                torch.testing.assert_close(both, tuple(info.op(x, *arguments)))
            if not real:
                torch.testing.assert_close(actual, theirs)
                continue
            # PyTorch may accumulate 16-bit floats in 16 bits.
            wide = x.detach().to(torch.promote_types(dtype, torch.float64)).requires_grad_()
            exact = values_of(info.op(wide, *arguments))
            torch.testing.assert_close(actual, exact.to(dtype))
            g = torch.randn_like(actual)
            (expected,) = torch.autograd.grad(exact, wide, g.to(wide.dtype))
            assert_gradient_close(
                name, torch.autograd.grad(actual, x, g)[0], expected, exact.detach()
            )
            if dtype == wide.dtype and x.numel():

                def scan(y, arguments=arguments):
                    return getattr(ksscan, name)(y, *arguments)

                assert torch.autograd.gradcheck(scan, x, check_forward_ad=True, fast_mode=True)
                assert torch.autograd.gradgradcheck(
                    scan, x, check_fwd_over_rev=True, fast_mode=True
                )
    for error in info.error_inputs(device) if info.error_inputs_func else ():
        with pytest.raises(error.error_type):
            getattr(ksscan, name)(error.sample_input.input, *error.sample_input.args)
