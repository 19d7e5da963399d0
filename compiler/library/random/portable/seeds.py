"""Starts a generator from what the user gave as its seed."""

import numpy as np

from ...core.asides import aside
from ...primitives import Array, Value, abi, cast, get, host, is_array, is_number, is_python, kind, new_array, put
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


def words_of(seed: Value, largest: int, complaint: str) -> Array:
    """Of an integer or a sequence of them."""
    items = None if is_number(seed) else np.asarray(seed).ravel()
    words = new_array((1 if items is None else len(items),), np.uint64)
    for place in aside(0, len(words)):
        number = seed if items is None else get(items, place)
        if number < 0 or cast(number, np.uint64) > largest:
            raise ValueError(complaint)
        put(words, place, number)
    return words


def seed_generator(state: Array, seed: Value) -> None:
    if seed is not None and kind(np.asarray(seed)) not in "biu":
        raise TypeError("SeedSequence expects int or sequence of ints for entropy")
    start_pcg(state, entropy() if seed is None else words_of(seed, 2**64 - 1, "expected non-negative integer"))


def seed_legacy(state: Array, seed: Value) -> None:
    key = halves_of(entropy() if seed is None else words_of(seed, 2**32 - 1, "Seed must be between 0 and 2**32 - 1"))
    if len(key) == 0:
        raise ValueError("Seed must be non-empty")
    # NumPy squeezes an array, and takes what is then a number as one.
    if is_number(seed) or (is_array(seed) and len(key) == 1):
        start_twister(state, get(key, 0))
    else:
        start_twister_by_key(state, key)


def suits_python(seed: Value) -> bool:
    return seed is None or (is_number(seed) and is_python(seed) and kind(seed) in "biu")


def seed_python(state: Array, seed: Value) -> None:
    if seed is None:
        start_twister_by_key(state, halves_of(entropy()))
    else:
        size = cast(seed, np.uint64)
        start_twister_by_key(state, halves_of(words_of(~size + 1 if seed < 0 else size, 2**64 - 1, "")))
