"""What can be asked of an array or of anything that could become one, and its elements as other types."""

import numpy as np

from ..containers.variable_tuples import is_any_tuple, tuple_as_index
from ..core.arrays import may_overlap
from ..derivatives.rules import seen_as
from ..primitives import (
    Array,
    DType,
    Value,
    bitcast,
    buffer_of,
    describe,
    get,
    implements,
    instance,
    is_array,
    is_number,
    is_writable,
    kind,
    make_view,
    offset_of,
    refuse,
    to_python,
)
from .axes import Integers, at, normalize_axes, product
from .conversion import is_nested, nested_rank
from .layout import is_contiguous


@implements("numpy.newaxis")
@property
def newaxis() -> None:
    """None, which adds an axis in a subscript."""
    return None


@implements("numpy.True_")
@property
def true() -> Value:
    """NumPy's true."""
    return np.bool_(True)


@implements("numpy.False_")
@property
def false() -> Value:
    """NumPy's false."""
    return np.bool_(False)


@implements("numpy.ndim")
def ndim(a: Value) -> int:
    """The number of dimensions."""
    if isinstance(a, bytearray):
        return 1
    if not is_array(a) and not is_nested(a) and is_sequence(a):
        return np.asarray(a).ndim
    return nested_rank(a, None)


def is_sequence(a: Value) -> bool:
    """Whether NumPy would take it apart. Text and records are single elements, and so are dicts and sets."""
    return not isinstance(a, (str, bytes, np.void, dict)) and hasattr(a, "__getitem__") and hasattr(a, "__len__")


@implements("numpy.shape")
def shape(a: Value) -> Integers:
    """The length of each axis."""
    return tuple(np.asarray(a).shape) if ndim(a) > 0 else ()


@implements("numpy.size")
def size(a: Value, axis: Value = None) -> int:
    """The number of elements, in all or along some axes."""
    lengths = shape(a)
    return product(tuple(at(lengths, each) for each in normalize_axes(axis, len(lengths))))


@implements("numpy.isscalar")
def isscalar(element: Value) -> bool:
    """Whether it is a number, text, a time or a record."""
    return is_number(element) or isinstance(element, (int, str, bytes, np.datetime64, np.timedelta64, np.void))


@implements("numpy.iterable")
def iterable(y: Value) -> bool:
    """Whether a loop can go through it."""
    if is_array(y):
        return y.ndim > 0
    if y is None or is_number(y):
        return False
    if not isinstance(y, (tuple, list, dict, set, frozenset, range, str, bytes, bytearray)):
        refuse(f"a kernel cannot tell whether {describe(y)} is iterable", "ask `isinstance` for the types you expect")
    return True


@implements("numpy.iscomplexobj")
def iscomplexobj(x: Value) -> bool:
    """Whether the type is complex, whatever the values."""
    return x is not None and not isinstance(x, (str, bytes)) and kind(x if is_number(x) else np.asarray(x)) == "c"


@implements("numpy.isrealobj")
def isrealobj(x: Value) -> bool:
    """Whether the type is not complex, whatever the values."""
    return not iscomplexobj(x)


@implements("numpy.may_share_memory")
def may_share_memory(a: Value, b: Value, /) -> bool:
    """Whether the stretches of memory that two arrays span overlap."""
    if any(each is None or is_number(each) or is_nested(each) or isinstance(each, (str, bytes)) for each in (a, b)):
        return False
    first, second = np.asarray(a), np.asarray(b)
    return first.size > 0 and second.size > 0 and may_overlap(first, second)


class Flags:
    """What `ndarray.flags` gives."""

    c_contiguous: bool
    contiguous: bool
    f_contiguous: bool
    writeable: bool

    def __getitem__(self, key: str) -> bool:
        if key in ("C", "C_CONTIGUOUS", "CONTIGUOUS"):
            return self.c_contiguous
        if key in ("F", "F_CONTIGUOUS", "FORTRAN"):
            return self.f_contiguous
        if key not in ("W", "WRITEABLE"):
            refuse("a kernel does not know this flag", "use 'C_CONTIGUOUS', 'F_CONTIGUOUS' or 'WRITEABLE'")
        return self.writeable


