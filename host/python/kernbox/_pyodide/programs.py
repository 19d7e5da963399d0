"""A text in the engine, with the modules that have been compiled of it, and their calls."""

from __future__ import annotations

import builtins
import importlib
import json
import keyword
import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kernbox import errors
from kernbox._pyodide import generators, print_options
from kernbox._pyodide.bridge import LISTENERS, bridge, foreign_interface
from kernbox._pyodide.descriptions import type_of
from kernbox._pyodide.passing import Passing, generator_type
from kernbox._pyodide.results import Results
from kernbox._resolve import objects
from kernbox._running import warning
from kernbox._running.float_errors import checked_modes
from kernbox._running.output import print_values
from kernbox._running.tracebacks import Location, with_frames
from kernbox.errors import CompileError, KernelError, KernelWarning
from kernbox.sandbox import MAX_SPECIALIZATIONS, STREAMS, Report, Writable

_STREAM_TYPES = dict(zip(STREAMS, map(generator_type, ("numpy.random.RandomState", "random.Random"))))
_RELEASES = {
    "python": sys.version_info.minor,
    "numpy": int(np.__version__.split(".")[1]),
    "numpy_version": np.__version__,
}


class Rules(NamedTuple):
    is_sandboxed: bool = False
    timeout: float | None = None
    memory: int | None = None
    compile_timeout: float | None = None
    without: tuple[str, ...] = ()


class Target(NamedTuple):
    """What a call starts in. It is an expression in the text's scope, or for a whole ufunc the name of that."""

    callee: str
    is_ufunc: bool = False
    # Keywords that are written out, since they decide types.
    spelled: str = ""


def _stream(name: str) -> Any:
    module, _, member = name.rpartition(".")
    return getattr(importlib.import_module(module), member)


class Module:
    """What has been compiled for one target and one set of types."""

    was_cached = False

    def __init__(self, program: Program, request: dict[str, Any], rules: Rules) -> None:
        self._program, self._request, self._rules = program, request, rules
        polls = rules.timeout is not None or rules.memory is not None
        reply, self._answer = program.ask(request | {"module": "polling" if polls else "plain"}, rules)
        self.call = self._answer.call
        self.used = [request["given"][position]["name"] for position in reply["used"]]
        self.arguments = tuple(type_of(argument["type"]) for argument in request["arguments"])
        self.compares_arrays = reply["has_no_twin_arrays"]
        self.result = type_of(reply["result"])
        self.warnings = [program.refusal(problem) for problem in reply["warnings"]]

    @property
    def wasm(self) -> bytes:
        return bytes(self._answer.module.to_bytes())

    @property
    def remarks(self) -> list[tuple[Location, str]]:
        return [
            (self._program.location(each), each["text"]) for each in self._view(analysis=True)["analysis"]["remarks"]
        ]

    @property
    def variables(self) -> list[tuple[Location, str, str]]:
        found = self._view(analysis=True)["analysis"]["variables"]
        return [(self._program.location(each), each["name"], each["text"]) for each in found]

    def stages(self) -> list[tuple[str, str]]:
        return [(stage["name"], stage["text"]) for stage in self._view(detail="ir")["detail"]]

    def wat(self) -> str:
        return str(self._view(detail="wat")["detail"]["text"])

    def clif(self) -> str:
        raise CompileError("in Pyodide the browser makes the machine code, and does not show it", "use `inspect_wat`")

    assembly = clif

    def _view(self, **wanted: object) -> dict[str, Any]:
        return self._program.ask(self._request | wanted, self._rules)[0]


