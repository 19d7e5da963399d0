"""`callback`, the one way for a kernel to call Python. `objmode` is a spelling of it."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

import numpy as np

from kernbox import types
from kernbox._typing import Parameters, Result
from kernbox._values.lending import Parts, lend

_Parameters = ParamSpec("_Parameters")
_Value = TypeVar("_Value")

CLASS = "kernbox.callback"
_PYTHONS = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_ACCEPTED = {
    "b": (bool, np.bool_),
    "i": numbers.Integral,
    "u": numbers.Integral,
    "f": numbers.Real,
    "c": numbers.Complex,
}


def _as_result_type(returns: object) -> types.Type:
    if isinstance(returns, type) and returns in _PYTHONS:
        return types.Scalar(_PYTHONS[returns], python=True)
    if returns is None or returns is str or returns is bytes:
        return types.none if returns is None else types.Text(returns is str)
    if isinstance(returns, str):
        return _as_result_type(*types.as_signature(f"({returns},)").args)
    match ty := returns if isinstance(returns, tuple) else types.as_type(returns):
        case tuple() | types.Tuple():
            return types.Tuple(map(_as_result_type, ty))
        case types.Optional():
            return types.Optional(_as_result_type(ty.type))
        case types.Array():
            # Only running tells whether it can be written.
            return ty.copy(readonly=True)
        case types.Text() | types.NoneType():
            return ty
        case types.Scalar() if ty.dtype.kind in "biufcmM" and ty.dtype.isnative:
            return ty
    raise TypeError(f"a callback cannot return {ty}; declare a number, a time, text, an array, or a tuple of them")


def _converted(value: Any, ty: types.Type) -> Any:
    """A number may become one of a higher kind. An array is never converted."""
    match ty:
        case types.NoneType():
            return None
        case types.Optional():
            return None if value is None else _converted(value, ty.type)
        case types.Tuple() if isinstance(value, tuple) and len(value) == len(ty):
            return tuple(map(_converted, value, ty))
        case types.Text(unicode=unicode) if isinstance(value, str if unicode else bytes):
            return str.__str__(value) if isinstance(value, str) else bytes.__bytes__(value)
        case types.Scalar(dtype=dtype) if dtype.kind in "mM":
            if type(value) is dtype.type and np.can_cast(value.dtype, dtype):
                return value.astype(dtype)
        case types.Scalar(dtype=dtype) if isinstance(value, (np.bool_, _ACCEPTED[dtype.kind])):  # type: ignore[arg-type]
            number = dtype.type(int(value) if dtype.kind in "iu" else value)
            return number.item() if ty.python else number
        case types.Array() if type(value) is np.ndarray and (value.dtype, value.ndim) == (ty.dtype.dtype, ty.ndim):
            if ty.layout == "A" or value.flags["F" if ty.layout == "F" else "C"]:
                return value
    found = (
        f"an array of {value.dtype} with shape {value.shape} and strides {value.strides}"
        if type(value) is np.ndarray
        else type(value).__name__
    )
    raise TypeError(f"a callback is declared to return {str(ty).replace(' (read-only)', '')}, and returned {found}")


class Callback(Generic[Parameters, Result]):
    """What `callback` returns. Python can call it too, and gets the result that a kernel would."""

    def __init__(self, function: Callable[Parameters, Any], returns: object = None) -> None:
        if not callable(function):
            raise TypeError(f"a callback needs something to call, not {type(function).__name__}")
        self.function, self.returns = function, _as_result_type(returns)

    def __call__(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        result: Result = _converted(self.function(*arguments, **keywords), self.returns)
        return result

    def __repr__(self) -> str:
        return f"<callback of {self.function!r}>"


@overload
def callback(function: Callable[_Parameters, Any], returns: None = None) -> Callback[_Parameters, None]: ...
@overload
def callback(function: Callable[_Parameters, Any], returns: type[_Value]) -> Callback[_Parameters, _Value]: ...
@overload
def callback(function: Callable[_Parameters, Any], returns: object) -> Callback[_Parameters, Any]: ...
def callback(function: Callable[..., Any], returns: object = None) -> Callback:
    """Let a kernel call any Python callable. Arrays are shared with it, and its exceptions pass through the kernel.

    Make it outside the kernel, which reads it as a global or gets it as an argument.

    Args:
        function: What to call.
        returns: The type of its result, such as ``bool`` or ``"float64[:]"``. Without it the result is dropped.
    """
    return Callback(function, returns)


def parts_of_callback(value: Callback) -> Parts:
    """The function is not part of the type, so another one needs no compiling."""
    return CLASS, {"_handle": lend(np.empty(1, np.uint8), value), "_result": types.Tuple([value.returns])}


class ObjectMode:
    """`with objmode(name=type, ...):` in a kernel runs its block in Python, and gives the kernel those variables."""

    def __init__(self, results: dict[str, object]) -> None:
        self.results = results

    def __call__(self, /, **results: object) -> ObjectMode:
        return ObjectMode(results)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


objmode = ObjectMode({})
