"""Arguments that a sandbox does not simply copy in."""

from __future__ import annotations

import copy
import io
import mmap
import os
import weakref
from collections.abc import Callable, Iterable
from typing import Any, final

import numpy as np

from kernbox._native import suggestion
from kernbox._system import open_without_waiting, read_mapped
from kernbox._typing import StandIn
from kernbox.sandbox._npy import read_npy_header

_WRITTEN_OVER = "the file of this dataset has been written over; open it again"


@final
class Writable(StandIn):
    """What `writable` returns."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"writable({self.value!r})"


def writable(value: Any) -> Writable:
    """Let a sandboxed kernel change this argument. The changes arrive only if the call succeeds."""
    if isinstance(value, Dataset) or (isinstance(value, np.ndarray) and not value.flags.writeable):
        raise ValueError("this array is read-only, so a kernel cannot change it; pass a copy")
    return value if isinstance(value, Writable) else Writable(value)


def missing_column(name: str, names: Iterable[str]) -> str:
    advice = suggestion(name[:100], known) if (known := list(names)) else "it is a plain array"
    return f"the dataset has no column {name[:100]!r}; {advice}"[:1000]


@final
class Dataset(StandIn):
    """A ``.npy`` file as a read-only argument, which is mapped for each call and takes none of its memory limit.

    A kernel that is given it can see the whole file. To change the data, put a new file in its place and open that.
    As with `open`, `path` may be a descriptor, which is then the dataset's to close.
    """

    MAX_BYTES = 3 << 30
    # For a column: the dataset that owns the file, and the field of its records.
    _part_of: tuple[Dataset, str] | None = None

    def __init__(self, path: str | os.PathLike[str] | int) -> None:
        with open(path, "rb", opener=open_without_waiting) as file:
            try:
                file.seek(0)
                shape, dtype, order = read_npy_header(file)
                offset, size = file.tell(), file.seek(0, os.SEEK_END)
                if size > self.MAX_BYTES:
                    raise ValueError(f"it has {size} bytes, and the limit is {self.MAX_BYTES}")
                self._view = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
                mapped = np.frombuffer(self._view, np.uint8)
                self.array = np.ndarray(shape, dtype, mapped, offset, order=order)
            except (TypeError, ValueError) as error:
                cause = "it is shorter than its header says" if "too small" in str(error) else error
                name = "the file" if isinstance(path, int) else os.fspath(path)
                raise ValueError(f"{name} cannot be a dataset: {cause}") from None
            self._file = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._file)
        self._start, self._size, self._header = mapped.ctypes.data, size, self._read(offset, 0)
        if read_npy_header(io.BytesIO(self._header)) != (shape, dtype, order):
            raise OSError(_WRITTEN_OVER)
        self.shape, self.dtype, self.nbytes = self.array.shape, self.array.dtype, self.array.nbytes

    def column(self, name: str) -> Dataset:
        """One field of its records."""
        if name not in (names := self.dtype.names or ()):
            raise KeyError(missing_column(name, names))
        part = copy.copy(self)
        part._part_of, part.array = (self, name), self.array[name]
        part.shape, part.dtype, part.nbytes = part.array.shape, part.array.dtype, part.array.nbytes
        return part

    def __repr__(self) -> str:
        return f"<dataset of {self.dtype} with shape {self.shape}>"

    def _lend(self) -> tuple[np.ndarray[Any, Any], int, int, int, Callable[[], None]]:
        """The last is to be called once the kernel has run, and before anything is believed of it."""
        modified = self._modified()

        def require_unchanged() -> None:
            if os.lseek(self._file, 0, os.SEEK_END) < self._size:
                raise OSError("the file of this dataset has become shorter since it was opened; open it again")
            if self._modified() != modified or self._read(len(self._header), 0) != self._header:
                raise OSError(_WRITTEN_OVER)

        require_unchanged()
        return self.array, self._start, self._size, self._file, require_unchanged

    def _copy(self) -> np.ndarray[Any, Any]:
        if self._part_of:
            return self._part_of[0]._copy()[self._part_of[1]]
        *_, require_unchanged = self._lend()
        data, filled = np.empty(self.nbytes, np.uint8), 0
        while chunk := self._read(min(self.nbytes - filled, 1 << 20), len(self._header) + filled):
            data.data[filled : filled + len(chunk)] = chunk
            filled += len(chunk)
        require_unchanged()
        return np.ndarray(self.shape, self.dtype, data, strides=self.array.strides)

    def _read(self, count: int, offset: int) -> bytes:
        return read_mapped(self._file, self._view, count, offset)

    def _modified(self) -> int | None:
        try:
            return os.fstat(self._file).st_mtime_ns
        except PermissionError:
            # A worker of the service may not ask. Its server does.
            return None
