import os

import libraries
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
LIBRARIES = libraries.installed()


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: one more of a kind of test that compiles")


def pytest_report_header():
    return f"libraries: {LIBRARIES}"


@pytest.fixture(params=LIBRARIES, ids=str)
def library(request):
    return request.param


@pytest.fixture(params=[each for each in LIBRARIES if hasattr(each, "vjp")], ids=str)
def framework(request):
    """A library that has derivatives."""
    return request.param


@pytest.fixture(params=[each for each in LIBRARIES if isinstance(each, libraries.PyTorch)], ids=str)
def device(request):
    """One of PyTorch's."""
    pytest.importorskip("torch").manual_seed(0)
    return request.param.device
