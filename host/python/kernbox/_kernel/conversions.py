"""Which arguments a declared signature accepts, and how far they are from it."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernbox.types import Array, Container, FunctionType, Instance, Opaque, Optional, Scalar, Text, Tuple, Type, none

REFUSED = float("inf")
# The type that has no values, as of the items of an empty list.
NEVER = Opaque("Never")
_KINDS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def kind_rank(dtype: np.dtype[Any]) -> int:
    """Orders bool, integer, float and complex, with all other dtypes above them."""
    return _KINDS.get(dtype.kind, 4)


def _holds_items(given: Type, wanted: Type) -> bool:
    """The items of a container are never converted. An empty one can have any."""
    return given == NEVER or conversion_cost(given, wanted) == 0


def conversion_cost(given: Type, wanted: Type) -> float:
    """A number is converted within its kind or to a higher one. An array is never converted."""
    match given, wanted:
        case _ if wanted == given:
            return 0
        case Scalar(dtype=source), Scalar(dtype=target) if kind_rank(source) <= kind_rank(target) < 4:
            widening = (kind_rank(target) - kind_rank(source)) * 32 + target.itemsize
            return 0 if source == target else widening if np.can_cast(source, target) else 1000 + widening
        case Array() as array, Array() as declared if array.ndim == declared.ndim:
            return 0 if np.can_cast(array.dtype.dtype, declared.dtype.dtype, "equiv") else REFUSED
        case Tuple(types=items), Tuple(types=declared_items) if len(items) == len(declared_items):
            return sum(map(conversion_cost, items, declared_items))
        case Container(types=items), Container(types=declared_items) if type(given) is type(wanted):
            pairs = zip(items, declared_items, strict=True)
            return 0 if all(_holds_items(*pair) for pair in pairs) else REFUSED
        case Instance() | Opaque(), Instance() if repr(given) == repr(wanted):
            # The compiler compares the classes themselves.
            return 0
        case Opaque(), FunctionType():
            # The compiler checks that it is a function.
            return 0
        case Text(unicode=unicode), Scalar(dtype=target) if target.kind == ("U" if unicode else "S"):
            return 1
        case _, Optional(type=inner):
            return 1 if given == none else 1 + conversion_cost(given, inner)
    return REFUSED
