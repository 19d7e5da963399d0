"""`np.arange` of times."""

import numpy as np

from ..primitives import Array, DType, Value, kind
from .scalars import constructed, is_integer, is_time
from .units import NAT, common_dtype, is_generic, time_dtype, unit_of


def is_time_range(bounds: Value, dtype: DType) -> bool:
    return any(is_time(bound) for bound in bounds) if dtype is None else kind(dtype) in "mM"


def time_range(start: Value, stop: Value, step: Value, dtype: DType) -> Array:
    """After a date, a `stop` that is an integer or a span is the distance to go."""
    if dtype is None:
        dtype = "M8" if isinstance(start, np.datetime64) or isinstance(stop, np.datetime64) else "m8"
    code, unit = kind(dtype), unit_of(dtype)
    if start is None and code == "M":
        raise ValueError("arange requires both a start and a stop for NumPy datetime64 ranges")
    if isinstance(step, np.datetime64):
        raise ValueError("cannot use a datetime as a step in arange")
    is_relative = code == "M" and (is_integer(stop) or isinstance(stop, np.timedelta64))
    bounds = (
        constructed(0 if start is None else start, time_dtype(code, unit)),
        constructed(stop, time_dtype("m" if is_relative else code, unit)),
        constructed(1 if step is None else step, time_dtype("m", unit)),
    )
    for bound in bounds:
        dtype = common_dtype(code, dtype, bound.dtype)
    if code == "M" and is_generic(unit_of(dtype)):
        raise ValueError("arange needs a unit for a range of dates")
    first, last, stride = tuple(bound.astype(time_dtype(kind(bound), unit_of(dtype)))._count for bound in bounds)
    if first == NAT or last == NAT or stride == NAT:
        raise ValueError("arange: cannot use NaT (not-a-time) datetime values")
    if stride == 0:
        raise ValueError("arange: step cannot be zero")
    # Unlike that of a range of numbers, the length is exact.
    length = len(range(int(first), int(last) + (int(first) if is_relative else 0), int(stride)))
    if length < 0:
        raise ValueError("Maximum allowed size exceeded")
    return (first + np.arange(length) * stride).astype(dtype)
