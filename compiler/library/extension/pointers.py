"""The pointers that C passes to a `cfunc`. Each arrives as an array of what the host has lent, empty if it is null."""

import operator

import numpy as np

from ..primitives import (
    Array,
    DType,
    Value,
    buffer_of,
    describe,
    host,
    implements,
    instance,
    is_array,
    is_constant,
    is_sandboxed,
    make_view,
    offset_of,
    rarely,
    refuse,
)

AS_ARRAY = "give it an extent first, as in `values = kb.carray(pointer, n)`"
NULL = "this pointer is null"


@implements("kernbox._pointer")
class Pointer:
    _lent: Array
    # Among the C function's parameters.
    _position: int
    _is_void: bool

    def __new__(cls, lent: Array, position: int, is_void: bool) -> Value:
        if is_sandboxed():
            refuse("a sandbox has no pointers", "pass arrays")
        return instance(cls, _lent=lent, _position=position, _is_void=is_void)

    def _require_first(self, index: Value) -> None:
        if self._is_void or not isinstance(index, (int, np.integer)) or (is_constant(index) and index != 0):
            refuse("a pointer reaches only its first element, and a `voidptr` none", AS_ARRAY)
        if index != 0:
            raise IndexError(f"a pointer reaches only its first element, not {index}; use `carray`")
        if len(self._lent) == 0:
            raise ValueError(NULL)

    def __getitem__(self, index: Value) -> Value:
        self._require_first(index)
        return self._lent[0]

    def __setitem__(self, index: Value, value: Value) -> None:
        self._require_first(index)
        self._lent[0] = value

    def __bool__(self) -> bool:
        return len(self._lent) > 0

    def __eq__(self, other: Value) -> bool:
        refuse("a kernel cannot compare pointers", "its truth tells whether it is null")


def viewed(pointer: Value, shape: Value, dtype: DType, order: str) -> Array:
    """An array can stand in for a pointer, and then has all that there is."""
    memory = pointer._lent if isinstance(pointer, Pointer) else pointer
    if not is_array(memory) or (dtype is None and isinstance(pointer, Pointer) and pointer._is_void):
        refuse(f"cannot make an array of {describe(pointer)}", "pass a pointer, and for a `voidptr` also a dtype")
    dtype = memory.dtype if dtype is None else np.dtype(dtype)
    lengths = tuple(operator.index(length) for length in (shape if isinstance(shape, tuple) else (shape,)))
    size, estimate = dtype.itemsize, float(dtype.itemsize)
    for length in lengths:
        size, estimate = size * length, estimate * max(length, 1)
        if length < 0 or estimate > 2.0**56:
            raise ValueError(f"an array cannot have the shape {lengths}")
    if not isinstance(pointer, Pointer):
        if size > memory.nbytes or not memory.flags.c_contiguous:
            raise ValueError(f"this array is not {size} contiguous bytes")
    elif rarely(size > memory.nbytes):
        if len(memory) == 0:
            raise ValueError(NULL)
        host("pointer.extend", None, pointer._position, buffer_of(memory), size)
    return make_view(buffer_of(memory), offset_of(memory), lengths, order, dtype, memory.flags.writeable)


@implements("kernbox.carray")
def carray(ptr: Value, shape: Value, dtype: DType = None) -> Array:
    """The memory at a pointer, as an array in C's order."""
    return viewed(ptr, shape, dtype, "C")


@implements("kernbox.farray")
def farray(ptr: Value, shape: Value, dtype: DType = None) -> Array:
    """The same in Fortran's order."""
    return viewed(ptr, shape, dtype, "F")
