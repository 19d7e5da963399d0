"""What the extension's dispatcher does for the kernels of the decorators."""

from __future__ import annotations

import functools
import inspect
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kernbox._kernel import CFunc, Kernel, Types, definition_of
from kernbox._locks import lazy_attribute
from kernbox._pyodide.bridge import lacking
from kernbox._pyodide.descriptions import example_of
from kernbox._pyodide.functions import Follower
from kernbox._pyodide.programs import Call, Module, Rules, Target
from kernbox._pyodide.ufuncs import Ufunc
from kernbox._resolve import functions
from kernbox._ufuncs import BroadcastKernel, element_dtypes
from kernbox.types import Array, Scalar

_PLAIN = Target("")


class _Following:
    _options: Any

    @lazy_attribute
    def _follower(self) -> Follower:
        return Follower(self)

    @lazy_attribute
    def _limits(self) -> Rules:
        options = self._options
        return Rules(timeout=options.timeout, memory=options.memory, without=tuple(options.disabled_passes))

    def _compiled_modules(self) -> list[Module]:
        return [module for program in self._follower.programs for module in program.modules.values()]

    def _forget_programs(self) -> None:
        self._follower.forget()

    def _stages(self, module: Module) -> list[tuple[str, str]]:
        return module.stages()

    def _is_outdated(self, inferences: list[Any]) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        kind: Any = type(self).__bases__[1]
        rebuild, (version, _, *arguments), *rest = kind.__reduce__(self)
        return rebuild, (version, kind, *arguments), *rest


class _Function(_Following):
    _function: Any
    _bind: Any
    _declared: Any
    _declared_signature: Any

    def _dispatch(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        code = self._function.__code__
        if keywords or len(arguments) != code.co_argcount or code.co_kwonlyargcount:
            # Python binds them, and so reports misuse and has the defaults of the moment.
            bound = self._bind(*arguments, **keywords)
            if not code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
                names = code.co_varnames[code.co_argcount : len(bound)]
                arguments, keywords = bound[: code.co_argcount], dict(zip(names, bound[code.co_argcount :]))
        return self._prepare(arguments, keywords).run()

    def _prepare(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Call:
        check = self._declared_signature if self._declared else None
        return self._follower.prepare(_PLAIN, self._limits, arguments, keywords, check)

    def _specialize(self, given: Types) -> Module:
        signature = functions.signature_of(self._function)
        bound = inspect.BoundArguments(signature, OrderedDict(zip(signature.parameters, map(example_of, given))))
        return self._prepare(bound.args, bound.kwargs).module

    def _infer(self, given: Types) -> Module:
        return self._specialize(given)


class _Broadcasting(_Following):
    __name__: str
    _call: Any
    _declared: Any
    _rank: Any
    nin: int
    signature: str | None

    # These are kernels that speed NumPy's calls of short loops.
    _short_loops = None

    def _dispatch(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._call(*arguments, **keywords)

    def _variant(self, *key: object) -> Ufunc:
        def run(target: Target, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
            return self._follower.prepare(target, self._limits, arguments, keywords).run()

        if vars(self).get("cores") and (lost := getattr(self, "_lost_result", None)):
            raise self._refusal(*lost.split("\nhint: "))  # type: ignore[attr-defined]
        return Ufunc(self.__name__, self.nin, self.signature, run)

    @property
    def ufunc(self) -> Any:
        raise lacking("real `numpy.ufunc` objects", "call the kernel itself, which has a ufunc's methods")

    @property
    def types(self) -> list[str]:
        if not self._declared:
            raise lacking("the `types` of a ufunc without signatures", "use `signatures`")
        return list(super().types)  # type: ignore[misc]

    def _arguments_for(self, signature: Types) -> Types:
        return signature

    def _signature_of(self, arguments: Types) -> Types:
        dtypes = element_dtypes([ty for ty in arguments[: self.nin] if isinstance(ty, Array | Scalar)])
        ranks = [self._rank(at) for at in range(len(dtypes))]
        return tuple(Array(ty, rank, "A") if rank else ty for ty, rank in zip(map(Scalar, dtypes), ranks))

    def _specialize(self, given: Types) -> Module:
        dtypes = element_dtypes(given if self.signature else given[: self.nin])
        operands = [np.zeros((2,) * (1 + self._rank(at)), dtype) for at, dtype in enumerate(dtypes)]
        return self._follower.prepare(Target("", is_ufunc=True), self._limits, operands).module

    def _infer(self, given: Types) -> Module:
        """For one element, so that the result is the function's own."""
        if self.signature:
            return self._specialize(given)
        elements = [np.zeros((), dtype)[()] for dtype in element_dtypes(given[: self.nin])]
        return self._follower.prepare(_PLAIN, self._limits, elements).module

    def _writable(self) -> list[int]:
        return []

    def _remarks(self, compiled: Module) -> list[str]:
        return []


@functools.cache
def adapted(kind: type) -> type:
    """The subclass of a kind of kernel that works here."""
    if issubclass(kind, CFunc):
        raise lacking("`cfunc`", "use `njit`, and call it from Python")
    if issubclass(kind, _Following) or not issubclass(kind, Kernel):
        return kind
    way = _Broadcasting if issubclass(kind, BroadcastKernel) else _Function
    return type(kind.__name__, (way, kind), {"__module__": kind.__module__, "__doc__": kind.__doc__})


def limits_of(function: Any) -> tuple[float | None, int | None]:
    options = definition_of(function).options if isinstance(function, Kernel) else None
    return (options.timeout, options.memory) if options else (None, None)
