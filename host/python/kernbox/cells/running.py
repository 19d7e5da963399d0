"""Runs one statement where the sandbox is."""

from __future__ import annotations

import builtins
import reprlib
from typing import Any, NamedTuple

import numpy as np

from kernbox._running.output import Listener, listening
from kernbox.cells import bundles
from kernbox.cells.context import Context, Text
from kernbox.cells.replay import ReplayForStatement
from kernbox.cells.sharing import Sharing, is_instance, parts_of
from kernbox.cells.statements import Statement, split
from kernbox.errors import CompileError
from kernbox.sandbox import Report, Sandbox, Scope, Writable, describe_error
from kernbox.source import Source

_READINGS = {"definition": "read", "assignment": "read unless data"}
# The parts of a value that are shown in full, and the characters.
_SHOWN_PARTS, _SHOWN_CHARACTERS = 2000, 50_000


class Order(NamedTuple):
    text: str
    filename: str
    line: int
    context: Context
    wants: str = "nothing"
    """Of an expression: "nothing", its "display" or its "value"."""


def carry_out(order: Order, box: Sandbox, listener: Listener | None) -> dict[str, Any]:
    """Returns the members of a reply. Its `result` has:

    defined     if the statement is a definition: its names, each with its full name or None
    kernels     those of them that are kernels
    variables   all those of the context and any new ones, by bundle, each with the name of its class
    shown       for an expression that is wanted, and is not None
    """
    report = Report()
    try:
        result = _run(order, box, listener, report)
    except Exception as error:
        report.error = error
    ending = {"error": _described(report.error, order)} if report.error else {"result": result}
    usage = {"run_seconds": report.seconds, "compile_seconds": report.compile_seconds}
    usage["memory_bytes"] = report.peak_memory
    return ending | {"output": report.output, "warnings": report.warnings, "usage": usage}


def _run(order: Order, box: Sandbox, listener: Listener | None, report: Report) -> dict[str, Any]:
    if len(statements := split(order.text, order.filename, order.line)) != 1:
        raise CompileError("this is not one statement", "send each statement of a cell by itself")
    [statement], number = statements, order.context.number
    text = Text(number, order.filename, order.line, order.text)
    replay = ReplayForStatement(order.context, text, _READINGS.get(statement.kind))
    scope = Scope(box, replay)
    variables, result = replay.variables, dict[str, Any]()
    sharing = Sharing(variables.values())
    if replay.bound or statement.kind == "definition":
        variables |= {f"{number}.{name}": variables[name] for name in statement.reads if name in variables}
        for name, _ in replay.bound:
            variables.pop(name, None)
        result["defined"] = list(map(list, replay.bound))
        result["kernels"] = [name for name, _ in replay.bound if name in scope.kernels]
    else:
        passed = [name for name in statement.binds if name in statement.reads + statement.reads_later]
        # In `sum = sum(x)` the builtin is read first.
        known = order.context.names.keys() | (() if statement.binds_midway else vars(builtins))
        passed = [name for name in passed if name in known]
        lent = (*replay.datasets, *map(Writable, replay.blocks))
        with listening(listener):
            ran, origins = scope.run(_as_function(statement, order, passed), passed, lent)
        vars(report).update(vars(ran))
        if isinstance(ran.error, CompileError) and "cannot leave a sandbox" in ran.error.message:
            hint = "move the statement into a function, so that no variable or result is left holding it"
            raise CompileError(ran.error.message, hint)
        if ran.error:
            raise ran.error
        sharing.note(origins)
        value, *finals = ran.value
        for name, final in zip(statement.binds, finals, strict=True):
            if final:
                variables[name] = final[0]
            elif name in passed:
                variables.pop(name, None)
                result.setdefault("deleted", []).append(name)
        if order.wants != "nothing" and value is not None:
            result["shown"] = {"value": value} if order.wants == "value" else _display(value)
    return result | {"variables": _packed(variables, sharing, replay, order.context)}


