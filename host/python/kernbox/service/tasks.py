"""The kinds of work that a worker does. A task takes the worker and the decoded request, and returns the reply."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import io
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernbox import cells, sandbox
from kernbox._running.output import Listener, listening
from kernbox.protocol import datasets, signatures, values, wire
from kernbox.protocol.changes import Changes
from kernbox.service.config import Limits
from kernbox.service.refusal import Refusal
from kernbox.service.schema import CallRequest, CompileRequest, InspectRequest, PutRequest, RunRequest

BUILT_IN = {name: f"{__name__}:{name}" for name in ("call", "inspect", "run", "put", "keep", "describe", "fetch")}
BUILT_IN |= {"compile": f"{__name__}:compile_module", "job": f"{__name__}:call"}

Borrow = Callable[[str, str | None], sandbox.Dataset]


@dataclass
class Worker:
    """What a task can use."""

    limits: Limits
    scratch: str | None = None
    """The one folder in which files can be used, if there is one."""
    listener: Listener | None = None
    """If the request wants output as it is printed."""

    def __post_init__(self) -> None:
        names = ("timeout", "memory", "output", "compile_timeout", "cache")
        self.sandbox = sandbox.Sandbox(**{name: getattr(self.limits, name) for name in names})

    def decode(self, body: bytes | bytearray, media_type: str, borrow: Borrow) -> Any:
        buffers: list[Any] = []
        tags: dict[str, Callable[[dict[str, Any]], object]] = {
            "buffer": lambda members: buffers.append(members.get("value")),
            "view": lambda members: values.view_of(buffers, members),
            "dataset": lambda members: borrow(
                wire.member(members, "name", str), wire.member(members, "column", str) if "column" in members else None
            ),
            "writable": _writable,
        }
        return values.decode(body, media_type, tags)


# Bytes are a reply as it is.
Task = Callable[[Worker, Any], dict[str, Any] | bytes]


def load(names: Mapping[str, str]) -> dict[str, Task]:
    """Imports each `module:function`, and runs each module's `warm_up`, since a confined worker cannot import."""
    sandbox.preload()
    places = {task: name.split(":") for task, name in names.items()}
    modules = {module: importlib.import_module(module) for module, _ in places.values()}
    for module in modules.values():
        if hasattr(module, "warm_up"):
            module.warm_up(Worker(Limits(timeout=60.0, compile_timeout=60.0)))
    return {task: getattr(modules[module], function) for task, (module, function) in places.items()}


def warm_up(worker: Worker) -> None:
    source = "import numpy as np\ndef f(n):\n    return np.sqrt(np.arange(n) + 1.0).sum()"
    worker.sandbox.compile(source)["f"](3)
    _as_file(np.ones(1))


def compile_module(worker: Worker, request: object) -> dict[str, Any]:
    module = _module(worker, CompileRequest.model_validate(request))
    return {"kernels": [_describe(name, module[name]) for name in module if name.isidentifier()]}


def call(worker: Worker, request: object, function: str = "") -> dict[str, Any]:
    checked = CallRequest.model_validate(request)
    name, dot, method = function.partition(".")
    called = kernel = _kernel(_module(worker, checked), name)
    if dot:
        if kernel.kind == "function" or method not in sandbox.UFUNC_METHODS:
            raise Refusal(404, f"the kernel {name[:100]!r} has no method {method[:100]!r}")
        called = getattr(kernel, method)
    changes = Changes([*checked.arguments, *checked.keywords.values()])
    with listening(worker.listener), np.errstate(**checked.errstate):  # type: ignore[arg-type]
        report = called.run(*checked.arguments, **checked.keywords)
    reply = reply_of(report) | {"signatures": list(map(signatures.describe, kernel.signatures))}
    return reply | ({} if report.error else changes.report(report.value))


def inspect(worker: Worker, request: object, function: str = "") -> dict[str, Any]:
    checked = InspectRequest.model_validate(request)
    kernel = _kernel(_module(worker, checked), function)
    found, signature = getattr(kernel, checked.stage), checked.signature
    if checked.stage in wire.ATTRIBUTES:
        return {"result": found}
    if signature is None:
        raise Refusal(422, f"signature: {checked.stage} needs one")
    return {"result": found(signature if isinstance(signature, str) else signatures.rebuild(signature))}


