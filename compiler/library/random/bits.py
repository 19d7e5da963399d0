"""Every access to a generator's state, which is a buffer that the runtime's `random` module describes.

Bits come from the block of outputs in the state. When that is used up the host makes another, or it draws from the lent
generator itself. A lent generator takes its state back at a poll, which comes at the end of a loop's iteration. So no
function here has a loop between a look at the state and its last store.
"""

import numpy as np

from ..primitives import (
    Array,
    Buffer,
    DType,
    Function,
    Scalar,
    Value,
    abi,
    bitcast,
    buffer_of,
    cast,
    get,
    host,
    is_portable,
    leading_zeros,
    make_view,
    put,
    rarely,
    static_range,
    type_of,
)
from .portable.blocks import make_narrow_block, make_wide_block

LOW_HALF = 0xFFFFFFFF
POSITION, ALGORITHM = 8 * abi("RANDOM_POSITION"), 8 * abi("RANDOM_ALGORITHM")
HAS_HALF, HALF = 8 * abi("RANDOM_HAS_HALF"), 8 * abi("RANDOM_HALF")
HAS_NORMAL, NORMAL = 8 * abi("RANDOM_HAS_NORMAL"), 8 * abi("RANDOM_NORMAL")
BLOCK, WIDE_BLOCK, NARROW_BLOCK = 8 * abi("RANDOM_BLOCK"), abi("RANDOM_WIDE_BLOCK"), abi("RANDOM_NARROW_BLOCK")
WORD, HALF_WORD, UNIT = 0, 1, 2


def state_of(generator: Value) -> Buffer:
    return buffer_of(generator._state)


def element(buffer: Buffer, offset: int, dtype: DType) -> Array:
    """Unlike an array's, its offset is known while compiling. Unlike a container's, no object changes with it."""
    return make_view(buffer, offset, (), "C", dtype, True)


def field(generator: Value, offset: int) -> Scalar:
    return get(element(state_of(generator), offset, np.uint64), ())


def set_field(generator: Value, offset: int, value: Scalar) -> None:
    put(element(state_of(generator), offset, np.uint64), (), value)


def output_at(generator: Value, position: Scalar, dtype: DType) -> Scalar:
    offset = BLOCK + int(cast(position, np.int64)) * np.dtype(dtype).itemsize
    return cast(get(element(state_of(generator), offset, dtype), ()), np.uint64)


def next_output(generator: Value) -> Scalar:
    """For a portable module, which makes its own blocks and is lent no generator."""
    is_narrow = generator._output is np.uint32
    if rarely(field(generator, POSITION) >= (NARROW_BLOCK if is_narrow else WIDE_BLOCK)):
        (make_narrow_block if is_narrow else make_wide_block)(generator._state)
        set_field(generator, POSITION, 0)
    position = field(generator, POSITION)
    set_field(generator, POSITION, position + 1)
    return output_at(generator, position, generator._output)


def from_block(generator: Value, what: int, example: Scalar, count: int, combine: Function) -> Scalar:
    """What `combine` makes of the next `count` outputs."""
    if is_portable():
        return combine(*tuple(next_output(generator) for _ in static_range(count)))
    position, dtype = field(generator, POSITION), generator._output
    if rarely(position > (NARROW_BLOCK if dtype is np.uint32 else WIDE_BLOCK) - count):
        return host("random.next", type_of(example), state_of(generator), what)
    set_field(generator, POSITION, position + count)
    if count == 1:
        return combine(output_at(generator, position, dtype))
    return combine(output_at(generator, position, dtype), output_at(generator, position + 1, dtype))


def next_word(generator: Value) -> Scalar:
    if generator._output is np.uint32:
        return from_block(generator, WORD, np.uint64(0), 2, lambda high, low: high << 32 | low)
    return from_block(generator, WORD, np.uint64(0), 1, lambda word: word)


def next_half_word(generator: Value) -> Scalar:
    """32 bits in a uint64."""
    if generator._output is np.uint32:
        return from_block(generator, HALF_WORD, np.uint64(0), 1, lambda half: half)
    if field(generator, HAS_HALF) != 0:
        set_field(generator, HAS_HALF, 0)
        return field(generator, HALF)

    def split(word: Scalar) -> Scalar:
        set_field(generator, HAS_HALF, 1)
        set_field(generator, HALF, word >> 32)
        return word & LOW_HALF

    return from_block(generator, HALF_WORD, np.uint64(0), 1, split)


def next_unit(generator: Value) -> float:
    """A float from 0 up to 1."""
    scaled = lambda bits: float(cast(bits, np.int64)) * 2.0**-53
    if generator._output is np.uint32:
        return float(from_block(generator, UNIT, 0.0, 2, lambda high, low: scaled(high >> 5 << 26 | low >> 6)))
    return float(from_block(generator, UNIT, 0.0, 1, lambda word: scaled(word >> 11)))


def is_held_for(generator: Value, draws: int) -> bool:
    """Whether the state is current, after the host has weighed making it so for this many draws."""
    if is_portable():
        return True
    return bool(field(generator, ALGORITHM) != 0 or host("random.hold", type_of(True), state_of(generator), draws))


def has_spare_normal(generator: Value) -> bool:
    """Whether one is left from a pair."""
    if not is_portable() and rarely(field(generator, HAS_NORMAL) > 1):
        host("random.fetch_normal", None, state_of(generator))
    return bool(field(generator, HAS_NORMAL) != 0)


def take_spare_normal(generator: Value) -> float:
    spare = float(bitcast(field(generator, NORMAL), np.float64))
    set_field(generator, HAS_NORMAL, 0)
    set_field(generator, NORMAL, 0)
    return spare


def keep_spare_normal(generator: Value, spare: float) -> None:
    set_field(generator, HAS_NORMAL, 1)
    set_field(generator, NORMAL, bitcast(np.float64(spare), np.uint64))


def layer_entry(generator: Value, row: int, layer: Scalar) -> Scalar:
    """From the table of a `Generator`'s ziggurats, which fills its buffer and never changes."""
    return get(element(buffer_of(generator._layers), 8 * (256 * row + int(cast(layer, np.int64))), np.float64), ())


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
