"""The things on CPython's stack that are not yet, or never become, an expression."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple


class Marker(NamedTuple):
    """What a statement keeps on the stack while its body runs: an iterator or an exception."""

    kind: str
    owner: object = None
    name: str | None = None


class Assertion:
    """The exception of a failed `assert`."""

    def __init__(self, message: ast.expr | None) -> None:
        self.message = message


class Chain:
    """A chained comparison that has more links to come."""

    def __init__(self, start: ast.Compare) -> None:
        self.start = start


class Augmented:
    """The result of an in-place operator."""

    def __init__(self, operator: ast.operator, value: ast.expr) -> None:
        self.operator = operator
        self.value = value

    def statement(self, target: Any) -> ast.stmt:
        return ast.AugAssign(target, self.operator, self.value)


class Hole:
    """A value that is about to be stored in `targets[index]`."""

    def __init__(self, targets: list[ast.expr], index: int, *, starred: bool = False) -> None:
        self.targets = targets
        self.index = index
        self.starred = starred

    def fill(self, target: ast.expr) -> None:
        self.targets[self.index] = ast.Starred(target) if self.starred else target


class Imported:
    """A module, or with `attribute` something taken from it. `statement` is set for `from ... import`."""

    def __init__(self, module: str, statement: ast.ImportFrom | None, attribute: str | None = None) -> None:
        self.module = module
        self.statement = statement
        self.attribute = attribute

    def bind(self, name: str, statements: list[ast.stmt]) -> None:
        if self.statement is None:
            plain = self.attribute is None and name == self.module.partition(".")[0]
            statements.append(ast.Import([ast.alias(self.module, None if plain else name)]))
            return
        if not self.statement.names:
            statements.append(self.statement)
        self.statement.names.append(ast.alias(self.attribute or "", None if name == self.attribute else name))


class Comprehension:
    """A comprehension that is a function of its own, before it is given what it iterates over."""

    def __init__(self, expression: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        self.expression = expression

    def over(self, iterable: ast.expr) -> ast.expr:
        self.expression.generators[0].iter = iterable
        return self.expression


Item = ast.expr | ast.FunctionDef | Assertion | Augmented | Chain | Comprehension | Hole | Imported | Marker
