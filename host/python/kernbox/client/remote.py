"""A connection, a module and a kernel, with the interface of their counterparts in `kernbox.sandbox`."""

from __future__ import annotations

import contextlib
import functools
import json
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, overload
from urllib.parse import quote

from kernbox._running.tracebacks import locations_of
from kernbox.client.arguments import Arguments, RemoteDataset
from kernbox.client.functions import FILENAME, FunctionText
from kernbox.client.transport import Transport
from kernbox.errors import CompileError, KernelWarning, ServiceError
from kernbox.sandbox import Report, SandboxModule, rebuild_error
from kernbox.service import values, wire
from kernbox.service.values import member

_MAX_FRAMES = 1000


class Remote:
    """A service. Threads may share it. `timeout`, `memory` and `limits` are those that the operator has set."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @overload
    def compile(self, source: str | bytes, *, filename: str = ..., first_line: int = ...) -> RemoteModule: ...
    @overload
    def compile(self, source: Callable[..., Any]) -> RemoteKernel: ...
    def compile(self, source: Any, *, filename: str = "<sandbox>", first_line: int = 1) -> Any:
        """The kernels of a text, or one function as a kernel, as `Sandbox.compile` gives them."""
        if isinstance(source, bytes):
            try:
                source = source.decode()
            except UnicodeError as error:
                raise CompileError(f"this text is not valid UTF-8 ({error})", "save it as UTF-8", "syntax") from None
        if isinstance(source, str):
            return RemoteModule(self._kernels(_Text(source, filename, first_line)))  # type: ignore[arg-type]
        if not callable(source) or isinstance(source, RemoteKernel):
            raise TypeError(f"a service compiles text, a function or a kernel, not {type(source).__name__}")
        text = _Text.of_function(source)
        assert text.function
        kernel = self._kernels(text)[text.function.name]
        functools.update_wrapper(kernel, source, updated=())
        kernel._remote_function = source
        return kernel

    def dataset(self, name: str) -> RemoteDataset:
        """A read-only array that stays on the service, to pass as an argument."""
        if not isinstance(name, str):
            raise TypeError(f"a dataset's name is a string, not {type(name).__name__}")
        return RemoteDataset(name)

    tenant = property(lambda self: self._describe("name", str), doc="The name by which the service knows the caller.")
    datasets = property(lambda self: self._describe("datasets", list), doc="The names of those granted.")
    limits = property(lambda self: self._describe("limits", dict), doc="In seconds, bytes and calls.")
    timeout = property(lambda self: self.limits["timeout"])
    memory = property(lambda self: self.limits["memory"])

    def close(self) -> None:
        """Closes the idle connections. A later call opens another."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<kernbox service at {self._transport.url}>"

    def _describe(self, name: str, kind: type) -> Any:
        body = self._transport.request("/v1/tenant")
        with _checking_reply():
            return member(json.loads(body), name, kind)

    def _kernels(self, text: _Text) -> dict[str, RemoteKernel]:
        kernels = self._value("/v1/compile", text, {}, "kernels", list)
        with _checking_reply():
            return {member(one, "name", str): RemoteKernel(self, text, one) for one in kernels}

    def _value(self, path: str, text: _Text, members: Mapping[str, Any], name: str, kind: type) -> Any:
        reply = self._post(path, text, members)
        with _checking_reply():
            if not (error := text.error_of(reply)):
                return member(reply, name, kind)
        raise error

    def _post(self, path: str, text: _Text, members: Mapping[str, Any], tags: Mapping[str, Any] = {}) -> Any:
        try:
            request = values.encode({**text.members, **members}, wire.BINARY)
        except values.UnsupportedValue as error:
            raise CompileError(str(error), "pass numbers, arrays, text, or containers of them", "argument") from None
        except wire.MessageTooLarge as error:
            raise ServiceError(str(error), 413) from None
        body = self._transport.request(path, request)
        with _checking_reply():
            return values.decode(body, wire.BINARY, tags)


class RemoteModule(SandboxModule):
    """The kernels of a text, as attributes or by subscript. Iterating gives their names."""


