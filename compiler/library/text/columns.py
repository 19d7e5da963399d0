"""An array of Python's strings, of the dtype `object` or `StringDType`. A kernel reads a copy of its text."""

from collections.abc import Iterator

import numpy as np

from ..containers.comparing import Compared
from ..core.iteration import items_of
from ..primitives import (
    Array,
    DType,
    Function,
    Value,
    describe,
    elementwise,
    get,
    give_up,
    host,
    implements,
    instance,
    is_array,
    is_writable,
    kind,
    lets_python_run,
    refuse,
    type_of,
)
from .strings import PLAIN, text_of
from .units import between

CONVERT = "convert it to fixed-width text first, as with `.astype('U40')`"


@implements("kernbox.array of strings")
class Column(Compared):
    # Each element is the number of a string, which lies between two neighbouring bounds within the units.
    # They are read-only as long as they stand for the caller's own array.
    _numbers: Array
    _bounds: Array
    _all_units: Array
    _key: int
    _dtype: str

    def _require_current(self, numbers: Value) -> None:
        """Python may have stored in these elements, during a callback or between the items of a generator."""
        if not lets_python_run() or is_writable(self._numbers) or numbers.size == 0:
            return
        if not host("text.is_column_current", type_of(True), self._key, int(numbers.min()), int(numbers.max()) + 1):
            give_up(
                RuntimeError("an array of Python's strings was changed while a kernel used it; pass a list instead")
            )

    def _text(self, number: Value) -> Value:
        return text_of(
            between(self._all_units, int(get(self._bounds, number)), int(get(self._bounds, number + 1))), PLAIN
        )

    def _selected(self, numbers: Value) -> Value:
        if not is_array(numbers) or is_writable(numbers):
            self._require_current(numbers)
        if not is_array(numbers):
            return self._text(numbers)
        return instance(
            Column,
            _numbers=numbers,
            _bounds=self._bounds,
            _all_units=self._all_units,
            _key=self._key,
            _dtype=self._dtype,
        )

    def _settled(self) -> Value:
        """The same strings, which can be read one by one without asking Python each time."""
        return self.copy() if lets_python_run() else self

    @property
    def shape(self) -> Value:
        return self._numbers.shape

    @property
    def ndim(self) -> Value:
        return self._numbers.ndim

    @property
    def size(self) -> Value:
        return self._numbers.size

    def __len__(self) -> int:
        return len(self._numbers)

    def __item__(self, index: int) -> Value:
        return self._selected(get(self._numbers, index))

    def __iter__(self) -> Iterator[Value]:
        return items_of(self)

    def __getitem__(self, index: Value) -> Value:
        return self._selected(self._numbers[index])

    def __setitem__(self, index: Value, value: Value) -> None:
        refuse(
            "a kernel cannot change an array of Python's strings", "change the list from `.tolist()`, and return that"
        )

    def __array__(self) -> Array:
        refuse("NumPy's functions in a kernel cannot take an array of Python's strings", CONVERT)

    def __getattr__(self, name: str) -> Value:
        refuse(f"an array of Python's strings has no `{name}` in a kernel", CONVERT)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError("The truth value of an array without exactly one element is ambiguous")
        return bool(self._selected(self._numbers.ravel()[0]))

    def _compared(self, other: Value, holds: Function) -> Array:
        self._require_current(self._numbers)
        if isinstance(other, Column):
            other._require_current(other._numbers)
            return elementwise(
                lambda a, b: np.bool_(holds(self._text(a), other._text(b))), self._numbers, other._numbers
            )
        if not isinstance(other, str):
            refuse(
                f"cannot compare an array of Python's strings with {describe(other)}",
                "compare it with a str, or with another such array",
            )
        # NumPy makes fixed-width text of it, which drops the zeros at its end.
        text = other.rstrip("\0")
        return elementwise(lambda a: np.bool_(holds(self._text(a), text)), self._numbers)

    def __contains__(self, wanted: Value) -> bool:
        return bool((self == wanted).any())

    def astype(self, dtype: DType) -> Array:
        if kind(dtype) not in "SU" or np.dtype(dtype).itemsize == 0:
            refuse(
                f"a kernel cannot convert Python's strings to {np.dtype(dtype)}",
                "give a width, as in 'U40', or convert each with `int` or `float`",
            )
        result, source = np.empty(self.shape, dtype), self._settled()
        for index in np.ndindex(self.shape):
            result[index] = source[index]
        return result

    def copy(self) -> Value:
        return self._selected(self._numbers.copy())

    def tolist(self) -> Value:
        return [item if self.ndim == 1 else item.tolist() for item in self._settled()]