@implements("ndarray.flags")
@property
def flags(a: Array) -> Value:
    """Its `c_contiguous`, `f_contiguous` and `writeable`."""
    in_c, in_fortran = is_contiguous(a, "C"), is_contiguous(a, "F")
    return instance(Flags, c_contiguous=in_c, contiguous=in_c, f_contiguous=in_fortran, writeable=is_writable(a))


@implements("numpy.isfortran")
def isfortran(a: Array) -> bool:
    """Whether it is contiguous in Fortran order and not in C order."""
    return a.flags.f_contiguous and not a.flags.c_contiguous


@implements("ndarray.view")
def view(a: Array, dtype: DType = None) -> Array:
    """The same memory as another dtype. If its size differs, the length of the last axis changes."""
    target = a.dtype if dtype is None else np.dtype(dtype)
    lengths, strides = a.shape, a.strides
    seen_as(a, target)
    if target.itemsize != a.itemsize:
        if a.ndim == 0 or target.itemsize == 0:
            raise ValueError("Changing the dtype of a 0d array is only supported if the itemsize is unchanged")
        if (lengths[-1] != 1) & (a.size != 0) & (strides[-1] != a.itemsize):
            raise ValueError("To change to a dtype of a different size, the last axis must be contiguous")
        if (a.itemsize if target.itemsize < a.itemsize else lengths[-1] * a.itemsize) % target.itemsize != 0:
            raise ValueError(f"the bytes of the last axis cannot be divided into elements of {target.itemsize}")
        lengths = (*lengths[:-1], lengths[-1] * a.itemsize // target.itemsize)
        strides = (*strides[:-1], target.itemsize)
    return make_view(buffer_of(a), offset_of(a), lengths, strides, target, is_writable(a))


@implements("number.view")
def number_view(x: Value, dtype: DType) -> Value:
    """The same bits as another dtype of the same size."""
    if kind(x) in "iuf" and kind(dtype) in "iuf" and x.itemsize == np.dtype(dtype).itemsize > 2:
        if np.dtype(dtype).isnative:
            return bitcast(x, dtype)
    return get(view(np.asarray(x), dtype), ())


def python_value(element: Value) -> Value:
    if is_number(element):
        return to_python(element)
    if is_array(element):
        return element
    if isinstance(element, np.void):
        return tuple(python_value(field) for field in tuple(element))
    if isinstance(element, (np.datetime64, np.timedelta64)):
        return element.item()
    return str(element) if isinstance(element, str) else bytes(element)


@implements("ndarray.item")
def item(a: Array, *args: Value) -> Value:
    """The only element, or the one at a flat position or an index, as a Python value."""
    index = tuple_as_index(args[0], a.ndim) if len(args) == 1 and is_any_tuple(args[0]) else args
    if len(index) == 0:
        if a.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return python_value(get(a, (0,) * a.ndim))
    if len(index) not in (1, a.ndim):
        raise ValueError("incorrect number of indices for array")
    return python_value(a.flat[index[0]] if len(index) == 1 else a[index])


@implements("ndarray.tolist")
def tolist(a: Array) -> Value:
    """The elements as Python values in nested lists."""
    if a.ndim == 0:
        return python_value(get(a, ()))
    return [python_value(each) if a.ndim == 1 else tolist(each) for each in a]


@implements("ndarray.clip", "number.clip")
def clip(a: Array, min: Value = None, max: Value = None, out: Value = None) -> Value:
    """The elements limited to an interval."""
    return np.clip(a, min, max, out)


@implements("ndarray.round", "number.round")
def round_method(a: Value, decimals: int = 0, out: Value = None) -> Value:
    """The elements rounded to so many decimals."""
    return np.round(a, decimals, out)


@implements("ndarray.conjugate", "ndarray.conj")
def conjugate(a: Array) -> Value:
    """The complex conjugates. A real array is itself."""
    return np.conjugate(a) if kind(a) == "c" else a
