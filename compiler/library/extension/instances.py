"""The live attributes of an instance. Each is a word that tells whether it is assigned, and then its own words."""

from ..containers.words import WORD, admitted, load, store
from ..primitives import Buffer, Type, Value, discard, implements, is_constant, read, select, write


@implements("hook.has_field")
def has_field(record: Buffer, offset: int) -> bool:
    return load(record, offset) != 0


@implements("hook.read_field")
def read_field(record: Buffer, offset: int, field_type: Type) -> Value:
    return read(record, offset + WORD, field_type)


@implements("hook.write_field")
def write_field(record: Buffer, offset: int, field_type: Type, value: Value, turn: int) -> None:
    value = admitted(value, field_type)
    discard(record, offset + WORD, field_type)
    write(record, offset + WORD, field_type, value)
    # A turn that only running tells is kept from the first assignment, for the order of `__dict__`.
    store(record, offset, turn if is_constant(turn) else select(has_field(record, offset), load(record, offset), turn))
