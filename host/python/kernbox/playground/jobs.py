"""What a worker does for the page. The replies are described in playground/src/server/api.ts."""

from __future__ import annotations

import copy
import dataclasses
import functools
import hashlib
import math
import pickle
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from kernbox import _native, sandbox
from kernbox.export import Export
from kernbox.playground import bits
from kernbox.playground.arguments import Argument, Evaluator
from kernbox.playground.values import passed_whole, shown
from kernbox.sandbox import FORWARDER_LINE
from kernbox.service.tasks import Worker

Json = dict[str, Any]

FILENAME = "kernel.py"
# A quick kernel is called again for this long, and the best time is given.
TIMING_SECONDS = 0.15
MAX_CALLS = 50

_evaluator = functools.lru_cache(maxsize=1)(Evaluator)


class Request(BaseModel):
    source: str
    function: str
    arguments: list[Argument]
    detail: Literal["ir", "graph", "wat", "clif", "asm"] | None = None


class Problem(Exception):
    """Ends a job with something for the visitor to mend."""

    def __init__(self, error: Exception, argument: str | None = None, output: str = "") -> None:
        described = sandbox.describe_error(error)
        problem = {"title": type(error).__name__, "message": described.get("summary", described["message"])}
        problem |= {"hint": described.get("hint"), "argument": argument}
        # An argument's expression has lines of its own, which are not the source's.
        frames = [frame for frame in described["frames"] if frame["filename"] == FILENAME]
        if frames:
            problem |= {key: frames[-1][key] for key in ("line", "column", "width")}
        elif described.get("filename") == FILENAME:
            problem |= {key: described[key] for key in ("line", "column")}
        self.is_about_a_name = described.get("code") == "undefined-name" or isinstance(error, NameError)
        self.reply: Json = {"problem": problem, "output": output}


