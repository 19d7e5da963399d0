"""Turns the graph of statements into nested statements.

Each compound statement needs a choice of the step that follows it. A poor choice is not wrong: a path that misses the
chosen step is written out to its end, which only repeats statements.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from ..model import UnreadableError
from .order import Order
from .steps import END, NO_STEP, Step
from .syntax import negation
from .tidy import conditional, guarded

# Which of a statement's parts a path started in. A path from `_BODY` cannot continue or break an outer loop.
_FIRST, _SECOND, _BODY = 1, 2, 4


class _Place(NamedTuple):
    follow: Step
    """Where control goes when the block runs off its end."""
    head: Step = NO_STEP
    """Where `continue` goes."""
    exit: Step = NO_STEP
    """Where `break` goes."""
    scopes: tuple[Step, ...] = ()
    depth: int = 0
    """How many markers the block's statements have under them."""


class _Meeting(NamedTuple):
    step: Step
    origins: int
    jumps: set[Step]
    """The targets of `continue`, `break` and `return` that paths took instead."""
    unique: bool = True


def structure(entry: Step) -> list[ast.stmt]:
    return _Writer(entry).block(entry, _Place(END))


class _Writer:
    def __init__(self, entry: Step) -> None:
        self.order = Order(entry)
        self.budget = 200 + 8 * len(self.order.rank)

    def block(self, step: Step, place: _Place, *, starts_loop: bool = False) -> list[ast.stmt]:
        """With `starts_loop`, `step` is the head of the `while` loop that `place` is in, at the top of its body."""
        statements: list[ast.stmt] = []
        while starts_loop or step is not place.follow:
            if not starts_loop and step in (place.head, place.exit, END):
                jump = ast.Continue if step is place.head else ast.Break if step is place.exit else ast.Return
                return [*statements, jump()]
            self.budget -= 1
            if self.budget < 0:
                raise UnreadableError("its jumps do not nest as statements do")
            line = step.line
            made, step = self.statement(step, place, starts_loop)
            for statement in made:
                statement.lineno = getattr(statement, "lineno", 0) or (0 if isinstance(statement, ast.Try) else line)
            statements += made
            starts_loop = False
            if step is NO_STEP:
                break
        return statements

    def statement(self, step: Step, place: _Place, starts_loop: bool) -> tuple[list[ast.stmt], Step]:
        """The statements that start at `step`, and the step after them."""
        handler = next((scope for scope in step.scopes if scope not in place.scopes), None)
        loop = None if starts_loop else self.order.loops.get(step)
        if loop and (handler is None or any(handler not in member.scopes for member in loop)):
            return self.while_loop(step, place)
        if handler is not None:
            return self.try_statement(step, handler, place, starts_loop)
        match step.kind:
            case "test":
                return self.if_statement(step, place)
            case "iterate":
                return self.for_loop(step, place)
            case "with":
                return self.with_statement(step, place)
        return step.statements, step.next

    def if_statement(self, step: Step, place: _Place) -> tuple[list[ast.stmt], Step]:
        meeting = self.meet([(step.next, _FIRST), (step.other, _SECOND)], place)
        after = meeting.step
        # An arm that ends by going where the block ends anyway reads better with an `else` than with a jump.
        if after is NO_STEP or (meeting.origins != _FIRST | _SECOND and place.follow in meeting.jumps):
            after = place.follow
        arms = sorted((step.next, step.other), key=lambda arm: (arm is after, *self.rank_of_arm(arm, place)))
        test = step.value if arms[0] is step.next else negation(step.value)
        inside = place._replace(follow=after)
        return [conditional(test, self.block(arms[0], inside), self.block(arms[1], inside), step.line)], after

    def rank_of_arm(self, arm: Step, place: _Place) -> tuple[bool, int]:
        return arm not in (place.head, place.exit, END), self.order.rank[arm]

    def for_loop(self, step: Step, place: _Place) -> tuple[list[ast.stmt], Step]:
        head = step.next
        iterator = head.markers[-1]
        body = {member for member in self.order.rank if iterator in member.markers}
        edges = [head.next, *(target for member in body - {head} for target in (member.next, member.other))]
        targets = [target for target in edges if target not in body]
        # `return 1` drops the iterator first, just as `break` does.
        breaks = [
            target
            for target in targets
            if target is not NO_STEP
            and (
                not target.returns_constant() or (target is not END and not body >= {*self.order.predecessors[target]})
            )
        ]
        after = min(breaks, key=lambda target: (target.returns_constant(), self.order.rank[target]), default=head.other)
        statements = self.block(head.next, _Place(head, head, after, place.scopes, place.depth + 1))
        otherwise = self.block(head.other, place._replace(follow=after))
        return [ast.For(head.target or ast.Name(""), step.value, statements, otherwise, lineno=step.line)], after

    def while_loop(self, head: Step, place: _Place) -> tuple[list[ast.stmt], Step]:
        loop, rank = self.order.loops[head], self.order.rank
        last = max(rank[member] for member in loop)
        done = NO_STEP
        if head.kind == "test" and head.scopes == place.scopes:
            done = next((arm for arm in (head.next, head.other) if arm not in loop), NO_STEP)
            if done is not NO_STEP and rank[done] < last and done not in (place.follow, place.head, place.exit, END):
                done = NO_STEP

        def is_inside(step: Step) -> bool:
            # A `return` right below its test leaves no line for a `break`.
            source, *others = self.order.predecessors[step]
            return rank[step] <= last or (
                step.kind == "exit" and not others and 0 <= step.line - source.line <= 1 and done is NO_STEP
            )

        first = head if done is NO_STEP else head.other if done is head.next else head.next
        opened = head if done is NO_STEP else NO_STEP
        meeting = self.meet([(first, _BODY), (done, _BODY | _SECOND)], place, is_inside, head, opened)
        if not meeting.unique:
            meeting = self.meet([(first, _BODY), (done, _FIRST)], place, is_inside, head, opened)
        after = meeting.step
        inside = _Place(head, head, after, place.scopes, place.depth)
        if done is NO_STEP:
            return [ast.While(ast.Constant(True), self.block(head, inside, starts_loop=True), [], lineno=-1)], after
        test = head.value if first is head.next else negation(head.value)
        return [ast.While(test, self.block(first, inside), self.block(done, place._replace(follow=after)))], after

    def try_statement(self, step: Step, handler: Step, place: _Place, starts_loop: bool) -> tuple[list[ast.stmt], Step]:
        rank = self.order.rank
        inside = place._replace(scopes=(*place.scopes, handler))

        def is_inside(member: Step) -> bool:
            # CPython puts `return 1` outside the range that the handler covers.
            early_return = member.returns_constant() and rank[member] < rank[handler]
            own_leave = member.kind == "leave" and any(handler in at.scopes for at in self.order.predecessors[member])
            return handler in member.scopes or early_return or (own_leave and handler.kind == "finally")

        completed = self.meet([(step, _FIRST)], inside, is_inside, opened=step).step
        after = completed
        if handler.kind == "except":
            after = self.meet([(completed, _FIRST), (handler, _SECOND)], place).step
        after = place.follow if after is NO_STEP else after
        completed = after if completed is NO_STEP else completed
        body = self.block(step, inside._replace(follow=completed), starts_loop=starts_loop)
        if handler.kind == "finally":
            cleanup = self.block(handler.next, place._replace(follow=handler.other, depth=place.depth + 2))
            return [guarded(body, cleanup)], after
        clauses = []
        while handler is not NO_STEP:
            statements = self.block(handler.next, place._replace(follow=after, depth=place.depth + 1))
            caught = handler.value if handler.has_value() else None
            clauses.append(ast.ExceptHandler(caught, handler.name, statements, lineno=handler.line))
            handler = handler.other
        return [ast.Try(body, clauses, self.block(completed, place._replace(follow=after)), [])], after

    def with_statement(self, step: Step, place: _Place) -> tuple[list[ast.stmt], Step]:
        after = step.other.next
        body = self.block(step.next, place._replace(follow=after, scopes=(*place.scopes, step.other)))
        return [ast.With([ast.withitem(step.value, step.target)], body, lineno=step.line)], after

    def meet(
        self,
        starts: list[tuple[Step, int]],
        place: _Place,
        is_inside: Callable[[Step], bool] = lambda _: False,
        loop: Step = NO_STEP,
        opened: Step = NO_STEP,
    ) -> _Meeting:
        """The first step through which all paths from `starts` go, but for those that leave the block by a jump.

        Paths are followed in the order of the source until one is left. `loop` is the head of the loop that they start
        in, and `opened` is a start that counts as an ordinary step even if it is the head of the enclosing loop.
        """
        frontier: dict[Step, int] = {}
        jumps: set[Step] = set()
        passed: set[Step] = set()
        # The loops and handlers that the paths have gone into. A statement cannot end in the middle of one.
        entered: set[Step] = set()
        ends = (place.follow, place.head, place.exit, END)

        def reach(step: Step, origins: int) -> None:
            is_jump = origins != _BODY | _SECOND if step is END else step in ends[1:] and not origins & _BODY
            if step is NO_STEP or (step in passed and step not in ends):
                return
            if is_jump:
                jumps.add(step)
            else:
                frontier[step] = frontier.get(step, 0) | origins

        def go_through(step: Step, origins: int) -> None:
            passed.add(step)
            entered.update(scope for scope in step.scopes if scope not in place.scopes)
            if step in self.order.loops and step not in (loop, place.head):
                entered.add(step)
            for successor in step.successors():
                if successor not in place.scopes and successor is not loop:
                    reach(successor, origins)

        def is_nested(step: Step) -> bool:
            if len(step.markers) > place.depth or not entered.isdisjoint(step.scopes) or step.kind == "suppress":
                return True
            leaves_entered = any(entered.intersection(at.scopes) for at in self.order.predecessors[step])
            return (step.kind == "leave" and leaves_entered) or any(
                step in self.order.loops.get(at, ()) for at in entered
            )

        for start, origins in starts:
            if start is opened and start is not NO_STEP:
                go_through(start, origins)
            elif start is not loop:
                reach(start, origins)
        while frontier:
            step = min(frontier, key=lambda step: (step in ends, self.order.rank[step]))
            if step in ends or (len(frontier) == 1 and not is_inside(step) and not is_nested(step)):
                return _Meeting(step, frontier[step], jumps, len(frontier) == 1)
            go_through(step, frontier.pop(step))
        return _Meeting(NO_STEP, 0, jumps)
