"""The kernels of a sandbox."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import operator
from collections.abc import Iterable, Mapping
from typing import Any, Generic, Protocol, cast

from kernbox import _native
from kernbox._kernel import (
    FunctionKernel,
    Inspectable,
    Kernel,
    Types,
    definition_of,
    drop_specializations,
    overloads_for,
    specializations_of,
)
from kernbox._kernel.inspection import Overload
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._running.output import LimitedOutput, is_capturing
from kernbox._typing import Parameters, Result
from kernbox.sandbox._errors import note_line
from kernbox.types import Signature, as_signature, none

# For each kernel. One that is called with more combinations of types than this compiles them again.
MAX_SPECIALIZATIONS = 64


def read_signature(value: object) -> Signature:
    """Like `as_signature`, for text that is not trusted."""
    return (
        _native.read_signature(value.encode(errors="replace").decode())
        if isinstance(value, str)
        else as_signature(value)
    )


@dataclasses.dataclass
class Report:
    """How a call went, as a kernel's ``run`` returns it.

    Attributes:
        value: The result, or None if there is an error.
        error: The exception, if the call raised one.
        output: What the kernel printed.
        warnings: The text of each warning.
        seconds: The time of the call, with the copies in and out.
        compile_seconds: The time spent compiling for it.
        peak_memory: The most bytes that it held, with the copies of the arguments.
    """

    value: Any = None
    error: Exception | None = None
    output: str = ""
    warnings: list[str] = dataclasses.field(default_factory=list)
    seconds: float = 0.0
    compile_seconds: float = 0.0
    peak_memory: int = 0


class Box(Protocol):
    """What a kernel needs of its sandbox."""

    timeout: float
    compile_timeout: float
    memory: int
    output: int
    cache: int

    def _trim(self) -> None: ...


class Rules:
    """What the kernels of one text share. Without an `outline` they are functions of this process."""

    def __init__(self, box: Box, disabled_passes: Iterable[str], keep_stages: bool, portable: bool) -> None:
        self.box = box
        self.compile_timeout = box.compile_timeout
        self.keep_stages = keep_stages
        self.portable = portable
        self.disabled_passes = list(disabled_passes)
        self.outline: _native.Outline | None = None
        # All that the outline knows by address.
        self.kept: list[object] = []
        self.classes: list[type] = []
        self.constant_bytes = 0
        self.code_bytes = 0

    def options(self, given: Mapping[str, Any]) -> Options:
        """Options whose names have been checked, under the sandbox's limits, which they may lower but not raise."""
        options = Options("jit", {**given, "_settings": {"disabled_passes": self.disabled_passes}}, given)
        options.timeout = min(self.box.timeout, options.timeout or self.box.timeout)
        options.memory = min(self.box.memory, self.box.memory if options.memory is None else options.memory)
        options.cache, options.rules = False, self
        return options

    def declare(self, kernel: Kernel) -> None:
        self.kept.append(kernel)
        if self.outline:
            self.outline.declare(kernel)

    def count_code(self, size: int) -> None:
        self.code_bytes += size
        if self.code_bytes > self.box.cache:
            for kernel in self.kept:
                if isinstance(kernel, Kernel):
                    drop_specializations(kernel)
            self.code_bytes = size
        self.box._trim()


class Entry(FunctionKernel):
    """The function that a call in a sandbox starts in. Its arguments come bound."""

    # An undecorated function takes the options of the kernel that calls it.
    is_decorated = True

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("this kernel can be called only through its sandbox")

    def _describe(self) -> functions.Description:
        described = super()._describe()
        return described if self.is_decorated else described._replace(options=None)

    def _warn(self, text: str, place: tuple[Any, ...] | None) -> None:
        if not is_capturing():
            super()._warn(text, place)

    def _count_code(self, size: int) -> None:
        if len(self._specializations()) >= MAX_SPECIALIZATIONS:
            self._drop_specializations()
        self._options.rules.count_code(size)


