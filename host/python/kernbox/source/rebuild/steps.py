"""The graph of statements, and the merging of its tests into `and`, `or` and conditional expressions."""

from __future__ import annotations

import ast
from collections import Counter

from ..bytecode.graph import NOWHERE, Instruction
from .items import Marker
from .syntax import boolean, negation


class Step:
    """A statement, or the head of a compound one. What `next` and `other` mean depends on `kind`:

    | kind      | holds            | `next`                   | `other`           |
    |-----------|------------------|--------------------------|-------------------|
    | `simple`  | statements       | what follows             |                   |
    | `exit`    | return or raise  |                          |                   |
    | `test`    | value            | if true                  | if false          |
    | `iterate` | value            | its `for`                |                   |
    | `for`     | target           | the body                 | when it runs out  |
    | `with`    | value and target | the body                 | what follows      |
    | `except`  | value and name   | the body                 | the next clause   |
    | `finally` |                  | the body                 | the body's end    |
    | `leave`   |                  | what follows the cleanup |                   |
    | `value`   | value            |                          |                   |

    `END` is the end of the function, and stands for every `return None`.
    """

    next: Step
    other: Step

    def __init__(self, kind: str, at: Instruction = NOWHERE, markers: tuple[Marker, ...] = ()) -> None:
        self.kind = kind
        self.line = at.line
        self.index = at.index
        self.markers = markers
        # The handlers of the enclosing `try` and `with` statements, outermost first.
        self.scopes: tuple[Step, ...] = ()
        self.statements: list[ast.stmt] = []
        self.value: ast.expr = _ABSENT
        self.target: ast.expr | None = None
        self.name: str | None = None
        self.next = self.other = self if kind == "none" else NO_STEP

    def successors(self) -> list[Step]:
        return [step for step in (self.next, self.other, *self.scopes[-1:]) if step is not NO_STEP]

    def returns_constant(self) -> bool:
        """CPython leaves loops and handlers before it loads such a result, so the step seems to be outside them."""
        step = self
        while step.kind == "leave":
            step = step.next
        last = step.statements[-1] if step.statements else None
        return step is END or (isinstance(last, ast.Return) and isinstance(last.value, ast.Constant | None))

    def has_value(self) -> bool:
        return self.value is not _ABSENT


_ABSENT = ast.Constant(None)
NO_STEP = Step("none")
END = Step("end")


def steps_from(entry: Step) -> list[Step]:
    found = [entry]
    seen = {entry}
    for step in found:
        for successor in step.successors():
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def merge_tests(entry: Step) -> None:
    """Joins each test with the tests that only it leads to, wherever together they have just two outcomes."""
    steps = steps_from(entry)
    uses = Counter([entry, *(successor for step in steps for successor in step.successors())])
    tests = [step for step in steps if step.kind == "test"]
    changed = True
    while changed:
        changed = False
        for step in reversed(tests):
            while uses[step] and _absorb(step, uses):
                changed = True


def _absorb(outer: Step, uses: Counter[Step]) -> bool:
    def is_private(step: Step) -> bool:
        same_place = step.scopes == outer.scopes and step.markers == outer.markers
        return step.kind == "test" and uses[step] == 1 and step is not outer and same_place

    for inner, shared in ((outer.next, outer.other), (outer.other, outer.next)):
        if is_private(inner) and shared in (inner.next, inner.other):
            conjunction = shared is inner.other
            first = outer.value if (inner is outer.next) == conjunction else negation(outer.value)
            outer.value = boolean(ast.And if conjunction else ast.Or, first, inner.value)
            outer.next, outer.other = inner.next, inner.other
            uses.subtract([inner, shared])
            return True
    yes, no = outer.next, outer.other
    if is_private(yes) and is_private(no) and {yes.next, yes.other} == {no.next, no.other}:
        outer.value = choice(outer, yes.value, no.value if no.next is yes.next else negation(no.value))
        outer.next, outer.other = yes.next, yes.other
        uses.subtract([yes, no, no.next, no.other])
        return True
    return False


def choice(test: Step, if_true: ast.expr, if_false: ast.expr) -> ast.expr:
    """A conditional expression whose arms are in the order of the bytecode."""
    if test.other.index < test.next.index:
        return ast.IfExp(negation(test.value), if_false, if_true)
    return ast.IfExp(test.value, if_true, if_false)
