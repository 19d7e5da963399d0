"""Writes a function's syntax tree as text, with each statement on the line that it had, wherever that is possible."""

from __future__ import annotations

import ast
from types import CodeType

from .check import behaves_like
from .model import UnreadableError
from .spelling import LINE_MARK, Speller

_INDENT = "    "
# A generated tree can have any line numbers. A longer gap than this is not kept.
_LONGEST_GAP = 10_000


def verified_text(tree: ast.FunctionDef | ast.Lambda, code: CodeType) -> str:
    """The text of `tree`, starting on the first line of `code`, once it is proved to do what `code` does."""
    speller = Speller(format_calls=False)
    text = _write(tree, code, speller)
    if not behaves_like(text, code):
        raise UnreadableError("the text that was rebuilt for it does not compile to the same instructions")
    return _write(tree, code, Speller(format_calls=True)) if speller.needs_format_calls else text


class _Entry:
    """A simple statement, or the header of a compound one. `line` is 0 if the bytecode does not tell."""

    def __init__(self, depth: int, text: str, line: int, *, is_header: bool = False) -> None:
        self.depth = depth
        self.text = text
        self.line = line
        self.is_header = is_header
        # The last line that it can be on without pushing a later entry down.
        self.latest = line


def _write(tree: ast.FunctionDef | ast.Lambda, code: CodeType, speller: Speller) -> str:
    first_line = code.co_firstlineno
    if isinstance(tree, ast.Lambda):
        header = speller.expression(ast.Lambda(tree.args, ast.Name("")))
        return _lay_out([_Entry(0, header + speller.expression(tree.body, first_line), first_line)], first_line)
    outline = _Outline(speller)
    # A closure is indented, as it is in a file, so that it can be put inside a function that has its free variables.
    outline.statement(tree, 1 if code.co_freevars else 0)
    outline.entries[0].line = outline.entries[0].latest = first_line
    return _lay_out(outline.entries, first_line) + "\n"


class _Outline:
    def __init__(self, speller: Speller) -> None:
        self.speller = speller
        self.entries: list[_Entry] = []

    def suite(self, header: str, line: int, body: list[ast.stmt], depth: int) -> None:
        self.entries.append(_Entry(depth, header + ":", line, is_header=True))
        for statement in body or [ast.Pass()]:
            self.statement(statement, depth + 1)

    def optional_suite(self, header: str, body: list[ast.stmt], depth: int) -> None:
        if body:
            self.suite(header, 0, body, depth)

    def statement(self, node: ast.stmt, depth: int) -> None:
        line = getattr(node, "lineno", 0)
        spell = self.speller.expression
        match node:
            case ast.If():
                self.suite(f"if {spell(node.test, line)}", line, node.body, depth)
                while len(node.orelse) == 1 and isinstance(following := node.orelse[0], ast.If):
                    node = following
                    self.suite(f"elif {spell(node.test, node.lineno)}", node.lineno, node.body, depth)
                self.optional_suite("else", node.orelse, depth)
            case ast.While():
                self.suite(f"while {spell(node.test, line)}", line, node.body, depth)
                self.optional_suite("else", node.orelse, depth)
            case ast.For():
                self.suite(f"for {spell(node.target)} in {spell(node.iter, line)}", line, node.body, depth)
                self.optional_suite("else", node.orelse, depth)
            case ast.With():
                items = (ast.unparse(self.speller.copy(item)) for item in node.items)
                self.suite(f"with {', '.join(items)}", line, node.body, depth)
            case ast.Try():
                self.suite("try", line, node.body, depth)
                for clause in node.handlers:
                    caught = f" {spell(clause.type)}" if clause.type else ""
                    named = f" as {clause.name}" if clause.name else ""
                    self.suite(f"except{caught}{named}", clause.lineno, clause.body, depth)
                self.optional_suite("else", node.orelse, depth)
                self.optional_suite("finally", node.finalbody, depth)
            case ast.FunctionDef():
                for decorator in node.decorator_list:
                    self.entries.append(_Entry(depth, f"@{spell(decorator)}", 0, is_header=True))
                result = f" -> {spell(node.returns)}" if node.returns else ""
                header = f"def {node.name}({ast.unparse(self.speller.copy(node.args))}){result}"
                self.suite(header, line, node.body, depth)
            case _ if hasattr(node, "body") or hasattr(node, "cases"):
                raise UnreadableError(f"line {line} has a kind of statement that cannot be rewritten")
            case _:
                self.entries.append(_Entry(depth, self.speller.statement(node, line), line))


def _lay_out(entries: list[_Entry], first_line: int) -> str:
    latest = 2**62
    for entry in reversed(entries):
        latest = entry.latest = entry.line or latest - 1
    lines: list[str] = []
    on_header = False
    for index, entry in enumerate(entries):
        current = first_line + len(lines) - 1
        previous = entries[index - 1]
        if not index or entry.is_header:
            separator = ""
        elif previous.is_header:
            on_header = _fits_on_header(entries, index, current)
            separator = " " if on_header else ""
        else:
            separator = "; " if entry.depth == previous.depth and (on_header or entry.latest <= current) else ""
        if not separator:
            on_header = False
            lines += [""] * (entry.line - current - 1 if entry.line - current < _LONGEST_GAP else 0)
            lines.append(_INDENT * entry.depth)
        start, *marked = entry.text.split(LINE_MARK)
        lines[-1] += separator + start
        for line, text in zip(marked[::2], marked[1::2], strict=True):
            if 0 < (gap := int(line) - (first_line + len(lines) - 1)) < _LONGEST_GAP:
                lines[-1] = lines[-1].rstrip()
                lines += [""] * (gap - 1) + [_INDENT * (entry.depth + 2)]
            lines[-1] += text
    return "\n".join(lines)


def _fits_on_header(entries: list[_Entry], start: int, line: int) -> bool:
    """Whether the suite that starts at `start` belongs on its header's line, as in `if x: break`."""
    depth = entries[start].depth
    for index in range(start, len(entries)):
        if entries[index].depth < depth:
            break
        if entries[index].is_header or entries[index].latest > line:
            return False
    return True