def _as_function(statement: Statement, order: Order, passed: list[str]) -> Source:
    """It returns the statement's value, and for each name that it binds a tuple of the final value, if there is one."""
    heading = f"def statement({', '.join(passed)}):"
    if statement.kind == "expression" and order.wants != "nothing":
        lines = [f"{heading} return (", statement.text, f"), {''.join(f'({name},), ' for name in statement.binds)}"]
    elif statement.kind == "assignment" and not statement.binds_midway:
        lines = [heading, statement.indented, f"\treturn None, {''.join(f'({name},), ' for name in statement.binds)}"]
    else:
        # The text's own globals may hide any builtin.
        lines = [heading, statement.indented, "\tfrom builtins import NameError as _kernbox_unbound"]
        finals = [f"_kernbox_{position}" for position in range(len(statement.binds))]
        for name, final in zip(statement.binds, finals):
            lines += f"\ttry: {final} = ({name},)", f"\texcept _kernbox_unbound: {final} = ()"
        lines.append(f"\treturn None, {', '.join(finals)}")
    return Source("<module>", order.filename, order.line - 1, "\n".join(lines))


def _packed(variables: dict[str, Any], sharing: Sharing, replay: ReplayForStatement, context: Context) -> list[Any]:
    packed, ids = [], {cls: id for id, cls in replay.classes.items()}
    for names, blocks in sharing.partition(variables):
        data, definitions = bundles.pack([variables[name] for name in names], blocks, sharing, ids)
        # What has not changed need not travel back.
        same = next((position for position, given in enumerate(context.bundles) if given == data), None)
        described = [[name, *_summary(variables[name])] for name in names]
        packed.append({"names": described, "definitions": definitions, "data": data if same is None else same})
    return packed


def _summary(value: Any) -> tuple[str, str]:
    """The name of its class, and a line about it."""
    name = type(value).__name__
    if isinstance(value, np.ndarray):
        return name, f"an array of {value.dtype} with the shape {value.shape}"[:200]
    if isinstance(value, list | tuple | dict | set | str | bytes):
        return name, f"{name} of length {len(value)}"
    return name, f"{name}, {value}" if isinstance(value, float | complex | np.number) else name


def _display(value: Any) -> dict[str, Any]:
    """Containers that share their items can be vast as text, although they take little memory."""
    pending, count = [value], 0
    while pending and count <= _SHOWN_PARTS:
        count += len(parts := list(parts_of(pending.pop())))
        pending += parts
    text = repr(value) if count <= _SHOWN_PARTS else _Brief().repr(value)
    shown = {"text": text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."}
    return shown | ({"value": value} if type(value) is np.ndarray and not value.dtype.hasobject else {})


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 3, 200, 200
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = self.maxfrozenset = self.maxdeque = 20

    def repr_instance(self, x: Any, level: int) -> str:
        is_compound = is_instance(x) or isinstance(x, tuple | dict)
        return f"{type(x).__name__}(...)" if is_compound else super().repr_instance(x, level)


def _described(error: Exception, order: Order) -> dict[str, Any]:
    """An error is placed at the statement if it has no place, or one in the lines that were written around that."""
    described, own = describe_error(error), range(order.line, order.line + order.text.count("\n") + 1)
    ours = [one for one in described["frames"] if (one["filename"], one["function"]) == (order.filename, "<module>")]
    if described["frames"] and all(frame["line"] in own for frame in ours):
        return described
    text = order.text.partition("\n")[0]
    place = {"filename": order.filename, "line": order.line, "column": 1}
    described["frames"] = [place | {"function": "<module>", "width": len(text), "line_text": text}]
    if isinstance(error, CompileError):
        message = f'{error.message}\n  File "{order.filename}", line {order.line}\n    {text}\nhint: {error.hint}'
        described |= place | {"message": message}
    return described