def run(worker: Worker, request: object) -> dict[str, Any]:
    checked = RunRequest.model_validate(request)
    order = cells.Order(checked.source, checked.filename, checked.first_line, _context(checked), checked.wants)
    return cells.carry_out(order, worker.sandbox, worker.listener)


def digest_of(request: object) -> bytes | None:
    """That of its source, after that of any definitions from earlier cells."""
    if type(request) is not dict or type(source := request.get("source")) is not str:
        return None
    with contextlib.suppress(wire.WireError):
        earlier = cells.Context.of(request["context"]).definitions if request.get("context") else ()
        source = "".join(f"{definition.text}\n" for definition in earlier) + source
    return hashlib.sha256(source.encode(errors="replace")).digest()


def put(worker: Worker, request: object) -> bytes:
    return _as_file(PutRequest.model_validate(request).value)


def keep(worker: Worker, reply_of_job: dict[str, Any]) -> dict[str, Any] | bytes:
    return {"error": reply_of_job["error"]} if "error" in reply_of_job else _as_file(reply_of_job["result"])


def describe(worker: Worker, dataset: sandbox.Dataset) -> dict[str, Any]:
    return datasets.description(dataset.shape, dataset.dtype, is_own=True)


def fetch(worker: Worker, dataset: sandbox.Dataset) -> dict[str, Any]:
    return {"result": dataset.array}


def _as_file(value: object) -> bytes:
    if not isinstance(value, np.ndarray | np.generic | int | float | complex):
        way_out = "make one array of it, with `np.array` or `np.stack`"
        raise Refusal(422, f"a dataset is an array or a number, and this is a {type(value).__name__}; {way_out}")
    if (array := np.asarray(value)).nbytes > (limit := sandbox.Dataset.MAX_BYTES - (2 << 20)):
        raise Refusal(413, f"a dataset has at most {limit} bytes")
    try:
        with warnings.catch_warnings(action="ignore"):
            np.lib.format.write_array(file := io.BytesIO(), array, allow_pickle=False)
        file.seek(0)
        if sandbox.read_npy_header(file)[1] != array.dtype:
            raise ValueError("a .npy file has no way to say how its fields lie")
    except ValueError as error:
        raise Refusal(422, f"this array cannot be a dataset: {error}"[:1000]) from None
    return file.getvalue()


def reply_of(report: sandbox.Report) -> dict[str, Any]:
    usage = {
        "run_seconds": report.seconds,
        "compile_seconds": report.compile_seconds,
        "memory_bytes": report.peak_memory,
    }
    ending = {"error": sandbox.describe_error(report.error)} if report.error else {"result": report.value}
    return ending | {"output": report.output, "warnings": list(report.warnings), "usage": usage}


def _module(worker: Worker, request: CompileRequest) -> sandbox.SandboxModule:
    earlier = cells.Replay(_context(request)) if request.context else None
    return worker.sandbox.compile(
        request.source, filename=request.filename, first_line=request.first_line, earlier=earlier
    )


def _context(request: CompileRequest) -> cells.Context:
    try:
        return cells.Context.of(request.context) if request.context else cells.Context()
    except wire.WireError as error:
        raise Refusal(422, f"context: {error}") from None


def _kernel(module: sandbox.SandboxModule, name: str) -> sandbox.SandboxKernel:
    try:
        return module[name]
    except KeyError:
        raise Refusal(404, f"the source defines no kernel {name[:100]!r}") from None


def _describe(name: str, kernel: Any) -> dict[str, Any]:
    ufunc = {} if kernel.kind == "function" else {"nin": kernel.nin, "signature": kernel.signature}
    return {"name": name, "kind": kernel.kind, "parameters": kernel.parameters, "doc": kernel.__doc__, **ufunc}


def _writable(members: dict[str, Any]) -> sandbox.Writable:
    try:
        return sandbox.writable(members.get("value"))
    except (TypeError, ValueError) as error:
        raise Refusal(422, str(error)) from None
