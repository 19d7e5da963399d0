"""The state of an instance of a `jitclass`: a list whose only item is the tuple of its fields.

A field that is not a number is stored as an optional, which is None until the field is assigned.
"""

from ..containers.lists import ITEMS, new_list
from ..containers.words import admitted
from ..primitives import (
    Type,
    Value,
    discard,
    example,
    implements,
    members,
    read,
    type_of,
    unwrap,
    word_size,
    write,
)


@implements("hook.new_state")
def new_state(state_type: Type) -> Value:
    state = new_list(state_type, 1)
    state._push(example(state_type))
    return state


def locate(state: Value, position: int) -> tuple[int, Type]:
    """The offset and the type of a field."""
    model = example(state.item_type)
    return ITEMS + word_size(type_of(model[:position])), type_of(model[position])


@implements("hook.read_field")
def read_field(state: Value, position: int, may_be_none: bool, name: str) -> Value:
    offset, field_type = locate(state, position)
    value = read(state.buffer, offset, field_type)
    if may_be_none or len(members(value)) == 1:
        return value
    if value is None:
        raise AttributeError(f"the field '{name}' has not been assigned")
    return unwrap(value)


@implements("hook.write_field")
def write_field(state: Value, position: int, value: Value) -> None:
    offset, field_type = locate(state, position)
    value = admitted(value, field_type)
    discard(state.buffer, offset, field_type)
    write(state.buffer, offset, field_type, value)
