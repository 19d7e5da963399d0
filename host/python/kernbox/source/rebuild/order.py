"""The loops of a statement graph, and the order in which its steps stood in the source."""

from __future__ import annotations

import heapq
import itertools

from .steps import END, Step, steps_from


class Order:
    def __init__(self, entry: Step) -> None:
        steps = steps_from(entry)
        self.predecessors: dict[Step, list[Step]] = {step: [] for step in steps}
        for step in steps:
            for successor in step.successors():
                self.predecessors[successor].append(step)
        self.back_edges = _back_edges(entry)
        # For the head of each loop, the steps from which it can be reached again.
        self.loops: dict[Step, set[Step]] = {}
        for source, head in self.back_edges:
            self.extend_loop(self.loops.setdefault(head, {head}), source)
        self.rank = self.ranks(entry)

    def extend_loop(self, loop: set[Step], source: Step) -> None:
        pending = [source]
        while pending:
            if (step := pending.pop()) not in loop:
                loop.add(step)
                pending += self.predecessors[step]

    def ranks(self, entry: Step) -> dict[Step, int]:
        """Every forward edge leads to a higher rank. Lines decide the rest, because CPython moves handlers last."""
        waiting = {
            step: sum((source, step) not in self.back_edges for source in sources)
            for step, sources in self.predecessors.items()
        }
        rank: dict[Step, int] = {}
        arrivals = itertools.count()
        ready = [(self.priority(entry), next(arrivals), entry)]
        while ready:
            step = heapq.heappop(ready)[2]
            rank[step] = len(rank)
            for successor in step.successors():
                if (step, successor) not in self.back_edges:
                    waiting[successor] -= 1
                    if not waiting[successor]:
                        heapq.heappush(ready, (self.priority(successor), next(arrivals), successor))
        return rank

    def priority(self, step: Step) -> tuple[int, ...]:
        """Among steps on one line, as all are in a generated tree, those that may be nested deeper come first."""
        early_return = step.returns_constant() and len(self.predecessors[step]) == 1
        return step is END, step.line, not early_return, -len(step.markers) - len(step.scopes), step.index


def _back_edges(entry: Step) -> set[tuple[Step, Step]]:
    edges = set()
    is_open = {entry: True}
    path = [(entry, iter(entry.successors()))]
    while path:
        step, successors = path[-1]
        successor = next(successors, None)
        if successor is None:
            is_open[step] = False
            path.pop()
        elif successor not in is_open:
            is_open[successor] = True
            path.append((successor, iter(successor.successors())))
        elif is_open[successor]:
            edges.add((step, successor))
    return edges
