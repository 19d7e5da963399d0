"""The instruction graph, which is the same for every version of CPython.

Jumps are edges. An operation in lower case is one of ours; one in capitals is CPython's own, passed through.
`branch` pops a value, and goes to `next` if it is true and to `other` if not. `keep`, which only follows a
`branch`, pushes that value again. `for` goes to `other`, without its iterator, when the iterator ends.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..model import UnreadableError
from .decode import Position

# These cannot fail, and nothing outside the frame sees them happen.
SILENT = frozenset({"constant", "copy", "swap", "pop", "nothing"})


class Instruction:
    __slots__ = ("argument", "handler", "index", "is_fused", "line", "next", "operation", "other", "position", "unwind")

    # An instruction that leaves the function, or that has no second edge, points at `NOWHERE`.
    next: Instruction
    other: Instruction
    handler: Instruction

    def __init__(self, operation: str, argument: Any, position: Position, index: int) -> None:
        self.operation = operation
        self.argument = argument
        self.position = position
        self.line = position[0] or 0
        self.index = index
        self.unwind = (0, False)
        # The second half of one of CPython's fused instructions. It cannot fail, and has lost its own handler.
        self.is_fused = False
        self.next = self.other = self.handler = self if index < 0 else NOWHERE

    def beside(self, operation: str, following: Instruction) -> Instruction:
        """A new instruction with the place and handler of this one."""
        made = Instruction(operation, None, self.position, self.index)
        made.next, made.handler, made.unwind = following, self.handler, self.unwind
        return made

    def starts(self, *operations: str) -> bool:
        """Whether following `next` from here meets `operations` in turn."""
        at = self
        for operation in operations:
            if at.operation != operation:
                return False
            at = at.next
        return True

    def after(self, count: int) -> Instruction:
        at = self
        for _ in range(count):
            at = at.next
        return at

    def along(self, edge: str) -> Iterator[Instruction]:
        """This and what `next` or `handler` leads to, ending with `NOWHERE`, for a walk that should meet no loop."""
        at, seen = self, set()
        while at not in seen:
            seen.add(at)
            yield at
            if at is NOWHERE:
                return
            at = getattr(at, edge)
        raise UnreadableError(f"line {at.line} has instructions that go round in a circle")


NOWHERE = Instruction("nowhere", None, (None, None, None, None), -1)


def reachable(entry: Instruction) -> list[Instruction]:
    """Every instruction that can run, handlers included, in the order of the bytecode."""
    found = [entry]
    seen = {entry, NOWHERE}
    for at in found:
        for successor in (at.next, at.other, at.handler):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return sorted(found, key=lambda at: at.index)
