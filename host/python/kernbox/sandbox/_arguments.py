"""Arguments that a sandbox does not simply copy in."""

from __future__ import annotations

import mmap
import os
import weakref
from typing import Any, BinaryIO, Literal, final

import numpy as np
from numpy.lib import format as npy


@final
class Writable:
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


@final
class Dataset:
    """A `.npy` file as a read-only argument, which is mapped for each call and takes none of its memory limit.

    A kernel that is given it can see the whole file. To change the data, put a new file in its place and open that.
    """

    MAX_BYTES = 3 << 30

    def __init__(self, path: str | os.PathLike[str]) -> None:
        with open(path, "rb") as file:
            try:
                shape, dtype, order = read_npy_header(file)
                if (size := os.fstat(file.fileno()).st_size) > self.MAX_BYTES:
                    raise ValueError(f"it has {size} bytes, and the limit is {self.MAX_BYTES}")
                mapped = np.frombuffer(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ), np.uint8)
                self.array = np.ndarray(shape, dtype, mapped, file.tell(), order=order)
            except (TypeError, ValueError) as error:
                cause = "it is shorter than its header says" if "too small" in str(error) else error
                raise ValueError(f"{os.fspath(path)} cannot be a dataset: {cause}") from None
            self._file = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._file)
        self._start, self._size = mapped.ctypes.data, size
        self.shape, self.dtype, self.nbytes = self.array.shape, self.array.dtype, self.array.nbytes

    def __repr__(self) -> str:
        return f"<dataset of {self.dtype} with shape {self.shape}>"

    def _lend(self) -> tuple[np.ndarray[Any, Any], int, int, int]:
        # Reading a mapped page that is no longer in its file would kill the process.
        if os.lseek(self._file, 0, os.SEEK_END) < self._size:
            raise OSError("the file of this dataset has become shorter since it was opened; open it again")
        return self.array, self._start, self._size, self._file


def read_npy_header(file: BinaryIO) -> tuple[tuple[int, ...], np.dtype[Any], Literal["C", "F"]]:
    """The shape, dtype and order of the elements that follow. Any fault of the file is a ValueError."""
    start = file.read(npy.MAGIC_LEN)
    if not start.startswith(npy.MAGIC_PREFIX):
        kind = "an archive, such as np.savez writes" if start.startswith(b"PK") else "not a .npy file"
        raise ValueError(f"this is {kind}; save one array with np.save")
    if (version := start[-2:]) == b"\3\0":
        raise ValueError("this file is in version 3 of the format; save it with Latin-1 field names")
    try:
        read: Any = {b"\1\0": npy.read_array_header_1_0, b"\2\0": npy.read_array_header_2_0}[version]
        shape, is_fortran, dtype = read(file)
    except Exception as error:
        # NumPy lets out whatever its parsers raise.
        raise ValueError(f"the header of this .npy file is damaged: {error}") from None
    if dtype.hasobject:
        raise ValueError("this file holds Python objects, which kernels cannot use")
    if dtype.itemsize == 0 or min(shape, default=0) < 0:
        raise ValueError("the header of this .npy file gives an impossible size")
    return shape, dtype, "F" if is_fortran else "C"
