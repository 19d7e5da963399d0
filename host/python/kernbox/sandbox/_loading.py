"""Interprets the top level of a text: its imports, constants, functions and decorators."""

from __future__ import annotations

import dataclasses
import inspect
import random
import time
from types import ModuleType
from typing import Any

import numpy as np

from kernbox import _native
from kernbox._kernel import Kernel, check_lengths, definition_of, drop_specializations
from kernbox._resolve.functions import FORWARDER_FILE
from kernbox._running.output import LimitedOutput
from kernbox._running.tracebacks import locations_of
from kernbox._stencils import OPTIONS as STENCIL_OPTIONS
from kernbox._ufuncs import UfuncKernel
from kernbox._unavailable import Unavailable
from kernbox._wording import counted
from kernbox.errors import CompileError, MemoryLimitExceeded, TimeLimitExceeded
from kernbox.sandbox import _annotations, _decorators, _modules, _stencils
from kernbox.sandbox._evaluation import Evaluator, offer
from kernbox.sandbox._kernels import Entry, Rules, SandboxKernel
from kernbox.sandbox._modules import Decorator, Namespace
from kernbox.sandbox._stubs import FORWARDER_LINE, Parameter, stub
from kernbox.sandbox._terms import Term
from kernbox.sandbox._text import MAX_SOURCE_BYTES
from kernbox.sandbox._ufuncs import sandboxed
from kernbox.source import Source
from kernbox.types import Signature

# A decorator makes one more.
MAX_FUNCTIONS = 4000
MAX_PARAMETERS = 255
_FUNCTION_BYTES = 4096


def load(text: str, filename: str, first_line: int, rules: Rules) -> dict[str, SandboxKernel]:
    """The kernels of a text by name."""
    deadline = time.monotonic() + rules.compile_timeout
    rules.outline, statements = _native.Outline.read(text, filename, first_line, rules.compile_timeout)
    rules.constant_bytes = len(text)
    loader = _Loader(rules.outline, filename, rules, deadline)
    if "random" in text:
        # These only stand for the global streams. Each call gets new ones.
        rules.outline.define(None, "numpy.random.mtrand._rand", np.random.mtrand._rand)
        rules.outline.define(None, "random._inst", vars(random)["_inst"])
    with LimitedOutput(rules.box.output, capture=True):
        for statement in statements:
            loader.charge(statement, 0)
            loader.execute(statement)
    return {name: loader.kernels[id(value)] for name, value in loader.names.items() if isinstance(value, Kernel)}


