"""What a worker does for the page. The replies are described in playground/src/answers.ts."""

from __future__ import annotations

import copy
import dataclasses
import functools
import json
import math
import time
from typing import Any

import numpy as np
from pydantic import BaseModel

from kernbox import _native, sandbox
from kernbox.errors import CompileError
from kernbox.playground import bits
from kernbox.playground.arguments import Argument, Evaluator
from kernbox.playground.values import shown
from kernbox.service.tasks import Worker

Json = dict[str, Any]

FILENAME = "kernel.py"
# A quick kernel is called again for this long, and the best time is given.
TIMING_SECONDS = 0.15
MAX_CALLS = 50
MAX_WARNINGS = 20

_evaluator = functools.lru_cache(maxsize=1)(Evaluator)


class Request(BaseModel):
    source: str
    function: str
    arguments: list[Argument]


class EngineRequest(BaseModel):
    request: bytes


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

    def evaluate(self) -> None:
        for argument in filter(lambda argument: argument.is_given, self.request.arguments):
            try:
                value = _evaluator(self.worker.sandbox).value(argument, self.request.source)
            except Exception as error:
                raise Problem(error, argument.name) from None
            self.values[argument.name] = value

    def bound(self, kernel: sandbox.SandboxKernel, values: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Arguments are positional up to the first that is left out or cannot be. The kernel may change any."""
        names = [name for name, one in kernel.__signature__.parameters.items() if one.kind <= one.POSITIONAL_OR_KEYWORD]
        count = next((at for at, name in enumerate(names) if name not in values), len(names))
        marked = {name: sandbox.writable(value) if _can_change(value) else value for name, value in values.items()}
        return [marked.pop(name) for name in names[:count]], marked


def _can_change(value: object) -> bool:
    return isinstance(value, np.ndarray | list | dict | set | tuple)


def engine(worker: Worker, request: object) -> Json:
    """The page's worker asks this where it has no engine of its own."""
    asked, seconds = EngineRequest.model_validate(request).request, worker.limits.compile_timeout
    try:
        return {"value": _native.ask_engine(asked, seconds, worker.scratch is not None)}
    except CompileError as error:
        return Problem(error).reply


def limits(worker: Worker, _request: object) -> Json:
    return {"value": {name: getattr(worker.limits, name) for name in ("timeout", "memory", "output")}}


def run(worker: Worker, request: object) -> Json:
    call = Call(worker, Request.model_validate(request))
    try:
        return _run(call)
    except Exception as error:
        problem = error if isinstance(error, Problem) else Problem(error)
        # The text is read before any argument is evaluated.
        problem.reply["problem"]["ofCall"] = bool(call.values) and not problem.is_about_a_name
        return problem.reply


def _run(call: Call) -> Json:
    began = time.perf_counter()
    kernel = call.kernel()
    reading = time.perf_counter() - began
    call.evaluate()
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
        "fingerprint": bits.digest(None, call.values),
        "seconds": {
            "run": best,
            "compile": reading + report.compile_seconds,
            "without_simd": None if scalar_report.error else scalar_best,
        },
    }
    # The compiler's warnings, which end in a hint, are under the source already.
    warnings = [{"title": "Warning", "message": text} for text in report.warnings if "\nhint: " not in text]
    return {"value": outcome, "output": report.output, "warnings": warnings[:MAX_WARNINGS]}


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
    run(worker, request)
    element = {"type": {"kind": "scalar", "dtype": "float64"}}
    asked = {"source": source, "function": "f", "arguments": [element], "analysis": True, "module": "polling"}
    engine(worker, {"request": json.dumps(asked).encode()})
    shown(np.zeros(1, "M8[s]"))