class SandboxKernel(Inspectable, Generic[Parameters, Result]):
    """A kernel that runs under the rules of a sandbox. Arguments are read-only unless marked with `writable`."""

    kind = "function"

    def __init__(self, definition: Kernel, signature: inspect.Signature, rules: Rules) -> None:
        functools.update_wrapper(self, definition, updated=())
        del vars(self)["__wrapped__"]
        self.__signature__ = signature
        self.parameters = list(signature.parameters)
        self._definition = definition
        self._rules = rules
        self._signed: tuple[object, ...] = (None, None, None)
        is_simple = all(each.kind <= each.POSITIONAL_OR_KEYWORD for each in signature.parameters.values())
        self._arity = len(self.parameters) if is_simple else None

    def __call__(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            with LimitedOutput(self._rules.box.output):
                return cast(Result, self._call(arguments, keywords, None))
        except Exception as error:
            if self._rules.outline:
                note_line(error)
            raise

    def run(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Report:
        """Call the kernel, and report its result or exception, what it printed, its warnings and what it used."""
        return self._reported(Report(), arguments, keywords)

    def _reported(self, report: Report, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Report:
        with LimitedOutput(self._rules.box.output, capture=True) as output:
            try:
                report.value = self._call(arguments, keywords, report)
            except Exception as error:
                report.error = error
        report.output, report.warnings = output.captured(), [*report.warnings, *output.warnings]
        return report

    def prepare(self, /, *arguments: Any, **keywords: Any) -> _native.Specialization:
        """Compile the code that a call with these arguments would run."""
        return _native.prepare_in_sandbox(*self._entry_for(arguments, keywords))

    def prepare_for(self, signature: object) -> _native.Specialization:
        """Compile for a signature, or its text. It may leave out last parameters whose default is None."""
        return Overload(self._definition, self._completed(signature), None).compiled

    def build(self, signature: object) -> _native.Build:
        """Compile a kernel of a text for export, given a signature or its text."""
        if self._rules.outline is None:
            raise TypeError("only a kernel that a sandbox has compiled from text can be exported")
        return _native.Build(self._rules.outline, self._definition, read_signature(signature).args)

    @property
    def source(self) -> str:
        """The text that is compiled."""
        return self._definition.source

    @property
    def source_file(self) -> str:
        return self._definition.source_file

    @property
    def signatures(self) -> list[Types]:
        """The argument types that have been compiled."""
        return [compiled.arguments for compiled in specializations_of(self._definition)]

    def __repr__(self) -> str:
        return f"<sandboxed {self.kind} {self.__name__}{self.__signature__}>"

    def _chosen(self, signature: object) -> list[Overload]:
        return overloads_for(self._definition, None if signature is None else self._completed(signature))

    def _completed(self, signature: object) -> Types:
        given = read_signature(signature).args
        omitted = list(self.__signature__.parameters.values())[len(given) :]
        return (*given, *[none] * len(omitted)) if all(each.default is None for each in omitted) else given

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any], report: Report | None) -> Any:
        return _native.call_in_sandbox(*self._entry_for(arguments, keywords), report)

    def _follow_signature(self) -> None:
        """A reloader may have changed a function of this process in place."""
        function = definition_of(self._definition).function
        now = function.__code__, function.__defaults__, function.__kwdefaults__
        if any(map(operator.is_not, now, self._signed)):
            self.__signature__, self._signed = functions.signature_of(function), now

    def _entry_for(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Kernel, tuple[Any, ...]]:
        """The function that a call starts in, and one value for each of its parameters."""
        if keywords or len(arguments) != self._arity:
            if not self._rules.outline:
                self._follow_signature()
            try:
                bound = self.__signature__.bind(*arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{self.__name__}(): {error}") from None
            bound.apply_defaults()
            arguments = tuple(bound.arguments.values())
        return self._definition, arguments
