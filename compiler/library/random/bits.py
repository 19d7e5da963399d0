"""The steps of PCG64 and MT19937 on a generator's state, and bounded integers from their words.

Other threads may draw at a poll, which comes at the end of a loop's iteration. So a step has no loop between its loads
and its stores, and each must load the state afresh.
"""

import numpy as np

from ..primitives import Array, Function, Scalar, cast, get, host, leading_zeros, put, rarely

LOW_HALF = 0xFFFFFFFF
PCG_MULTIPLIER_HIGH, PCG_MULTIPLIER_LOW = 0x2360ED051FC65DA4, 0x4385DF649FCCF645
TWISTER_WORDS = 624


def store_opaquely(state: Array, length: int, place: int, value: Scalar) -> None:
    """Counts from the end, or the compiler would see that the next step loads this, and keep it in a register."""
    put(state, len(state) - length + place, value)


def high_product(a: Scalar, b: Scalar) -> Scalar:
    """The upper 64 bits of a product of two uint64."""
    a_low, a_high, b_low, b_high = a & LOW_HALF, a >> 32, b & LOW_HALF, b >> 32
    middle = a_high * b_low + ((a_low * b_low) >> 32)
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (middle & LOW_HALF)) >> 32)


def pcg_ahead(state: Array) -> tuple[Scalar, Scalar, Scalar]:
    """The next word, and the low and high words of the state after it. `state` is not changed."""
    low, high, added = get(state, 0), get(state, 1), get(state, 2)
    carried = high_product(low, np.uint64(PCG_MULTIPLIER_LOW)) + low * PCG_MULTIPLIER_HIGH + get(state, 3)
    low = low * PCG_MULTIPLIER_LOW + added
    high = high * PCG_MULTIPLIER_LOW + carried + cast(low < added, np.uint64)
    mixed, turn = high ^ low, high >> 58
    return (mixed >> turn) | (mixed << (-turn & 63)), low, high


def pcg_move(state: Array, low: Scalar, high: Scalar) -> None:
    store_opaquely(state, 4, 0, low)
    store_opaquely(state, 4, 1, high)


def pcg_word(state: Array) -> Scalar:
    word, low, high = pcg_ahead(state)
    pcg_move(state, low, high)
    return word


def pcg_half_word(state: Array, spare: Array) -> Scalar:
    """32 bits in a uint64."""
    if get(spare, 0) != 0:
        put(spare, 0, 0)
        return cast(get(spare, 1), np.uint64)
    word = pcg_word(state)
    put(spare, 0, 1)
    put(spare, 1, word >> 32)
    return word & LOW_HALF


def twister_half_word(state: Array, first: int, cursor: int) -> Scalar:
    """32 bits in a uint64. In `state` the words start at `first`, and the position of the next is at `cursor`."""
    position = int(get(state, cursor))
    if rarely(position >= TWISTER_WORDS):
        host("random.twist", None, state[first:])
        position = 0
    word = get(state, first + position)
    store_opaquely(state, TWISTER_WORDS + 1, cursor, position + 1)
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return cast(word ^ (word >> 18), np.uint64)


def unit_from_halves(half_word: Function) -> float:
    """A float from 0 up to 1, from 27 bits of one draw and 26 of the next."""
    high = half_word() >> 5
    return float(cast((high << 26) | (half_word() >> 6), np.int64)) * 2.0**-53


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
