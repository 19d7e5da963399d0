"""The objects of pandas, Polars, Arrow and `scipy.sparse`, as the library's `frames` has them.

No such library is imported here: whoever passes one of its objects has done that. The first field of each object is its
origin, by which it is found again if the kernel returns it.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from kernbox._values import arrow
from kernbox._values.lending import Array, Parts, lend, original_of
from kernbox.errors import CompileError

Fields = dict[str, Any]

# For any other object that publishes Arrow's interface.
OTHER_COLUMN, OTHER_TABLE = "kernbox.Arrow column", "kernbox.Arrow table"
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
        _refuse_repeated(name)
    with _naming(name):
        return Part((kind, fields_of(kind, column, [])))


def _refuse_repeated(name: str) -> NoReturn:
    raise CompileError(f"several columns are called `{name}`", "give each a name of its own")


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except CompileError as error:
        raise CompileError(f"column `{name}`: {error.message}", error.hint) from None


def _column(name: str, column: Any) -> Fields:
    read = _pandas if name.startswith("pandas") else _polars if name.startswith("polars") else _arrow
    values, nulls, others = read(column)
    return _checked(values, nulls) | others


def _checked(values: Array, nulls: Array | None) -> Fields:
    if values.dtype.kind == "O" and (types := set(map(type, values.tolist())) - {str}):
        _refuse(f"object, which holds {min(cls.__name__ for cls in types)}")
    if values.ndim != 1 or values.dtype.kind not in "biufcmMO":
        _refuse(values.dtype)
    # These libraries share their memory among many objects, and rely on its never changing.
    values = values.view()
    values.flags.writeable = False
    return {"_values": values, "_nulls": nulls}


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


def arrow_values(contents: arrow.Contents) -> tuple[Array, Array | None]:
    if refused := contents.refused_type():
        _refuse(refused)
    return contents.column()


def _arrow(column: Any) -> tuple[Array, Array | None, Fields]:
    return *arrow_values(arrow.read(column)), {}


def is_of_other_library(cls: type) -> bool:
    """Whether it publishes Arrow's interface and is no class of the libraries that we follow, nor derived from one."""
    return arrow.is_published_by(cls) and not any(map(class_name, cls.__mro__))


def parts_of_other(value: Any, wanted: list[str]) -> Parts:
    contents = arrow.read(value)
    if not contents.is_table:
        return _other_column(contents, value, lambda: value[0])
    names = [field.name for field in contents.field.children]

    def column(name: str) -> Part | None:
        if names.count(name) > 1:
            _refuse_repeated(name)
        if name not in names:
            return None
        with _naming(name):
            return Part(_other_column(contents.child(names.index(name)), None, lambda: value[name][0]))

    fields = {"_origin": lend(np.empty(1, np.uint8), value), "_rows": len(contents), "_width": len(names)}
    return OTHER_TABLE, fields | {key: column(key[1:]) for key in wanted}


def _other_column(contents: arrow.Contents, original: object, first_item: Callable[[], object]) -> Parts:
    values, nulls = arrow_values(contents)
    try:
        has_scalars = hasattr(first_item(), "as_py")
    except Exception:
        # Python has no items here that ours could differ from.
        has_scalars = True
    fields = {"_origin": lend(np.empty(1, np.uint8), original), **_checked(values, nulls)}
    return OTHER_COLUMN, fields | {"_items": "scalars" if has_scalars else "unknown"}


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
    **dict.fromkeys((*_COLUMNS, *_TABLES, *_SPARSE, OTHER_COLUMN, OTHER_TABLE), _find_original),
    **{name: _time_maker(name) for name in _TIMES},
}
