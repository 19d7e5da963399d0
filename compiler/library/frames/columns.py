"""What the columns of every library share."""

from collections.abc import Iterator

import numpy as np

from ..core.iteration import items_of
from ..primitives import Array, DType, Value, describe, get, is_array, kind, position, refuse, to_python
from ..times.scalars import as_time

AS_ARRAY = "work with `.to_numpy()` of it"


class Column:
    _origin: Value
    # An array, or one of Python's strings. What lies under a null is arbitrary, and must never get out.
    _values: Value
    # True at each null; None if there is none.
    _nulls: Value

    @property
    def _kind(self) -> str:
        return kind(self._values) if is_array(self._values) else "O"

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Value]:
        return items_of(self)

    def __hash__(self) -> int:
        refuse(f"{describe(self)} cannot be hashed", "use a tuple of its items")

    def __setitem__(self, index: Value, value: Value) -> None:
        refuse(f"a kernel cannot change {describe(self)}", "change `.to_numpy().copy()` of it, and return that")

    def __getattr__(self, name: str) -> Value:
        refuse(f"{describe(self)} has no `{name}` in a kernel", f"{AS_ARRAY}, or do this outside the kernel")

    def _is_null(self, place: int) -> Value:
        return self._nulls is not None and bool(get(self._nulls, place))

    def _position(self, index: Value) -> int:
        if not isinstance(index, (int, np.integer)) or isinstance(index, bool):
            refuse(f"a kernel cannot index {describe(self)} with {describe(index)}", f"use an int, or {AS_ARRAY}")
        return position(index, len(self), "index {} is out of bounds for a column of length {}")

    def _python_item(self, place: int) -> Value:
        """As Polars and Arrow give it."""
        if self._is_null(place):
            return None
        value = self._values.__item__(place)
        if self._kind in "mM":
            is_day = self._kind == "M" and value.dtype == "M8[D]"
            return (value if is_day else as_time(value, f"{self._kind}8[us]")).item()
        return value if self._kind == "O" else to_python(value)

    def _null_mask(self) -> Array:
        return np.zeros(len(self), np.bool_) if self._nulls is None else self._nulls.copy()

    def _null_count(self) -> int:
        return 0 if self._nulls is None else int(np.count_nonzero(self._nulls))

    def _numbers(self, method: str) -> Array:
        """Those that are not null."""
        if self._kind not in "biuf" or self._values.dtype == np.float16:
            refuse(f"in a kernel, `{method}` takes a column of real numbers, not {describe(self._values)}", AS_ARRAY)
        return self._values if self._nulls is None else self._values[~self._nulls]

    def _with_nans(self, for_integers: DType = np.float64) -> Value:
        """The values, with NaN or NaT for each null."""
        if self._nulls is None or self._kind in "mM":
            return self._values
        if self._kind in "bO":
            refuse("bools or text with nulls would make an array of objects", "fill or drop the nulls first")
        values = self._values if self._kind == "f" else self._values.astype(for_integers)
        return np.where(self._nulls, values.dtype.type(np.nan), values)

    def _as_array(self) -> Value:
        """What `np.asarray` gives."""
        return self._with_nans()
