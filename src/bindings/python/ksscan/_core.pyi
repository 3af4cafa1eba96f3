from collections.abc import Callable

TYPE_NAMES: tuple[str, ...]

def scan(
    op: int,
    axis: int,
    exclusive: bool,
    reverse: bool,
    offsets: bool,
    x: object,
    a: object,
    init: object,
    segments: object,
    out: object,
    total: object,
    stream: int,
    allocate: Callable[[int], object] | None,
) -> None: ...