class Program:
    def __init__(self, source: str, filename: str, first_line: int = 1, **limits: object) -> None:
        self.filename, self._lines, self._first_line = filename, source.split("\n"), first_line
        self._text = bridge().newText(
            source, json.dumps({"filename": filename, "first_line": first_line, **limits, **_RELEASES})
        )
        self.modules: dict[object, Module] = {}

    def ask(self, request: dict[str, Any], rules: Rules) -> tuple[dict[str, Any], Any]:
        given = {name: value for name, value in rules._asdict().items() if value is not None}
        answer = bridge().ask(self._text, json.dumps({"request": request, "rules": given}))
        if problem := (reply := json.loads(answer.reply)).get("problem"):
            if not rules.is_sandboxed and (problem.get("stage") == "exporting" or "sandbox" in problem["message"]):
                problem["message"] += "; in Pyodide every kernel has this limit"
            raise self.refusal(problem)
        return reply, answer

    def location(self, place: Mapping[str, Any]) -> Location:
        index = place["line"] - self._first_line
        text = self._lines[index] if 0 <= index < len(self._lines) else ""
        column, width = place.get("column", 1), place.get("width", len(text))
        return Location(self.filename, place.get("function", "<kernel>"), place["line"], column, width, text)

    def refusal(self, problem: Mapping[str, Any]) -> CompileError:
        trace = [self.location(problem)] if problem.get("line") else []
        message, hint, code = problem["message"], problem.get("hint", ""), problem.get("code", "unsupported")
        shown = "".join(f'\n  File "{it.filename}", line {it.line}\n    {it.line_text.strip()}' for it in trace)
        place = (trace[0].filename, trace[0].line, trace[0].column) if trace else None
        error = CompileError(message, hint, code, place, message + shown + (hint and f"\nhint: {hint}"), trace)
        vars(error)["_met_undefined_name"] = code == "undefined-name"
        return error

    def prepare(
        self,
        target: Target,
        rules: Rules,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any] = {},
        globals_: Mapping[str, Any] = {},
        check: Callable[[tuple[Any, ...]], object] | None = None,
    ) -> Call:
        """Compiles if need be, after a `check` of the types. Only the globals that the module uses are passed."""
        passing, values = Passing(rules.is_sandboxed), (*arguments, *keywords.values())
        parts = [passing.part(value) for value in values]
        given = {name: Passing(rules.is_sandboxed).part(value)[0] for name, value in globals_.items()}
        modes = checked_modes()
        key = target, rules, *[ty for ty, _ in parts], tuple(keywords), tuple(given.items()), tuple(modes.items())
        started = 0.0
        if (module := self.modules.get(key)) is None:
            started, described = time.perf_counter(), [json.loads(ty) for ty, _ in parts]
            if check:
                check(tuple(map(type_of, described)))
            given |= {} if rules.is_sandboxed else _STREAM_TYPES
            request = _entry(target, described, list(keywords)) | {"errstate": modes, "without": rules.without}
            request["given"] = [{"name": name, "type": json.loads(ty)} for name, ty in given.items()]
            if len(self.modules) >= MAX_SPECIALIZATIONS:
                del self.modules[next(iter(self.modules))]
            module = self.modules[key] = Module(self, request, rules)
        data = [data for _, data in parts]
        for name in module.used:
            ty, held = passing.part(globals_[name] if name in globals_ else _stream(name))
            if ty != _STREAM_TYPES.get(name, ty):
                raise CompileError(
                    "in Pyodide, the global stream of random numbers must be MT19937", "pass a generator"
                )
            data.append(held)
        if module.compares_arrays and passing.has_twin_arrays():
            message = "this kernel uses `is` on arrays, and cannot tell two views of the same elements apart"
            raise CompileError(message, "pass the same object twice, or pass the answer of `is`")
        fixed = [at for at in range(len(data)) if at >= len(values) or type(values[at]) is not Writable]
        seconds = started and time.perf_counter() - started
        return Call(self, module, passing, [data, fixed if rules.is_sandboxed else []], seconds)


