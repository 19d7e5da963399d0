"""Makes kernels of what the compiler reads in a text, and runs the constants that it asks for."""

from __future__ import annotations

import functools
import inspect
import random
from collections.abc import Callable, Generator, Hashable, Sequence
from typing import Any, Protocol

import numpy as np

from kernbox import _native
from kernbox._kernel import Kernel, drop_specializations
from kernbox._resolve import scipy_loops
from kernbox._running.output import LimitedOutput
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.errors import CompileError
from kernbox.sandbox._classes import Outline, stand_in
from kernbox.sandbox._kernels import Entry, Rules, SandboxKernel
from kernbox.sandbox._stubs import Parameter, stub
from kernbox.sandbox._ufuncs import sandboxed
from kernbox.source import Source
from kernbox.types import Signature

_KINDS: dict[str, type[Kernel]] = {"function": Entry, "ufunc": UfuncKernel, "gufunc": GufuncKernel}

_SourceFields = tuple[str, str, int, str]
# The name of each, the name of its kind, and a list of its default if it has one.
_Parameters = Sequence[tuple[str, str, list[Any]]]


# One of:
#   ("read", filename, first line, text)
#   ("read unless data", ...): likewise for one assignment, unless a kernel could compute and return its value
#   ("constant", name, value), ("variable", name, value): the second lets a call change the value
#   ("alias", name, other): binds the name to what the other is bound to, or unbinds it if that is nothing
Step = tuple[Any, ...]
# Each name that a step has bound, with the full name of its value if that is a module or one of the library's.
Bound = list[tuple[str, str | None]]
# The names under which the library finds the global streams of random numbers.
STREAMS = ("numpy.random.mtrand._rand", "random._inst")


class Earlier(Protocol):
    """What the top level has before a text is read, as a notebook's earlier cells have left it."""

    size: int

    @property
    def key(self) -> Hashable: ...

    def steps(self, classes: list[type]) -> Generator[Step, Bound, None]:
        """`classes` gains each class as it is made."""

    def computed(self, compute: Callable[[], Any]) -> Any:
        """The value of the next expression that needs a kernel, such as a default."""


def decoded(text: str | bytes) -> str:
    try:
        return (text if isinstance(text, bytes) else text.encode()).decode()
    except UnicodeError as error:
        raise CompileError(f"this text is not valid UTF-8 ({error})", "save it as UTF-8", "syntax") from None


def load(
    text: str, filename: str, first_line: int, rules: Rules, earlier: Earlier | None = None
) -> tuple[dict[str, SandboxKernel], dict[str, type]]:
    """The kernels and the classes of a text by name."""
    given: dict[str, Any] = {"numpy.__version__": np.__version__}
    if ("scipy" in text or earlier) and hasattr(scipy_loops, "FIRST_LOOPS"):
        given[f"{scipy_loops.__name__}.FIRST_LOOPS"] = scipy_loops.FIRST_LOOPS
    if "random" in text or earlier:
        # These only stand for the global streams. Each call gets new ones.
        given |= dict(zip(STREAMS, (np.random.mtrand._rand, vars(random)["_inst"])))
    rules.outline, loader = _native.Outline(given), _Loader(rules, earlier)
    with LimitedOutput(rules.box.output, capture=True):
        definitions, rules.constant_bytes = rules.outline.read(
            (filename, first_line, text), rules.box.memory, rules.compile_timeout, loader
        )
    rules.constant_bytes += earlier.size if earlier else 0
    classes = {name: each for name, each in definitions.items() if isinstance(each, type)}
    return {name: loader.kernels[id(each)] for name, each in definitions.items() if name not in classes}, classes


class _Loader:
    """The native reader calls its methods."""

    def __init__(self, rules: Rules, earlier: Earlier | None) -> None:
        self.rules, self._earlier = rules, earlier
        self._steps: Generator[Step, Bound, None] | None = None
        # What users call, by the address of its definition.
        self.kernels: dict[int, SandboxKernel] = {}

    def next_step(self, bound: Bound) -> Step | None:
        if self._earlier is None:
            return None
        try:
            if self._steps:
                return self._steps.send(bound)
            self._steps = self._earlier.steps(self.rules.classes)
            return next(self._steps)
        except StopIteration:
            return None

    def function(self, source: _SourceFields, declared: _Parameters, documentation: str | None) -> Kernel:
        parameters = _parameters(declared)
        entry = Entry(stub(Source(*source), parameters, documentation), (), self.rules.options({}))
        entry.is_decorated = False
        return self._register(entry, parameters)

    def decorated(
        self,
        written: Kernel,
        forwarder: _SourceFields | None,
        declared: _Parameters,
        kind: str,
        signatures: list[Signature],
        options: dict[str, Any],
    ) -> Kernel:
        parameters = _parameters(declared)
        function = stub(Source(*forwarder), parameters, written.__doc__) if forwarder else written.py_func
        options["sizes"] = self.kernels.get(id(options["sizes"]))
        definition = _KINDS[kind](function, tuple(signatures), self.rules.options(options))
        definition.py_func = written.py_func
        return self._register(definition, parameters)

    def stand_in(self, *parts: Any) -> type:
        self.rules.classes.append(stand_in(Outline(*parts), self.kernels, self.rules))
        return self.rules.classes[-1]

    def compute(self, source: _SourceFields, seconds: float) -> Any:
        compute = functools.partial(self._compute, source, seconds)
        return self._earlier.computed(compute) if self._earlier else compute()

    def _compute(self, source: _SourceFields, seconds: float) -> Any:
        entry = Entry(stub(Source(*source), []), (), self.rules.options({"timeout": seconds}))
        self.rules.declare(entry)
        try:
            return _native.call_in_sandbox(entry, (), None)
        finally:
            drop_specializations(entry)
            self.rules.code_bytes = 0

    def _register(self, definition: Kernel, parameters: list[Parameter]) -> Kernel:
        self.rules.kept.append(definition)
        self.kernels[id(definition)] = sandboxed(definition, inspect.Signature(parameters), self.rules)
        return definition


def _parameters(declared: _Parameters) -> list[Parameter]:
    return [
        Parameter(name, getattr(Parameter, kind), default=default[0] if default else Parameter.empty)
        for name, kind, default in declared
    ]
