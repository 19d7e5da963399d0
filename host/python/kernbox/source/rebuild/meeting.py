"""Finds the step that follows a compound statement: the first at which all paths through the statement meet."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import NamedTuple

from .order import Order
from .steps import END, NO_STEP, Step


class Place(NamedTuple):
    """The surroundings of a block."""

    follow: Step
    """Where control goes when the block runs off its end."""
    head: Step = NO_STEP
    """Where `continue` goes."""
    exit: Step = NO_STEP
    """Where `break` goes."""
    scopes: tuple[Step, ...] = ()
    depth: int = 0
    """How many markers the block's statements have under them."""
    conditions: int = 0
    """How many `if` statements the block is in, within its loop."""


class Origin(enum.IntEnum):
    """The part of the statement that a path started in, as a bit. It decides which jumps the path can take."""

    FIRST = 1
    SECOND = 2
    BODY = 4
    """The body of a loop, which can return, but cannot continue or break an outer loop."""
    ENDING = 8
    """Where a loop's test fails, if the loop is to have no `else`. This cannot jump at all."""


class Meeting(NamedTuple):
    step: Step
    """`NO_STEP` if every path jumps or raises."""
    origins: int
    jumps: set[Step]
    """The targets of `continue`, `break` and `return` that paths took instead."""
    unique: bool
    """Whether no path was left that leads elsewhere."""


class Search:
    """Follows paths in the order of the source until one is left. It does not stop where `is_inside` holds."""

    def __init__(self, order: Order, place: Place, is_inside: Callable[[Step], bool] = lambda _: False) -> None:
        self.order = order
        self.place = place
        self.is_inside = is_inside
        self.ends = (place.follow, place.head, place.exit, END)
        self.loop = NO_STEP
        self.frontier: dict[Step, int] = {}
        self.jumps: set[Step] = set()
        self.passed: set[Step] = set()
        # The loops and handlers that the paths have gone into. A statement cannot end in the middle of one.
        self.entered: set[Step] = set()

    def between(self, first: Step, second: Step) -> Meeting:
        self.reach(first, Origin.FIRST)
        self.reach(second, Origin.SECOND)
        return self.run()

    def after(self, start: Step) -> Meeting:
        """`start` is gone through even if it is the head of the enclosing loop."""
        self.go_through(start, Origin.FIRST)
        return self.run()

    def out_of_loop(self, head: Step, done: Step, origin_of_done: Origin) -> Meeting:
        """`done` is where the test at `head` leaves the loop, if it has one."""
        self.loop = head
        for successor in head.successors():
            if successor not in self.place.scopes:
                self.reach(successor, origin_of_done if successor is done else Origin.BODY)
        self.enter(head)
        return self.run()

    def run(self) -> Meeting:
        frontier = self.frontier
        while frontier:
            step = min(frontier, key=lambda step: (step in self.ends, self.order.rank[step]))
            if step in self.ends or (len(frontier) == 1 and not self.is_inside(step) and not self.is_nested(step)):
                return Meeting(step, frontier[step], self.jumps, len(frontier) == 1)
            self.go_through(step, frontier.pop(step))
        return Meeting(NO_STEP, 0, self.jumps, True)

    def reach(self, step: Step, origins: int) -> None:
        if step in (NO_STEP, self.loop) or (step in self.passed and step not in self.ends):
            return
        can_jump = step is END or (step in (self.place.head, self.place.exit) and not origins & Origin.BODY)
        if can_jump and not origins & Origin.ENDING:
            self.jumps.add(step)
        else:
            self.frontier[step] = self.frontier.get(step, 0) | origins

    def go_through(self, step: Step, origins: int) -> None:
        self.enter(step)
        for successor in step.successors():
            if successor not in self.place.scopes:
                self.reach(successor, origins)

    def enter(self, step: Step) -> None:
        self.passed.add(step)
        self.entered.update(scope for scope in step.scopes if scope not in self.place.scopes)
        if step in self.order.loops and step not in (self.loop, self.place.head):
            self.entered.add(step)

    def is_nested(self, step: Step) -> bool:
        entered = self.entered
        if len(step.markers) > self.place.depth or not entered.isdisjoint(step.scopes) or step.kind == "suppress":
            return True
        if step.kind == "leave" and any(entered.intersection(at.scopes) for at in self.order.predecessors[step]):
            return True
        return any(step in self.order.loops.get(head, ()) for head in entered)