@dataclasses.dataclass
class Call:
    """A request with its arguments evaluated."""

    worker: Worker
    request: Request
    values: dict[str, Any] = dataclasses.field(default_factory=dict)

    def kernel(self, timeout: float = math.inf, **settings: Any) -> sandbox.SandboxKernel:
        """From a sandbox of its own, since a cache would make the time to compile look like nothing.

        It is portable, so that the server runs the module that the page shows and runs.
        """
        limits = self.worker.limits
        box = sandbox.Sandbox(
            min(timeout, limits.timeout), limits.memory, output=limits.output, compile_timeout=limits.compile_timeout
        )
        module = box.compile(self.request.source, filename=FILENAME, portable=True, **settings)
        if self.request.function not in module:
            raise NameError("there is no function to call; write one with `def`")
        return module[self.request.function]

    def evaluate(self, only_types: bool) -> None:
        for argument in filter(lambda argument: argument.is_given, self.request.arguments):
            try:
                value = _evaluator(self.worker.sandbox).value(argument, self.request.source, only_types)
            except Exception as error:
                raise Problem(error, argument.name) from None
            self.values[argument.name] = value

    def bound(self, kernel: sandbox.SandboxKernel, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Arguments are positional up to the first that is left out or cannot be. The kernel may change any."""
        names = [name for name, one in kernel.__signature__.parameters.items() if one.kind <= one.POSITIONAL_OR_KEYWORD]
        count = next((at for at, name in enumerate(names) if name not in values), len(names))
        marked = {name: sandbox.writable(value) if _can_change(value) else value for name, value in values.items()}
        return [marked.pop(name) for name in names[:count]], marked

    def fingerprint(self) -> str:
        """Tells the page whether two runs had the same arguments, which random ones may not."""
        return hashlib.sha256(pickle.dumps(self.values)).hexdigest()


def _can_change(value: object) -> bool:
    return isinstance(value, np.ndarray | list | dict | set | tuple)


def _job(work: Callable[[Call], Json]) -> Callable[[Worker, object], Json]:
    @functools.wraps(work)
    def job(worker: Worker, request: object) -> Json:
        call = Call(worker, Request.model_validate(request))
        try:
            return work(call)
        except Exception as error:
            problem = error if isinstance(error, Problem) else Problem(error)
            # The text is read before any argument is evaluated.
            problem.reply["problem"]["ofCall"] = bool(call.values) and not problem.is_about_a_name
            return problem.reply

    return job


def _compile(call: Call, only_types: bool) -> tuple[_native.Specialization, Export, dict[str, Any], float]:
    """The compiled kernel, its export, the values that it would be passed and the seconds that compiling took."""
    began = time.perf_counter()
    kernel = call.kernel(keep_stages=True)
    seconds = time.perf_counter() - began
    call.evaluate(only_types)
    began = time.perf_counter()
    compiled, passed = kernel.prepare_export(*call.bound(kernel, call.values))
    return compiled, Export(kernel, call.request.function, compiled), passed, seconds + time.perf_counter() - began


@_job
def analyse(call: Call) -> Json:
    compiled, exported, passed, seconds = _compile(call, only_types=True)
    views, detail = _native.Views(compiled), call.request.detail
    # The loop around a ufunc's function has no line of its own, so it is shown at the `def`.
    heading = re.compile(rf"def\s+{re.escape(call.request.function)}\b")
    lines = enumerate(call.request.source.split("\n"), 1)
    def_line = max((number for number, text in lines if heading.match(text)), default=1)

    def placed(line: int) -> int:
        return line if line < FORWARDER_LINE else def_line

    analysis = {
        "arguments": [{"name": name, "text": text} for name, text in zip(passed, exported.type_names, strict=True)],
        "result": views.result(),
        "variables": [
            {"name": name, "text": ty, "line": line, "column": column, "width": width}
            for (filename, _, line, column, width, _), name, ty in compiled.variables
            if filename == FILENAME
        ],
        "expressions": [
            {"text": ty, "line": line, "column": column, "end": list(end)}
            for (line, column), end, ty in views.expressions()
            if line < FORWARDER_LINE
        ],
        "remarks": [{"line": placed(place[2]), "text": text} for place, text in compiled.remarks],
        "cautions": [
            {"title": "Warning", "message": message, "hint": hint, "line": line, "column": column, "width": width}
            for message, hint, (line, column), width in [*views.warnings(), *_unsure_reads(views)]
            if line < FORWARDER_LINE
        ],
        "obstacles": exported.obstacles(),
        "wasm_bytes": len(compiled.wasm),
        "seconds": seconds,
        "details": {detail: _detail(views, detail, call.worker, placed)} if detail else {},
    }
    return {"value": analysis}


def _unsure_reads(views: _native.Views) -> Iterator[tuple[str, str, tuple[int, int], int]]:
    """Only the page warns of these, as an editor would. They are good Python until the variable lacks a value."""
    for position, name in sorted(views.unsure_reads()):
        hint = "give it one on every path that leads here"
        yield f"`{name}` may have no value here, and the call would then fail", hint, position, len(name)


def _detail(views: _native.Views, name: str, worker: Worker, placed: Callable[[int], int]) -> object:
    def place(listing: Json) -> Json:
        return listing | {"lines": list(map(placed, listing["lines"]))}

    if name == "ir":
        return [{"name": stage, **place(listing)} for stage, listing in views.stages()]
    if name == "graph":
        graph = views.graph()
        return graph | {"blocks": list(map(place, graph["blocks"]))}
    if name == "clif" and worker.scratch is None:
        return {
            "text": ";; Cranelift gives its IR only as files, and this server's workers can have none.",
            "lines": [0],
        }
    return place(getattr(views, name)())


@_job
def export(call: Call) -> Json:
    _, exported, passed, _ = _compile(call, only_types=False)
    if obstacles := exported.obstacles():
        return {"problem": {"title": "Cannot run in a browser", "hint": "use Run instead", **obstacles[0]}}
    plain = {name: value.value if isinstance(value, sandbox.Writable) else value for name, value in passed.items()}
    arguments = [
        {"name": name, "value": passed_whole(value), "watched": name in call.values} for name, value in plain.items()
    ]
    limits = {
        "timeout": call.worker.limits.timeout,
        "memory": call.worker.limits.memory,
        "output": call.worker.limits.output,
    }
    return {"value": {"wasm": exported.wasm(), "arguments": arguments, "fingerprint": call.fingerprint(), **limits}}


@_job
def run(call: Call) -> Json:
    began = time.perf_counter()
    kernel = call.kernel()
    reading = time.perf_counter() - began
    call.evaluate(only_types=False)
    report, after, best = _timed(call, kernel)
    if report.error:
        raise Problem(report.error, output=report.output)
    # The run without SIMD gets what is left of the time limit.
    left = max(call.worker.limits.timeout - best, TIMING_SECONDS)
    scalar_report, _, scalar_best = _timed(call, call.kernel(left, disabled_passes=["vectorise"]))
    before = call.values
    changed = {name: one for name, one in after.items() if _can_change(one) and not bits.is_same(one, before[name])}
    outcome = {
        "result": shown(report.value),
        "changed": [{"name": name, "value": shown(value)} for name, value in changed.items()],
        "digest": bits.digest(report.value, changed),
        "fingerprint": call.fingerprint(),
        "seconds": {
            "run": best,
            "compile": reading + report.compile_seconds,
            "without_simd": None if scalar_report.error else scalar_best,
        },
    }
    return {"value": outcome, "output": report.output}


def _timed(call: Call, kernel: sandbox.SandboxKernel) -> tuple[sandbox.Report, dict[str, Any], float]:
    """The report of the first call, the arguments after it, and the best time."""

    def once() -> tuple[sandbox.Report, dict[str, Any]]:
        values = copy.deepcopy(call.values)
        arguments, keywords = call.bound(kernel, values)
        return kernel.run(*arguments, **keywords), values

    first, after = once()
    best, end = first.seconds, time.perf_counter() + TIMING_SECONDS - first.seconds
    for _ in range(MAX_CALLS - 1):
        if first.error or time.perf_counter() + best > end:
            break
        report, _ = once()
        best = best if report.error else min(best, report.seconds)
    return first, after, best


def warm_up(worker: Worker) -> None:
    """Loads what would otherwise be loaded on first use, when a worker can open no files."""
    source = "import numpy as np\nimport kernbox as kb\n@kb.vectorize\ndef f(x):\n    return np.exp(x)"
    request = {"source": source, "function": "f", "arguments": [{"name": "x", "expression": "np.linspace(0, 1, 9)"}]}
    for job in (analyse, run, export):
        job(worker, request)
    export(worker, {"source": "def f():\n    return {0.5: str(0.5)}", "function": "f", "arguments": []})
    shown(np.zeros(1, "M8[s]"))
