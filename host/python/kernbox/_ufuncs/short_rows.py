"""Reduces a table of many short rows, such as a cloud of points, in a few long inner loops.

NumPy would call the inner loop once for each row, and entering Wasm takes longer than a few additions. Each result
still combines the same elements in the same order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

Table = np.ndarray[Any, Any]

_MAX_COLUMNS = 16
_MIN_ROWS = 256
_BLOCK_ROWS = 4096


def has_short_rows(array: object, axis: object) -> bool:
    if type(array) is not np.ndarray or array.ndim != 2 or type(axis) is not int or not -2 <= axis < 2:
        return False
    rows, columns = array.shape
    is_by_rows = abs(array.strides[0]) > abs(array.strides[1])
    return bool(is_by_rows and rows >= _MIN_ROWS and 1 < columns <= _MAX_COLUMNS and array.dtype.kind in "biufc")


def reduce_short_rows(reduce: Callable[[Table, int], Any], table: Table, axis: int) -> Table:
    if axis % 2 == 0:
        return np.concatenate([reduce(table[:, column, None], 0) for column in range(table.shape[1])])
    result = None
    for start in range(0, len(table), _BLOCK_ROWS):
        part = reduce(np.asfortranarray(table[start : start + _BLOCK_ROWS]), 1)
        result = np.empty(len(table), part.dtype) if result is None else result
        result[start : start + _BLOCK_ROWS] = part
    assert result is not None
    return result
