"""Reads the header of a `.npy` file, which may come from anyone."""

from __future__ import annotations

import functools
import io
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.lib import format as npy

# Room for tens of thousands of columns. Parsed, the text takes a few hundred times its size.
_MAX_HEADER_BYTES = 1 << 20
# For each version of the format: the bytes that hold the header's length, and the header's encoding.
_VERSIONS = {b"\1\0": (2, "latin-1"), b"\2\0": (4, "latin-1"), b"\3\0": (4, "utf-8")}

Header = tuple[tuple[int, ...], np.dtype[Any], Literal["C", "F"]]


def read_npy_header(file: BinaryIO) -> Header:
    """The shape, dtype and order of the elements that follow. Any fault of the file is a ValueError."""
    start = file.read(npy.MAGIC_LEN) or b""
    if not start.startswith(npy.MAGIC_PREFIX):
        kind = "an archive, such as np.savez writes" if start.startswith(b"PK") else "not a .npy file"
        raise ValueError(f"this is {kind}; save one array with np.save")
    if start[-2:] not in _VERSIONS:
        raise ValueError("the header of this .npy file is damaged, or of a later version of the format than 3.0")
    width, encoding = _VERSIONS[start[-2:]]
    if (length := int.from_bytes(file.read(width), "little")) > _MAX_HEADER_BYTES:
        raise ValueError(f"the header of this .npy file has {length} bytes, and the limit is {_MAX_HEADER_BYTES}")
    if len(text := file.read(length)) < length:
        raise ValueError("the header of this .npy file is damaged: the file ends inside it")
    return _parse(text, encoding)


@functools.lru_cache(maxsize=16)
def _parse(text: bytes, encoding: str) -> Header:
    """Cached, since a worker of the service opens a dataset for each call."""
    try:
        # NumPy has no public reader for version 3. It differs from 2 only within strings, where escapes mean the same.
        escaped = text.decode(encoding).encode("latin-1", "backslashreplace")
        read: Any = npy.read_array_header_2_0
        shape, is_fortran, dtype = read(io.BytesIO(len(escaped).to_bytes(4, "little") + escaped), len(escaped))
    except Exception as error:
        # NumPy lets out whatever its parsers raise.
        raise ValueError(f"the header of this .npy file is damaged: {str(error)[:200]}") from None
    if dtype.hasobject:
        raise ValueError("this file holds Python objects, which kernels cannot use")
    if dtype.itemsize == 0 or min(shape, default=0) < 0:
        raise ValueError("the header of this .npy file gives an impossible size")
    return shape, dtype, "F" if is_fortran else "C"
