"""Times in arrays."""

from ..primitives import Array, Value, buffer_of, describe, get, is_python, kind, make_view, offset_of, put, refuse
from .scalars import as_time, constructed, is_time, make_time
from .units import is_generic, unit_of


def counts_of(times: Array) -> Array:
    """The same memory as integers. It is writable, so it must not reach the user."""
    dtype = "i8" if times.dtype.isnative else ">i8"
    return make_view(buffer_of(times), offset_of(times), times.shape, times.strides, dtype, True)


def load_time(view: Array) -> Value:
    return make_time(get(counts_of(view), ()), view.dtype)


def store_time(view: Array, value: Value) -> None:
    if is_time(value) and kind(value) != kind(view):
        refuse(f"cannot store {value.dtype} in {describe(view)}", "use an array of that dtype, or `astype`")
    time = constructed(value, view.dtype) if is_python(value) else as_time(value, view.dtype)
    if is_generic(unit_of(view.dtype)) and not is_generic(unit_of(time.dtype)):
        refuse(f"cannot store {time.dtype} in an array that has no unit", f"give the array the dtype '{time.dtype}'")
    put(counts_of(view), (), time._count)
