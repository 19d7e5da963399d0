"""How an array lies in memory."""

from ..primitives import Array, layout, static_range


def is_contiguous(array: Array, order: str) -> bool:
    if layout(array) == order or (array.ndim <= 1 and layout(array) == "C"):
        return True
    agrees, expected = True, array.itemsize
    for axis in static_range(array.ndim) if order == "F" else static_range(array.ndim)[::-1]:
        agrees &= (array.shape[axis] == 1) | (array.strides[axis] == expected)
        expected *= array.shape[axis]
    return bool(agrees | (expected == 0))
