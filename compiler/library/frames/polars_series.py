"""A Series of Polars. Its items are Python's, a null is None, and NaN is a number like any other."""

import numpy as np

from ..primitives import Array, Value, implements, kind, to_python
from .columns import Column


@implements("polars.Series")
class Series(Column):
    def __item__(self, place: int) -> Value:
        return self._python_item(place)

    def __getitem__(self, index: Value) -> Value:
        return self._python_item(self._position(index))

    def __bool__(self) -> bool:
        raise TypeError("the truth value of a Series is ambiguous")

    def __contains__(self, wanted: Value) -> bool:
        # Polars compares in the column's own type, and takes NaN to equal itself.
        return self._null_count() > 0 if wanted is None else self.__getattr__("__contains__")

    def _as_array(self) -> Value:
        is_narrow = self._kind in "iu" and self._values.itemsize <= 2
        return self._with_nans(np.float32 if is_narrow else np.float64)

    def _in_own_precision(self, result: Value) -> float:
        return float(np.float32(result) if self._values.dtype == np.float32 else result)

    def _doubles(self, method: str) -> Array:
        return np.asarray(self._numbers(method), np.float64)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def len(self) -> int:
        return self.__len__()

    def count(self) -> int:
        return self.__len__() - self._null_count()

    def null_count(self) -> int:
        return self._null_count()

    def has_nulls(self) -> bool:
        return self._nulls is not None

    def is_empty(self) -> bool:
        return self.__len__() == 0

    def to_numpy(self) -> Value:
        return self._as_array()

    def to_list(self) -> Value:
        return list(self)

    def sum(self) -> Value:
        numbers = self._numbers("sum")
        return to_python(numbers.sum(dtype=np.int64 if numbers.itemsize <= 2 else numbers.dtype))

    def mean(self) -> Value:
        numbers = self._doubles("mean")
        return self._in_own_precision(numbers.mean()) if numbers.size > 0 else None

    def var(self, ddof: int = 1) -> Value:
        numbers = self._doubles("var")
        return self._in_own_precision(numbers.var(ddof=ddof)) if numbers.size > ddof else None

    def std(self, ddof: int = 1) -> Value:
        numbers = self._doubles("std")
        return self._in_own_precision(numbers.std(ddof=ddof)) if numbers.size > ddof else None

    def min(self) -> Value:
        numbers = self._numbers("min")
        return to_python(np.nanmin(numbers) if kind(numbers) == "f" else numbers.min()) if numbers.size > 0 else None

    def max(self) -> Value:
        numbers = self._numbers("max")
        return to_python(np.nanmax(numbers) if kind(numbers) == "f" else numbers.max()) if numbers.size > 0 else None
