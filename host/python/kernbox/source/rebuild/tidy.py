"""Chooses, among statements with the same bytecode, the one that a person is likely to have written."""

from __future__ import annotations

import ast

from .syntax import negation


def conditional(test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt], line: int) -> ast.stmt:
    if otherwise:
        return ast.If(test, body, otherwise, lineno=line)
    failure = body[0] if len(body) == 1 and isinstance(body[0], ast.Assert) else None
    if failure and not (isinstance(failure.test, ast.Constant) and failure.test.value is False):
        failure = None
    # Nested `if` statements have the bytecode of `and`.
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) and not (failure and failure.lineno <= line):
        for index, value in enumerate(test.values):
            if index and (inner_line := _first_line(value)) > line:
                inner = conditional(_all(test.values[index:]), body, [], inner_line)
                return ast.If(_all(test.values[:index]), [inner], [], lineno=line)
    if failure:
        return ast.Assert(negation(test), failure.msg, lineno=line)
    return ast.If(test, body, [], lineno=line)


def guarded(body: list[ast.stmt], cleanup: list[ast.stmt]) -> ast.stmt:
    """`try ... finally`, as one statement with the `try ... except` that is its whole body."""
    cleanup = cleanup or [ast.Pass()]
    match body:
        case [ast.Try(finalbody=[]) as inner]:
            return ast.Try(inner.body, inner.handlers, inner.orelse, cleanup, lineno=0)
    return ast.Try(body, [], [], cleanup, lineno=0)


def _all(values: list[ast.expr]) -> ast.expr:
    return values[0] if len(values) == 1 else ast.BoolOp(ast.And(), values)


def _first_line(value: ast.expr) -> int:
    return min((node.lineno for node in ast.walk(value) if hasattr(node, "lineno")), default=0)
