"""The operands, keywords and results of a ufunc's call. Only type checkers import this."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

class Foreign(Protocol):
    """An object of a library such as pandas, which decides the class of the result."""

    @property
    def __array_ufunc__(self) -> object: ...

Array = NDArray[Any]
Element = complex | str | bytes | np.generic
# Beside an array, these leave the result an array.
Plain = Array | Element | Sequence[Any]
Operand = ArrayLike | Foreign

class Keywords(TypedDict, total=False):
    out: Operand | tuple[Operand | None, ...] | None
    dtype: DTypeLike | None
    signature: str | tuple[DTypeLike | None, ...]
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"]
    order: Literal["K", "A", "C", "F"] | None
    subok: bool

class UfuncKeywords(Keywords, total=False):
    where: Operand

class GufuncKeywords(Keywords, total=False):
    axes: list[Any]
    axis: int
    keepdims: bool
