"""Turns the graph of statements into nested statements.

Each compound statement needs a choice of the step that follows it. A poor choice is not wrong: a path that misses the
chosen step is written out to its end, which only repeats statements.
"""

from __future__ import annotations

import ast

from ..model import UnreadableError
from .meeting import Origin, Place, Search
from .order import Order
from .steps import END, NO_STEP, Step
from .syntax import negation
from .tidy import conditional, guarded

# Deeper than this, a jump is written as a jump. Python allows 100 levels of indentation.
_MOST_CONDITIONS = 12


def structure(entry: Step) -> list[ast.stmt]:
    return _Writer(entry).block(entry, Place(END))


class _Writer:
    def __init__(self, entry: Step) -> None:
        self.order = Order(entry)
        self.budget = 200 + 8 * len(self.order.rank)

    def block(self, step: Step, place: Place, *, starts_loop: bool = False) -> list[ast.stmt]:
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
                # `try:` and `while True:` have no instruction to give their line, and say so with a 0.
                statement.lineno = getattr(statement, "lineno", line)
            statements += made
            starts_loop = False
            if step is NO_STEP:
                break
        return statements

    def statement(self, step: Step, place: Place, starts_loop: bool) -> tuple[list[ast.stmt], Step]:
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

    def if_statement(self, step: Step, place: Place) -> tuple[list[ast.stmt], Step]:
        meeting = Search(self.order, place).between(step.next, step.other)
        after = meeting.step
        # An arm that ends by going where the block ends anyway reads better with an `else` than with a jump.
        prefer_else = meeting.origins != Origin.FIRST | Origin.SECOND and place.follow in meeting.jumps
        if after is NO_STEP or (prefer_else and place.conditions < _MOST_CONDITIONS):
            after = place.follow
        arms = sorted((step.next, step.other), key=lambda arm: (arm is after, *self.rank_of_arm(arm, place)))
        test = step.value if arms[0] is step.next else negation(step.value)
        inside = place._replace(follow=after, conditions=place.conditions + 1)
        return [conditional(test, self.block(arms[0], inside), self.block(arms[1], inside), step.line)], after

    def rank_of_arm(self, arm: Step, place: Place) -> tuple[bool, int]:
        return arm not in (place.head, place.exit, END), self.order.rank[arm]

    def for_loop(self, step: Step, place: Place) -> tuple[list[ast.stmt], Step]:
        head = step.next
        iterator = head.markers[-1]
        body = {member for member in self.order.rank if iterator in member.markers}
        edges = [head.next, *(target for member in body - {head} for target in (member.next, member.other))]

        def is_break(target: Step) -> bool:
            # `return 1` drops the iterator first, just as `break` does, but nothing outside the loop leads to it.
            return not target.returns_constant() or not body.issuperset(self.order.predecessors[target])

        breaks = [
            target for target in edges if target not in body and target not in (NO_STEP, END) and is_break(target)
        ]
        after = min(breaks, key=lambda target: (target.returns_constant(), self.order.rank[target]), default=head.other)
        statements = self.block(head.next, Place(head, head, after, place.scopes, place.depth + 1))
        otherwise = self.block(head.other, place._replace(follow=after))
        return [ast.For(head.target or ast.Name(""), step.value, statements, otherwise, lineno=step.line)], after

    def while_loop(self, head: Step, place: Place) -> tuple[list[ast.stmt], Step]:
        loop, rank = self.order.loops[head], self.order.rank
        last = max(rank[member] for member in loop)
        done = NO_STEP
        if head.kind == "test" and head.scopes == place.scopes:
            done = next((arm for arm in (head.next, head.other) if arm not in loop), NO_STEP)
            if done is not NO_STEP and rank[done] < last and done not in (place.follow, place.head, place.exit, END):
                done = NO_STEP

        def is_inside(step: Step) -> bool:
            source, *others = self.order.predecessors[step]
            # A `return` right below its test leaves no line for a `break`.
            below_test = step.kind == "exit" and not others and 0 <= step.line - source.line <= 1
            return rank[step] <= last or (below_test and done is NO_STEP)

        # It is best if the loop needs no `else`. If its body leads somewhere else, the `else` has to jump.
        meeting = Search(self.order, place, is_inside).out_of_loop(head, done, Origin.ENDING)
        if not meeting.unique:
            meeting = Search(self.order, place, is_inside).out_of_loop(head, done, Origin.FIRST)
        after = meeting.step
        inside = Place(head, head, after, place.scopes, place.depth)
        if done is NO_STEP:
            return [ast.While(ast.Constant(True), self.block(head, inside, starts_loop=True), [], lineno=0)], after
        first = head.other if done is head.next else head.next
        test = head.value if first is head.next else negation(head.value)
        body, otherwise = self.block(first, inside), self.block(done, place._replace(follow=after))
        return [ast.While(test, body, otherwise)], after

    def try_statement(self, step: Step, handler: Step, place: Place, starts_loop: bool) -> tuple[list[ast.stmt], Step]:
        rank = self.order.rank
        inside = place._replace(scopes=(*place.scopes, handler))

        def is_inside(member: Step) -> bool:
            # CPython puts `return 1` outside the range that the handler covers.
            early_return = member.returns_constant() and rank[member] < rank[handler]
            own_leave = member.kind == "leave" and any(handler in at.scopes for at in self.order.predecessors[member])
            return handler in member.scopes or early_return or (own_leave and handler.kind == "finally")

        completed = Search(self.order, inside, is_inside).after(step).step
        after = completed
        if handler.kind == "except":
            after = Search(self.order, place).between(completed, handler).step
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
        return [ast.Try(body, clauses, self.block(completed, place._replace(follow=after)), [], lineno=0)], after

    def with_statement(self, step: Step, place: Place) -> tuple[list[ast.stmt], Step]:
        after = step.other.next
        body = self.block(step.next, place._replace(follow=after, scopes=(*place.scopes, step.other)))
        return [ast.With([ast.withitem(step.value, step.target)], body, lineno=step.line)], after
