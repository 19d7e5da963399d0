"""The steps of PCG64 and MT19937 on a generator's state, and bounded integers from their words.

A lent generator takes its state back at a poll, which comes at the end of a loop's iteration. So a step has no loop
between asking whether the kernel holds the state and its last store.
"""

import numpy as np

from ..primitives import Array, Function, Scalar, Value, abi, cast, get, host, leading_zeros, put, rarely, type_of

LOW_HALF = 0xFFFFFFFF
PCG_MULTIPLIER_HIGH, PCG_MULTIPLIER_LOW = 0x2360ED051FC65DA4, 0x4385DF649FCCF645
TWISTER_WORDS = 624
IS_HELD = abi("RANDOM_IS_HELD")
HAS_SPARE = abi("RANDOM_HAS_SPARE")
SPARE = abi("RANDOM_SPARE")
POSITION = abi("RANDOM_POSITION")
WORDS = abi("RANDOM_WORDS")


def is_held(generator: Value) -> bool:
    """Whether its `_state` is current. One that has no `_key` lives in the kernel's memory."""
    return generator._key is None or not rarely(get(generator._state, IS_HELD) == 0)


def next_bits(generator: Value, what: str, example: Scalar, step: Function) -> Scalar:
    """A "word", "half word" or "unit", by a step of the state or else from the generator itself."""
    if is_held(generator):
        return step(generator._state)
    return host("random.next", type_of(example), what, generator._key)


def high_product(a: Scalar, b: Scalar) -> Scalar:
    """The upper 64 bits of a product of two uint64."""
    a_low, a_high, b_low, b_high = a & LOW_HALF, a >> 32, b & LOW_HALF, b >> 32
    middle = a_high * b_low + ((a_low * b_low) >> 32)
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (middle & LOW_HALF)) >> 32)


def pcg_word(state: Array) -> Scalar:
    low, high, added = get(state, WORDS), get(state, WORDS + 1), get(state, WORDS + 2)
    carried = high_product(low, np.uint64(PCG_MULTIPLIER_LOW)) + low * PCG_MULTIPLIER_HIGH + get(state, WORDS + 3)
    low = low * PCG_MULTIPLIER_LOW + added
    high = high * PCG_MULTIPLIER_LOW + carried + cast(low < added, np.uint64)
    put(state, WORDS, low)
    put(state, WORDS + 1, high)
    mixed, turn = high ^ low, high >> 58
    return (mixed >> turn) | (mixed << (-turn & 63))


def pcg_half_word(state: Array) -> Scalar:
    """32 bits in a uint64."""
    if get(state, HAS_SPARE) != 0:
        put(state, HAS_SPARE, 0)
        return get(state, SPARE)
    word = pcg_word(state)
    put(state, HAS_SPARE, 1)
    put(state, SPARE, word >> 32)
    return word & LOW_HALF


def pcg_unit(state: Array) -> float:
    return float(cast(pcg_word(state) >> 11, np.int64)) * 2.0**-53


def twister_half_word(state: Array) -> Scalar:
    """32 bits in a uint64."""
    position = int(cast(get(state, POSITION), np.uint32))
    if rarely(position >= TWISTER_WORDS):
        host("random.twist", None, state)
        position = 0
    word = cast(get(state, WORDS + position), np.uint32)
    put(state, POSITION, position + 1)
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return cast(word ^ (word >> 18), np.uint64)


def twister_unit(state: Array) -> float:
    """A float from 0 up to 1, from 27 bits of one draw and 26 of the next."""
    high = twister_half_word(state) >> 5
    return float(cast((high << 26) | (twister_half_word(state) >> 6), np.int64)) * 2.0**-53


def up_to_by_masking(half_word: Function, greatest: Scalar) -> Scalar:
    """For a uint64 from 1 to 2**32 - 1."""
    mask = ~np.uint64(0) >> leading_zeros(greatest)
    while True:
        drawn = half_word() & mask
        if drawn <= greatest:
            return drawn


def up_to_by_scaling(half_word: Function, greatest: Scalar) -> Scalar:
    """Lemire's method, for a uint64 from 1 to 2**32 - 1."""
    count = greatest + 1
    while True:
        scaled = half_word() * count
        if not rarely((scaled & LOW_HALF) < count) or (scaled & LOW_HALF) >= (LOW_HALF - greatest) % count:
            return scaled >> 32
