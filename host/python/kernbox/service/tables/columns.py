"""Writes Arrow's columns as NumPy's, a batch at a time. The first pass finds their dtypes, and the second the data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kernbox.service.tables.formats import STEP_BYTES, ColumnFile

_EXACT_IN_A_FLOAT = 2**53


class Batches(NamedTuple):
    schema: pa.Schema
    read: Callable[[], Iterator[list[pa.Array]]]
    """Each call starts at the first row."""


def read(opened: BinaryIO, kind: str) -> Batches:
    def start() -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        opened.seek(0)
        if kind == "parquet":
            import pyarrow.parquet as pq

            parquet = pq.ParquetFile(opened, pre_buffer=False)
            return parquet.schema_arrow, parquet.iter_batches(use_threads=False)
        if kind == "arrow":
            file = pa.ipc.open_file(opened)
            return file.schema, map(file.get_batch, range(file.num_record_batches))
        stream = pa.ipc.open_stream(opened)
        return stream.schema, iter(stream)

    return Batches(start()[0], lambda: (batch.columns for batch in start()[1]))


def write(batches: Batches, folder: Path | None) -> list[dict[str, Any]]:
    columns = [_Column(field, position, folder) for position, field in enumerate(batches.schema)]
    for arrays in batches.read():
        for column, array in zip(columns, arrays, strict=True):
            column.survey(array)
    for column in columns:
        column.begin()
    for arrays in batches.read() if folder else ():
        for column, array in zip(columns, arrays, strict=True):
            column.file.add(column.bytes_of(array))
    return [column.file.finish() for column in columns]


class _Column:
    def __init__(self, field: pa.Field, position: int, folder: Path | None) -> None:
        self.file = ColumnFile(field.name, position, folder)
        self._type = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        self._is_text = str(self._type) in ("string", "large_string", "string_view")
        self._rows = self._nulls = self._largest = 0

    def survey(self, array: pa.Array) -> None:
        array = self._plain(array)
        self._rows, self._nulls = self._rows + len(array), self._nulls + array.null_count
        if self._is_text:
            self._largest = max(self._largest, pc.max(pc.utf8_length(array)).as_py() or 0)
        elif pa.types.is_integer(self._type):
            self._largest = max(self._largest, *(abs(end or 0) for end in pc.min_max(array).as_py().values()))

    def begin(self) -> None:
        try:
            self._dtype = self._choose_dtype()
        except ValueError as error:
            self.file.refuse(str(error))
        else:
            self.file.begin((self._rows,), self._dtype)

    def bytes_of(self, array: pa.Array) -> Iterator[bytes]:
        step = max(1, STEP_BYTES // self._dtype.itemsize)
        for start in range(0, len(array), step):
            yield self._as_numpy(self._plain(array.slice(start, step))).tobytes()

    def _plain(self, array: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(array.type):
            values = array.dictionary.cast(pa.large_string()) if self._is_text else array.dictionary
            return values.take(array.indices)
        return array.cast(pa.large_string()) if self._is_text else array

    def _choose_dtype(self) -> np.dtype[Any]:
        ty, types = self._type, pa.types
        if self._is_text:
            return np.dtype(f"U{max(self._largest, 1)}")
        if types.is_boolean(ty) and self._nulls:
            raise ValueError("it has nulls, and a bool is either true or false; fill them, or save it as numbers")
        if types.is_integer(ty) and self._nulls and self._largest > _EXACT_IN_A_FLOAT:
            raise ValueError("it has nulls, which only floats can hold, and integers that floats would round")
        if types.is_null(ty) or types.is_decimal(ty) or (types.is_integer(ty) and self._nulls):
            return np.dtype(np.float64)
        if types.is_date(ty):
            return np.dtype("M8[D]")
        if types.is_timestamp(ty) or types.is_duration(ty) or types.is_time(ty):
            return np.dtype(f"{'M' if types.is_timestamp(ty) else 'm'}8[{ty.unit}]")
        if types.is_boolean(ty) or types.is_integer(ty) or types.is_floating(ty):
            return np.asarray(pa.array([], ty)).dtype
        raise ValueError(f"it holds {ty}, for which kernels have no dtype")

    def _as_numpy(self, array: pa.Array) -> np.ndarray[Any, Any]:
        if pa.types.is_null(self._type):
            return np.full(len(array), np.nan)
        if self._is_text:
            return np.array([text or "" for text in array.to_pylist()], self._dtype)
        if pa.types.is_decimal(self._type):
            # By way of its digits, each becomes the nearest float.
            array = array.cast(pa.string()).cast(pa.float64())
        elif self._dtype.kind in "Mm":
            array = array.cast(pa.date32()) if pa.types.is_date(self._type) else array
            array = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
        # Only these are read, since what lies beneath a null is arbitrary.
        present = array.drop_null().to_numpy(zero_copy_only=False).astype(self._dtype)
        if not array.null_count:
            return np.asarray(present)
        values = np.full(len(array), "NaT" if self._dtype.kind in "Mm" else np.nan, self._dtype)
        values[array.is_valid().to_numpy(zero_copy_only=False)] = present
        return values
