"""Runs, as one kernel, a use of a ufunc that NumPy would cut into many short inner loops.

Entering Wasm takes longer than a few additions. NumPy still chooses the dtypes, and each result combines the same
elements in the same order. Each method gives None, before anything has changed, for a use that is NumPy's to run or to
refuse.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from kernbox._kernel import FunctionKernel
from kernbox._options import Options
from kernbox._ufuncs.operands import DType, LoopKernel

Array = np.ndarray[Any, Any]

# With fewer elements, preparing the call would take as long as it saves.
FEWEST_ELEMENTS = 256
# An inner loop of more elements repays its entry.
_LONGEST_LOOP = 16


def _update_at(function: Any, dtypes: Any, array: Array, places: Array) -> None:
    for place in places:
        array[place] = function(array[place].astype(dtypes[0])).astype(dtypes[1]).astype(array.dtype)


def _combine_at(function: Any, dtypes: Any, array: Array, places: Array, values: Array) -> None:
    for step in range(len(places)):
        result = function(array[places[step]].astype(dtypes[0]), values[step].astype(dtypes[1]))
        array[places[step]] = result.astype(dtypes[2]).astype(array.dtype)


def _fill_where(function: Any, out: Array, mask: Array, inputs: tuple[Array, ...]) -> None:
    # Listing the places takes no branch, where a test of each would be mispredicted half of the time.
    places = np.empty(1025, np.int64)
    for start in range(0, len(out), 1024):
        count = 0
        for place in range(start, min(start + 1024, len(out))):
            places[count] = place
            count += int(mask[place])
        for step in range(count):
            out[places[step]] = function(*tuple(each[places[step]] for each in inputs)).astype(out.dtype)


def _reduce(function: Any, dtype: DType, out: Array, blocks: Array, identity: Any) -> None:
    for block in range(blocks.shape[0]):
        for column in range(blocks.shape[2]):
            total = blocks[block, 0, column].astype(out.dtype) if identity is None else identity
            for row in range(1 if identity is None else 0, blocks.shape[1]):
                total = function(total, blocks[block, row, column].astype(dtype)).astype(out.dtype)
            out[block, column] = total


def _accumulate(function: Any, out: Array, blocks: Array) -> None:
    for block in range(blocks.shape[0]):
        for column in range(blocks.shape[2]):
            total = out[block, 0, column] = blocks[block, 0, column].astype(out.dtype)
            for row in range(1, blocks.shape[1]):
                total = function(total, blocks[block, row, column].astype(out.dtype)).astype(out.dtype)
                out[block, row, column] = total


def _reduce_segments(function: Any, out: Array, array: Array, starts: Array) -> None:
    for segment in range(len(starts)):
        total = array[starts[segment]].astype(out.dtype)
        for place in range(starts[segment] + 1, starts[segment + 1] if segment + 1 < len(starts) else len(array)):
            total = function(total, array[place].astype(out.dtype)).astype(out.dtype)
        out[segment] = total


class ShortLoops:
    def __init__(self, kernel: LoopKernel) -> None:
        self._kernel = kernel
        self._compiled: dict[Callable[..., None], FunctionKernel] = {}

    def at(self, ufunc: np.ufunc, array: Any, indices: Any, operands: Sequence[Any]) -> Array | None:
        parts = indices if isinstance(indices, tuple) else (indices,)
        if not (_has_numbers(array) and array.flags.writeable and (array.ndim == 1 or array.flags.c_contiguous)):
            return None
        is_long = any(type(part) is np.ndarray and part.size >= FEWEST_ELEMENTS for part in parts)
        if not is_long or (len(operands) + 1, 1) != (ufunc.nin, ufunc.nout) or ufunc.nin > 2:
            return None
        try:
            places = _flat_places(array, parts)
            values = [np.broadcast_to(np.asarray(each), places.shape).reshape(-1) for each in operands]
            dtypes = ufunc.resolve_dtypes((array.dtype, *(each.dtype for each in values), None))
        except (IndexError, TypeError, ValueError):
            return None
        if not _are_numbers(*dtypes, *values) or not np.can_cast(dtypes[-1], array.dtype, "same_kind"):
            return None
        given = (each.copy() if np.may_share_memory(each, array) else each for each in (places.reshape(-1), *values))
        self._run(_combine_at if values else _update_at, dtypes, array.reshape(-1), *given)
        return cast(Array, array)

    def where(self, ufunc: np.ufunc, inputs: Sequence[Any], out: Any, mask: Any) -> Array | None:
        if not (_has_numbers(out) and out.flags.writeable and out.flags.c_contiguous and _is_scattered(mask, out)):
            return None
        is_weak = [type(each) in (int, float, complex) for each in inputs]
        if not all(weak or isinstance(each, np.generic) or _has_numbers(each) for each, weak in zip(inputs, is_weak)):
            return None
        try:
            given = tuple(type(each) if weak else each.dtype for each, weak in zip(inputs, is_weak))
            *dtypes, result = ufunc.resolve_dtypes((*given, None))
            if result != out.dtype or not _are_numbers(*dtypes):
                return None
            flat = tuple(np.broadcast_to(np.asarray(one, to), out.shape).reshape(-1) for one, to in zip(inputs, dtypes))
        except (OverflowError, TypeError, ValueError):
            return None
        target = out.reshape(-1)
        is_apart = lambda each: not np.may_share_memory(each, out) or _place_of(each) == _place_of(target)
        if not all(map(is_apart, (mask.reshape(-1), *flat))):
            return None
        self._run(_fill_where, target, mask.reshape(-1), flat)
        return cast(Array, out)

    def reduce(self, ufunc: np.ufunc, array: Any, axis: Any, dtype: Any) -> Array | None:
        if (blocks := _short_blocks(array, axis)) is None or (dtypes := _reducing(ufunc, array, dtype)) is None:
            return None
        try:
            identity = None if self._kernel.identity is None else ufunc.reduce(np.empty(0, array.dtype), 0, dtype)
        except ValueError:
            # The dtype cannot hold it.
            identity = None
        out = np.empty(blocks.shape[::2], dtypes[0])
        self._run(_reduce, dtypes[1], out, blocks, identity)
        return out.reshape(array.shape[: axis % array.ndim] + array.shape[axis % array.ndim + 1 :])

    def accumulate(self, ufunc: np.ufunc, array: Any, axis: Any, dtype: Any) -> Array | None:
        # NumPy's inner loop always runs along the axis.
        blocks = _blocks(array, axis)
        if blocks is None or blocks.shape[1] > _LONGEST_LOOP:
            return None
        if (dtypes := _reducing(ufunc, array, dtype)) is None or dtypes[0] != dtypes[1]:
            return None
        out = np.empty(array.shape, dtypes[0])
        self._run(_accumulate, out.reshape(blocks.shape), blocks)
        return out

    def reduceat(self, ufunc: np.ufunc, array: Any, starts: Any, axis: Any, dtype: Any) -> Array | None:
        if not (_has_numbers(array) and _has_numbers(starts) and array.ndim == starts.ndim == 1 and axis in (0, -1)):
            return None
        are_short = FEWEST_ELEMENTS <= len(starts) and len(array) <= _LONGEST_LOOP * len(starts)
        if not (are_short and starts.dtype.kind == "i" and 0 <= starts.min() and starts.max() < len(array)):
            return None
        if (dtypes := _reducing(ufunc, array, dtype)) is None or dtypes[0] != dtypes[1]:
            return None
        out = np.empty(len(starts), dtypes[0])
        self._run(_reduce_segments, out, array, starts.astype(np.intp, copy=False))
        return out

    def _run(self, loop: Any, *arguments: Any) -> None:
        if loop not in self._compiled:
            given = self._kernel._options.given
            kept: dict[str, Any] = {
                name: given[name] for name in ("timeout", "memory", "cache", "_settings") if name in given
            }
            self._compiled[loop] = FunctionKernel(loop, (), Options("njit", kept))
        self._compiled[loop](self._kernel, *arguments)


def _are_numbers(*dtypes_or_arrays: Any) -> bool:
    dtypes = (getattr(each, "dtype", each) for each in dtypes_or_arrays)
    return all(dtype.isnative and dtype.char in "?bBhHiIlLqQefdFD" for dtype in dtypes)


def _has_numbers(array: Any) -> bool:
    return type(array) is np.ndarray and array.ndim > 0 and _are_numbers(array)


def _place_of(array: Array) -> object:
    return array.__array_interface__["data"][0], array.strides, array.itemsize


def _is_scattered(mask: Any, out: Array) -> bool:
    if type(mask) is not np.ndarray or mask.dtype != bool or mask.shape != out.shape or mask.size < FEWEST_ELEMENTS:
        return False
    flat = mask.reshape(-1)
    return bool(np.count_nonzero(flat[1:] != flat[:-1]) * 8 * _LONGEST_LOOP > len(flat))


def _flat_places(array: Array, parts: tuple[Any, ...]) -> Array:
    """Where in the flattened array each element of `array[parts]` is."""
    first = parts[0]
    if array.ndim == len(parts) == 1 and _has_numbers(first) and first.dtype.kind in "iu":
        if not -len(array) <= first.min() <= first.max() < len(array):
            raise IndexError
        places: Array = first
        return places
    places = np.zeros((), np.intp)
    for axis, length in enumerate(array.shape):
        offsets = np.arange(length) * math.prod(array.shape[axis + 1 :])
        places = places + np.broadcast_to(offsets.reshape(-1, *[1] * (array.ndim - axis - 1)), array.shape)[parts]
    return places


def _blocks(array: Any, axis: Any) -> Array | None:
    """A view with the axes before this one, this one, and those after it."""
    if not _has_numbers(array) or type(axis) is not int or not -array.ndim <= axis < array.ndim:
        return None
    is_by_rows = array.flags.c_contiguous or (array.ndim == 2 and abs(array.strides[0]) > abs(array.strides[1]))
    if not is_by_rows or array.size < FEWEST_ELEMENTS * 2:
        return None
    blocks: Array = array.reshape(math.prod(array.shape[: axis % array.ndim]), array.shape[axis], -1)
    return blocks


def _short_blocks(array: Any, axis: Any) -> Array | None:
    """Those for a reduction whose inner loop, which runs along memory, would be short."""
    blocks = _blocks(array, axis)
    is_short = blocks is not None and (blocks.shape[2] if blocks.shape[2] > 1 else blocks.shape[1]) <= _LONGEST_LOOP
    return blocks if is_short else None


def _reducing(ufunc: np.ufunc, array: Array, dtype: Any) -> tuple[DType, ...] | None:
    """The dtypes of a reduction's loop, if the elements convert to them without a loss to warn of."""
    if (ufunc.nin, ufunc.nout) != (2, 1):
        return None
    try:
        fixed: Any = {} if dtype is None else {"signature": (np.dtype(dtype), None, None), "casting": "unsafe"}
        dtypes = ufunc.resolve_dtypes((None, array.dtype, None), reduction=True, **fixed)
    except TypeError:
        return None
    is_plain = _are_numbers(*dtypes) and all(np.can_cast(array.dtype, each, "same_kind") for each in dtypes)
    return dtypes if is_plain else None
