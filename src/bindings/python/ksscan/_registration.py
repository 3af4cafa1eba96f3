"""Registers the scan with PyTorch and JAX, whether a program imports them before ksscan or after.

A saved program names the scan, and may be loaded before any call of ksscan.
"""

import contextlib
import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

_LIBRARIES = "torch", "jax"
_searching: set[str] = set()


def _register(library: str) -> None:
    # A failure must not stop a program that scans none of that library's arrays. The first scan of
    # one imports the module again, and raises it.
    with contextlib.suppress(Exception):
        importlib.import_module(f"{__package__}._{library}")


class _Finder:
    """Finds those libraries as Python would, and has their loaders register the scan afterwards."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in _LIBRARIES or name in _searching:
            return None
        _searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            _searching.remove(name)
        loader: Any = spec and spec.loader
        if isinstance(loader, SourceFileLoader):  # which serves this one module

            def execute_and_register(module: ModuleType) -> None:
                del vars(loader)["exec_module"]
                loader.exec_module(module)
                _register(name)

            vars(loader)["exec_module"] = execute_and_register
        return spec


def register() -> None:
    for library in _LIBRARIES:
        if library in sys.modules:
            _register(library)
    sys.meta_path.insert(0, _Finder())
