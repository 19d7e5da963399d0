"""Which variables a piece of Python's syntax binds, and which it may read before it does."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)


def own_nodes(scope: ast.AST, stop_at: Callable[[ast.AST], bool] = lambda node: False) -> Iterator[ast.AST]:
    """The nodes within it, but not those within an inner scope."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, SCOPES) and not stop_at(node):
            pending += list(ast.iter_child_nodes(node))[::-1]


def declared(scope: ast.AST, kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in own_nodes(scope) if isinstance(node, kind) for name in node.names}


def _names_bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            yield name
        case ast.alias(name=name, asname=alias):
            yield alias or name.partition(".")[0]
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            yield name
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield from (each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr))


def bound_in(scope: ast.AST) -> set[str]:
    return {name for node in own_nodes(scope) for name in _names_bound(node)} - declared(scope, ast.Nonlocal)


def _loads(node: ast.AST) -> Iterator[ast.Name]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
        yield node
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield node.target
    elif isinstance(node, _COMPREHENSIONS):
        yield from _loads(node.generators[0].iter)
    inner = bound_in(node) if isinstance(node, SCOPES) else ()
    yield from (name for child in ast.iter_child_nodes(node) for name in _loads(child) if name.id not in inner)


class Reads:
    """Finds the reads of *pending* variables. One stops being pending when it is assigned.

    A statement among the `losses` assigns the first of its two sets, and makes the second pending.
    """

    def __init__(self, losses: Mapping[ast.With, tuple[set[str], set[str]]]) -> None:
        self._losses = losses
        self.found: dict[str, ast.Name] = {}
        # What was pending at the jumps out of the innermost loop.
        self._at_jumps: set[str] = set()

    def follow(self, statements: Sequence[ast.stmt], pending: set[str]) -> set[str]:
        """What may be pending after them."""
        for statement in statements:
            pending = self._step(statement, pending)
        return pending

    def _read(self, node: ast.AST | None, pending: set[str]) -> None:
        for name in _loads(node) if node else ():
            if name.id in pending:
                self.found.setdefault(name.id, name)

    def _step(self, statement: ast.stmt, pending: set[str]) -> set[str]:
        match statement:
            case ast.With() if statement in self._losses:
                inner = Reads({})
                inner.follow(statement.body, pending)
                self.found = inner.found | self.found
                given, lost = self._losses[statement]
                return (pending - given) | lost
            case ast.With():
                for item in statement.items:
                    self._read(item, pending)
                    pending = pending - bound_in(item)
                return self.follow(statement.body, pending)
            case ast.If():
                self._read(statement.test, pending)
                pending = pending - _first_named(statement.test)
                return self.follow(statement.body, pending) | self.follow(statement.orelse, pending)
            case ast.For() | ast.While():
                return self._loop(statement, pending)
            case ast.Try():
                return self._try(statement, pending)
            case ast.Match():
                self._read(statement.subject, pending)
                after = set(pending)
                for case in statement.cases:
                    self._read(case.pattern, pending)
                    matched = pending - bound_in(case.pattern) - set(_names_bound(case.pattern))
                    self._read(case.guard, matched)
                    after |= self.follow(case.body, matched)
                return after
        self._read(statement, pending)
        if isinstance(statement, ast.Break | ast.Continue):
            self._at_jumps |= pending
        if isinstance(statement, ast.Break | ast.Continue | ast.Return | ast.Raise):
            return set()
        if isinstance(statement, SCOPES):
            return pending - set(_names_bound(statement))
        is_bare = isinstance(statement, ast.AnnAssign) and statement.value is None
        return pending if is_bare else pending - bound_in(statement)

    def _loop(self, loop: ast.For | ast.While, pending: set[str]) -> set[str]:
        outer, self._at_jumps = self._at_jumps, set()
        if isinstance(loop, ast.For):
            self._read(loop.iter, pending)
        heading = loop.target if isinstance(loop, ast.For) else loop.test
        targets = bound_in(ast.Expr(heading)) if isinstance(loop, ast.For) else _first_named(heading)
        # A second round sees what the first has lost.
        for _ in range(2 if self._lost_in(loop) else 1):
            self._read(heading, pending)
            pending = pending | self.follow(loop.body, pending - targets)
            pending |= self._at_jumps
        self._at_jumps = outer
        return pending | self.follow(loop.orelse, pending)

    def _try(self, statement: ast.Try, pending: set[str]) -> set[str]:
        interrupted = pending | self._lost_in(statement)
        after = self.follow([*statement.body, *statement.orelse], pending)
        for handler in statement.handlers:
            self._read(handler.type, interrupted)
            after = after | self.follow(handler.body, interrupted - {handler.name})
        self.follow(statement.finalbody, interrupted)
        return self.follow(statement.finalbody, after)

    def _lost_in(self, statement: ast.stmt) -> set[str]:
        blocks = [node for node in ast.walk(statement) if isinstance(node, ast.With) and node in self._losses]
        return {name for block in blocks for name in self._losses[block][1]}


def _first_named(test: ast.expr) -> set[str]:
    """The target of a `:=` that a test surely runs."""
    first = test.left if isinstance(test, ast.Compare) else test
    return {first.target.id} if isinstance(first, ast.NamedExpr) else set()
