from collections.abc import Callable
from typing import Any

def scan(options: Any, arrays: Any, stream: int, allocate: Callable[[int], Any] | None) -> None: ...
