"""The source that every request carries, and the errors in it that a reply reports."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, Self

from kernbox._function_text import FILENAME, FunctionText
from kernbox._running.output import Listener
from kernbox.cells import Context
from kernbox.client.transport import Transport
from kernbox.errors import CompileError, ServiceError
from kernbox.protocol import values, wire
from kernbox.protocol.wire import member
from kernbox.sandbox import rebuild_error

_MAX_FRAMES = 1000


class Text:
    """`function` is given if the source was written for a function of this process."""

    def __init__(
        self, transport: Transport, source: str, filename: str, first_line: int, function: FunctionText | None = None
    ) -> None:
        self.transport, self.filename, self.function = transport, filename, function
        self._members: dict[str, Any] = {"source": source, "filename": filename, "first_line": first_line}
        self._filenames = [filename]

    def follow(self, context: Context) -> Self:
        """Makes it come after a notebook's earlier cells."""
        self._members["context"] = context.members()
        self._filenames += [definition.filename for definition in context.definitions]
        return self

    @classmethod
    def of_function(cls, transport: Transport, function: Any) -> Self:
        written = FunctionText(function)
        return cls(transport, written.text, FILENAME, 1, written)

    def post(
        self, path: str, members: Mapping[str, Any], tags: Mapping[str, Any] = {}, listener: Listener | None = None
    ) -> Any:
        """The decoded reply."""
        body = self.transport.request(path, encoded({**self._members, **members}), listener=listener)
        with checking_reply():
            return values.decode(body, wire.BINARY, tags)

    def ask(self, path: str, members: Mapping[str, Any], name: str, kind: type | None) -> Any:
        """One member of the reply, which must be of the `kind` if there is one. An error in the reply is raised."""
        reply = self.post(path, members)
        with checking_reply():
            if not (error := self.error_of(reply)):
                return member(reply, name, kind) if kind else reply[name]
        raise error

    def relocated(self, message: str) -> str:
        return self.function.relocated(message) if self.function else message

    def error_of(self, reply: dict[str, Any]) -> Exception | None:
        if (described := reply.get("error")) is None:
            return None
        # A traceback shows the lines of whatever file a frame names, so the service does not get to choose one.
        frames = member(described, "frames", list)[-_MAX_FRAMES:]
        described["frames"] = [
            frame if frame.get("filename") in self._filenames else frame | {"filename": self.filename}
            for frame in frames
        ]
        if self.function:
            self.function.relocate(described)
        return rebuild_error(described)


def encoded(request: dict[str, Any]) -> bytes:
    try:
        return values.encode(request, wire.BINARY)
    except wire.UnsupportedValue as error:
        raise CompileError(str(error), "pass numbers, arrays, text, or containers of them", "argument") from None
    except wire.MessageTooLarge as error:
        raise ServiceError(str(error), 413) from None


@contextlib.contextmanager
def checking_reply() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ServiceError(f"the service's reply is malformed: {error}") from None
