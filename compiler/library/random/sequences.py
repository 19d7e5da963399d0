"""Shuffling, and choosing among items."""

import operator

import numpy as np

from ..arrays.axes import move_to_front, normalize_axis, product
from ..arrays.conversion import tabulate
from ..containers.arguments import lone
from ..core.arrays import each_index
from ..primitives import (
    Array,
    Value,
    cast,
    counted,
    describe,
    get,
    give_up,
    is_array,
    is_number,
    is_portable,
    is_writable,
    kind,
    put,
    refuse,
    static_range,
)
from .bits import LOW_HALF, up_to_by_masking
from .distributions import sizes
from .portable.choices import chosen_places
from .weights import choose_many, choose_one, total_of


def shuffle(source: Value, items: Value, axis: int) -> None:
    if is_array(items):
        if items.ndim == 0:
            raise TypeError("len() of unsized object")
        if not is_writable(items):
            raise ValueError("array is read-only")
        items = move_to_front(items, axis)
        if items.size == 0:
            return
    elif not isinstance(items, list):
        refuse(f"cannot shuffle {describe(items)}", "pass an array or a list")
    if len(items) > LOW_HALF:
        give_up(ValueError("a kernel cannot shuffle 2**32 items or more"))
    for step in counted(1, len(items)):
        last = len(items) - step
        other = int(up_to_by_masking(source._half_word, cast(last, np.uint64)))
        if not is_array(items):
            items[last], items[other] = items[other], items[last]
        else:
            for rest in each_index(items.shape[1:]):
                kept = get(items, (last, *rest))
                kept = kept.copy() if kind(items) == "V" else kept
                put(items, (last, *rest), get(items, (other, *rest)))
                put(items, (other, *rest), kept)


def permutation(source: Value, x: Value, axis: int) -> Array:
    items = np.arange(operator.index(x)) if is_number(x) else np.array(x)
    shuffle(source, items, axis)
    return items


def choice(source: Value, a: Value, size: Value, replace: bool, p: Value, axis: int, *options: Value) -> Value:
    """`options` follow `p` in the method's own arguments."""
    a = lone(a)
    items = a if is_number(a) else move_to_front(np.asarray(a), axis)
    count = operator.index(a) if is_number(a) else len(items)
    if p is None and replace and count > 0:
        places = source._below(count, size)
    else:
        weights = None if p is None else np.asarray(p)
        # NumPy is more tolerant only of an array of narrow floats.
        if p is not None and not is_array(p) and kind(weights) == "f":
            weights = weights.astype(np.float64)
        total = 0.0 if weights is None else total_of(weights, count, 0 if replace else product(sizes(size)))
        if weights is not None and weights.ndim == 1 and kind(weights) in "biuf" and total > 0.0:
            if size is None:
                places = choose_one(source, weights, total)
            else:
                places = choose_many(source, weights, sizes(size), replace)
        elif is_portable():
            places = chosen_places(source, count, size, replace, weights, *options)
        elif size is None:
            places = int(source._ask_for_array((), np.int64, 0, "choice", count, None, replace, weights, *options))
        else:
            scratch = 0 if replace else 8 * source._items_shuffled(max(count, 0), product(sizes(size)))
            places = source._ask_for_array(
                sizes(size), np.int64, scratch, "choice", count, size, replace, weights, *options
            )
    if is_number(a):
        return int(places) if size is None else places
    if size is None:
        return get(items, int(places)) if items.ndim == 1 else get(items, int(places)).copy()
    rank = places.ndim
    chosen = tabulate(
        places.shape + items.shape[1:],
        items.dtype,
        lambda index: get(items, (int(get(places, index[:rank])), *index[rank:])),
    )
    first = normalize_axis(axis, items.ndim)
    return (
        chosen
        if items.ndim == 1
        else np.moveaxis(chosen, static_range(rank), tuple(first + each for each in static_range(rank)))
    )
