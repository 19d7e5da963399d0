"""Starts a generator from what the user gave as its seed."""

import numpy as np

from ...core.asides import aside
from ...primitives import Array, Value, abi, cast, get, host, is_array, is_number, kind, new_array, put, type_of
from ...text.portable import text_routine
from ...text.strings import literal
from .blocks import AFTER, halves_of, start_pcg, start_twister, start_twister_by_key


def entropy() -> Array:
    """256 bits. A sandbox starts a new generator in this state, and the loader fills all of it with random bytes."""
    state = new_array(abi("RANDOM_WIDE_LENGTH"), np.uint64, True)
    host("random.seed", None, state, "Generator", new_array((1,), np.uint32, True), None, None)
    return state[AFTER : AFTER + 4]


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
    if seed is not None and kind(np.asarray(seed)) not in "biu":
        raise TypeError("Cannot cast the seed to dtype('int64') according to the rule 'safe'")
    if seed is not None and sum(length != 1 for length in np.shape(seed)) > 1:
        raise ValueError("Seed array must be 1-d")
    key = halves_of(entropy() if seed is None else words_of(seed, 2**32 - 1, "Seed must be between 0 and 2**32 - 1"))
    if len(key) == 0:
        raise ValueError("Seed must be non-empty")
    # NumPy squeezes an array, and takes what is then a number as one.
    if is_number(seed) or (is_array(seed) and len(key) == 1):
        start_twister(state, get(key, 0))
    else:
        start_twister_by_key(state, key)


def key_of_text(seed: Value) -> Array:
    """Python reads the bytes and their SHA-512 as one big-endian number. These are its words, from the lowest."""
    data = seed.encode() if isinstance(seed, str) else bytes(seed)
    digits = (data + text_routine("digest", type_of(literal(b"")), data)).lstrip(b"\0")._units
    key = new_array(((len(digits) + 3) // 4,), np.uint32, True)
    for place in aside(0, len(digits)):
        digit = cast(get(digits, len(digits) - 1 - place), np.uint32)
        put(key, place >> 2, get(key, place >> 2) | digit << cast(8 * (place & 3), np.uint32))
    return key


def key_for_python(seed: Value) -> Array:
    if seed is None:
        return halves_of(entropy())
    if isinstance(seed, (str, bytes, bytearray)):
        return key_of_text(seed)
    if not isinstance(seed, (int, float)):
        raise TypeError("The only supported seed types are: None,\nint, float, str, bytes, and bytearray.")
    size = cast(hash(seed) if isinstance(seed, float) else seed, np.uint64)
    return halves_of(words_of(~size + 1 if isinstance(seed, int) and seed < 0 else size, 2**64 - 1, ""))


def seed_python(state: Array, seed: Value) -> None:
    start_twister_by_key(state, key_for_python(seed))
