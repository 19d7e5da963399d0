"""NumPy's objects that are used with square brackets instead of being called."""

import numpy as np

from ..primitives import Array, DType, Value, ceil, implements, instance, kind, refuse
from .broadcasting import as_operand
from .grids import meshgrid
from .ufunc_calls import as_tuple


def has_count(bounds: slice) -> bool:
    """A step such as `5j` is a number of points, of which the last is `stop`."""
    return bounds.step is not None and kind(bounds.step) == "c"


def start_of(bounds: Value) -> Value:
    if not isinstance(bounds, slice) or bounds.stop is None:
        refuse("expected slices that have an end", "write them as in `np.mgrid[0:3, 0:1:5j]`")
    return 0 if bounds.start is None else bounds.start


def grid_row(bounds: slice, dtype: DType, is_sparse: bool) -> Array:
    start, step = start_of(bounds), 1 if bounds.step is None else bounds.step
    if has_count(bounds):
        count = int(abs(step))
        return np.arange(count, dtype=dtype) * ((bounds.stop - start) / max(count - 1, 1)) + start
    count = int(ceil(np.float64((bounds.stop - start) / step)))
    if count < 0 and not is_sparse:
        raise ValueError("negative dimensions are not allowed")
    return np.arange(count, dtype=dtype) * step + start


class Grid:
    is_sparse: bool

    def __getitem__(self, key: Value) -> Value:
        slices = as_tuple(key)
        numbers = tuple(part for each in slices for part in (start_of(each), each.stop, each.step) if part is not None)
        dtype = np.result_type(0, *(abs(number) for number in numbers))
        if not isinstance(key, tuple):
            return grid_row(key, dtype, True) if has_count(key) else np.arange(start_of(key), key.stop, key.step)
        grids = meshgrid(
            *(grid_row(each, dtype, self.is_sparse) for each in slices),
            copy=False,
            sparse=self.is_sparse,
            indexing="ij",
        )
        return grids if self.is_sparse else np.stack(grids)


@implements("numpy.mgrid")
@property
def mgrid() -> Value:
    """Indexed with slices, it gives the coordinates of every point of their grid."""
    return instance(Grid, is_sparse=False)


@implements("numpy.ogrid")
@property
def ogrid() -> Value:
    """Indexed with slices, it gives coordinates that broadcast to their grid."""
    return instance(Grid, is_sparse=True)


def piece_for(item: Value) -> Value:
    if isinstance(item, str):
        refuse("a kernel takes no directives in `np.r_` and `np.c_`", "use `np.concatenate` with `axis`")
    if not isinstance(item, slice):
        return as_operand(item)
    if has_count(item):
        return np.linspace(start_of(item), item.stop, int(abs(item.step)))
    return np.arange(start_of(item), item.stop, item.step)


class Joiner:
    as_columns: bool

    def __getitem__(self, key: Value) -> Array:
        pieces = tuple(piece_for(item) for item in as_tuple(key))
        dtype = np.result_type(*pieces)
        arrays = tuple(np.array(each, dtype, copy=None, ndmin=1) for each in pieces)
        if self.as_columns:
            return np.concatenate(tuple(each[:, None] if each.ndim == 1 else each for each in arrays), -1)
        return np.concatenate(arrays)


@implements("numpy.r_")
@property
def rows() -> Value:
    """Indexed with numbers, arrays and ranges written as slices, it joins them along their first axis."""
    return instance(Joiner, as_columns=False)


@implements("numpy.c_")
@property
def columns() -> Value:
    """Indexed with arrays, it joins them as columns."""
    return instance(Joiner, as_columns=True)


class Subscript:
    is_tuple: bool

    def __getitem__(self, key: Value) -> Value:
        return as_tuple(key) if self.is_tuple else key


@implements("numpy.s_")
@property
def subscript() -> Value:
    """Indexed with anything, it gives that subscript."""
    return instance(Subscript, is_tuple=False)


@implements("numpy.index_exp")
@property
def subscript_tuple() -> Value:
    """Indexed with anything, it gives that subscript as a tuple."""
    return instance(Subscript, is_tuple=True)
