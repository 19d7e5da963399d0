"""Rewrites a function that CPython reads but the compiler's parser would refuse."""

from __future__ import annotations

import ast
import io
import re
import sys
import tokenize
from types import CodeType

from .check import compile_plainly, parse
from .model import SourceError, UnreadableError

# What could be an f-string, a type parameter or an `except` with several classes.
_MAYBE_NEW_SYNTAX = r"""(?i:\br?fr?["'])|\bdef\s+\w+\s*\[|\bexcept\b.*,"""


def is_portable(text: str, code: CodeType) -> bool:
    if " \t" in text and re.search(r"(?m)^\t* +\t", text):
        return False
    if sys.version_info >= (3, 12) and re.search(_MAYBE_NEW_SYNTAX, text):
        return parse(text, code, oldest_syntax=True) is not None and not _has_new_formatted_string(text)
    return True


def rewritten(text: str, code: CodeType) -> str:
    """`text` in the syntax of Python 3.11, with its statements on the same lines."""
    from .printer import verified_text

    tree = parse(text, code)
    ast.increment_lineno(tree, code.co_firstlineno - 2)
    if not isinstance(tree, ast.Lambda):
        # The compiler ignores these, and they may use type parameters, which are not written out.
        tree.decorator_list, tree.returns = [], None
        for parameter in ast.walk(tree.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
    try:
        # The reference is the text as it stands, since `code` may have had its `assert` statements rewritten.
        return verified_text(tree, compile_plainly(text, code))
    except UnreadableError as error:
        raise SourceError(
            f"`{code.co_name}` is not in the syntax that the compiler reads, and cannot be respelled: {error}",
            "write it in the syntax of Python 3.11, with no tab after a space in its indentation",
        ) from None


def _has_new_formatted_string(text: str) -> bool:
    """Whether a field of an f-string has what 3.11 forbids: its own quote, a backslash, a comment or a line break."""
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(f"({text}\n)").readline):
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
            continue
        # The literal part of the innermost string is only restricted by the strings round that.
        enclosing = quotes[:-1] if kind == "FSTRING_MIDDLE" else quotes
        if enclosing and any(part in token.string for part in (*enclosing, "\\", "#", "\n")):
            return True
        if enclosing and token.line.rstrip("\n").endswith("\\"):
            return True
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("rRfF"))
    return False
