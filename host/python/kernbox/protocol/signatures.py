"""Argument types as values that a message can hold: each is a list of its kind and its parts.

Their text would not do, since a signature cannot spell a read-only array or one of Python's own numbers.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from kernbox import types
from kernbox.protocol.dtypes import can_travel
from kernbox.protocol.wire import WireError

# Deeper types are sent as their text, so that a message stays within its own limit.
_MAX_DEPTH = 12
_CONTAINERS: dict[str, type[types.Container]] = {"list": types.ListType, "dict": types.DictType, "set": types.Set}


def describe(signature: Iterable[types.Type], depth: int = 0) -> list[Any]:
    return [_describe(ty, depth) for ty in signature]


def rebuild(described: Iterable[Any]) -> tuple[types.Type, ...]:
    """A type that cannot be declared, such as that of a named tuple, comes back with only its name."""
    return tuple(map(_rebuild, described))


def _describe(ty: types.Type, depth: int) -> list[Any]:
    match ty:
        case types.Scalar() if can_travel(ty.dtype):
            return ["scalar", ty.dtype, ty.python]
        case types.Array() if can_travel(ty.dtype.dtype):
            return ["array", ty.dtype.dtype, ty.ndim, ty.layout, ty.readonly]
        case types.Text():
            return ["text", ty.unicode]
        case types.NoneType():
            return ["none"]
        case types.Optional() if depth < _MAX_DEPTH:
            return ["optional", _describe(ty.type, depth + 1)]
        case types.Tuple() if depth < _MAX_DEPTH:
            return ["tuple", *describe(ty.types, depth + 1)]
        case types.Container() if depth < _MAX_DEPTH:
            return [ty.class_name, *describe(ty.types, depth + 1)]
    return ["other", repr(ty)]


def _rebuild(described: Any) -> types.Type:
    match described:
        case ["scalar", np.dtype() as dtype, bool(python)] if not python or dtype.char in "?ldD":
            return types.Scalar(dtype, python)
        case ["array", np.dtype() as dtype, int(rank), str(layout), bool(readonly)]:
            return types.Array(types.Scalar(dtype), rank, layout, readonly)
        case ["text", bool(unicode)]:
            return types.Text(unicode)
        case ["none"]:
            return types.none
        case ["optional", inner]:
            return types.Optional(_rebuild(inner))
        case ["tuple", *items]:
            return types.Tuple(rebuild(items))
        case ["list" | "set" as kind, _] | ["dict" as kind, _, _]:
            return _CONTAINERS[kind](*rebuild(described[1:]))
        case ["other", str(name)]:
            return types.Opaque(name)
    raise WireError("a type is a list of its kind and its parts")
