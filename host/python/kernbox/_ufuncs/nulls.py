"""Finds the nulls of masked arrays and of pandas, Polars and Arrow. What lies under a null is arbitrary."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from kernbox._values import arrow, frames
from kernbox.errors import CompileError

Array = np.ndarray[Any, Any]

_EXACT_IN_FLOATS = 2**53


def is_of(value: Any, module: str, *classes: str) -> bool:
    """Like `isinstance`, without importing the library."""
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in classes)


def is_masked(value: Any) -> bool:
    return is_of(value, "numpy.ma", "MaskedArray")


def is_polars_column(value: Any) -> bool:
    return is_of(value, "polars", "Series")


def is_arrow_column(value: Any) -> bool:
    """Whether NumPy would make a plain array of it, if anything, and so lose its nulls."""
    cls = type(value)
    return arrow.is_published_by(cls) and not hasattr(cls, "__array_ufunc__") and not hasattr(cls, "columns")


def is_extension_array(value: Any) -> bool:
    return is_of(value, "pandas.api.extensions", "ExtensionArray")


def is_nullable_pandas(value: Any) -> bool:
    """The other dtypes of pandas mark a gap with NaN or NaT, which are values to NumPy."""
    is_column = is_extension_array(value) or is_of(value, "pandas", "Series", "Index")
    return is_column and getattr(value.dtype, "na_value", None) is sys.modules["pandas"].NA


def mask_of(operand: Any) -> Array | None:
    """Where the nulls are, if there are any."""
    mask: Array
    if is_masked(operand):
        mask = np.ma.getmaskarray(operand)
        # A record has a flag for each field.
        mask = np.asarray(mask != np.zeros((), mask.dtype)) if mask.dtype.names else mask
    elif is_polars_column(operand) and operand.has_nulls():
        mask = operand.is_null().to_numpy()
    elif is_arrow_column(operand):
        return frames.arrow_values(arrow.read(operand))[1]
    elif is_nullable_pandas(operand):
        mask = np.asarray(operand.isna())
    else:
        return None
    return mask if mask.any() else None


def _present(column: Any) -> Array:
    return np.asarray(column.drop_nulls() if is_polars_column(column) else column.dropna())


def with_zeros(column: Any, mask: Array | None) -> Array:
    """The values of a column in their own dtype."""
    if is_arrow_column(column):
        values = frames.arrow_values(arrow.read(column))[0]
        return values if mask is None else np.where(mask, np.zeros((), values.dtype), values)
    if mask is None:
        return np.asarray(column)
    present = _present(column)
    values = np.zeros((len(mask), *present.shape[1:]), present.dtype)
    values[~mask] = present
    return values


def with_nans(column: Any) -> Array:
    """The values of a column, with NaN or NaT for each null. Integers and bools then become floats."""
    values = with_zeros(column, mask := mask_of(column))
    if mask is None:
        return values
    kind = values.dtype.kind
    if kind not in "biufcmM" or (kind in "iu" and max(-int(values.min()), int(values.max())) > _EXACT_IN_FLOATS):
        message = "its nulls would become NaN, and floats cannot hold its other values"
        raise CompileError(message, "fill or drop the nulls first")
    values = values.astype(float) if kind in "biu" else values
    values[mask] = "NaT" if kind in "mM" else np.nan
    # A store to this copy would be lost.
    values.flags.writeable = False
    return values
