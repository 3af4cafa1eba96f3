import os

import libraries
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
LIBRARIES = libraries.installed()


def pytest_report_header():
    return f"libraries: {LIBRARIES}"


@pytest.fixture(params=LIBRARIES, ids=str)
def library(request):
    return request.param
