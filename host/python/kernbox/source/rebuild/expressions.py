"""Reads the branches that lie inside one expression: `and`, `or` and `x if c else y`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import CodeType

from ..bytecode.graph import SILENT, Instruction, reachable
from ..model import UnreadableError
from .items import Item
from .machine import Machine
from .steps import Step, choice, merge_tests
from .syntax import boolean


class Expressions:
    """Advances a machine through the expressions of one function."""

    def __init__(
        self,
        entry: Instruction,
        inner_function: Callable[[CodeType], Item],
        comprehension: Callable[[Machine, Instruction], None],
    ) -> None:
        self.inner_function = inner_function
        self.comprehension = comprehension
        self.predecessors: dict[Instruction, list[Instruction]] = {}
        for at in reachable(entry):
            for successor in () if at.operation == "keep" else (at.next, at.other):
                target = successor.next if successor.operation == "keep" else successor
                self.predecessors.setdefault(target, []).append(at)
        # Branches that do not start an expression inside another. Without this, the search takes exponential time.
        self.refused: set[Instruction] = set()

    def advance(self, machine: Machine, at: Instruction) -> Instruction:
        """Runs an instruction that is not a branch, or a whole comprehension. Returns what follows."""
        if at.operation == "for":
            self.comprehension(machine, at)
            return at.other
        machine.run(at)
        return at.next

    def fold(self, machine: Machine, branch: Instruction, *, may_be_statement: bool) -> Instruction | None:
        """If `branch` starts an expression, puts that in the place of the tested value and returns what follows."""
        try:
            return _Region(self, branch, may_be_statement=may_be_statement).read(machine)
        except UnreadableError:
            if may_be_statement:
                return None
            raise

    def entered_from_outside(self, at: Instruction, inside: set[Instruction]) -> bool:
        return not inside.issuperset(self.predecessors.get(at, ()))


class _Region:
    """The instructions from a branch to the point where all its paths meet, each with one new value on the stack."""

    def __init__(self, expressions: Expressions, branch: Instruction, *, may_be_statement: bool = False) -> None:
        self.expressions = expressions
        self.branch = branch
        self.may_be_statement = may_be_statement
        self.visited = {branch}
        self.arms: dict[Instruction, Step] = {}
        self.entrances: list[Instruction] = []
        self.pending: list[tuple[Step, Instruction]] = []
        self.end: Instruction | None = None
        # The outcomes in which the tested value is itself the result.
        self.kept = {True: Step("value"), False: Step("value")}
        self.budget = 1000

    def read(self, machine: Machine, *, nested: bool = False) -> Instruction:
        root = self.test(Step("test", self.branch), machine.peek(ast.expr), self.branch)
        while self.pending:
            step, branch = self.pending.pop()
            step.next, step.other = self.arm(branch.next, truth=True), self.arm(branch.other, truth=False)
        # A part that an enclosing expression also uses is that expression's to read, or it would be written twice.
        shared = (at for at in self.entrances if at is not self.branch and not at.starts("constant", "return"))
        if self.end is None or (
            nested and any(self.expressions.entered_from_outside(at, self.visited) for at in shared)
        ):
            raise self.failure()
        merge_tests(root)
        value = self.value(root, ())
        machine.pop()
        machine.push(value)
        return self.end

    def failure(self) -> UnreadableError:
        return UnreadableError(f"line {self.branch.line} has branches that match no known expression")

    def test(self, step: Step, value: ast.expr, branch: Instruction) -> Step:
        step.kind, step.value = "test", value
        self.visited.add(branch)
        self.entrances.append(branch)
        self.pending.append((step, branch))
        return step

    def arm(self, start: Instruction, *, truth: bool) -> Step:
        if start.operation == "keep":
            self.meet(start.next)
            return self.kept[truth]
        if start not in self.arms:
            self.entrances.append(start)
            self.arms[start] = self.read_arm(start)
        return self.arms[start]

    def read_arm(self, start: Instruction) -> Step:
        step = Step("value", start)
        machine = Machine((), self.expressions.inner_function)
        own: set[Instruction] = set()
        at = start
        while True:
            single = len(machine.stack) == 1
            joined = single and self.expressions.entered_from_outside(at, own)
            if at.operation == "branch":
                after = None if joined else self.read_nested(machine, at, own)
                if after is None and not single:
                    raise self.failure()
                if after is None:
                    self.test(step, machine.pop(), at)
                    break
                at = after
            elif joined:
                step.value = machine.pop()
                self.meet(at)
                break
            else:
                if at in own or (at.handler is not self.branch.handler and at.operation not in SILENT):
                    raise self.failure()
                own.add(at)
                at = self.expressions.advance(machine, at)
                if machine.statements or machine.assignments:
                    raise self.failure()
        self.visited |= own
        return step

    def read_nested(self, machine: Machine, branch: Instruction, own: set[Instruction]) -> Instruction | None:
        refused = self.expressions.refused
        if branch in refused:
            return None
        refused.add(branch)
        region = _Region(self.expressions, branch)
        try:
            after = region.read(machine, nested=True)
        except UnreadableError:
            return None
        refused.remove(branch)
        own |= region.visited
        return after

    def meet(self, at: Instruction) -> None:
        # `if c: return x` and a later `return y` have the bytecode of `return x if c else y`. Lines tell them apart.
        on_one_line = self.branch.next.line == self.branch.other.line == self.branch.line
        separate_returns = self.may_be_statement and at.operation == "return" and not on_one_line
        if self.end not in (None, at) or separate_returns:
            raise self.failure()
        self.end = at

    def value(self, step: Step, path: tuple[Step, ...]) -> ast.expr:
        self.budget -= 1
        if step in path or self.budget < 0:
            raise self.failure()
        if step.kind == "value":
            return step.value
        path = (*path, step)
        if step.next is self.kept[True] and step.other is self.kept[False]:
            return step.value
        if step.next is self.kept[True]:
            return boolean(ast.Or, step.value, self.value(step.other, path))
        if step.other is self.kept[False]:
            return boolean(ast.And, step.value, self.value(step.next, path))
        return choice(step, self.value(step.next, path), self.value(step.other, path))
