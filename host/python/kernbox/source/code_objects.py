"""The parts of code objects, and their exact comparison."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from types import CodeType

# The flags for `*args`, `**kwargs`, a generator, a coroutine and an asynchronous generator.
VARIADIC, VARIADIC_KEYWORDS, GENERATOR, ASYNCHRONOUS = 0x4, 0x8, 0x20, 0x80 | 0x200


def constant_key(value: object) -> object:
    """Equal for constants that nothing tells apart: unlike `==`, not for 1 and 1.0 or 0.0 and -0.0, but for NaN."""
    if isinstance(value, float | complex):
        return type(value), struct.pack("dd", value.real, value.imag)
    if isinstance(value, tuple):
        return tuple, *map(constant_key, value)
    if isinstance(value, frozenset):
        return frozenset, frozenset(map(constant_key, value))
    if isinstance(value, slice):
        return slice, constant_key((value.start, value.stop, value.step))
    return type(value), value


def same_interface(left: CodeType, right: CodeType) -> bool:
    """Whether two code objects are the same kind of function, with the same parameters."""
    return _interface(left) == _interface(right)


def parameter_names(code: CodeType) -> tuple[str, ...]:
    variadic = bool(code.co_flags & VARIADIC) + bool(code.co_flags & VARIADIC_KEYWORDS)
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + variadic]


def _interface(code: CodeType) -> object:
    kind = code.co_flags & (VARIADIC | VARIADIC_KEYWORDS | GENERATOR | ASYNCHRONOUS)
    return kind, code.co_posonlyargcount, code.co_argcount, parameter_names(code)


def identical(left: CodeType, right: CodeType) -> bool:
    """Whether two code objects have the same bytes, names and constants, wherever they were written."""
    return _contents(left) == _contents(right)


def _contents(code: CodeType) -> object:
    constants = [_contents(value) if isinstance(value, CodeType) else constant_key(value) for value in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars
    return code.co_code, code.co_exceptiontable, _interface(code), names, constants


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code` and the code objects inside it, outer ones first."""
    found = [code]
    for outer in found:
        yield outer
        found += [value for value in outer.co_consts if isinstance(value, CodeType)]
