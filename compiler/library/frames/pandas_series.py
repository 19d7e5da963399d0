"""A Series of pandas. A subscript is a label, operands must have one index, and reductions skip what is missing.

`pd.NA` and `pd.NaT` are no values of a kernel's, so it gives up where it would have one.
"""

import operator

import numpy as np

from ..containers.comparing import Compared
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    give_up,
    implements,
    instance,
    is_array,
    is_number,
    kind,
    refuse,
    to_python,
)
from .columns import AS_ARRAY, Column
from .pandas_times import PandasTime, boxed

BY_POSITION = "use `.iloc[...]` for a position"


def not_available(what: str) -> None:
    give_up(TypeError(f"{what} is pd.NA, which a kernel cannot hold; test `.isna()` first, or fill the gaps"))


@implements("pandas._iLocIndexer")
class Positions:
    _series: Value

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            return self._series._part(index)
        return self._series._element(self._series._position(index))

    def __setitem__(self, index: Value, value: Value) -> None:
        self._series[index] = value


@implements("pandas.Series")
class Series(Column, Compared):
    # "numpy", or one with `pd.NA`: "masked" or "arrow".
    _storage: str
    # A "range" from the start by the step; or "other", which the start identifies; or some that were "selected".
    _labels: str
    _start: int
    _step: int

    def _made(self, values: Value, nulls: Value = None, storage: str = "numpy", labels: Value = None) -> Value:
        return instance(
            Series,
            _origin=None,
            _values=values,
            _nulls=nulls,
            _storage=storage,
            _labels=self._labels if labels is None else labels,
            _start=self._start,
            _step=self._step,
        )

    def _part(self, index: Value) -> Value:
        return self._made(
            self._values[index], None if self._nulls is None else self._nulls[index], self._storage, "selected"
        )

    def _element(self, place: int) -> Value:
        if self._is_null(place):
            if self._storage != "numpy":
                not_available("this item")
            return np.nan
        value = self._values.__item__(place)
        return boxed(value) if self._kind in "mM" else to_python(value) if self._storage == "arrow" else value

    def __item__(self, place: int) -> Value:
        value = self._element(place)
        return to_python(value) if self._storage == "numpy" and self._kind in "biufc" else value

    def _place_of(self, label: Value) -> Value:
        """None if it has no such label."""
        if self._labels != "range" or not isinstance(label, (int, np.integer)) or isinstance(label, bool):
            hint = f"{BY_POSITION}, or `.reset_index(drop=True)` before the call"
            refuse("this is a label, and a kernel can look up only an int, in an index that is a range", hint)
        offset = int(label) - self._start
        place = offset if self._step == 1 else offset // self._step
        return place if 0 <= place < len(self) and place * self._step == offset else None

    def __getitem__(self, label: Value) -> Value:
        if isinstance(label, Series) or is_array(label):
            mask = self._operand(label)
            if mask is None or kind(mask) != "b":
                refuse("a kernel can select from a Series only with a mask of bools", AS_ARRAY)
            return self._part(mask)
        place = self._place_of(label)
        if place is None:
            raise KeyError(label)
        return self._element(place)

    def __contains__(self, label: Value) -> bool:
        return self._place_of(label) is not None

    def __reversed__(self) -> Value:
        refuse("`reversed` would take the positions of a Series for labels", "use `.iloc[::-1]`")

    def __bool__(self) -> bool:
        raise ValueError("The truth value of a Series is ambiguous.")

    @property
    def iloc(self) -> Value:
        return instance(Positions, _series=self)

    @property
    def iat(self) -> Value:
        return self.iloc

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def size(self) -> int:
        return len(self)

    @property
    def ndim(self) -> int:
        return 1

    @property
    def empty(self) -> bool:
        return len(self) == 0

    @property
    def values(self) -> Value:
        return self._plain("`values`")

    @property
    def dtype(self) -> DType:
        return self._plain("`dtype`").dtype

    def to_numpy(self, dtype: DType = None) -> Value:
        return self._as_array() if dtype is None else np.asarray(self._plain("a conversion"), dtype)

    def tolist(self) -> Value:
        return list(self)

    def to_list(self) -> Value:
        return list(self)

    def _missing(self) -> Array:
        if self._storage == "numpy" and self._kind in "fcmM":
            return np.isnat(self._values) if self._kind in "mM" else np.isnan(self._values)
        return self._null_mask()

    def isna(self) -> Value:
        return self._made(self._missing())

    def notna(self) -> Value:
        return self._made(~self._missing())

    def dropna(self) -> Value:
        return self._made(self._values[~self._missing()], None, self._storage, "selected")

    # Reductions

    def _present(self, method: str) -> Array:
        numbers = self._numbers(method)
        if self._storage == "numpy" and kind(numbers) == "f" and np.isnan(numbers).any():
            return numbers[~np.isnan(numbers)]
        return numbers

    def _reduced(self, method: str, least: int, reduce: Function) -> Value:
        """With fewer than `least` numbers it has no result."""
        numbers = self._present(method)
        if numbers.size < least:
            if self._storage != "numpy":
                not_available(f"the {method} of so few numbers")
            return np.nan
        return to_python(reduce(numbers)) if self._storage == "arrow" else reduce(numbers)

    def _exactly(self, numbers: Array) -> Array:
        """Arrow adds up in double precision."""
        return numbers.astype(np.float64) if self._storage == "arrow" and kind(numbers) == "f" else numbers

    def count(self) -> Value:
        return np.int64(len(self) - np.count_nonzero(self._missing()))

    def sum(self) -> Value:
        is_plain = self._storage == "numpy" and self._kind == "f"
        total = np.nansum(self._numbers("sum")) if is_plain else self._exactly(self._numbers("sum")).sum()
        return to_python(total) if self._storage == "arrow" else total

    def mean(self) -> Value:
        return self._reduced("mean", 1, lambda numbers: self._exactly(numbers).mean())

    def var(self, *, ddof: int = 1) -> Value:
        return self._reduced("var", ddof + 1, lambda numbers: self._exactly(numbers).var(ddof=ddof))

    def std(self, *, ddof: int = 1) -> Value:
        return self._reduced("std", ddof + 1, lambda numbers: self._exactly(numbers).std(ddof=ddof))

    def min(self) -> Value:
        return self._reduced("min", 1, np.nanmin)

    def max(self) -> Value:
        return self._reduced("max", 1, np.nanmax)

    def any(self) -> Value:
        return self._reduced("any", 0, np.any) != 0

    def all(self) -> Value:
        return self._reduced("all", 0, np.all) != 0

    # Operators

    def _plain(self, use: str) -> Array:
        if self._storage != "numpy" or self._kind == "O":
            refuse(f"{use} needs a Series with one of NumPy's dtypes of numbers or times", AS_ARRAY)
        return self._values

    def _operand(self, other: Value) -> Value:
        """What NumPy gets in its place, or None."""
        if isinstance(other, Series):
            if "selected" in (self._labels, other._labels):
                refuse("a kernel cannot align a selection from a Series with another", "select last, or use arrays")
            if (self._labels, self._start, self._step, len(self)) != (
                other._labels,
                other._start,
                other._step,
                len(other),
            ):
                give_up(ValueError("a kernel cannot align Series that may have different labels; use `.to_numpy()`"))
            return other._plain("an operator")
        if is_array(other) and other.ndim == 1:
            if len(other) != len(self):
                raise ValueError(f"an array of length {len(other)} does not match a Series of length {len(self)}")
            return other
        # To pandas, NumPy's scalars adapt as Python's do.
        return to_python(other) if is_number(other) else None

    def _combined(self, other: Value, function: Function, kinds: str = "biufc") -> Value:
        values, operand = self._plain("an operator"), self._operand(other)
        if operand is None or kind(values) not in kinds or kind(operand) not in kinds:
            return NotImplemented
        if kinds != "b" and kind(values) == kind(operand) == "b":
            return NotImplemented
        with np.errstate(all="ignore"):
            return self._made(function(values, operand))

    def _compared(self, other: Value, holds: Function) -> Value:
        if self._kind == "O" and isinstance(other, str) and self._storage == "numpy":
            if self._nulls is None:
                return self._made(holds(self._values, other))
            return self._made(np.where(self._nulls, holds(np.nan, 0.0), holds(self._values, other)))
        values = self._plain("a comparison")
        time = other._time if isinstance(other, PandasTime) else other
        operand = time if isinstance(time, (np.datetime64, np.timedelta64)) else self._operand(other)
        if operand is None or (kind(values) != kind(operand) and (kind(values) in "mM" or kind(operand) in "mM")):
            return NotImplemented
        return self._made(holds(values, operand))

    def _in_place(self) -> None:
        refuse("this would change a Series in place", "write it out, as in `s = s + t`")

    def __neg__(self) -> Value:
        return self._made(~self.values if self._kind == "b" else -self.values)

    def __invert__(self) -> Value:
        return self._made(~self.values)

    def __abs__(self) -> Value:
        return self._made(np.absolute(self.values))

    def abs(self) -> Value:
        return self.__abs__()

    def __add__(self, other: Value) -> Value:
        return self._combined(other, operator.add)

    def __radd__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b + a)

    def __iadd__(self, other: Value) -> None:
        self._in_place()

    def __sub__(self, other: Value) -> Value:
        return self._combined(other, operator.sub)

    def __rsub__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b - a)

    def __isub__(self, other: Value) -> None:
        self._in_place()

    def __mul__(self, other: Value) -> Value:
        return self._combined(other, operator.mul)

    def __rmul__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b * a)

    def __imul__(self, other: Value) -> None:
        self._in_place()

    def __truediv__(self, other: Value) -> Value:
        return self._combined(other, operator.truediv)

    def __rtruediv__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b / a)

    def __itruediv__(self, other: Value) -> None:
        self._in_place()

    def __pow__(self, other: Value) -> Value:
        return self._combined(other, operator.pow)

    def __rpow__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b**a)

    def __ipow__(self, other: Value) -> None:
        self._in_place()

    def __and__(self, other: Value) -> Value:
        return self._combined(other, operator.and_, "b")

    def __rand__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b & a, "b")

    def __iand__(self, other: Value) -> None:
        self._in_place()

    def __or__(self, other: Value) -> Value:
        return self._combined(other, operator.or_, "b")

    def __ror__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b | a, "b")

    def __ior__(self, other: Value) -> None:
        self._in_place()

    def __xor__(self, other: Value) -> Value:
        return self._combined(other, operator.xor, "b")

    def __rxor__(self, other: Value) -> Value:
        return self._combined(other, lambda a, b: b ^ a, "b")

    def __ixor__(self, other: Value) -> None:
        self._in_place()
