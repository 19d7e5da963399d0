"""The fields of structured arrays, as views."""

import numpy as np

from ..core.arrays import assign
from ..primitives import (
    Array,
    Value,
    buffer_of,
    dtype_details,
    implements,
    is_array,
    is_constant,
    is_writable,
    kind,
    make_view,
    offset_of,
    refuse,
)

# NumPy answers with the record's own attribute, and Numba with the field.
OWN_ATTRIBUTES = ("T", "base", "data", "flags", "flat", "imag", "itemsize", "nbytes", "ndim", "real", "shape", "size")


def field_view(array: Array, name: str) -> Array:
    """`array[name]`. The axes of a field that is itself an array come last."""
    for field, dtype, offset, shape in dtype_details(array.dtype):
        if field == name:
            buffer, start = buffer_of(array), offset_of(array) + offset
            inner = make_view(buffer, start, shape, "C", dtype, False).strides
            return make_view(buffer, start, array.shape + shape, array.strides + inner, dtype, is_writable(array))
    if not is_constant(name):
        raise ValueError(f"no field of name {name}")
    refuse(f"{array.dtype} has no field `{name}`", "use the name of one of its fields")


def attribute_view(array: Array, name: str) -> Array:
    if name in OWN_ATTRIBUTES and name in array.dtype.names:
        refuse(f"`{name}` is both a field and an attribute of NumPy's own", f"write `['{name}']` for the field")
    return field_view(array, name)


def write_field(field: Array, value: Value) -> None:
    if not is_writable(field):
        raise ValueError("assignment destination is read-only")
    assign(field, value)


def has_field(array: Array, name: str) -> bool:
    return kind(array) == "V" and name in array.dtype.names


@implements("ndarray.__getattr__")
def get_attribute(array: Array, name: str) -> Value:
    """As for `np.recarray`."""
    return attribute_view(array, name) if has_field(array, name) else NotImplemented


@implements("ndarray.__setattr__")
def set_attribute(array: Array, name: str, value: Value) -> Value:
    if has_field(array, name):
        write_field(attribute_view(array, name), value)
    elif name == "flat":
        # NumPy converts the values to Fortran order if the array has it, and otherwise reads them as it stores.
        array.flat[:] = np.asarray(value, order="F") if is_array(value) and array.flags.f_contiguous else value
    elif name == "real" or (name == "imag" and kind(array) == "c"):
        write_field(getattr(array, name), value)
    else:
        return NotImplemented
    return None
