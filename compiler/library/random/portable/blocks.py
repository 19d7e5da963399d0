"""PCG64 and MT19937: their seeding and their blocks of outputs, in the state that the runtime's `random` lays out."""

import numpy as np

from ...core.asides import aside
from ...core.wide_integers import full_product
from ...primitives import (
    Array,
    Scalar,
    abi,
    buffer_of,
    cast,
    get,
    give_up,
    make_view,
    new_array,
    outlined,
    put,
)

POSITION, ALGORITHM, BLOCK = abi("RANDOM_POSITION"), abi("RANDOM_ALGORITHM"), abi("RANDOM_BLOCK")
HAS_NORMAL, NORMAL = abi("RANDOM_HAS_NORMAL"), abi("RANDOM_NORMAL")
WIDE_BLOCK, TWISTER_WORDS = abi("RANDOM_WIDE_BLOCK"), abi("RANDOM_NARROW_BLOCK")
# The cores from before the block and from after it.
BEFORE = BLOCK + WIDE_BLOCK
AFTER = (BEFORE + abi("RANDOM_WIDE_LENGTH")) // 2
PCG64, POOL, TWISTER_REACH = 1, 4, 397


def pcg_step(low: Scalar, high: Scalar, state: Array) -> tuple[Scalar, Scalar]:
    factor_low, factor_high = np.uint64(0x4385DF649FCCF645), np.uint64(0x2360ED051FC65DA4)
    carried, product = full_product(low, factor_low)
    total = product + get(state, AFTER + 2)
    return total, carried + low * factor_high + high * factor_low + get(state, AFTER + 3) + (total < product)


@outlined
def make_wide_block(state: Array) -> None:
    if get(state, ALGORITHM) != PCG64:
        give_up(TypeError("a portable module draws only from PCG64 and MT19937"))
    for place in aside(0, 4):
        put(state, BEFORE + place, get(state, AFTER + place))
    low, high = get(state, AFTER), get(state, AFTER + 1)
    for place in aside(0, WIDE_BLOCK):
        low, high = pcg_step(low, high, state)
        mixed, turn = low ^ high, high >> 58
        put(state, BLOCK + place, mixed >> turn | mixed << ((64 - turn) & 63))
    put(state, AFTER, low)
    put(state, AFTER + 1, high)


def twister_part(state: Array, part: int) -> Array:
    """The block, and then the generator's own words."""
    return make_view(buffer_of(state), 8 * BLOCK + 4 * part * TWISTER_WORDS, (TWISTER_WORDS,), "C", np.uint32, True)


@outlined
def make_narrow_block(state: Array) -> None:
    block, own = twister_part(state, 0), twister_part(state, 1)
    for place in aside(0, TWISTER_WORDS):
        joined = get(own, place) & 0x80000000 | get(own, (place + 1) % TWISTER_WORDS) & 0x7FFFFFFF
        word = get(own, (place + TWISTER_REACH) % TWISTER_WORDS) ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF
        put(own, place, word)
        word ^= word >> 11
        word ^= word << 7 & 0x9D2C5680
        word ^= word << 15 & 0xEFC60000
        put(block, place, word ^ word >> 18)


@outlined
def halves_of(seed: Array) -> Array:
    """Each uint64 as one uint32, or as two if it needs them."""
    halves, count = new_array((2 * len(seed),), np.uint32), 0
    for place in aside(0, len(seed)):
        number = get(seed, place)
        put(halves, count, number)
        put(halves, count + 1, number >> 32)
        count += 1 + int(number >> 32 != 0)
    return halves[:count]


def hashed(value: Scalar, multiplier: Scalar, factor: int) -> tuple[Scalar, Scalar]:
    """A hash of `SeedSequence`, and the multiplier for the next."""
    following = multiplier * np.uint32(factor)
    product = (value ^ multiplier) * following
    return product ^ product >> 16, following


@outlined
def start_pcg(state: Array, seed: Array) -> None:
    """As `np.random.default_rng` does, for a state of zeros."""
    entropy, pool, multiplier = halves_of(seed), new_array((POOL,), np.uint32), np.uint32(0x43B0D7E5)
    for place in aside(0, POOL):
        word, multiplier = hashed(get(entropy, place) if place < len(entropy) else np.uint32(0), multiplier, 0x931E8875)
        put(pool, place, word)
    for source in aside(0, max(POOL, len(entropy))):
        for target in aside(0, POOL):
            if target != source:
                given = get(pool, source) if source < POOL else get(entropy, source)
                word, multiplier = hashed(given, multiplier, 0x931E8875)
                mixed = get(pool, target) * np.uint32(0xCA01F9DD) - word * np.uint32(0x4973F715)
                put(pool, target, mixed ^ mixed >> 16)
    # The start and then the sequence, each with its high word first.
    words, multiplier = new_array((4,), np.uint64, True), np.uint32(0x8B51F9DD)
    for place in aside(0, 8):
        word, multiplier = hashed(get(pool, place % POOL), multiplier, 0x58F38DED)
        put(words, place >> 1, get(words, place >> 1) | cast(word, np.uint64) << cast(32 * (place & 1), np.uint64))
    put(state, AFTER + 2, get(words, 3) << 1 | 1)
    put(state, AFTER + 3, get(words, 2) << 1 | get(words, 3) >> 63)
    low = get(state, AFTER + 2) + get(words, 1)
    low, high = pcg_step(low, get(state, AFTER + 3) + get(words, 0) + (low < get(words, 1)), state)
    put(state, AFTER, low)
    put(state, AFTER + 1, high)
    put(state, POSITION, WIDE_BLOCK)
    put(state, ALGORITHM, PCG64)


@outlined
def start_twister(state: Array, number: Scalar) -> None:
    """From a uint32."""
    own = twister_part(state, 1)
    for place in aside(0, TWISTER_WORDS):
        put(own, place, number)
        number = np.uint32(1812433253) * (number ^ number >> 30) + cast(place + 1, np.uint32)
    put(state, POSITION, TWISTER_WORDS)
    put(state, HAS_NORMAL, 0)
    put(state, NORMAL, 0)


@outlined
def start_twister_by_key(state: Array, key: Array) -> None:
    """From one uint32 or more."""
    start_twister(state, np.uint32(19650218))
    own, place, keyed = twister_part(state, 1), 1, max(TWISTER_WORDS, len(key))
    for step in aside(0, keyed + TWISTER_WORDS - 1):
        spread = get(own, place - 1) ^ get(own, place - 1) >> 30
        if step < keyed:
            put(
                own,
                place,
                (get(own, place) ^ spread * 1664525) + get(key, step % len(key)) + cast(step % len(key), np.uint32),
            )
        else:
            put(own, place, (get(own, place) ^ spread * 1566083941) - cast(place, np.uint32))
        place += 1
        if place == TWISTER_WORDS:
            put(own, 0, get(own, place - 1))
            place = 1
    put(own, 0, 0x80000000)
