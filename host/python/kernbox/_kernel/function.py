"""The kernels that `jit` makes."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, ParamSpec, Protocol, Self, TypeVar, overload

import numpy as np

from kernbox._kernel.base import Kernel, Types
from kernbox._kernel.conversions import REFUSED, conversion_cost
from kernbox._kernel.variants import Variants
from kernbox._locks import lazy_attribute
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._typing import Parameters, Result
from kernbox._wording import counted
from kernbox.types import Scalar, Signature, as_signature, bool_, uint64

_Rest = ParamSpec("_Rest")
_Value = TypeVar("_Value")


class FunctionKernel(Kernel, Generic[Parameters, Result]):
    """A function compiled by `jit` or `njit`. It is called as the function is, and in a class it is a method.

    As an annotation it takes the parameters and the result, as `Callable` does: ``FunctionKernel[[int], float]``.
    """

    py_func: Callable[Parameters, Result]
    _indirect: ClassVar[type[IndirectKernel]]
    _arity: int | None
    # The function as it was written, its code and defaults when they were last bound, and what binds them.
    _binding: tuple[FunctionType, object, object, object, Callable[..., tuple[Any, ...]]]

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        function = functions.as_function(original)
        code = function.__code__
        is_simple = not code.co_kwonlyargcount and not code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        kind: Any = cls._indirect if "literally" in code.co_names else cls
        arity = code.co_argcount if is_simple else None
        self: Self = kind._create(original, function, declared, options, arity=arity)
        self._allow_plain_calls()
        return self

    @classmethod
    def _create(cls, *arguments: Any, **keywords: Any) -> Self:
        self = super()._create(*arguments, **keywords)
        self._arity = keywords.get("arity")
        self._binding = functions.innermost(self.py_func), None, None, None, tuple
        return self

    if TYPE_CHECKING:

        def __call__(self, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...

        # Checkers ask this of a static method too, so the name of the first parameter has to tell what is bound.
        @overload
        def __get__(
            self: _ClassMethod[_Rest, _Value], instance: object, owner: Any = None
        ) -> _Bound[_Rest, _Value]: ...
        @overload
        def __get__(self, instance: None, owner: Any = None) -> Self: ...
        @overload
        def __get__(self: _Method[_Rest, _Value], instance: object, owner: Any = None) -> _Bound[_Rest, _Value]: ...
        @overload
        def __get__(self, instance: object, owner: Any = None) -> Self: ...
        def __get__(self, instance: object, owner: Any = None) -> Any: ...

    else:
        __get__ = Kernel._as_method

    def compile(self, signature: object) -> None:
        """Compile for a signature, given as text or as type objects, now instead of at the first call."""
        self._specialize(as_signature(signature).args)

    @property
    def _bind(self) -> Callable[..., tuple[Any, ...]]:
        """Turns a call's arguments into one value for each parameter."""
        written, code, defaults, keywords, bind = self._binding
        # A reloader may have changed the function in place.
        if (
            written.__code__ is not code
            or written.__defaults__ is not defaults
            or (keywords and written.__kwdefaults__ is not keywords)
        ):
            bind = self._make_binder(written)
            self._binding = written, written.__code__, written.__defaults__, written.__kwdefaults__, bind
        return bind

    def _make_binder(self, written: FunctionType) -> Callable[..., tuple[Any, ...]]:
        if self._function is not written:
            # It forwards to that function, and has copies of its defaults.
            fresh = functions.as_function(self.py_func)
            self._function.__defaults__ = fresh.__defaults__
            self._function.__kwdefaults__ = (self._function.__kwdefaults__ or {}) | (fresh.__kwdefaults__ or {})
        bind = functions.binder(self._function)

        def bind_with_extras(*arguments: Any, **keywords: Any) -> tuple[Any, ...]:
            """The dict of `**` comes last, unless it is empty."""
            values = bind(*arguments, **keywords)
            return values if values[-1] else values[:-1]

        return bind_with_extras if self._function.__code__.co_flags & inspect.CO_VARKEYWORDS else bind

    def _convert_argument(self, index: int, value: object, error: BaseException) -> object:
        """A stand-in for an argument that could not be passed. Only an int beyond int64 may have one, if declared."""
        declared = [signature.args[index] for signature in self._declared]
        if isinstance(value, int) and uint64 in declared and 0 <= value < 2**64:
            return np.uint64(value)
        if isinstance(value, int) and any(isinstance(ty, Scalar) and ty.dtype.kind in "fc" for ty in declared):
            return float(value)
        raise self._name_argument(index, error)

    def _declared_signature(self, given: Types) -> Signature | None:
        """The declared signature that needs the mildest conversions."""
        if len(given) == self._arity != len(self._parameters()):
            # A call with as many arguments as the function had parameters is not bound to them.
            message = f"the parameters of `{self.__name__}` have changed since it was decorated"
            raise self._refusal(message, "decorate it again, or reload its module with `importlib.reload`")
        if not self._declared:
            return None
        costs = [sum(map(conversion_cost, given, signature.args)) for signature in self._declared]
        if min(costs) == REFUSED and self._options.follows_numba:
            # Numba casts any real number to any other if it has to.
            as_bools = [bool_ if isinstance(ty, Scalar) and ty.dtype.kind in "iuf" else ty for ty in given]
            costs = [sum(map(conversion_cost, as_bools, signature.args)) for signature in self._declared]
        if min(costs) == REFUSED:
            raise self._refuse_types(given, lambda found, wanted: conversion_cost(found, wanted) < REFUSED)
        return self._declared[costs.index(min(costs))]

    def _signature_of(self, arguments: Types) -> Types:
        declared = self._declared_signature(arguments)
        return declared.args if declared else arguments

    def _arguments_for(self, signature: Types) -> Types:
        if len(signature) != (count := len(self._parameters())):
            raise TypeError(f"`{self.__name__}` has {counted(count, 'parameter')}, not {len(signature)}")
        return signature


if TYPE_CHECKING:

    class _Method(Protocol[Parameters, Result]):
        def __call__(_, /, self: Any, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...

    class _ClassMethod(Protocol[Parameters, Result]):
        def __call__(_, /, cls: Any, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...

    class _Bound(FunctionKernel[Parameters, Result]):
        """A bound method, which has its kernel's attributes."""

        py_func: Callable[..., Result]


class IndirectKernel(FunctionKernel):
    """A kernel that passes a parameter to `literally`, and so is compiled for each value that Python gives it."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call, arguments = super().__call__, self._bind(*args, **kwargs)
        if self._variants.positions:
            call, args, kwargs = *self._variants.choose(arguments), {}
        return call(*args, **kwargs)

    @lazy_attribute
    def _variants(self) -> Variants:
        return Variants(self, self._function, lambda function: FunctionKernel(function, (), self._options))


FunctionKernel._indirect = IndirectKernel
