"""Tells whether two values have the same bits, however little of them is shown.

playground/src/engine/bits.ts must agree.
All NaNs count as one, since WebAssembly leaves their bits to the engine. Numbers go by value, as JavaScript has them.
"""

from __future__ import annotations

import hashlib
import math
import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_MARKED = struct.Struct("<cd").pack
_EXACT_IN_A_FLOAT = 2**53


def digest(result: object, arguments: Mapping[str, object]) -> str:
    """A result is read in C order and an argument in its own, as the loader of exported modules has them."""
    hashed = hashlib.sha256()
    for parts in (_parts(result, False), _parts(list(arguments.items()), True)):
        for part in parts:
            hashed.update(part)
    return hashed.hexdigest()


def is_same(first: object, second: object) -> bool:
    return digest(first, {}) == digest(second, {})


def _parts(value: Any, keeps_order: bool) -> Iterator[bytes]:
    if isinstance(value, float | np.floating):
        yield _MARKED(b"n", math.nan if value != value else value)
    elif isinstance(value, int | np.integer | np.bool) and not isinstance(value, np.timedelta64):
        number = int(value)
        yield _MARKED(b"n", number) if abs(number) < _EXACT_IN_A_FLOAT else b"i%d;" % number
    elif isinstance(value, tuple | list):
        yield _MARKED(b"[", len(value))
        for item in value:
            yield from _parts(item, keeps_order)
    elif isinstance(value, np.ndarray):
        yield b"a"
        yield from _parts(value.shape, False)
        yield _elements(value.T if keeps_order and np.isfortran(value) else value)
    elif isinstance(value, complex | np.complexfloating):
        yield b"c"
        yield from _parts((value.real, value.imag), False)
    elif isinstance(value, str):
        yield _MARKED(b"s", len(units := value.encode("utf-16-le", "surrogatepass")) // 2) + units
    elif isinstance(value, bytes):
        yield _MARKED(b"b", len(value)) + value
    elif value is None:
        yield b"0"
    elif isinstance(value, dict):
        yield from _parts(list(value.items()), keeps_order)
    elif isinstance(value, set | frozenset):
        yield _MARKED(b"{", len(value))
        yield from sorted(b"".join(_parts(item, False)) for item in value)
    else:
        # No browser has the rest. They matter only to tell whether an argument has changed.
        yield from _parts(repr(value), False)


def _elements(array: np.ndarray[Any, Any]) -> bytes:
    if array.dtype.kind in "fc":
        numbers = np.ascontiguousarray(array).reshape(-1).view(array.real.dtype)
        if (is_nan := np.isnan(numbers)).any():
            array = numbers.copy()
            array.view(f"u{array.itemsize}")[is_nan] = 256**array.itemsize - 1
    return array.tobytes()
