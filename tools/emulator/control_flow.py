"""Orders a function's basic blocks as a wave passes through them."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

sys.setrecursionlimit(100_000)

Graph = Mapping[str, Sequence[str]]


@dataclass
class Loop:
    header: str
    body: "list[str | Loop]"


def nest(successors: Graph, entry: str) -> "list[str | Loop]":
    """Sorts the reachable blocks so that only edges to a loop's header go backwards."""
    return _nest(successors, [entry], set(successors))


def flatten(items: "Sequence[str | Loop]") -> Iterator[str]:
    for item in items:
        if isinstance(item, Loop):
            yield item.header
            yield from flatten(item.body)
        else:
            yield item


def _nest(successors: Graph, entries: Sequence[str], region: set[str]) -> "list[str | Loop]":
    items: list[str | Loop] = []
    for header, *rest in reversed(_strong_components(successors, entries, region)):
        if rest or header in successors[header]:
            items.append(Loop(header, _nest(successors, successors[header], set(rest))))
        else:
            items.append(header)
    return items


def _strong_components(
    successors: Graph, entries: Sequence[str], region: set[str]
) -> list[list[str]]:
    """Tarjan's algorithm: last component first, each led by the block that enters it."""
    components: list[list[str]] = []
    stack: list[str] = []
    depth: dict[str, int] = {}

    def visit(block: str) -> int:
        if block not in region:
            return sys.maxsize
        if block in depth:
            return depth[block]
        own = depth[block] = len(stack)
        stack.append(block)
        lowest = min([own] + [visit(target) for target in successors[block]])
        if lowest < own:
            return lowest
        components.append(stack[own:])
        depth.update(dict.fromkeys(stack[own:], sys.maxsize))
        del stack[own:]
        return sys.maxsize

    for entry in entries:
        visit(entry)
    return components
