"""Where text meets NumPy: its text scalars, the elements of `S` and `U` arrays, and `frombuffer`."""

from ..containers.arguments import as_size
from ..derivatives.rules import seen_as
from ..primitives import (
    Array,
    DType,
    Value,
    buffer_of,
    counted,
    describe,
    dtype_of,
    get,
    implements,
    is_array,
    is_writable,
    kind,
    layout,
    make_view,
    new_array,
    offset_of,
    put,
    refuse,
)
from .strings import NUMPY, collect_bytes, finished, text_of
from .units import between


def as_str(value: Value) -> Value:
    return value.decode("ascii") if isinstance(value, bytes) else str(value)


def as_bytes(value: Value) -> Value:
    return bytes(value) if isinstance(value, (bytes, bytearray)) else str(value).encode("ascii")


@implements("numpy.str_")
class NumpyStr:
    """An element of a `U` array, which is a `str` in all but name."""

    def __new__(cls, value: Value = "", /) -> Value:
        return text_of(str(value)._units, NUMPY)

    def __instancecheck__(cls, value: Value) -> bool:
        return isinstance(value, str) and bool(value._is_numpy)  # type: ignore[attr-defined]


@implements("numpy.bytes_")
class NumpyBytes:
    """An element of an `S` array, which is `bytes` in all but name."""

    def __new__(cls, value: Value = b"", /) -> Value:
        return text_of((as_bytes(value) if isinstance(value, str) else bytes(value))._units, NUMPY)

    def __instancecheck__(cls, value: Value) -> bool:
        return isinstance(value, bytes) and bool(value._is_numpy)  # type: ignore[attr-defined]


def cells_of(view: Array) -> Array:
    """The code units of a 0-d view, with its padding."""
    unit = "u1" if kind(view) == "S" else "u4" if view.dtype.isnative else ">u4"
    return make_view(buffer_of(view), offset_of(view), (view.itemsize // dtype_of(unit).itemsize,), "C", unit, True)


def load_text(view: Array) -> Value:
    """A copy, because the array may change while the element is still in use."""
    cells = cells_of(view)
    units = new_array(cells.shape, dtype_of(cells))
    for index in counted(0, len(cells)):
        put(units, index, get(cells, index))
    return without_padding(units)


def borrow_text(view: Array) -> Value:
    """The element in its place, for a caller that knows that it will not be stored to."""
    return without_padding(cells_of(view)) if view.dtype.isnative else load_text(view)


def without_padding(units: Array) -> Value:
    length = len(units)
    while length > 0 and get(units, length - 1) == 0:
        length -= 1
    return text_of(between(units, 0, length), NUMPY)


def store_text(view: Array, value: Value) -> None:
    if isinstance(value, (list, tuple)):
        refuse(f"cannot store {describe(value)} in an element of {describe(view)}", "store one str or bytes")
    units, cells = (as_bytes(value) if kind(view) == "S" else as_str(value))._units, cells_of(view)
    length = min(len(units), len(cells))
    for index in counted(0, length):
        put(cells, index, get(units, index))
    for index in counted(length, len(cells)):
        put(cells, index, 0)


@implements("numpy.frombuffer")
def frombuffer(buffer: Value, dtype: DType = float, count: int = -1, offset: int = 0) -> Array:
    """A one-dimensional view of the memory of bytes, a bytearray or a contiguous array."""
    if isinstance(buffer, bytearray):
        return frombuffer(buffer._export(), dtype, count, offset)
    source = buffer._units if isinstance(buffer, bytes) else buffer
    if not is_array(source):
        refuse(f"np.frombuffer cannot view {describe(buffer)}", "give it bytes, a bytearray or an array")
    if layout(source) != "C" and not is_contiguous(source):
        raise ValueError("ndarray is not C-contiguous")
    count, offset, size = as_size(count), as_size(offset), dtype_of(dtype).itemsize
    if not 0 <= offset <= source.nbytes:
        raise ValueError(f"offset must be non-negative and no greater than buffer length ({source.nbytes})")
    fitting, spare = divmod(source.nbytes - offset, size)
    if count < 0 and spare != 0:
        raise ValueError("buffer size must be a multiple of element size")
    if count > fitting:
        raise ValueError("buffer is smaller than requested size")
    shape = (fitting if count < 0 else count,)
    seen_as(source, dtype)
    return make_view(buffer_of(source), offset_of(source) + offset, shape, "C", dtype, is_writable(source))


@implements("ndarray.tobytes")
def tobytes(a: Array) -> Value:
    """A copy of the elements' bytes, in C order."""
    return finished(collect_bytes(a, None, None))


def is_contiguous(array: Array) -> bool:
    holds, stride = True, array.itemsize
    for length, step in zip(array.shape[::-1], array.strides[::-1]):
        holds &= (length == 1) | (step == stride)
        stride *= length
    return bool(holds or array.size == 0)
