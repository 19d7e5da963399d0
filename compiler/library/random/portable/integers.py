"""Integers within bounds, and choices that need more of them."""

import numpy as np

from ...core.asides import aside
from ...core.wide_integers import full_product
from ...primitives import Array, DType, Scalar, Value, cast, get, kind, leading_zeros, new_array, put
from ..bits import LOW_HALF, next_word, up_to_by_masking


def is_legacy(source: Value) -> bool:
    return source._class_name() == "RandomState"


def up_to(source: Value, greatest: Scalar) -> Scalar:
    """For any uint64."""
    if greatest <= LOW_HALF:
        return source._up_to(greatest) if greatest != 0 else greatest
    if is_legacy(source) or ~greatest == 0:
        return up_to_by_masking(lambda: next_word(source), greatest)
    while True:
        drawn, rest = full_product(next_word(source), greatest + 1)
        if rest > greatest or rest >= ~greatest % (greatest + 1):
            return drawn


def narrow_up_to(source: Value, greatest: Scalar, width: int, spare: Array) -> Scalar:
    """Draws of a few bits share a half word. `spare` has what is left of it, beneath a bit that marks its end."""
    whole = np.uint64(2**width - 1)
    while greatest != 0:
        left = get(spare, 0) if get(spare, 0) > 1 else source._half_word() | 2**32
        put(spare, 0, left >> width)
        if is_legacy(source):
            drawn = left & (~np.uint64(0) >> leading_zeros(greatest))
            if drawn <= greatest:
                return drawn
        elif ((left & whole) * (greatest + 1)) & whole >= (whole - greatest) % (greatest + 1):
            return (left & whole) * (greatest + 1) >> width
    return greatest


def require_bounds(low: Scalar, high: Scalar, dtype: DType, excess: int) -> None:
    least, most = (0, 1) if kind(dtype) == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if low < least:
        raise ValueError(f"low is out of bounds for {dtype.name}")
    if high > 0 and cast(high, np.uint64) - cast(excess, np.uint64) > cast(most, np.uint64):
        raise ValueError(f"high is out of bounds for {dtype.name}")
    if excess == 1 and low >= high:
        raise ValueError("high <= 0" if low == 0 else "low >= high")
    if low > high:
        raise ValueError("high < 0" if low == 0 else "low > high")


def integer_form(source: Value, dtype: DType, excess: int) -> Value:
    """A function that draws once and one that checks its bounds. `excess` is 1 if the high bound is left out."""
    spare = new_array((1,), np.uint64, True) if dtype.itemsize < 4 else None

    whole = lambda bound: int(bound) if kind(bound) == "f" else bound

    def draw(low: Scalar, high: Scalar) -> Scalar:
        least = cast(whole(low), np.uint64)
        span = cast(whole(high), np.uint64) - least - cast(excess, np.uint64)
        if spare is None:
            return least + up_to(source, span)
        return least + narrow_up_to(source, span, 1 if kind(dtype) == "b" else 8 * dtype.itemsize, spare)

    return draw, lambda low, high: require_bounds(whole(low), whole(high), dtype, excess)


def shuffle_down_to(source: Value, items: Array, first: int) -> None:
    for step in aside(0, len(items) - first):
        last = len(items) - 1 - step
        other = int(cast(up_to(source, cast(last, np.uint64)), np.int64))
        items[last], items[other] = items[other], items[last]


def distinct_below(source: Value, count: int, wanted: int, is_shuffled: bool = True) -> Array:
    """NumPy takes the end of a shuffle if it wants many, and otherwise uses Floyd's method."""
    if is_legacy(source):
        return source.permutation(count)[:wanted].copy()
    if count > 10_000 and wanted > count // (50 if is_shuffled else 20):
        everything = np.arange(count)
        shuffle_down_to(source, everything, max(count - wanted, 1))
        return everything[count - wanted :].copy()
    chosen, taken = new_array((wanted,), np.int64), {-1}
    for place in aside(0, wanted):
        greatest = count - wanted + place
        drawn = int(cast(up_to(source, cast(greatest, np.uint64)), np.int64))
        put(chosen, place, greatest if drawn in taken else drawn)
        taken.add(int(get(chosen, place)))
    if is_shuffled:
        shuffle_down_to(source, chosen, 1)
    return chosen
