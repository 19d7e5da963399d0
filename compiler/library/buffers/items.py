"""What the classes of buffers share."""

from collections.abc import Iterator

import numpy as np

from ..core.float_errors import quietly
from ..core.iteration import items_of
from ..primitives import (
    Array,
    Scalar,
    Value,
    cast,
    describe,
    get,
    is_number,
    is_python,
    is_writable,
    kind,
    position,
    put,
    refuse,
    unwrap,
)


def plain(element: Scalar) -> Scalar:
    if kind(element) == "f":
        return float(element)
    return bool(element) if kind(element) == "b" else int(element)


def is_index(value: Value) -> bool:
    return is_number(value) and (kind(value) in "iu" or (kind(value) == "b" and is_python(value)))


class Items:
    _view: Array

    def __array__(self) -> Array:
        return self._view

    def __len__(self) -> int:
        return len(self._view)

    def __item__(self, index: int) -> Value:
        return plain(get(self._view, index))

    def __iter__(self) -> Iterator[Value]:
        return items_of(self)

    def _position(self, index: Value) -> int:
        return position(index, len(self), "index out of range")

    def _require_writable(self) -> None:
        if not is_writable(self._view):
            raise TypeError("cannot modify read-only memory")

    def _require_fit(self, fits: Scalar) -> None:
        if not fits:
            raise ValueError("the value is out of range for the items of this buffer")

    def _store(self, index: Value, value: Value) -> None:
        """At a position that is in range."""
        view, value = self._view, unwrap(value)
        if kind(view) == "b":
            value = bool(value)
        elif kind(view) == "f" and is_number(value) and kind(value) != "c":
            value = quietly(lambda: cast(float(value), view.dtype))
        elif is_index(value):
            self._require_fit((np.iinfo(view.dtype).min <= value) & (value <= np.iinfo(view.dtype).max))
        else:
            hint = "store one real number" if kind(view) == "f" else "convert it with `int(...)`"
            refuse(f"cannot store {describe(value)} in a buffer of {view.dtype}", hint)
        put(view, index, value)

    def _listed(self) -> Value:
        return [item for item in self]  # noqa: C416

    def _has_same_items(self, other: Value) -> bool:
        if self._view.ndim != 1 or other._view.ndim != 1:
            refuse("a kernel compares buffers of one dimension only", "use `np.array_equal`")
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=False))
