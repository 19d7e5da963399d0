"""Lets a kernel be the usual wrapper, `def wrapper(*args, **kwargs)`, for calls that leave `kwargs` empty."""

from __future__ import annotations

import ast
import dataclasses
import itertools
import re

from kernbox.source import Source


def without_forwarded_keywords(source: Source, function: ast.FunctionDef | ast.Lambda) -> Source:
    """The text with blanks for a `**` parameter that is only passed on. Any other use is left for the compiler."""
    parameter = function.args.kwarg
    if parameter is None:
        return source
    nodes = list(ast.walk(function))
    mentions = [node for node in nodes if isinstance(node, ast.Name) and node.id == parameter.arg]
    forwarded = [node for node in nodes if isinstance(node, ast.keyword) and not node.arg and node.value in mentions]
    namesakes = [node for node in nodes if isinstance(node, ast.arg) and node.arg == parameter.arg]
    if len(forwarded) < len(mentions) or namesakes != [parameter]:
        return source

    # Columns count the bytes of UTF-8.
    text = bytearray(source.text.encode())
    starts = [0, *itertools.accumulate(map(len, text.splitlines(keepends=True)))]
    removed: list[ast.arg | ast.keyword] = [parameter, *forwarded]
    for node in removed:
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = text.rindex(b"**", 0, starts[node.lineno - source.first_line] + node.col_offset + 2)
        end = starts[node.end_lineno - source.first_line] + node.end_col_offset
        if comma := re.compile(rb"(?:\s|#.*)*+,").match(text, end):
            end = comma.end()
        text[start:end] = re.sub(rb"[^\r\n]", b" ", text[start:end])
    return dataclasses.replace(source, text=text.decode())
