"""Runs cells one after another, on the variables and definitions that the earlier ones have left."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, Protocol

from kernbox._running.output import Listener
from kernbox._running.tracebacks import Location, with_frames
from kernbox.cells.context import Context, Defined, OnService, Stored
from kernbox.cells.namespace import Namespace, Variable
from kernbox.cells.replay import Replay, may_draw
from kernbox.cells.running import Order, carry_out
from kernbox.cells.statements import Statement, ends_with_semicolon, split
from kernbox.errors import CompileError, MemoryLimitExceeded, ServiceError
from kernbox.protocol.wire import member
from kernbox.sandbox import STREAMS, Sandbox, SandboxModule, rebuild_error

# All variables together may take this many times the memory of one statement.
_STATEMENTS_OF_MEMORY = 4
_CHANGED_IN_PLACE = ("ndarray", "list", "set", "dict", "bytearray", "deque")
_ACTIONS_FILE = "<notebook>"


class Runner(Protocol):
    """Where the statements of a session run."""

    @property
    def memory(self) -> int: ...

    def carry_out(self, order: Order, listener: Listener) -> dict[str, Any]:
        """The reply, in which an `error` is the exception itself."""

    def compile(self, context: Context) -> SandboxModule: ...


class LocalRunner:
    def __init__(self, box: Sandbox) -> None:
        self._box, self.memory = box, box.memory

    def carry_out(self, order: Order, listener: Listener) -> dict[str, Any]:
        reply = carry_out(order, self._box, listener)
        return reply | {"error": rebuild_error(reply["error"])} if "error" in reply else reply

    def compile(self, context: Context) -> SandboxModule:
        return self._box.compile("", earlier=Replay(context))


class Shown(NamedTuple):
    """What a cell gives beside its output."""

    kind: str
    """One of "warning", "result" for its last expression, and the name of an action."""
    text: str = ""
    value: Any = None
    """For a result, the array if it is one."""


# It gets what its function has returned. It gives something to show, or to bind to a name.
Action = Callable[[Any], Shown | OnService]


class Session:
    """`prelude` defines a function for each of the `actions`. A statement that is a call of one has its effect here."""

    def __init__(self, runner: Runner, prelude: str = "", actions: Mapping[str, Action] = {}) -> None:
        self.runner, self.namespace = runner, Namespace()
        self._prelude, self._actions = split(prelude, _ACTIONS_FILE), actions
        self._turn = threading.Lock()

    def run(self, cell: str, filename: str, listener: Listener) -> Generator[Shown, None, None]:
        """Each statement takes effect whole or not at all. The first that fails raises, and ends the cell."""
        statements = split(cell, filename)
        with self._turn:
            for statement in statements:
                is_shown = statement is statements[-1] and not ends_with_semicolon(cell, statements)
                yield from self._run(statement, filename, listener, is_shown)

    def kernels(self) -> list[str]:
        names, definitions = self.namespace.names, self.namespace.definitions
        defined = {name: one for name, one in names.items() if isinstance(one, Defined) and name.isidentifier()}
        return [name for name, one in defined.items() if one.name in definitions[one.number].kernels]

    def _run(self, statement: Statement, filename: str, listener: Listener, is_shown: bool) -> Iterator[Shown]:
        names = self.namespace.names
        if statement.kind == "deletion":
            for name in set(statement.binds) - names.keys():
                raise with_frames(NameError(f"name {name!r} is not defined"), [_place_of(statement, filename)])
            self.namespace = self.namespace.rebound(dict.fromkeys(statement.binds))
        elif statement.callee in self._actions and statement.callee not in names:
            yield from self._act(statement, filename, listener)
        elif is_shown and (title := self._title_of(statement.text)):
            yield Shown("result", title)
        else:
            shown = yield from self._send(statement, filename, listener, "display" if is_shown else "nothing")
            if shown:
                yield Shown("result", str(shown.get("text")), shown.get("value"))

    def _title_of(self, name: str) -> str | None:
        """Functions and modules cannot leave a sandbox to be shown, and a dataset need not."""
        if not isinstance(binding := self.namespace.names.get(name), Defined):
            return f"<{binding.summary}>" if isinstance(binding, OnService) else None
        definition = self.namespace.definitions[binding.number]
        if binding.name in definition.kernels:
            return f"<function {binding.name}>"
        return (full := definition.full_names[binding.name]) and f"<{full}>"

    def _act(self, statement: Statement, filename: str, listener: Listener) -> Iterator[Shown]:
        name, call = str(statement.callee), statement
        if statement.kind == "assignment":
            target, _, value = statement.text.partition("=")
            if not (target.strip().isidentifier() and re.match(rf"\s*{name}\b", value)):
                _refuse(statement, filename, f"the value of `{name}` takes one plain name", f"write `x = {name}(...)`")
            [call] = split(value.strip(), filename, statement.line)
        [definition] = (one for one in self._prelude if one.binds == [name])
        try:
            yield from self._send(definition, _ACTIONS_FILE, listener, "nothing")
            shown = yield from self._send(call, filename, listener, "value")
        finally:
            self.namespace = self.namespace.rebound({name: None})
        try:
            effect = self._actions[name](shown.get("value"))
        except (TypeError, ValueError, ServiceError) as error:
            raise with_frames(error, [_place_of(statement, filename)]) from None
        if statement.kind == "assignment":
            if not isinstance(effect, OnService):
                raise with_frames(TypeError(effect.text or f"`{name}` has no value"), [_place_of(statement, filename)])
            self.namespace = self.namespace.rebound({statement.binds[0]: effect})
        else:
            yield effect if isinstance(effect, Shown) else Shown("result", f"<{effect.summary}>")

    def _send(
        self, statement: Statement, filename: str, listener: Listener, wants: str
    ) -> Generator[Shown, None, dict[str, Any]]:
        """Returns what the statement shows."""
        namespace = self.namespace
        context = namespace.context_for(used := [*statement.reads, *statement.reads_later], with_sharers=True)
        if may_draw(statement.text, context):
            context = namespace.context_for([*used, *STREAMS], with_sharers=True)
        self._check(statement, filename, context)
        try:
            reply = self.runner.carry_out(Order(statement.text, filename, statement.line, context, wants), listener)
        except ServiceError as refusal:
            raise with_frames(_explained(refusal, context), [_place_of(statement, filename)]) from None
        if error := reply.get("error"):
            raise error
        try:
            result = member(reply, "result", dict)
            after, shown = namespace.after(statement, filename, context, result), dict(result.get("shown", {}))
            warnings = list(map(str, member(reply, "warnings", list)))
        except (ValueError, TypeError, LookupError) as error:
            raise ServiceError(f"the service's reply is malformed: {error}") from None
        if after.size > max(limit := _STATEMENTS_OF_MEMORY * self.runner.memory, namespace.size):
            message = f"the notebook's variables would pass their limit of {limit} bytes; `del` those that it can spare"
            raise with_frames(MemoryLimitExceeded(message), [_place_of(statement, filename)])
        self.namespace = after
        yield from (Shown("warning", text) for text in warnings)
        return shown

    def _check(self, statement: Statement, filename: str, context: Context) -> None:
        names, definitions = (
            self.namespace.names,
            [self.namespace.definitions[one.number] for one in context.definitions],
        )
        used = {*statement.reads, *statement.reads_later} - {*statement.binds}
        for name in used.intersection(self._actions) - names.keys():
            hint = f"gather the values first, and then write `{name}(...)` on a line of its own, outside any block"
            _refuse(statement, filename, f"`{name}` works only as a whole statement of a cell", hint)
        for name in statement.binds if statement.binds_midway else ():
            variable = names.get(name)
            if (
                name in statement.updates
                and isinstance(variable, Variable)
                and variable.class_name in _CHANGED_IN_PLACE
            ):
                continue
            # Within a statement its variables are local, and a function would go on seeing the global.
            for reader in (one for one in definitions if name in one.reads_later):
                title = next(iter(reader.full_names), "a function")
                message = f"this statement assigns `{name}` as it goes, and `{title}` reads that as a global"
                _refuse(statement, filename, message, f"pass `{name}` to `{title}` as an argument")


def _explained(refusal: ServiceError, context: Context) -> ServiceError:
    """The service knows only that a request is too large, and not that variables have made it so."""
    sizes = {
        name: len(context.bundles[one.bundle])
        for name, one in context.names.items()
        if isinstance(one, Stored) and name.isidentifier()
    }
    if refusal.status != 413 or not sizes:
        return refusal
    name = max(sizes, key=sizes.__getitem__)
    cause = f"a statement takes its variables along, and `{name}` has {sizes[name]} bytes"
    return ServiceError(f"{refusal}\nhint: {cause}; make and use large arrays within one function", refusal.status)


def _place_of(statement: Statement, filename: str) -> Location:
    text = statement.text.partition("\n")[0]
    return Location(filename, "<module>", statement.line, 1, len(text), text)


def _refuse(statement: Statement, filename: str, message: str, hint: str) -> NoReturn:
    place = _place_of(statement, filename)
    report = f'{message}\n  File "{filename}", line {place.line}\n    {place.line_text}\nhint: {hint}'
    raise CompileError(message, hint, "unsupported", (filename, place.line, 1), report, [place])
