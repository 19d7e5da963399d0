"""The file of a column, and the formats of NumPy's own that have several."""

from __future__ import annotations

import math
import os
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kernbox.protocol.dtypes import describe_dtype
from kernbox.sandbox import Dataset, read_npy_header

STEP_BYTES = 16 << 20
# That leaves room for any header.
_MAX_COLUMN_BYTES = Dataset.MAX_BYTES - (2 << 20)


class ColumnFile:
    """It is open only while it is being added to, since a table may have more columns than a process has files."""

    def __init__(self, name: str, position: int, folder: Path | None) -> None:
        self.entry: dict[str, Any] = {"name": name}
        self._path = folder and folder / f"{position}.npy"

    @property
    def is_wanted(self) -> bool:
        return self._path is not None and "problem" not in self.entry

    def refuse(self, problem: str) -> None:
        self.entry.setdefault("problem", problem)

    def begin(self, shape: tuple[int, ...], dtype: np.dtype[Any], order: str = "C") -> None:
        if (size := math.prod(shape) * dtype.itemsize) > _MAX_COLUMN_BYTES:
            self.refuse(f"it has {size} bytes, and a kernel can be given {_MAX_COLUMN_BYTES}")
        if "problem" not in self.entry:
            self.entry |= {"dtype": describe_dtype(dtype), "shape": list(shape)}
        if self._path and self.is_wanted:
            header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": order == "F", "shape": shape}
            # Escapes let this version of the format hold any field's name.
            text = ascii(header).encode()
            text += b" " * (-(len(text) + 13) % 64) + b"\n"
            self._path.write_bytes(np.lib.format.magic(2, 0) + len(text).to_bytes(4, "little") + text)

    def add(self, chunks: Iterable[bytes]) -> None:
        if self._path and self.is_wanted:
            with open(self._path, "ab") as file:
                file.writelines(chunks)

    def finish(self) -> dict[str, Any]:
        if self._path and self.is_wanted:
            with open(self._path, "ab") as file:
                os.fsync(file.fileno())
            Dataset(self._path)
        return self.entry


def unpack_archive(opened: BinaryIO, folder: Path | None) -> list[dict[str, Any]]:
    found = []
    with zipfile.ZipFile(opened) as archive, warnings.catch_warnings(action="ignore"):
        for position, member in enumerate(archive.namelist()):
            if not member.endswith(".npy"):
                raise ValueError(f"it is an archive with {member!r} in it, which np.savez did not write")
            column = ColumnFile(member.removesuffix(".npy"), position, folder)
            with archive.open(member) as file:
                try:
                    column.begin(*read_npy_header(file))  # type: ignore[arg-type]
                except ValueError as error:
                    column.refuse(str(error))
                column.add(iter(lambda: file.read(STEP_BYTES), b""))
            found.append(column.finish())
    return found


def split_records(opened: BinaryIO, folder: Path | None) -> list[dict[str, Any]]:
    """For a `.npy` file that is too large to be mapped as a whole."""
    opened.seek(0)
    shape, dtype, _ = read_npy_header(opened)
    if len(shape) != 1:
        raise ValueError(f"it has over {Dataset.MAX_BYTES} bytes, and is not a table of one dimension")
    columns = {name: ColumnFile(name, position, folder) for position, name in enumerate(dtype.names or ())}
    for name, column in columns.items():
        column.begin((*shape, *dtype[name].shape), dtype[name].base)
    step = max(1, STEP_BYTES // dtype.itemsize)
    for start in range(0, shape[0] if folder else 0, step):
        size = min(step, shape[0] - start) * dtype.itemsize
        if len(data := opened.read(size)) < size:
            raise ValueError("it is shorter than its header says")
        for name, column in columns.items():
            column.add([np.frombuffer(data, dtype)[name].tobytes()])
    return [column.finish() for column in columns.values()]