class RemoteKernel:
    """A kernel that runs on a service. Arguments are read-only unless marked with `writable`."""

    # The function that it was made from, if any. What that captures is read again for each call.
    _remote_function: Any = None

    def __init__(self, remote: Remote, text: _Text, description: dict[str, Any], method: str = "") -> None:
        self._remote, self._text, self._description = remote, text, description
        self._path = quote(member(description, "name", str) + method, safe="")
        self._warned: set[str] = set()
        self.__name__: str = description["name"]
        self.__doc__ = description.get("doc")
        self.kind = member(description, "kind", str)
        self.parameters = member(description, "parameters", list)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        report = self._run(arguments, keywords)
        if report.output:
            sys.stdout.write(report.output)
        for text in report.warnings:
            if text not in self._warned:
                warnings.warn(text, KernelWarning, stacklevel=2)
                self._warned.add(text)
        if report.error is None:
            return report.value
        if self._remote_function is None and not isinstance(report.error, CompileError):
            for place in locations_of(report.error)[-1:]:
                report.error.add_note(f"line {place.line}: {place.line_text.strip()[:200]}")
        raise report.error

    def run(self, /, *arguments: Any, **keywords: Any) -> Report:
        """Call the kernel, and report its result or exception, what it printed, its warnings and what it used."""
        try:
            return self._run(arguments, keywords)
        except Exception as error:
            return Report(error=error)

    def __getattr__(self, name: str) -> Any:
        """The methods and attributes of a ufunc, `explain`, and the `inspect_` methods."""
        if name in wire.INSPECTIONS:
            return functools.partial(self._inspect, name)
        if not name.startswith("_") and self.kind != "function":
            if name in wire.UFUNC_METHODS:
                method = RemoteKernel(self._remote, self._text, self._description, f".{name}")
                method._remote_function = self._remote_function
                return method
            if name in ("nin", "signature"):
                return self._description.get(name)
        raise AttributeError(f"a kernel on a service has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<{self.kind} {self.__name__}({', '.join(map(str, self.parameters))}) at {self._remote._transport.url}>"

    def _current_text(self) -> _Text:
        return self._text if self._remote_function is None else _Text.of_function(self._remote_function)

    def _inspect(self, stage: str, signature: object = None) -> Any:
        if signature is None:
            raise ValueError(f"a service keeps no record of calls; pass a signature, as in {stage}('float64[::1]')")
        members = {"stage": stage, "signature": signature if isinstance(signature, str) else repr(signature)}
        kind = bytes if stage == "inspect_wasm" else str
        return self._remote._value(f"/v1/inspect/{self._path}", self._current_text(), members, "result", kind)

    def _run(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Report:
        text, passed = self._current_text(), Arguments(arguments, keywords, self.kind != "function")
        tags = {"written": passed.changes.target, "namedtuple": passed.instance}
        reply = self._remote._post(f"/v1/call/{self._path}", text, passed.members, tags)
        with _checking_reply():
            usage = member(reply, "usage", dict)
            report = Report(
                value=reply.get("result"),
                error=text.error_of(reply),
                output=member(reply, "output", str),
                warnings=[text.relocated(str(one)) for one in member(reply, "warnings", list)],
                seconds=float(usage.get("run_seconds", 0)),
                compile_seconds=float(usage.get("compile_seconds", 0)),
                peak_memory=int(usage.get("memory_bytes", 0)),
            )
            if report.error is None:
                passed.changes.apply(member(reply, "written", list))
        return report


class _Text:
    """The source that every request carries."""

    def __init__(self, source: str, filename: str, first_line: int, function: FunctionText | None = None) -> None:
        self.members = {"source": source, "filename": filename, "first_line": first_line}
        self.function = function

    @classmethod
    def of_function(cls, function: Any) -> Self:
        written = FunctionText(function)
        return cls(written.text, FILENAME, 1, written)

    def relocated(self, message: str) -> str:
        return self.function.relocated(message) if self.function else message

    def error_of(self, reply: dict[str, Any]) -> Exception | None:
        if (described := reply.get("error")) is None:
            return None
        # A traceback shows the lines of whatever file a frame names, so the service does not get to choose one.
        frames = member(described, "frames", list)[-_MAX_FRAMES:]
        described["frames"] = [frame | {"filename": self.members["filename"]} for frame in frames]
        if self.function:
            self.function.relocate(described)
        return rebuild_error(described)


@contextlib.contextmanager
def _checking_reply() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ServiceError(f"the service's reply is malformed: {error}") from None