def _entry(target: Target, described: list[Any], keywords: list[str]) -> dict[str, Any]:
    if wrong := [name for name in keywords if not name.isidentifier() or keyword.iskeyword(name)]:
        raise TypeError(f"a kernel cannot take the keyword {wrong[0]!r}")
    names = [None] * (len(described) - len(keywords)) + [*keywords]
    if target.is_ufunc:
        return {
            "function": target.callee,
            "arguments": [{"name": name, "type": ty} for name, ty in zip(names, described)],
        }
    # As a callee, a function has its arguments bound, and cast to its signature.
    parameters = [f"_kernbox_{at}" for at in range(len(described))]
    passed = "".join(f"{name}={own}, " if name else f"{own}, " for name, own in zip(names, parameters))
    text = f"lambda {', '.join(parameters)}: {target.callee}({passed}{target.spelled})"
    return {"lambda": text, "arguments": [{"type": ty} for ty in described]}


def _written(failures: list[BaseException], described: str) -> object:
    try:
        return print_options.texts_of(described)
    except BaseException as failure:
        failures.append(failure)
        return False


class Call(NamedTuple):
    program: Program
    module: Module
    passing: Passing
    data: list[Any]
    compile_seconds: float

    def run(self, report: Report | None = None) -> Any:
        __tracebackhide__ = True
        for caution in self.module.warnings:
            if report is None:
                warnings.warn_explicit(str(caution), KernelWarning, caution.filename or "", caution.line or 0)
            else:
                report.warnings.append(str(caution))
        self.module.warnings = []
        failures: list[BaseException] = []
        started = time.perf_counter()
        LISTENERS.append((lambda *parts: self._tell(failures, *parts), lambda value: _written(failures, value)))
        try:
            changes, value, error, peak = self.module.call(foreign_interface().to_js(self.data)).to_py()
        finally:
            LISTENERS.pop()
        results = Results(self.passing)
        for number, items in changes:
            results.refill(number, items)
        if error is None or not self.passing.is_sandboxed:
            for generator, words in self.passing.generators:
                generators.restore(generator, words)
        if report is not None:
            report.seconds, report.compile_seconds = time.perf_counter() - started, self.compile_seconds
            report.peak_memory = peak
        if failures:
            raise failures[0]
        if error is not None:
            facts, details = json.loads(error[0]), error[1] and list(map(results.value, error[1]))
            frames = facts.get("frames") or ([{"line": facts["line"]}] if facts.get("line") else [])
            # No variable has the exception, since its frames refer to this one.
            raise with_frames(self._exception(facts, details), map(self.program.location, frames))
        return results.value(value)

    def _tell(self, failures: list[BaseException], text: str, category: str | None = None, line: int = 0) -> bool:
        try:
            if category is None:
                print_values((text,), "", "", False)
                return False
            owner = next((each for each in (builtins, np.exceptions, errors) if hasattr(each, category)), None)
            cls = getattr(owner, category, None)
            cls = cls if isinstance(cls, type) and issubclass(cls, Warning) else UserWarning
            if warning.warn(text, cls, 1, [self.program.location({"line": line})] if line else [], ()):
                raise cls(text)
        except BaseException as failure:
            failures.append(failure)
        return bool(failures)

    def _exception(self, facts: dict[str, Any], arguments: list[Any] | None) -> BaseException:
        name, message = facts["name"], facts["message"]
        if not facts["is_raised"]:
            return KernelError(f"the kernel could not be called: {message}")
        lineage = [objects.library_member(each) for each in facts.get("lineage", ())]
        cls: Any = lineage[0] if lineage else getattr(errors, name, None) or getattr(builtins, name, KernelError)
        if cls.__name__ != name:
            cls = type(name, (cls,), {"__module__": "sandbox"})
        try:
            error: BaseException = cls(*([message] if arguments is None else arguments))
        except TypeError:
            # `UnicodeDecodeError` and a few others take particular arguments, and their bases do not.
            error = cls.__mro__[1](message)
        if self.passing.is_sandboxed and not isinstance(error, Exception):
            error = KernelError(f"the kernel raised {error!r}")
        return error
