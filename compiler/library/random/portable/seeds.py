"""Starts a generator from what the user gave as its seed."""

import numpy as np

from ...primitives import Array, Value, abi, cast, host, is_array, is_number, is_python, kind, new_array
from .blocks import AFTER, halves_of, start_pcg, start_twister, start_twister_by_key


def entropy() -> Array:
    """256 bits. A sandbox starts a new generator in this state, and the loader fills all of it with random bytes."""
    state = new_array(abi("RANDOM_WIDE_LENGTH"), np.uint64, True)
    host("random.seed", None, state, "Generator", new_array((1,), np.uint32, True), None, None)
    return state[AFTER : AFTER + 4]


def is_whole(seed: Value) -> bool:
    """Whether it is None, an integer or a sequence of them."""
    if seed is None or is_number(seed):
        return seed is None or kind(seed) in "iu"
    return (
        (is_array(seed) or isinstance(seed, (list, tuple)))
        and kind(np.asarray(seed)) in "iu"
        and np.asarray(seed).ndim <= 1
    )


def seed_generator(state: Array, seed: Value) -> None:
    items = entropy() if seed is None else np.asarray(seed).ravel()
    if (items < 0).any():
        raise ValueError("expected non-negative integer")
    start_pcg(state, items.astype(np.uint64))


def seed_legacy(state: Array, seed: Value) -> None:
    items = halves_of(entropy()) if seed is None else np.asarray(seed).ravel()
    if len(items) == 0:
        raise ValueError("Seed must be non-empty")
    if ((items < 0) | (items.astype(np.uint64) >> 32 != 0)).any():
        raise ValueError("Seed must be between 0 and 2**32 - 1")
    # NumPy squeezes an array, and takes what is then a number as one.
    if is_number(seed) or (is_array(seed) and len(items) == 1):
        start_twister(state, cast(items[0], np.uint32))
    else:
        start_twister_by_key(state, items.astype(np.uint32))


def suits_python(seed: Value) -> bool:
    return seed is None or (is_number(seed) and is_python(seed) and kind(seed) in "biu")


def seed_python(state: Array, seed: Value) -> None:
    if seed is None:
        start_twister_by_key(state, halves_of(entropy()))
    else:
        size = cast(seed, np.uint64)
        start_twister_by_key(state, halves_of(np.full(1, ~size + 1 if seed < 0 else size)))
