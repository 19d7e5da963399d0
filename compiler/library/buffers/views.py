"""`memoryview` and `mmap`."""

from collections.abc import Iterator

import numpy as np

from ..primitives import (
    Array,
    Value,
    counted,
    describe,
    dtype_of,
    get,
    implements,
    instance,
    is_array,
    is_constant,
    is_writable,
    kind,
    position,
    refuse,
    static_range,
)
from .arrays import TypedArray
from .items import Items, plain

FORMATS = ("?", "b", "B", "h", "H", "i", "I", "l", "L", "q", "Q", "f", "d")


def format_of(array: Array, first: int = 0) -> str:
    if first == len(FORMATS):
        refuse(f"a memoryview in a kernel cannot have items of {array.dtype}", "use the array itself")
    return FORMATS[first] if np.dtype(FORMATS[first]) == array.dtype else format_of(array, first + 1)


def bytes_of(data: Value) -> Array:
    """The memory of something that is like bytes."""
    if not isinstance(data, (bytes, bytearray, Items)):
        refuse(f"this needs bytes or a buffer, not {describe(data)}", "convert it with `bytes(...)`")
    return np.frombuffer(bytes(data), np.uint8)


@implements("kernbox.foreign buffer")
class ForeignBuffer:
    """Any other object with the buffer protocol, of which only the memory is known."""

    _view: Array

    def __array__(self) -> Array:
        return self._view

    def _unknown(self, *operands: Value) -> Value:
        refuse("a kernel knows only the memory of this object", "use `np.asarray(...)` or `memoryview(...)` of it")

    def __getattr__(self, name: str) -> Value:
        self._unknown()

    def __getitem__(self, index: Value) -> Value:
        self._unknown()

    def __len__(self) -> int:
        self._unknown()

    def __bool__(self) -> bool:
        self._unknown()

    def __eq__(self, other: Value) -> Value:
        self._unknown()

    def __hash__(self) -> int:
        self._unknown()


@implements("builtins.memoryview")
class MemoryView(Items):
    """The memory of bytes, an array or another buffer."""

    format: str

    def __new__(cls, source: Value, /) -> Value:
        if isinstance(source, MemoryView):
            return instance(cls, _view=source._view[...], format=source.format)
        if isinstance(source, TypedArray):
            return instance(cls, _view=source._view, format=source.typecode)
        if not (is_array(source) or isinstance(source, (bytes, Mapped, ForeignBuffer))):
            refuse(f"a kernel cannot make a memoryview of {describe(source)}", "make it outside, and pass it in")
        view = source if is_array(source) else source._units if isinstance(source, bytes) else source._view
        return instance(cls, _view=view[...], format=format_of(view))

    @property
    def itemsize(self) -> int:
        """The bytes in one item."""
        return int(self._view.itemsize)

    @property
    def nbytes(self) -> int:
        """The bytes in all items."""
        return int(self._view.nbytes)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return int(self._view.ndim)

    @property
    def shape(self) -> Value:
        """The length of each dimension."""
        return self._view.shape

    @property
    def readonly(self) -> bool:
        """Whether a store raises TypeError."""
        return is_writable(self._view) == False  # noqa: E712

    def _place(self, index: Value) -> Value:
        indices = index if isinstance(index, tuple) else (index,)
        if len(indices) != self.ndim:
            refuse(f"an item of this memoryview needs {self.ndim} indices", "index `np.asarray(...)` of it")
        return tuple(
            position(indices[axis], self.shape[axis], "index out of bounds") for axis in static_range(self.ndim)
        )

    def __item__(self, index: int) -> Value:
        if self.ndim != 1:
            refuse("only a memoryview of one dimension has items to loop over", "use `np.asarray(...)` of it")
        return plain(get(self._view, index))

    def __getitem__(self, index: Value) -> Value:
        if isinstance(index, slice):
            return instance(MemoryView, _view=self._view[index], format=self.format)
        return plain(get(self._view, self._place(index)))

    def __setitem__(self, index: Value, value: Value) -> None:
        self._require_writable()
        if not isinstance(index, slice):
            self._store(self._place(index), value)
            return
        if self.ndim != 1:
            refuse("only a memoryview of one dimension can be assigned a slice", "use `np.asarray(...)` of it")
        source = MemoryView(bytes(value) if isinstance(value, bytearray) else value)
        if source.format != self.format or source.ndim != 1 or len(source) != len(self._view[index]):
            raise ValueError("memoryview assignment: lvalue and rvalue have different structures")
        self._view[index] = source._view.copy()

    def __eq__(self, other: Value) -> Value:
        if isinstance(other, (bytes, bytearray)):
            return self._has_same_items(MemoryView(bytes(other)))
        if isinstance(other, Items) or hasattr(other, "dtype"):
            return self._has_same_items(MemoryView(other))
        return NotImplemented

    def cast(self, format: str) -> Value:
        """The same memory as other items, where these or those are bytes."""
        if not is_constant(format) or format not in FORMATS:
            refuse("the format must be a literal, and that of a number", "write one such as 'B' or 'd'")
        is_allowed = (self.itemsize == 1 and kind(self._view) != "b") or format in ("b", "B")
        if not is_allowed or not self._view.flags.c_contiguous or self.nbytes % dtype_of(format).itemsize != 0:
            raise TypeError("memoryview: a cast needs contiguous memory, whole items, and bytes on one side")
        return instance(MemoryView, _view=np.frombuffer(self._view, format), format=format)

    def tobytes(self) -> Value:
        """A copy of the memory, in C order."""
        return self._view.tobytes()

    def tolist(self) -> Value:
        """A list of the items."""
        return self._listed()


@implements("mmap.mmap")
class Mapped(Items):
    """Mapped memory, as a sequence of bytes. Its methods that use a position in the file are not supported."""

    def __item__(self, index: int) -> Value:
        return self._view[index : index + 1].tobytes()

    def __iter__(self) -> Iterator[Value]:
        for index in counted(0, len(self)):
            yield self.__item__(index)

    def __getitem__(self, index: Value) -> Value:
        return self._view[index].tobytes() if isinstance(index, slice) else int(get(self._view, self._position(index)))

    def __setitem__(self, index: Value, value: Value) -> None:
        self._require_writable()
        if not isinstance(index, slice):
            self._store(self._position(index), value)
            return
        source = bytes_of(value)
        if len(source) != len(self._view[index]):
            raise IndexError("mmap slice assignment is wrong size")
        self._view[index] = source
