"""A kernel on a service, with the interface of one in a sandbox."""

from __future__ import annotations

import functools
import secrets
import sys
import warnings
from collections.abc import Callable
from typing import Any, Generic, cast
from urllib.parse import quote

from kernbox import _native
from kernbox._kernel import Inspectable, Types, title_of
from kernbox._resolve import functions
from kernbox._running.float_errors import checked_modes
from kernbox._typing import Parameters, Result
from kernbox._wording import readable
from kernbox.client.arguments import Arguments
from kernbox.client.jobs import RemoteJob
from kernbox.client.text import Text, checking_reply
from kernbox.errors import CompileError, KernelWarning
from kernbox.protocol import signatures, wire
from kernbox.protocol.wire import member
from kernbox.sandbox import MAX_SPECIALIZATIONS, UFUNC_ATTRIBUTES, UFUNC_METHODS, Report, note_line, read_signature


class RemoteKernel(Inspectable, Generic[Parameters, Result]):
    """A kernel that runs on a service. Arguments are read-only unless marked with `writable`."""

    # The function that it was made from, if any. What that captures is read again for each call.
    _remote_function: Any = None

    def __init__(self, text: Text, description: dict[str, Any], method: str = "") -> None:
        self._text, self._description = text, description
        self._path = quote(member(description, "name", str) + method, safe="")
        self._warned: set[str] = set()
        self._signatures: dict[Types, None] = {}
        self.__name__ = self.__qualname__ = description["name"]
        self.__doc__ = description.get("doc")
        self.kind = member(description, "kind", str)
        self.parameters = member(description, "parameters", list)

    def __call__(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        __tracebackhide__ = True
        report = self._run(arguments, keywords)
        if report.output:
            sys.stdout.write(report.output)
        for text in report.warnings:
            if text not in self._warned:
                warnings.warn(readable(text), KernelWarning, stacklevel=2)
                self._warned.add(text)
        if report.error is None:
            return cast(Result, report.value)
        if self._remote_function is None:
            note_line(report.error)
        raise report.error

    def run(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Report:
        """Call the kernel, and report its result or exception, what it printed, its warnings and what it used."""
        try:
            return self._run(arguments, keywords)
        except Exception as error:
            return Report(error=error)

    def submit(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> RemoteJob:
        """Start the call as a job, which outlives this connection. It has the time limit ``job_timeout``."""
        text, passed = self._current_text(), Arguments(arguments, keywords, self.kind != "function")
        if passed.has_writable:
            hint = "copy the argument in the kernel, and return the copy"
            raise CompileError("a job cannot change its caller's objects, so no argument can be writable", hint)
        # With an id of our own, a request that is sent again starts no second job.
        job = RemoteJob(secrets.token_hex(16), text, {"namedtuple": passed.instance})
        text.post(f"/v1/submit/{self._path}?id={job.id}", passed.members | _errstate())
        return job

    @property
    def source(self) -> str:
        if self._remote_function is None:
            return cast(str, self._inspect("source", None, str))
        return functions.source_of(functions.innermost(self._remote_function)).text

    @property
    def source_file(self) -> str:
        if self._remote_function is None:
            return self._text.filename
        return functions.innermost(self._remote_function).__code__.co_filename

    @property
    def signatures(self) -> list[Types]:
        """The argument types that the service has compiled, as far as the replies to this kernel's calls tell."""
        return list(self._signatures)

    def __getattr__(self, name: str) -> Any:
        """The methods and attributes of a ufunc."""
        if name in UFUNC_METHODS and self.kind != "function":
            method = RemoteKernel(self._text, self._description, f".{name}")
            method._remote_function = self._remote_function
            return method
        if name in UFUNC_ATTRIBUTES and self.kind != "function":
            # To count a ufunc's outputs the service may have to compile it, so that waits until it is asked for.
            return self._inspect(name, None, None) if name in wire.ATTRIBUTES else self._description.get(name)
        raise AttributeError(f"a kernel on a service has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<{self.kind} {self.__name__}({', '.join(map(str, self.parameters))}) at {self._text.transport.url}>"

    def _current_text(self) -> Text:
        if self._remote_function is None:
            return self._text
        return Text.of_function(self._text.transport, self._remote_function)

    def _chosen(self, signature: object) -> list[_Overload]:
        chosen = self.signatures if signature is None else [read_signature(signature).args]
        return [_Overload(self, each) for each in chosen]

    def _inspect(self, stage: str, signature: Types | None, kind: type | None) -> Any:
        members = {"stage": stage, "signature": None if signature is None else signatures.describe(signature)}
        return self._current_text().ask(f"/v1/inspect/{self._path}", members, "result", kind)

    def _run(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Report:
        text, passed = self._current_text(), Arguments(arguments, keywords, self.kind != "function")
        tags = {"written": passed.changes.target, "namedtuple": passed.instance}
        reply = text.post(f"/v1/call/{self._path}", passed.members | _errstate(), tags)
        with checking_reply():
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
            known = self._signatures | dict.fromkeys(map(signatures.rebuild, reply.get("signatures", ())))
            self._signatures = dict.fromkeys(list(known)[-MAX_SPECIALIZATIONS:])
            if report.error is None:
                passed.changes.apply(member(reply, "written", list))
        return report


def _errstate() -> dict[str, Any]:
    return {"errstate": modes} if (modes := checked_modes()) else {}


class _Overload:
    """A kernel's compiled form for one signature, of which the service is asked for each stage."""

    def __init__(self, kernel: RemoteKernel, signature: Types) -> None:
        self._kernel, self._signature = kernel, signature
        self.title = title_of(kernel.__name__, signature)

    def __getattr__(self, stage: str) -> Callable[[], Any]:
        if stage not in wire.INSPECTIONS:
            raise AttributeError(stage)
        kind = bytes if stage == "inspect_wasm" else str
        return functools.partial(self._kernel._inspect, stage, self._signature, kind)

    def inspect_clif(self) -> str:
        """Made here from the service's module, since Cranelift gives its IR only as files and a worker has none."""
        return _native.clif_of_resident(self.inspect_wasm(), self._kernel._text.transport.wait)
