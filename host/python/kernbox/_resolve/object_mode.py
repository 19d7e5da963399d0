"""Turns each `with objmode(...)` block of a kernel's text into a call of a callback, on the same lines."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from kernbox._resolve.variables import SCOPES, Reads, bound_in, declared, own_nodes
from kernbox._values.callbacks import Callback, ObjectMode
from kernbox.errors import CompileError
from kernbox.source import Source

# The native resolver asks `Blocks.callbacks` for the names that start with this.
PREFIX = "_kernbox_block_"


class Blocks:
    def __init__(self, function: FunctionType, source: Source, syntax: ast.AST) -> None:
        self._function, self._source = function, source
        self._cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        self._captured: dict[str, Any] = {}
        for name, cell in self._cells.items():
            with contextlib.suppress(ValueError):
                self._captured[name] = cell.cell_contents
        self._lines = source.text.split("\n")
        self.callbacks: dict[str, Callback] = {}
        self._rewrite_within(syntax, set())

    @property
    def source(self) -> Source:
        return dataclasses.replace(self._source, text="\n".join(self._lines))

    def _find(self, node: ast.expr) -> object:
        """What a dotted name stands for, without running any code."""
        if isinstance(node, ast.Attribute):
            return inspect.getattr_static(self._find(node.value), node.attr, None)
        return (self._function.__globals__ | self._captured).get(node.id) if isinstance(node, ast.Name) else None

    def _is_block(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.With) or len(node.items) != 1 or node.items[0].optional_vars:
            return False
        context = node.items[0].context_expr
        return isinstance(self._find(context.func if isinstance(context, ast.Call) else context), ObjectMode)

    def _refusal(self, node: ast.stmt | ast.expr, message: str, hint: str) -> CompileError:
        return CompileError(f"{message}, on line {node.lineno}", hint)

    def _rewrite_within(self, scope: Any, outer: set[str]) -> None:
        variables = (outer | bound_in(scope)) - declared(scope, ast.Global)
        losses = {}
        for node in own_nodes(scope, stop_at=self._is_block):
            if isinstance(node, ast.With) and self._is_block(node):
                losses[node] = self._rewrite(node, scope, variables)
            elif isinstance(node, ast.FunctionDef):
                self._rewrite_within(node, variables)
        reads = Reads(losses)
        reads.follow(scope.body if losses else [], set())
        for name, node in reads.found.items():
            message = f"`{name}` is assigned in an `objmode` block, which gives it no type, and is read afterwards"
            raise self._refusal(node, message, f"declare it, as in `with objmode({name}='float64'):`")

    def _rewrite(self, block: ast.With, scope: ast.FunctionDef, variables: set[str]) -> tuple[set[str], set[str]]:
        """Returns the variables that the block gives back, and those that it assigns and does not."""
        for exit in _exits(block.body):
            message = "a `return`, `yield`, `break` or `continue` cannot leave an `objmode` block"
            raise self._refusal(
                exit, message, "set a flag in the block, declare it as 'boolean', and test it afterwards"
            )
        assigned, results = bound_in(block) & variables, self._declared_results(block)
        outputs = [name for name in results if name in assigned]
        reads = Reads({})
        unset = reads.follow(block.body, set(variables))
        inputs = sorted({*reads.found, *(unset & set(outputs))})
        try:
            callback = Callback(self._compiled(block, scope, inputs, outputs), tuple(results[name] for name in outputs))
        except TypeError as error:
            message, _, hint = str(error).partition("; ")
            raise self._refusal(block, message, hint or "declare a type such as 'float64[:]'") from None
        name = f"{PREFIX}{len(self.callbacks)}"
        self.callbacks[name] = callback
        first, last = block.lineno - self._source.first_line, (block.end_lineno or 0) - self._source.first_line
        targets = f"{', '.join(outputs)}, = " if outputs else ""
        call = f"{self._lines[first][: block.col_offset]}{targets}{name}({', '.join(inputs)})"
        self._lines[first : last + 1] = [call, *[""] * (last - first)]
        return set(outputs), assigned - set(outputs)

    def _declared_results(self, block: ast.With) -> dict[str, object]:
        code = compile(ast.Expression(block.items[0].context_expr), self._source.filename, "eval")
        try:
            mode: ObjectMode = eval(code, self._function.__globals__ | self._captured)
        except Exception as error:
            message = f"the types of this `objmode` block cannot be evaluated ({error})"
            raise self._refusal(block, message, "give each as text, such as `y='float64[:]'`") from None
        return mode.results

    def _compiled(self, block: ast.With, scope: ast.FunctionDef, inputs: list[str], outputs: list[str]) -> FunctionType:
        """The block as a function, with the kernel's name, lines, globals and closure."""
        shared = [f"global {name}" for name in declared(scope, ast.Global)]
        shared += [f"nonlocal {name}" for name in declared(scope, ast.Nonlocal) & self._cells.keys()]
        result = "".join(f"{name}," for name in outputs)
        body = "; ".join([*shared, f"return ({result})"])
        text = f"def _({', '.join(self._cells)}):\n def _({', '.join(inputs)}): {body}"
        module: Any = ast.parse(text)
        for node in ast.walk(module):
            ast.copy_location(node, block)
        module.body[0].body[0].body[-1:-1] = block.body
        code = compile(module, self._source.filename, "exec", dont_inherit=True)
        for _ in range(2):
            code = next(filter(inspect.iscode, code.co_consts))
        closure = tuple(self._cells[name] for name in code.co_freevars)
        return FunctionType(code.replace(co_name=scope.name), self._function.__globals__, closure=closure)


def _exits(nodes: list[Any], is_in_loop: bool = False) -> Iterator[ast.stmt | ast.expr]:
    for node in nodes:
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
            yield node
        elif isinstance(node, ast.Break | ast.Continue) and not is_in_loop:
            yield node
        elif isinstance(node, ast.For | ast.While):
            yield from _exits(node.body, True)
            yield from _exits([each for each in ast.iter_child_nodes(node) if each not in node.body], is_in_loop)
        elif not isinstance(node, SCOPES):
            yield from _exits(list(ast.iter_child_nodes(node)), is_in_loop)
