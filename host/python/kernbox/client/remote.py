"""A connection and a module, with the interface of their counterparts in `kernbox.sandbox`."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable
from typing import Any, ParamSpec, Self, TypeVar, overload

import numpy as np

from kernbox._ufuncs import BroadcastKernel
from kernbox.client.arguments import Arguments
from kernbox.client.datasets import RemoteDataset, path_of
from kernbox.client.jobs import RemoteJob
from kernbox.client.kernels import RemoteKernel
from kernbox.client.text import Text, checking_reply, encoded
from kernbox.client.transport import Transport
from kernbox.errors import ServiceError
from kernbox.protocol.wire import member
from kernbox.sandbox import SandboxModule, decoded

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")


class Remote:
    """A service. Threads may share it. `timeout`, `memory` and `limits` are those that the operator has set."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @overload
    def compile(self, source: str | bytes, *, filename: str = ..., first_line: int = ...) -> RemoteModule: ...
    @overload
    def compile(self, source: BroadcastKernel) -> RemoteKernel: ...
    @overload
    def compile(self, source: Callable[_Parameters, _Value]) -> RemoteKernel[_Parameters, _Value]: ...
    def compile(self, source: Any, *, filename: str = "<sandbox>", first_line: int = 1) -> Any:
        """The kernels of a text, or one function as a kernel, as `Sandbox.compile` gives them."""
        if isinstance(source, str | bytes):
            return RemoteModule(self._kernels(Text(self._transport, decoded(source), filename, first_line)))  # type: ignore[arg-type]
        if not callable(source) or isinstance(source, RemoteKernel):
            raise TypeError(f"a service compiles text, a function or a kernel, not {type(source).__name__}")
        text = Text.of_function(self._transport, source)
        assert text.function
        kernel = self._kernels(text)[text.function.name]
        functools.update_wrapper(kernel, source, updated=())
        kernel._remote_function = source
        return kernel

    def dataset(self, name: str) -> RemoteDataset:
        """A read-only array or table that stays on the service, to pass as an argument."""
        if not isinstance(name, str):
            raise TypeError(f"a dataset's name is a string, not {type(name).__name__}")
        return RemoteDataset(self._transport, name)

    def put(self, name: str, array: Any) -> RemoteDataset:
        """Makes an array a dataset of your own, in place of any that has this name."""
        path, [value] = f"/v1/datasets/{path_of(name)}", Arguments((array,), {}, True).members["arguments"]
        value = np.asarray(value) if isinstance(value, list | tuple | range) else value
        self._transport.request(path, encoded({"value": value}), method="PUT")
        return self.dataset(name)

    def job(self, id: str) -> RemoteJob:
        """The job that has this ``id``. One that the tenant does not have is a `ServiceError` with the status 404."""
        if not isinstance(id, str):
            raise TypeError(f"a job's id is a string, not {type(id).__name__}")
        if not re.fullmatch(r"[0-9a-f]{32}", id):
            raise ServiceError(f"there is no job {id[:100]!r}; an id has 32 hexadecimal digits", 404)
        (job := self._job(id)).done()
        return job

    @property
    def jobs(self) -> list[RemoteJob]:
        """The tenant's jobs that the service still has, oldest first."""
        body = self._transport.request("/v1/jobs")
        with checking_reply():
            return [self._job(bytes.fromhex(id).hex()) for id in member(json.loads(body), "jobs", list)]

    tenant = property(lambda self: self._describe("name", str), doc="The name by which the service knows the caller.")
    datasets = property(lambda self: self._describe("datasets", list), doc="The names of those granted, and its own.")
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

    def _job(self, id: str) -> RemoteJob:
        return RemoteJob(id, Text(self._transport, "", "<job>", 1))

    def _describe(self, name: str, kind: type) -> Any:
        body = self._transport.request("/v1/tenant")
        with checking_reply():
            return member(json.loads(body), name, kind)

    def _kernels(self, text: Text) -> dict[str, RemoteKernel]:
        kernels = text.ask("/v1/compile", {}, "kernels", list)
        with checking_reply():
            return {member(one, "name", str): RemoteKernel(text, one) for one in kernels}


class RemoteModule(SandboxModule):
    """The kernels of a text, as attributes or by subscript. Iterating gives their names."""
