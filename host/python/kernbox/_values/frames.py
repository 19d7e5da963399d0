"""The objects of pandas, Polars, Arrow and `scipy.sparse`, as the library's `frames` has them.

No such library is imported here: whoever passes one of its objects has done that. The first field of each object is its
origin, by which it is found again if the kernel returns it.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from kernbox._values.lending import Array, Parts, lend, original_of
from kernbox.errors import CompileError

Fields = dict[str, Any]

_COLUMNS = ("pandas.Series", "polars.Series", "pyarrow.Array", "pyarrow.ChunkedArray")
_TABLES = ("pandas.DataFrame", "polars.DataFrame", "pyarrow.RecordBatch", "pyarrow.Table")
_TIMES = ("pandas.Timedelta", "pandas.Timestamp")
_SPARSE = tuple(f"scipy.sparse.{form}_{kind}" for form in ("coo", "csc", "csr") for kind in ("array", "matrix"))


class Part:
    """A column of a table, taken apart here so that an error can name it."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts


@functools.cache
def _names_in(package: str) -> list[str]:
    return [name for name in (*_COLUMNS, *_TABLES, *_TIMES, *_SPARSE) if name.startswith(f"{package}.")]


def class_name(cls: type) -> str | None:
    """The library's name for it. A subclass may behave in any way, so only Arrow's own count."""
    for name in _names_in(str(cls.__module__).partition(".")[0]):
        module, _, member = name.rpartition(".")
        known = getattr(sys.modules.get(module), member, None)
        if known and (cls is known or (cls.__module__ == "pyarrow.lib" and issubclass(cls, known))):
            return name
    return None


def fields_of(name: str, value: Any, wanted: list[str]) -> Fields:
    if name in _TIMES:
        if getattr(value, "tzinfo", None) is not None:
            raise CompileError(
                "a time in a kernel has no time zone, and this one has", "pass `.tz_convert(None)` of it"
            )
        return {"_time": value.asm8}
    origin = {"_origin": lend(np.empty(1, np.uint8), value)}
    if name in _TABLES:
        rows, width = value.shape
        return origin | {"_rows": rows, "_width": width} | {key: _column_at(value, key) for key in wanted}
    return origin | (_sparse(value) if name in _SPARSE else _column(name, value))


def _column_at(table: Any, key: str) -> Part | None:
    """The key is `[name` for a subscript, and `.name` for an attribute."""
    name = key[1:]
    names = table.schema.names if hasattr(type(table), "num_rows") else table.columns
    if key[0] == "." and hasattr(type(table), name):
        hint = f"work with the columns, as in `table['{name}']`, or do this outside the kernel"
        raise CompileError(f"a kernel cannot use `{name}` of a {type(table).__name__}", hint)
    if name not in names:
        return None
    column = table[name]
    if (kind := class_name(type(column)) or "") not in _COLUMNS:
        raise CompileError(f"several columns are called `{name}`", "give each a name of its own")
    try:
        return Part((kind, fields_of(kind, column, [])))
    except CompileError as error:
        raise CompileError(f"column `{name}`: {error.message}", error.hint) from None


def _column(name: str, column: Any) -> Fields:
    read = _pandas if name.startswith("pandas") else _polars if name.startswith("polars") else _arrow
    values, nulls, others = read(column)
    if values.dtype.kind == "O" and (types := set(map(type, values.tolist())) - {str}):
        _refuse(f"object, which holds {min(cls.__name__ for cls in types)}")
    if values.ndim != 1 or values.dtype.kind not in "biufcmMO":
        _refuse(values.dtype)
    # These libraries share their memory among many objects, and rely on its never changing.
    values = values.view()
    values.flags.writeable = False
    return {"_values": values, "_nulls": nulls, **others}


def _refuse(dtype: object) -> NoReturn:
    hint = "convert it to numbers, text or times without a zone; for categories, pass their codes"
    raise CompileError(f"kernels cannot use a column of {dtype}", hint)


