"""Writes expressions and simple statements in the syntax of Python 3.11, which is what the compiler's parser reads."""

from __future__ import annotations

import ast
from typing import Any, TypeVar

from .literals import literal

Node = TypeVar("Node", bound=ast.AST)

# Stands on both sides of the line that a name belongs on. `ast.unparse` escapes this character in strings.
LINE_MARK = "\0"
_QUOTES = ('"', "'", '"""', "'''")


class Speller:
    """Wraps `ast.unparse`, which gets negative constants wrong and from 3.12 writes f-strings that only 3.12 reads."""

    def __init__(self, *, format_calls: bool) -> None:
        # A field with a backslash or every kind of quote has no spelling in 3.11, other than as a call of `format`.
        self.format_calls = format_calls
        self.needs_format_calls = False
        # Names on later lines than this are marked. Zero turns marking off.
        self.line = 0

    def statement(self, node: ast.stmt, line: int) -> str:
        copy = self.copy(node)
        for field in ("value", "test", "exc"):
            if isinstance(value := getattr(node, field, None), ast.expr) and _has_name_after(value, line):
                setattr(copy, field, ast.Name(self.expression(value, line)))
        return ast.unparse(copy)

    def expression(self, node: ast.expr, line: int = 0) -> str:
        """With `line`, an expression that goes on below it is put in parentheses, and its names there are marked."""
        self.line = line
        text = ast.unparse(self.copy(node))
        self.line = 0
        return f"({text})" if LINE_MARK in text else text

    def copy(self, node: Node) -> Node:
        copied: Any = self.replacement(node)
        if copied is None:
            copied = type(node).__new__(type(node))
            copied.lineno = 0
            for field in node._fields:
                value = getattr(node, field, None)
                setattr(
                    copied, field, [*map(self.copy_field, value)] if isinstance(value, list) else self.copy_field(value)
                )
        result: Node = copied
        return result

    def copy_field(self, value: object) -> object:
        return self.copy(value) if isinstance(value, ast.AST) and value._fields else value

    def replacement(self, node: ast.AST) -> ast.expr | None:
        if isinstance(node, ast.Name):
            line = getattr(node, "lineno", 0)
            return ast.Name(f"{LINE_MARK}{line}{LINE_MARK}{node.id}") if 0 < self.line < line else node
        if isinstance(node, ast.Constant):
            return literal(node.value)
        if isinstance(node, ast.JoinedStr):
            line, self.line = self.line, 0
            text = self.formatted_string(node.values)
            self.line = line
            return ast.Name(text)
        return None

    def formatted_string(self, pieces: list[ast.expr]) -> str:
        fields = "".join(self.field_text(field) for field in _fields(pieces))
        quote = next((quote for quote in _QUOTES if quote not in fields), None)
        if quote is None or "\\" in fields or "#" in fields:
            self.needs_format_calls = True
            if self.format_calls:
                return "(" + " + ".join(self.format_call(piece) for piece in pieces) + ")"
        quote = quote or '"'
        return f"f{quote}{self.template(pieces, quote)}{quote}"

    def template(self, pieces: list[ast.expr], quote: str, *, empty_fields: bool = False) -> str:
        text = ""
        for piece in pieces:
            if isinstance(piece, ast.FormattedValue):
                text += "{" + ("" if empty_fields else self.field_text(piece))
                text += "" if piece.conversion < 0 else "!" + chr(piece.conversion)
                if isinstance(piece.format_spec, ast.JoinedStr):
                    text += ":" + self.template(piece.format_spec.values, quote, empty_fields=empty_fields)
                text += "}"
            elif isinstance(piece, ast.Constant):
                escaped = "".join("\\" + c if c == quote[0] else repr(c)[1:-1] for c in str(piece.value))
                text += escaped.replace("{", "{{").replace("}", "}}")
        return text

    def field_text(self, field: ast.FormattedValue) -> str:
        text = self.expression(field.value)
        # A colon or a second brace would mean something else here.
        return f"({text})" if text.startswith("{") or "lambda" in text else text

    def format_call(self, piece: ast.expr) -> str:
        """One call for each field, so that each value is formatted before the next is evaluated."""
        if not isinstance(piece, ast.FormattedValue):
            return self.expression(piece)
        arguments = ", ".join(self.field_text(field) for field in _fields([piece]))
        return '"' + self.template([piece], '"', empty_fields=True) + f'".format({arguments})'


def _fields(pieces: list[ast.expr]) -> list[ast.FormattedValue]:
    fields = []
    for piece in pieces:
        if isinstance(piece, ast.FormattedValue):
            fields.append(piece)
            if isinstance(piece.format_spec, ast.JoinedStr):
                fields += _fields(piece.format_spec.values)
    return fields


def _has_name_after(node: ast.expr, line: int) -> bool:
    return line > 0 and any(isinstance(part, ast.Name) and getattr(part, "lineno", 0) > line for part in ast.walk(node))
