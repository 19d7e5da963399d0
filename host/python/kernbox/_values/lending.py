"""Lends an array in the place of another object, so that the object can be found again when the array comes back."""

from __future__ import annotations

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
# The name of a class of the kernel library, and its fields. One that is a `str` is known while compiling.
Parts = tuple[str, dict[str, Any]]


class _Loan:
    def __init__(self, memory: Array, original: object) -> None:
        self.memory, self.original, self.__array_interface__ = memory, original, memory.__array_interface__


def lend(memory: Array, original: object) -> Array:
    return np.asarray(_Loan(memory, original))


def original_of(array: Array) -> Any:
    """The object for which this very array was lent, or None."""
    return array.base.original if isinstance(array.base, _Loan) else None


def is_lent_memory(array: Array) -> bool:
    return isinstance(getattr(array.base, "base", None), _Loan)
