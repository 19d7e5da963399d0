"""Teaches kernels a function, method or attribute, with an implementation that is chosen from the arguments' types."""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar, Unpack

from kernbox import _native
from kernbox._decorators import jit
from kernbox._kernel import join_autoreload
from kernbox._options import JitOptions, Options
from kernbox._overloads import FUNCTIONS, MEMBERS, Chooser, Member, Overloads
from kernbox._resolve import functions, objects
from kernbox.errors import CompileError
from kernbox.types import Instance, Type

__all__ = ["is_jitted", "overload", "overload_attribute", "overload_method", "register_jitable"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def overload(
    function: object, jit_options: Mapping[str, Any] | None = None, **settings: Any
) -> Callable[[_Function], _Function]:
    """Decorate a chooser for the calls of `function` in kernels. Python's own calls of it do not change.

    The chooser runs while compiling. It gets the types of the arguments, and returns the function to compile or None.
    Choosers are tried in the order of their definition; kernbox's own implementation, if any, comes last.

    The implementation has the options in `jit_options`, or else its caller's. `prefer_literal=True` offers known
    integers and strings as `types.Literal` first, and not second. `inline`, `strict` and `target` change nothing.
    """
    if not callable(function):
        raise TypeError(f"overload() takes the function to overload, not {function!r}")
    name = objects.library_name(function)
    new = Overloads(function, name or getattr(function, "__name__", repr(function)), (lambda: None) if name else None)
    add = _adding(lambda: FUNCTIONS.setdefault(name or id(function), new), jit_options, **settings)
    if not (name and name.startswith("operator.")):
        return add

    def add_as_operator(chooser: _Function) -> _Function:
        add(chooser)
        _add_operator(function)
        return chooser

    return add_as_operator


def overload_method(owner: type | Type, name: str, **settings: Any) -> Callable[[_Function], _Function]:
    """Like `overload`, for a method of a type or of a class of types, such as `types.Array`."""
    return _adding(lambda: _member(owner, name, is_attribute=False).overloads, **settings)


def overload_attribute(owner: type | Type, name: str, **settings: Any) -> Callable[[_Function], _Function]:
    """Like `overload_method`, for an attribute that can be read."""
    return _adding(lambda: _member(owner, name, is_attribute=True).overloads, **settings)


@typing.overload
def register_jitable(function: _Function, /, **options: Unpack[JitOptions]) -> _Function: ...
@typing.overload
def register_jitable(function: None = None, /, **options: Unpack[JitOptions]) -> Callable[[_Function], _Function]: ...
def register_jitable(function: Any = None, /, **options: Any) -> Any:
    """Leave a function as it is for Python, and give it options for when a kernel calls it.

    A kernel can call any plain function, which then has its caller's options.
    """
    checked = Options("register_jitable", options)

    def register(function: _Function) -> _Function:
        if options:
            functions.OPTIONS[function] = checked
        return function

    return register if function is None else register(function)


def is_jitted(function: object) -> bool:
    """Whether a function is a kernel."""
    return isinstance(function, _native.Dispatcher)


def _add_operator(function: Any) -> None:
    """Make the operator's symbol call the overloaded function, where an operand is of one of the user's classes."""
    stem, overloads = function.__name__.rstrip("_"), FUNCTIONS[f"operator.{function.__name__}"]

    def choose(*operands: Type) -> object:
        found = overloads.choose([(None, operand, None) for operand in operands])
        return found or _decline

    def choose_reflected(right: Type, left: Type) -> object:
        found: Any = choose(left, right)
        return lambda right, left: found(left, right)

    _member(Instance, f"__{stem}__", False).overloads.choosers = (Chooser(choose, _ask, False),)
    _member(Instance, f"__r{stem}__", False).overloads.choosers = (Chooser(choose_reflected, _ask, False),)


def _ask(chooser: Any, positional: list[Type], named: dict[str, Type], **options: Any) -> object:
    try:
        functions.signature_of(chooser).bind(*positional, **named)
    except TypeError as error:
        raise CompileError(str(error)) from None
    found = chooser(*positional, **named)
    if found is not None and not isinstance(found, FunctionType | _native.Dispatcher):
        raise CompileError(f"it returned {found!r}, which is neither a function nor None")
    return jit(**options)(found) if options and isinstance(found, FunctionType) else found


def _decline(*operands: object) -> object:
    return NotImplemented


def _member(owners: type | Type, name: str, is_attribute: bool) -> Member:
    members = MEMBERS.setdefault(name, [])
    known = [member for member in members if member.owners == owners and member.is_attribute == is_attribute]
    if not known:
        members.append(Member(owners, name, is_attribute))
    return known[0] if known else members[-1]


def _adding(
    find: Callable[[], Overloads],
    jit_options: Mapping[str, Any] | None = None,
    *,
    prefer_literal: bool = False,
    inline: object = None,
    strict: bool = True,
    target: str = "cpu",
    **options: Any,
) -> Callable[[_Function], _Function]:
    options |= jit_options or {}
    Options("overload", options)
    join_autoreload()

    def add(function: _Function) -> _Function:
        if target in ("cpu", "generic"):
            find().add(Chooser(function, functools.partial(_ask, **options), prefer_literal))
        return function

    return add
