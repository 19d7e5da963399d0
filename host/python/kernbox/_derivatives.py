"""Derivatives, spelled as in JAX. Each is a kernel whose function calls the library's of the same name."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from kernbox._kernel import FunctionKernel, Kernel, definition_of
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._resolve.objects import library_name

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")
_Function = TypeVar("_Function", bound=Callable[..., Any])

Positions = int | Sequence[int]

# These say how a function is called, or concern its own variables.
_NOT_INHERITED = (
    "cval",
    "identity",
    "locals",
    "neighborhood",
    "signature",
    "sizes",
    "standard_indexing",
    "writable_args",
)


def _in_library(function: _Function) -> _Function:
    vars(function)["_kernbox_entry"] = f"kernbox.{function.__name__}"
    function.__module__ = "kernbox"
    return function


@_in_library
def grad(fun: Callable[_Parameters, Any], argnums: Positions = 0) -> FunctionKernel[_Parameters, Any]:
    """A kernel that gives the gradient of a function whose result is one float.

    Args:
        fun: A plain function, or a kernel, whose options the derivative takes over.
        argnums: The position of the argument to differentiate by, whose form the gradient has. With a tuple of
            positions, the kernel gives a tuple.
    """
    return _derivative(grad, fun, argnums)


@_in_library
def value_and_grad(
    fun: Callable[_Parameters, _Value], argnums: Positions = 0
) -> FunctionKernel[_Parameters, tuple[_Value, Any]]:
    """A kernel that gives the result of a function and its `grad`, from one call of it."""
    return _derivative(value_and_grad, fun, argnums)


@_in_library
def jacobian(fun: Callable[_Parameters, Any], argnums: Positions = 0) -> FunctionKernel[_Parameters, Any]:
    """A kernel that gives the derivative of each result by each input, with the result's axes first."""
    return _derivative(jacobian, fun, argnums)


@_in_library
def hessian(fun: Callable[_Parameters, Any], argnums: Positions = 0) -> FunctionKernel[_Parameters, Any]:
    """A kernel that gives the `jacobian` of a function's `grad`."""
    return _derivative(hessian, fun, argnums)


@_in_library
def jvp(fun: Callable[..., _Value], primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[_Value, Any]:
    """The result of ``fun(*primals)``, and its derivative along a tangent for each argument."""
    result: tuple[_Value, Any] = _product(jvp, fun)(_listed("primals", primals), _listed("tangents", tangents))
    return result


@_in_library
def vjp(fun: Callable[..., _Value], primals: Sequence[Any], cotangent: Any) -> tuple[_Value, tuple[Any, ...]]:
    """The result of ``fun(*primals)``, and for each argument the gradient of its sum with the cotangent as weights."""
    result: tuple[_Value, tuple[Any, ...]] = _product(vjp, fun)(_listed("primals", primals), cotangent)
    return result


@_in_library
def stop_gradient(x: _Value) -> _Value:
    """The same values, which every derivative takes as constants. Arrays and containers are copied."""
    return x if isinstance(x, float | int | complex | np.generic) else copy.deepcopy(x)


def _listed(role: str, given: object) -> tuple[Any, ...]:
    if not isinstance(given, tuple | list):
        raise TypeError(
            f"`{role}` must be a tuple with an item for each argument, as in `(x,)`, not {type(given).__name__}"
        )
    return tuple(given)


def _positions(argnums: Any) -> int | tuple[int, ...]:
    try:
        return tuple(map(operator.index, argnums)) if isinstance(argnums, tuple | list) else operator.index(argnums)
    except TypeError:
        raise TypeError(f"`argnums` must be an integer or a tuple of integers, not {argnums!r}") from None


def _kernel(maker: Any, function: Any, forwarder: Any) -> FunctionKernel[Any, Any]:
    given = definition_of(function).options.given if isinstance(function, Kernel) else {}
    inherited = {name: value for name, value in given.items() if name not in _NOT_INHERITED}
    return FunctionKernel(forwarder, (), Options(maker.__name__, inherited))


def _checked(maker: Any, function: Any) -> Any:
    """What gives the derivative its name."""
    if not callable(function):
        raise TypeError(f"{maker.__name__}() needs a function, not {type(function).__name__}")
    return maker if library_name(function) else functions.innermost(function)


def _derivative(maker: Any, function: Callable[_Parameters, Any], argnums: Any) -> FunctionKernel[_Parameters, Any]:
    named, callee = _checked(maker, function), f"_kernbox_maker(_kernbox_target, {_positions(argnums)})"
    model = (lambda *arguments: None) if named is maker else functions.as_function(function)
    parameters = list(functions.signature_of(model).parameters.values())
    forwarder = functions.passing_on(named, parameters, callee, _kernbox_maker=maker, _kernbox_target=function)
    return _kernel(maker, function, forwarder)


@functools.lru_cache(maxsize=64)
def _product(maker: Any, function: Any) -> FunctionKernel[Any, Any]:
    text = "lambda primals, derivatives: _kernbox_maker(_kernbox_target, primals, derivatives)"
    forwarder = functions.stand_in(_checked(maker, function), text, _kernbox_maker=maker, _kernbox_target=function)
    return _kernel(maker, function, forwarder)
