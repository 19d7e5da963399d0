"""Copies of arguments that keep everything a kernel can tell apart: strides, alignment, flags and overlap."""

import copy

import numpy as np
from numpy.lib.array_utils import byte_bounds

ALIGNMENT = 64


def copy_arguments(arguments):
    """Deep copy in which arrays keep their layout, and those that shared memory still do."""
    arrays = list({id(array): array for array in _arrays_in(arguments)}.values())
    copies = {}
    for group in _overlapping_groups(arrays):
        copies.update(_copy_group(group))
    return copy.deepcopy(arguments, copies)


def _arrays_in(value):
    if type(value) is np.ndarray and value.size and not value.dtype.hasobject:
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _arrays_in(item)
    elif isinstance(value, dict):
        yield from _arrays_in(list(value.values()))


def _overlapping_groups(arrays):
    groups, end = [], 0
    for array in sorted(arrays, key=byte_bounds):
        low, high = byte_bounds(array)
        if low >= end:
            groups.append([])
        groups[-1].append(array)
        end = max(end, high)
    return groups


def _copy_group(group):
    low = min(byte_bounds(array)[0] for array in group)
    high = max(byte_bounds(array)[1] for array in group)
    memory = np.zeros(high - low + ALIGNMENT, np.uint8)
    shift = (low - memory.ctypes.data) % ALIGNMENT
    for array in group:
        twin = np.ndarray(array.shape, array.dtype, memory, shift + array.ctypes.data - low, array.strides)
        twin[...] = array
        twin.flags.writeable = array.flags.writeable
        yield id(array), twin