def _pandas(series: Any) -> tuple[Array, Array | None, Fields]:
    pandas, dtype, nulls = sys.modules["pandas"], series.dtype, None
    if isinstance(dtype, np.dtype):
        storage, values = "numpy", series.to_numpy()
    elif isinstance(dtype, pandas.ArrowDtype) and dtype.kind in "biuf":
        storage, (values, nulls, _) = "arrow", _arrow(series.array.__arrow_array__())
    elif isinstance(dtype, pandas.StringDtype):
        storage = "masked" if dtype.na_value is pandas.NA else "numpy"
        values, nulls = series.to_numpy(object, na_value=""), _if_any(series.array.isna())
    elif type(series.array).__name__ in ("BooleanArray", "FloatingArray", "IntegerArray"):
        storage, nulls = "masked", _if_any(series.array.isna())
        values = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
    else:
        _refuse(dtype)
    return values, nulls, {"_storage": storage, **_labels(series.index)}


def _labels(index: Any) -> Fields:
    """Two series are known to be aligned if all of these and their lengths are the same."""
    if isinstance(index, sys.modules["pandas"].RangeIndex):
        return {"_labels": "range", "_start": index.start, "_step": index.step}
    if isinstance(index.dtype, np.dtype) and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index))):
        return {"_labels": "range", "_start": 0, "_step": 1}
    # Views of one index share this object, which `Index.is_` compares.
    return {"_labels": "other", "_start": id(getattr(index, "_id", None) or index), "_step": 0}


def _if_any(nulls: Any) -> Array | None:
    return np.asarray(nulls) if nulls.any() else None


def _polars(series: Any) -> tuple[Array, Array | None, Fields]:
    polars, dtype = sys.modules["polars"], series.dtype
    is_time = dtype in (polars.Date, polars.Datetime, polars.Duration) and not getattr(dtype, "time_zone", None)
    is_number = (dtype.is_integer() or dtype.is_float()) and "128" not in str(dtype)
    if not (is_time or is_number or dtype in (polars.Boolean, polars.String)):
        _refuse(dtype)
    if not series.has_nulls():
        return series.to_numpy(), None, {}
    filled = series if is_time else series.fill_null(0 if is_number else "" if dtype == polars.String else False)
    return filled.to_numpy(), series.is_null().to_numpy(), {}


def _arrow(column: Any) -> tuple[Array, Array | None, Fields]:
    types, ty = sys.modules["pyarrow"].types, column.type
    is_text = types.is_string(ty) or types.is_large_string(ty)
    is_time = (types.is_timestamp(ty) and not ty.tz) or types.is_duration(ty) or types.is_date32(ty)
    is_number = types.is_integer(ty) or types.is_floating(ty)
    if not (is_text or is_time or is_number or types.is_boolean(ty)):
        _refuse(ty)
    array = column
    if hasattr(column, "chunks"):
        array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    nulls = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
    if nulls is not None and is_number:
        dtype = np.dtype(f"{'f' if types.is_floating(ty) else str(ty)[0]}{ty.bit_width // 8}")
        return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize), nulls, {}
    if nulls is not None and not is_time:
        array = array.fill_null("" if is_text else False)
    return array.to_numpy(zero_copy_only=False), nulls, {}


def _sparse(matrix: Any) -> Fields:
    if matrix.ndim != 2:
        raise CompileError("a sparse array in a kernel must have two dimensions", "pass `.reshape(1, -1)` of it")
    parts = ("row", "col") if matrix.format == "coo" else ("indices", "indptr")
    arrays = {name: getattr(matrix, name) for name in ("data", *parts)}
    return {"format": matrix.format, "shape": tuple(map(int, matrix.shape)), **arrays}


def _find_original(origin: Array | None, *_: object) -> object:
    if origin is None or (original := original_of(origin)) is None:
        message = "a kernel cannot hand back a column or a matrix that it has made, or that a sandbox has copied"
        raise CompileError(message, "return `.to_numpy()` of a column, or `.toarray()` of a matrix")
    return original


def _time_maker(name: str) -> Callable[[Any], object]:
    return lambda time: getattr(sys.modules["pandas"], name.partition(".")[2])(time)


MAKERS: dict[str, Callable[..., object]] = {
    **dict.fromkeys((*_COLUMNS, *_TABLES, *_SPARSE), _find_original),
    **{name: _time_maker(name) for name in _TIMES},
}
