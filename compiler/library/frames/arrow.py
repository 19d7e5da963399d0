"""The arrays of PyArrow, whose items are scalars of its own."""

from ..primitives import Value, describe, implements, instance, refuse
from .columns import AS_ARRAY, Column


@implements("pyarrow.Scalar")
class Scalar:
    _column: Value
    _place: int

    @property
    def is_valid(self) -> bool:
        return not self._column._is_null(self._place)

    def as_py(self) -> Value:
        values = self._column._values
        if self._column._kind in "mM" and values.dtype == f"{self._column._kind}8[ns]":
            refuse("what Arrow makes of nanoseconds depends on whether pandas is installed", AS_ARRAY)
        return self._column._python_item(self._place)

    def _number(self, kinds: str) -> Value:
        if self._column._kind not in kinds:
            refuse(f"this is a scalar of {describe(self._column._values)}", "use `.as_py()`")
        value = self.as_py()
        if value is None:
            raise TypeError("a null is not a number")
        return value

    def __float__(self) -> float:
        return float(self._number("iuf"))

    def __int__(self) -> int:
        return int(self._number("iuf"))

    def __bool__(self) -> bool:
        refuse("the truth of Arrow's scalar is not that of its value", "use `.as_py()` or `.is_valid`")

    def __hash__(self) -> int:
        refuse("a kernel cannot hash Arrow's scalar", "use `.as_py()`")

    def __getattr__(self, name: str) -> Value:
        refuse(f"Arrow's scalar has no `{name}` in a kernel", "use `.as_py()`")


@implements("pyarrow.ChunkedArray")
class ChunkedArray(Column):
    def __item__(self, place: int) -> Value:
        return instance(Scalar, _column=self, _place=place)

    def __getitem__(self, index: Value) -> Value:
        return self.__item__(self._position(index))

    @property
    def null_count(self) -> int:
        return self._null_count()

    def to_numpy(self) -> Value:
        return self._as_array()

    def to_pylist(self) -> Value:
        return [item.as_py() for item in self]


@implements("pyarrow.Array")
class Array(ChunkedArray):
    def to_numpy(self, zero_copy_only: bool = True) -> Value:
        is_day = self._kind == "M" and self._values.dtype == "M8[D]"
        if zero_copy_only and (self._nulls is not None or self._kind in "bO" or is_day):
            raise ValueError("this array needs a copy, but zero_copy_only was True")
        return self._as_array()


@implements("kernbox.Arrow column")
class OtherColumn(ChunkedArray):
    """A column of any other library that publishes Arrow's interface."""

    # "scalars" if they are like PyArrow's in Python too, or if it has none there.
    _items: str

    def __item__(self, place: int) -> Value:
        if self._items != "scalars":
            refuse("a kernel does not know what the items of this library's columns are", "use `np.asarray(...)` of it")
        return instance(Scalar, _column=self, _place=place)
