"""Groups instructions into the graph of statements."""

from __future__ import annotations

import ast

from ..bytecode.graph import NOWHERE, Instruction
from ..model import UnreadableError
from .expressions import Expressions
from .items import Assertion, Hole, Marker
from .machine import Machine
from .prepare import handler_kind, scopes
from .steps import END, NO_STEP, Step, merge_tests
from .syntax import is_none

Markers = tuple[Marker, ...]

# CPython nests far fewer blocks.
_MOST_MARKERS = 100


class Statements:
    """Reads a function, or the loops of one comprehension, which end at `end`."""

    def __init__(self, expressions: Expressions, *, is_lambda: bool = False, end: Instruction | None = None) -> None:
        self.expressions = expressions
        self.is_lambda = is_lambda
        self.end = end
        self.steps: dict[tuple[Instruction, Markers], Step] = {}
        self.handlers: dict[Instruction, Step] = {}
        self.pending: list[tuple[Step, Instruction]] = []

    def read(self, entry: Instruction) -> Step:
        return self.complete(self.step_at(entry, ()))

    def read_loop(self, iterable: ast.expr, head: Instruction) -> Step:
        step = Step("iterate", head)
        self.enter_loop(step, iterable, head)
        return self.complete(step)

    def complete(self, first: Step) -> Step:
        while self.pending:
            self.fill(*self.pending.pop())
        merge_tests(first)
        return first

    def step_at(self, at: Instruction, markers: Markers) -> Step:
        """The step that starts at `at`. What `break` and its like do to the stack on the way is part of the edge."""
        while markers and at.operation in ("pop", "leave_handler"):
            at, markers = _after_dropping(at, markers[-1]), markers[:-1]
        if (
            at is NOWHERE
            or (at is self.end and not markers)
            or (at.starts("constant", "return") and at.argument is None)
        ):
            if not (self.is_lambda and at is not NOWHERE):
                return END
        if at.operation == "reraise":
            return self.handlers[_innermost_exception(markers)].other
        if len(markers) > _MOST_MARKERS:
            raise UnreadableError(f"line {at.line} is in a loop that leaves more on the stack each time")
        if (at, markers) not in self.steps:
            self.pending.append((self.steps.setdefault((at, markers), self.new_step("simple", at, markers)), at))
        return self.steps[at, markers]

    def new_step(self, kind: str, at: Instruction, markers: Markers) -> Step:
        step = Step(kind, at, markers)
        if self.end is None:
            step.scopes = tuple(self.handler(handler, markers) for handler in reversed(scopes(at)))
        return step

    def handler(self, at: Instruction, markers: Markers) -> Step:
        """The first statement of a `try` body is met before the rest, so `markers` are those of the `try` itself."""
        if at not in self.handlers:
            kind = handler_kind(at)
            inside = (*markers, Marker("handling", at), Marker("exception", at))
            step = self.handlers[at] = self.new_step("suppress" if kind == "with" else kind, at, inside)
            step.line, step.index = at.next.line, at.next.index
            if kind == "except":
                self.pending.append((step, at.next))
            elif kind == "finally":
                step.other = Step("exit", at.next, inside)
                step.next = self.step_at(at.next, inside)
        return self.handlers[at]

    def machine(self, markers: Markers) -> Machine:
        return Machine(markers, self.expressions.inner_function)

    def fill(self, step: Step, at: Instruction) -> None:
        if at.operation == "leave":
            step.kind, step.next = "leave", self.step_at(at.next, step.markers)
        elif at.operation == "spin":
            step.next = step
        elif step.kind == "except" and at.operation == "pop":
            step.next = self.step_at(at.next, step.markers[:-1])
        else:
            machine = self.machine(step.markers)
            at = self.run(step, machine, at)
            if machine.between_statements() and machine.finish():
                step.statements = machine.finish()
                step.next = self.step_at(at, machine.markers())
            else:
                self.fill_control(step, machine, at)

    def run(self, step: Step, machine: Machine, at: Instruction) -> Instruction:
        """Runs to the end of a simple statement, or to an instruction that steers control."""
        seen = set()
        while at not in seen:
            seen.add(at)
            step.line = min(step.line or at.line, at.line or step.line)
            if at.operation in ("return", "raise", "matches", "with"):
                return at
            if at.operation in ("branch", "for"):
                alone = all(isinstance(item, Marker) and item.kind != "saved" for item in machine.stack[:-1])
                if at.operation == "for" and alone:
                    return at
                if at.operation == "branch":
                    optional = alone and not self.is_lambda and "keep" not in (at.next.operation, at.other.operation)
                    if (after := self.expressions.fold(machine, at, may_be_statement=optional)) is None:
                        return at
                    at = after
                    continue
            if at.operation == "leave_handler":
                at = _after_dropping(at, machine.take(Marker))
                continue
            at = self.expressions.advance(machine, at)
            if machine.between_statements():
                return at
        raise UnreadableError(f"line {at.line} has an expression that never ends")

    def fill_control(self, step: Step, machine: Machine, at: Instruction) -> None:
        match at.operation:
            case "return":
                value = machine.pop()
                step.kind, step.statements = "exit", [ast.Return(None if is_none(value) else value)]
            case "raise":
                step.kind, step.statements = "exit", [_raise(machine, at.argument)]
            case "branch":
                step.kind, step.value = "test", machine.pop()
                step.next, step.other = self.step_at(at.next, step.markers), self.step_at(at.other, step.markers)
            case "for":
                self.enter_loop(step, machine.pop(), at)
            case "with":
                self.enter_context(step, machine.pop(), at)
            case "matches":
                self.enter_clause(step, machine.pop(), at.next)
            case _:
                raise UnreadableError(f"line {at.line} has instructions that match no known statement")

    def target(self, step: Step, at: Instruction, markers: Markers) -> Instruction:
        """Reads where `for` or `with` stores its value."""
        machine = self.machine(markers)
        targets: list[ast.expr] = [ast.Name("")]
        machine.push(Hole(targets, 0))
        after = self.run(step, machine, at)
        step.target = targets[0]
        return after

    def enter_loop(self, step: Step, iterable: ast.expr, at: Instruction) -> None:
        step.kind, step.value = "iterate", iterable
        inside = (*step.markers, Marker("iterator", at))
        if (at, inside) not in self.steps:
            head = self.steps[at, inside] = self.new_step("for", at, inside)
            body = self.target(head, at.next, inside)
            head.next, head.other = self.step_at(body, inside), self.step_at(at.other, step.markers)
        step.next = self.steps[at, inside]

    def enter_context(self, step: Step, manager: ast.expr, at: Instruction) -> None:
        step.kind, step.value = "with", manager
        body = at.after(2) if at.next.operation == "pop" else self.target(step, at.next, step.markers)
        step.next = self.step_at(body, step.markers)
        # If the manager swallows an exception, the handler empties its part of the stack and goes to what follows.
        handler = at.next.handler
        step.other = self.handler(handler, step.markers)
        step.other.next = self.step_at(handler.after(6 + at.argument), step.markers)

    def enter_clause(self, step: Step, exception_class: ast.expr, branch: Instruction) -> None:
        step.value = exception_class
        *outer, handling, _ = step.markers
        if branch.next.operation == "store":
            step.name = branch.next.argument[1]
        step.next = self.step_at(branch.after(2), (*outer, handling._replace(name=step.name)))
        step.other = NO_STEP
        if branch.other.operation != "reraise":
            step.other = self.new_step("except", branch.other, step.markers)
            self.pending.append((step.other, branch.other))


def _after_dropping(at: Instruction, marker: Marker) -> Instruction:
    """Leaving `except ... as name` also sets the name to `None` and deletes it."""
    return at.after(4) if marker.name and at.next.starts("constant", "store", "delete") else at.next


def _innermost_exception(markers: Markers) -> Instruction:
    owner = markers[-1].owner if markers else None
    if not isinstance(owner, Instruction) or owner.operation != "enter_handler":
        raise UnreadableError("it raises an exception again outside any handler")
    return owner


def _raise(machine: Machine, count: int) -> ast.stmt:
    if count == 1 and isinstance(machine.peek(object), Assertion):
        return ast.Assert(ast.Constant(False), machine.take(Assertion).message)
    parts = machine.pop_many(count)
    return ast.Raise(parts[0] if parts else None, parts[1] if count == 2 else None)
