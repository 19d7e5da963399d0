"""The kinds of work that a worker does. A job takes the worker and the decoded request, and returns the reply."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernbox import sandbox
from kernbox.protocol import signatures, values, wire
from kernbox.protocol.changes import Changes
from kernbox.service.config import Limits
from kernbox.service.refusal import Refusal
from kernbox.service.schema import CallRequest, CompileRequest, InspectRequest

BUILT_IN = {"compile": f"{__name__}:compile_module", "call": f"{__name__}:call", "inspect": f"{__name__}:inspect"}


@dataclass
class Worker:
    """What a job can use."""

    limits: Limits
    scratch: str | None = None
    """The one folder in which files can be used, if there is one."""

    def __post_init__(self) -> None:
        names = ("timeout", "memory", "output", "compile_timeout", "cache")
        self.sandbox = sandbox.Sandbox(**{name: getattr(self.limits, name) for name in names})

    def decode(self, body: bytes | bytearray, media_type: str, borrow: Callable[[str], sandbox.Dataset]) -> Any:
        buffers: list[Any] = []
        tags: dict[str, Callable[[dict[str, Any]], object]] = {
            "buffer": lambda members: buffers.append(members.get("value")),
            "view": lambda members: values.view_of(buffers, members),
            "dataset": lambda members: borrow(wire.member(members, "name", str)),
            "writable": _writable,
        }
        return values.decode(body, media_type, tags)


Job = Callable[[Worker, Any], dict[str, Any]]


def load(names: Mapping[str, str]) -> dict[str, Job]:
    """Imports each `module:function`, and runs each module's `warm_up`, since a confined worker cannot import."""
    sandbox.preload()
    places = {job: name.split(":") for job, name in names.items()}
    modules = {module: importlib.import_module(module) for module, _ in places.values()}
    for module in modules.values():
        if hasattr(module, "warm_up"):
            module.warm_up(Worker(Limits(timeout=60.0, compile_timeout=60.0)))
    return {job: getattr(modules[module], function) for job, (module, function) in places.items()}


def warm_up(worker: Worker) -> None:
    source = "import numpy as np\ndef f(n):\n    return np.sqrt(np.arange(n) + 1.0).sum()"
    worker.sandbox.compile(source)["f"](3)


def compile_module(worker: Worker, request: object) -> dict[str, Any]:
    module = _module(worker, CompileRequest.model_validate(request))
    return {"kernels": [_describe(name, module[name]) for name in module]}


def call(worker: Worker, request: object, function: str = "") -> dict[str, Any]:
    checked = CallRequest.model_validate(request)
    name, dot, method = function.partition(".")
    called = kernel = _kernel(_module(worker, checked), name)
    if dot:
        if kernel.kind == "function" or method not in sandbox.UFUNC_METHODS:
            raise Refusal(404, f"the kernel {name[:100]!r} has no method {method[:100]!r}")
        called = getattr(kernel, method)
    changes = Changes([*checked.arguments, *checked.keywords.values()])
    with np.errstate(**checked.errstate):  # type: ignore[arg-type]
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


def reply_of(report: sandbox.Report) -> dict[str, Any]:
    usage = {
        "run_seconds": report.seconds,
        "compile_seconds": report.compile_seconds,
        "memory_bytes": report.peak_memory,
    }
    ending = {"error": sandbox.describe_error(report.error)} if report.error else {"result": report.value}
    return ending | {"output": report.output, "warnings": list(report.warnings), "usage": usage}


def _module(worker: Worker, request: CompileRequest) -> sandbox.SandboxModule:
    return worker.sandbox.compile(request.source, filename=request.filename, first_line=request.first_line)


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
