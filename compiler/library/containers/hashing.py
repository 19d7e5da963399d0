"""Hashes: the quick one of our own tables, and Python's `hash`."""

import numpy as np

from ..derivatives.rules import stopped
from ..primitives import (
    Scalar,
    Value,
    bitcast,
    cast,
    describe,
    fields,
    give_up,
    implements,
    is_array,
    is_instance,
    is_number,
    kind,
    refuse,
    require_followed,
    select,
    type_of,
)
from ..text.portable import text_routine
from .queues import Deque
from .variable_tuples import VariableTuple

# 2**64 divided by the golden ratio. The high bits of its multiples are spread most evenly.
GOLDEN = 0x9E3779B97F4A7C15
MODULUS = (1 << 61) - 1
XXHASH_1, XXHASH_2, XXHASH_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261


def rotated(bits: Scalar, count: int) -> Scalar:
    return (bits << count) | (bits >> (64 - count))


def combined(code: Scalar, part: Scalar) -> Scalar:
    return rotated(code * GOLDEN, 29) + part


def require_hashable(key: Value) -> None:
    if is_array(key) or isinstance(key, (list, dict, set, bytearray, slice, Deque, np.polynomial.Polynomial)):
        refuse(f"unhashable type: {describe(key)}", "use a tuple, a frozenset or bytes instead")


def number_code(number: Scalar) -> Scalar:
    if kind(number) == "c":
        return combined(number_code(number.imag), number_code(number.real))
    if kind(number) != "f":
        return cast(number, np.uint64)
    real = stopped(cast(number, np.float64))
    whole = select(real < 0, cast(cast(real, np.int64), np.uint64), cast(real, np.uint64))
    return select(real == np.trunc(real), whole, bitcast(real, np.uint64))


def code_of(key: Value) -> Scalar:
    """A uint64 that equal keys share, whatever their types. The host's `hashing.rs` must give the same."""
    code = np.uint64(0)
    if is_number(key):
        return number_code(key)
    require_hashable(key)
    if isinstance(key, (str, bytes)):
        for unit in key._units:
            code = (code ^ cast(unit, np.uint64)) * GOLDEN
        return rotated(code, 32)
    if isinstance(key, frozenset):
        for item in key:
            code += table_hash(item)
        return code
    # The host hashes a range by its three numbers, which only in this form are the same for all that are equal.
    if isinstance(key, range) and (key.step != 1 or key.start >= key.stop):
        give_up(ValueError("a range that is a key in a kernel must have items and a step of 1: use a tuple"))
    require_followed(key, "__hash__")
    for part in key if isinstance(key, VariableTuple) else fields(key):
        code = combined(code, code_of(part))
    return code


def table_hash(key: Value) -> Scalar:
    """Never zero. A table uses its high bits."""
    return (code_of(key) * GOLDEN) | 1


@implements("builtins.hash")
def hash_(value: Value, /) -> int:
    """The number that Python's own `hash` gives in this process."""
    require_hashable(value)
    if is_number(value) and kind(value) in "biu":
        magnitude = cast(value, np.uint64)
        rest = int(cast(select(value < 0, ~magnitude + 1, magnitude) % MODULUS, np.int64))
        return select(value < 0, select(rest == 1, -2, -rest), rest)
    if is_instance(value):
        require_followed(value, "__hash__")
        return hash(fields(value))
    if not isinstance(value, tuple):
        return int(text_routine("hash", type_of(0), value))
    state = np.uint64(XXHASH_5)
    for item in value:
        state = rotated(state + cast(hash(item), np.uint64) * XXHASH_2, 31) * XXHASH_1
    result = int(cast(state + (cast(len(value), np.uint64) ^ (XXHASH_5 ^ 3527539)), np.int64))
    return select(result == -1, 1546275796, result)
