"""The kernels of a `Sandbox`. Each module has a memory of its own, into which the arguments are copied."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from kernbox._kernel import Types
from kernbox._pyodide.bridge import lacking
from kernbox._pyodide.functions import Follower
from kernbox._pyodide.kernels import limits_of
from kernbox._pyodide.programs import Call, Program, Rules, Target
from kernbox._pyodide.ufuncs import Ufunc
from kernbox._resolve import functions
from kernbox._running.output import LimitedOutput
from kernbox._ufuncs import BroadcastKernel
from kernbox.sandbox import UFUNC_METHODS, Report, Sandbox, SandboxModule, decoded, note_line

Prepare = Callable[[Target, Rules, Sequence[Any], Mapping[str, Any]], Call]


def _rules(box: Sandbox, timeout: float | None, memory: int | None, without: Iterable[str]) -> Rules:
    """A decorator may lower the sandbox's limits, but not raise them."""
    seconds = min(box.timeout, timeout or box.timeout)
    size = box.memory if memory is None else min(box.memory, memory)
    limits = [None if each == float("inf") else each for each in (seconds, box.compile_timeout)]
    return Rules(True, limits[0], size, limits[1], tuple(without))


class Kernel:
    """A kernel that runs under the rules of a sandbox. Arguments are read-only unless marked with `writable`."""

    def __init__(self, box: Sandbox, rules: Rules, prepare: Prepare, facts: Mapping[str, Any], is_text: bool) -> None:
        self._box, self._rules, self._prepare, self._is_text = box, rules, prepare, is_text
        self.__name__, self.__doc__, self.kind = facts["name"], facts["documentation"], facts["kind"]
        self.parameters, self.signature = [each["name"] for each in facts["parameters"]], facts["layout"]
        self.nin = self.signature.partition("->")[0].count("(") if self.signature else len(self.parameters)
        self._signatures: dict[Types, None] = {}

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._called("__call__", *arguments, **keywords)

    def run(self, /, *arguments: Any, **keywords: Any) -> Report:
        """Call the kernel, and report its result or exception, what it printed, its warnings and what it used."""
        report = Report()
        with LimitedOutput(self._box.output, capture=True) as output:
            try:
                report.value = self._call("__call__", arguments, keywords, report)
            except Exception as error:
                report.error = error
        report.output, report.warnings = output.captured(), [*report.warnings, *output.warnings]
        return report

    @property
    def signatures(self) -> list[Types]:
        """The argument types that have been compiled."""
        return list(self._signatures)

    def __getattr__(self, name: str) -> Any:
        if name in UFUNC_METHODS and self.kind == "ufunc":
            return functools.partial(self._called, name)
        raise AttributeError(f"in Pyodide, a kernel in a sandbox has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<sandboxed {self.kind} {self.__name__}({', '.join(self.parameters)})>"

    def _called(self, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            with LimitedOutput(self._box.output):
                return self._call(method, arguments, keywords, None)
        except Exception as error:
            if self._is_text:
                note_line(error)
            raise

    def _call(self, method: str, arguments: Sequence[Any], keywords: dict[str, Any], report: Report | None) -> Any:
        def run(target: Target, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
            call = self._prepare(target, self._rules, arguments, keywords)
            self._signatures[call.module.arguments] = None
            return call.run(report)

        if self.kind == "function":
            return run(Target(""), arguments, keywords)
        return getattr(Ufunc(self.__name__, self.nin, self.signature, run), method)(*arguments, **keywords)


def _of_text(
    box: Sandbox, text: str, filename: str = "<sandbox>", first_line: int = 1, disabled_passes: Iterable[str] = ()
) -> SandboxModule:
    if not 0 < first_line < 1 << 23:
        raise ValueError(f"`first_line` must be a line number from 1, not {first_line!r}")
    reading, without = _rules(box, None, None, ()), tuple(disabled_passes)
    limits = {"memory": box.memory} | ({"timeout": reading.compile_timeout} if reading.compile_timeout else {})
    program = Program(text, filename, first_line, **limits)

    def kernel(facts: Mapping[str, Any]) -> Any:
        def prepare(target: Target, *rest: Any) -> Call:
            return program.prepare(Target(facts["name"] + target.callee, *target[1:]), *rest)

        return Kernel(box, _rules(box, facts["timeout"], facts["memory"], without), prepare, facts, True)

    return SandboxModule({facts["name"]: kernel(facts) for facts in program.ask({}, reading)[0]["functions"]})


def _of_function(box: Sandbox, function: Any, disabled_passes: Iterable[str] = ()) -> Kernel:
    written = functions.innermost(function)
    functions.remember(written)
    layout, is_ufunc = getattr(function, "signature", None), isinstance(function, BroadcastKernel)
    names = functions.parameter_names(written)[: function.nin if is_ufunc and not layout else None]
    kind = "function" if not is_ufunc else "gufunc" if layout else "ufunc"
    facts = {"name": written.__name__, "documentation": written.__doc__, "kind": kind, "layout": layout}
    facts["parameters"] = [{"name": name} for name in names]
    return Kernel(box, _rules(box, *limits_of(function), disabled_passes), Follower(function).prepare, facts, False)


def compile_in_sandbox(box: Sandbox, source: Any, settings: dict[str, Any]) -> SandboxModule | Kernel:
    if asked := [name for name in ("keep_stages", "portable") if settings.pop(name, False)]:
        raise lacking(f"the setting `{asked[0]}`", "leave it out")
    if isinstance(source, str | bytes):
        return _of_text(box, decoded(source), **settings)
    if not callable(source) or isinstance(source, Kernel):
        raise TypeError(f"a sandbox compiles text, a function or a kernel, not {type(source).__name__}")
    return _of_function(box, source, **settings)
