"""`array.array`, and the arrays of `ctypes`. Their memory is the caller's, so their length is fixed."""

import numpy as np

from ..primitives import (
    Scalar,
    Value,
    counted,
    describe,
    give_up,
    implements,
    instance,
    is_constant,
    is_number,
    kind,
    refuse,
    unwrap,
)
from .items import Items, is_index


@implements("array.array")
class TypedArray(Items):
    """Numbers of one C type. A kernel can change them, but not how many there are."""

    typecode: str

    def __new__(cls, typecode: str, initializer: Value = b"", /) -> Value:
        if not is_constant(typecode) or len(typecode) != 1 or typecode not in "bBhHiIlLqQfd":
            refuse("the type code must be a literal, and that of a number", "write one such as 'd' or 'i'")
        if isinstance(initializer, (bytes, bytearray)):
            return instance(cls, _view=np.frombuffer(initializer, typecode).copy(), typecode=typecode)
        items = list(initializer)
        made = instance(cls, _view=np.empty(len(items), typecode), typecode=typecode)
        for index in counted(0, len(items)):
            made._store(index, items[index])
        return made

    @property
    def itemsize(self) -> int:
        """The bytes in one item."""
        return int(self._view.itemsize)

    def _require_fit(self, fits: Scalar) -> None:
        if not fits:
            raise OverflowError(f"the value is out of range for an array of type '{self.typecode}'")

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            return instance(TypedArray, _view=self._view[index].copy(), typecode=self.typecode)
        return self.__item__(self._position(index))

    def __setitem__(self, index: Value, value: Value) -> None:
        self._require_writable()
        if not isinstance(index, slice):
            self._store(self._position(index), value)
            return
        if not isinstance(value, TypedArray) or value.typecode != self.typecode:
            hint = f"assign `array.array('{self.typecode}', items)`"
            refuse(f"a slice of this array cannot take {describe(value)}", hint)
        if len(value) != len(self._view[index]):
            give_up(BufferError("a kernel cannot change the length of an `array.array`"))
        self._view[index] = value._view.copy()

    def __eq__(self, other: Value) -> Value:
        return self._has_same_items(other) if isinstance(other, TypedArray) else NotImplemented

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, TypedArray) or other.typecode != self.typecode:
            return NotImplemented
        return instance(TypedArray, _view=np.concatenate((self._view, other._view)), typecode=self.typecode)

    def __mul__(self, times: Value) -> Value:
        if not is_index(times):
            return NotImplemented
        return instance(TypedArray, _view=np.tile(self._view, max(int(times), 0)), typecode=self.typecode)

    def __rmul__(self, times: Value) -> Value:
        return self.__mul__(times)

    def __iadd__(self, other: Value) -> Value:
        refuse("`+=` and `*=` would change the length of an `array.array`", "make a new one, as in `a = a + b`")

    def __imul__(self, times: Value) -> Value:
        return self.__iadd__(times)

    def __getattr__(self, name: str) -> Value:
        hint = "work on the list from `.tolist()`, and make a new `array.array` of that"
        refuse(f"an `array.array` has no `{name}` in a kernel, where its length is fixed", hint)

    def count(self, value: Value, /) -> int:
        """How many items equal a value."""
        return sum(1 for item in self if item == value)

    def index(self, value: Value, /) -> int:
        """The position of the first item that equals a value."""
        for index in counted(0, len(self)):
            if self.__item__(index) == value:
                return index
        raise ValueError("array.index(x): x not in array")

    def reverse(self) -> None:
        """Reverse the items in place."""
        self[:] = self[::-1]

    def tobytes(self) -> Value:
        """A copy of the memory."""
        return self._view.tobytes()

    def tolist(self) -> Value:
        """A list of the items."""
        return self._listed()


@implements("ctypes.Array")
class ForeignArray(Items):
    """An array of C's numbers, as from `multiprocessing.RawArray`. An integer that is stored wraps."""

    def _require_fit(self, fits: Scalar) -> None:
        pass

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            return instance(ForeignArray, _view=self._view[index])._listed()
        return self.__item__(self._position(index))

    def __setitem__(self, index: Value, value: Value) -> None:
        self._require_writable()
        if not isinstance(index, slice):
            self._store(self._position(index), value)
            return
        if is_number(unwrap(value)) or (hasattr(value, "dtype") and kind(value) not in "biuf"):
            refuse(f"a slice of this array cannot take {describe(value)}", "assign a list of numbers")
        part = instance(ForeignArray, _view=self._view[index])
        if len(value) != len(part):
            raise ValueError("Can only assign sequence of same size")
        for place in counted(0, len(part)):
            part._store(place, value[place])