class _Loader(Evaluator):
    def __init__(self, outline: _native.Outline, filename: str, rules: Rules, deadline: float) -> None:
        super().__init__(outline, {})
        self.filename, self.rules, self.deadline = filename, rules, deadline
        # What users call, by the address of its definition.
        self.kernels: dict[int, SandboxKernel] = {}
        self.entered: set[str] = set()

    def execute(self, statement: Term) -> None:
        if statement.kind == "import":
            self._import(statement, *statement.parts)
        elif statement.kind == "assign":
            value = self.value(statement.parts[1])
            for target in statement.parts[0]:
                self._assign(target, value)
        else:
            function, decorators = statement.parts
            applied = [(each, self.value(each)) for each in decorators]
            kernel = self._function(function)
            for term, decorator in reversed(applied):
                kernel = self._decorate(term, decorator, kernel)
            self._define(statement, function.parts[0], kernel)

    def value(self, term: Term) -> Any:
        return self._function(term) if term.kind == "function" else super().value(term)

    def compute(self, term: Term) -> Any:
        line, text = self.outline.excerpt(term.span)
        try:
            return self._run(term, line, text)
        except CompileError as error:
            # Only now, since a kernel can use some of them, as it does `int | float` in `isinstance`.
            if error.code != "limit" and (alias := _annotations.alias_in(text, self.names)):
                return alias
            raise

    def _run(self, term: Term, line: int, text: str) -> Any:
        self.charge(term, _FUNCTION_BYTES + 2 * len(text))
        source = Source("<module>", self.filename, line - 1, f"lambda: (\n{text}\n)")
        remaining = max(self.deadline - time.monotonic(), 0.001)
        entry = Entry(stub(source, []), (), self.rules.options({"timeout": remaining}))
        self.rules.declare(entry)
        try:
            return self.weighed(term, _native.call_in_sandbox(entry, (), None))
        except Exception as error:
            if isinstance(error, CompileError) and locations_of(error):
                raise
            message = f"computing this raised {type(error).__name__}: {str(error)[:1000]}"
            is_limit = isinstance(error, TimeLimitExceeded | MemoryLimitExceeded)
            self.refuse(term.span, message, "correct it, or compute it inside a function", is_limit=is_limit)
        finally:
            drop_specializations(entry)
            self.rules.code_bytes = 0

    def call(self, term: Term, maker: Any) -> Any:
        if isinstance(maker, _annotations.ForAnnotations):
            return maker
        self._require_available(term, maker)
        if not isinstance(maker, Decorator):
            return super().call(term, maker)
        arguments = [self.value(each) for each in term.parts[1]]
        options = {**maker.options, **{name: self.value(each) for name, each in term.parts[2]}}
        if len(arguments) == 1 and isinstance(arguments[0], Kernel):
            return self._decorate(term, dataclasses.replace(maker, options=options), arguments[0])
        return Decorator(maker.name, tuple(arguments), options)

    def charge(self, term: Term, size: int) -> None:
        self.rules.constant_bytes += size
        box, hint = self.rules.box, "pass large values as arguments, or make them inside a function"
        if self.rules.constant_bytes > box.memory + MAX_SOURCE_BYTES:
            self.refuse(term.span, f"this text's constants exceed the limit of {box.memory} bytes", hint, is_limit=True)
        if time.monotonic() > self.deadline:
            self.refuse(
                term.span, f"reading this text exceeds the limit of {box.compile_timeout} s", hint, is_limit=True
            )

    def _require_available(self, term: Term, value: object) -> None:
        if isinstance(value, Unavailable):
            refusal = value.refusal()
            self.refuse(term.span, refusal.message, refusal.hint)

    def _define(self, term: Term, name: str, value: Any) -> None:
        self.names[name] = value
        self._enter(term, None, name, value)

    def _enter(self, term: Term, owner: object, name: str, value: Any) -> None:
        # The compiler's table has a copy of these under each name.
        if isinstance(value, tuple | str | bytes):
            self.weighed(term, value)
        self.rules.kept.append(value)
        self.outline.define(owner, name, value)
        if isinstance(value, Namespace) and value.name not in self.entered:
            self.entered.add(value.name)
            for inner, member in value.members.items():
                self._enter(term, value, inner, member)

    def _assign(self, target: Term, value: Any) -> None:
        if target.kind == "name":
            return self._define(target, target.parts[0], value)
        try:
            items = list(value) if len(value) == len(target.parts) else None
        except TypeError:
            items = None
        if items is None:
            message = f"the value does not have {counted(len(target.parts), 'item')}"
            self.refuse(target.span, message, "give one name for each")
        for inner, item in zip(target.parts, items, strict=True):
            self._assign(inner, item)

    def _import(self, term: Term, path: str, member: str | None, name: str | None) -> None:
        if (bound := _annotations.imported(path, member, name)) is not None:
            for each, value in bound.items():
                self._define(term, each, value)
            return
        module = _modules.find_module(path)
        if module is None:
            self.refuse(term.span, f"text in a sandbox cannot import `{path}`", "it has math, cmath, numpy and kernbox")
        if member is None:
            top = path.partition(".")[0]
            self._define(term, name or top, module if name else _modules.find_module(top))
        elif member == "*":
            for each in _modules.member_names(module):
                if not isinstance(module, ModuleType) or each in getattr(module, "__all__", [each]):
                    self._define(term, each, _modules.member(module, each))
        elif _modules.has_member(module, member):
            self._define(term, name or member, _modules.member(module, member))
        else:
            self.refuse(term.span, f"`{path}.{member}` is not available in a sandbox", offer(member, module))

    def _function(self, term: Term) -> Kernel:
        name, declared, documentation = term.parts
        if len(declared) > MAX_PARAMETERS:
            self.refuse(
                term.span, f"this exceeds the limit of {MAX_PARAMETERS} parameters", "pass an array", is_limit=True
            )
        defaults = [Parameter.empty if default is None else self.value(default) for _, _, default in declared]
        try:
            kinds = [(name, getattr(Parameter, kind)) for name, kind, _ in declared]
            signature = inspect.Signature(
                [Parameter(*each, default=value) for each, value in zip(kinds, defaults, strict=True)]
            )
        except ValueError as error:
            self.refuse(term.span, str(error), "rename the parameter")
        line, text = self.outline.excerpt(term.span)
        self.charge(term, _FUNCTION_BYTES + 2 * len(text))
        function = stub(Source(name, self.filename, line, text), list(signature.parameters.values()), documentation)
        entry = Entry(function, (), self.rules.options({}))
        entry.is_decorated = False
        return self._register(term, entry, signature)

    def _register(self, term: Term, definition: Kernel, signature: inspect.Signature) -> Kernel:
        if len(self.kernels) == MAX_FUNCTIONS:
            self.refuse(
                term.span, f"this exceeds the limit of {MAX_FUNCTIONS} functions", "split the text", is_limit=True
            )
        self.rules.declare(definition)
        for parameter in signature.parameters.values():
            if parameter.default is not Parameter.empty:
                self._enter(term, definition, parameter.name, parameter.default)
        self.kernels[id(definition)] = sandboxed(definition, signature, self.rules)
        return definition

    def _decorate(self, term: Term, decorator: object, kernel: Kernel) -> Kernel:
        self._require_available(term, decorator)
        if not isinstance(decorator, Decorator):
            self.refuse(
                term.span,
                "this cannot be a decorator in a sandbox",
                "use `njit`, `vectorize`, `guvectorize` or `stencil`",
            )
        try:
            if decorator.name == "stencil":
                return self._stencil(term, decorator, kernel)
            definition = self._decorated(decorator, kernel)
            return self._register(term, definition, self.kernels[id(kernel)].__signature__)
        except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
            message, hint = getattr(error, "message", str(error)), getattr(error, "hint", "correct the decorator")
            self.refuse(term.span, message[:1000], hint)

    def _stencil(self, term: Term, decorator: Decorator, kernel: Kernel) -> Kernel:
        if [each for each in decorator.arguments if not isinstance(each, str) or each != "constant"]:
            raise ValueError("the only mode of a stencil is 'constant'; pad the array with `np.pad`")
        given = _decorators.checked_options(decorator, STENCIL_OPTIONS)
        signature = self.kernels[id(kernel)].__signature__
        target = f"_kernbox_target_{len(self.kernels)}"
        text = _stencils.forwarder(kernel.source, signature, given, target)
        self.charge(term, _FUNCTION_BYTES + len(kernel.source) + 2 * len(text))
        self._enter(term, None, target, (kernel, given.get("cval")))
        parameters = [*signature.parameters.values(), Parameter("out", Parameter.KEYWORD_ONLY, default=None)]
        function = stub(Source(kernel.__name__, FORWARDER_FILE, FORWARDER_LINE, text), parameters, kernel.__doc__)
        entry = Entry(function, (), self.rules.options(given))
        entry.py_func = kernel.py_func
        return self._register(term, entry, inspect.Signature(parameters))

    def _decorated(self, decorator: Decorator, kernel: Kernel) -> Kernel:
        kind, signatures, given = _decorators.interpret(decorator)
        if isinstance(sizes := given.get("sizes"), Kernel):
            given["sizes"] = self.kernels[id(sizes)]
        function = self._without_defaults(kernel, signatures) if kind is UfuncKernel else definition_of(kernel).function
        definition = kind(function, signatures, self.rules.options(given))
        definition.py_func = kernel.py_func
        check_lengths(definition)
        return definition

    def _without_defaults(self, kernel: Kernel, signatures: tuple[Signature, ...]) -> Any:
        """A ufunc's inputs are the parameters that have no default, or those that its signatures cover."""
        parameters = list(self.kernels[id(kernel)].__signature__.parameters.values())
        count = len(signatures[0].args) if signatures else sum(each.default is each.empty for each in parameters)
        if not 0 < count < len(parameters) or any(each.kind == each.VAR_POSITIONAL for each in parameters):
            return definition_of(kernel).function
        target, names = f"_kernbox_target_{len(self.kernels)}", ", ".join(each.name for each in parameters[:count])
        self.outline.define(None, target, kernel)
        source = Source(kernel.__name__, FORWARDER_FILE, FORWARDER_LINE, f"lambda {names}: {target}({names})")
        return stub(source, parameters[:count], kernel.__doc__)
