"""Methods of tuples, slices and enums."""

from ..primitives import Value, implements, is_constant, is_number, kind, slice_bounds, static_range, type_of


def is_table(items: Value) -> bool:
    """Whether it is a long tuple of known numbers of one type. A loop can read that from memory."""
    if not isinstance(items, tuple) or len(items) <= 16 or not is_constant(items):
        return False
    first = items[0]
    if not is_number(first) or kind(first) == "c":
        return False
    first_type = type_of(first)
    for item in items:
        if type_of(item) != first_type:
            return False
    return True


@implements("tuple.__item__")
def item(items: Value, index: int) -> Value:
    return items[index]


@implements("tuple.__eq__")
def equal(items: Value, other: Value) -> bool:
    if not isinstance(other, tuple) or len(items) != len(other):
        return False
    return all(items[index] == other[index] for index in static_range(len(items)))


def precedes(items: Value, other: Value, if_equal: bool) -> Value:
    if not isinstance(other, tuple):
        return NotImplemented
    for index in static_range(min(len(items), len(other))):
        if items[index] != other[index]:
            return bool(items[index] <= other[index] if if_equal else items[index] < other[index])
    return len(items) < len(other) + if_equal


@implements("tuple.__lt__")
def less(items: Value, other: Value) -> Value:
    return precedes(items, other, False)


@implements("tuple.__le__")
def less_equal(items: Value, other: Value) -> Value:
    return precedes(items, other, True)


@implements("tuple.count")
def count(items: Value, wanted: Value) -> int:
    """How many items equal a value."""
    return sum(bool(each == wanted) for each in items)


@implements("tuple.index")
def index(items: Value, wanted: Value) -> int:
    """The position of the first item that equals a value."""
    for place, each in enumerate(items):
        if each == wanted:
            return place
    raise ValueError("tuple.index(x): x not in tuple")


@implements("builtins.slice.indices")
def indices(bounds: slice, length: int) -> tuple[int, int, int]:
    """The start, stop and step of a slice of a sequence of this length."""
    start, step, _ = slice_bounds(bounds, length)
    if bounds.stop is None:
        return start, length if step > 0 else -1, step
    return start, slice_bounds(slice(bounds.stop, None, step), length)[0], step


@implements("hook.enum_member")
def enum_member(name: str, members: Value, value: Value) -> Value:
    for member in members:
        if member.value == value:
            return member
    raise ValueError(f"{value!r} is not a valid {name}")


@implements("hook.enum_name")
def enum_name(member: Value, named_members: Value) -> Value:
    for name, candidate in named_members[:-1]:
        if member is candidate:
            return name
    return named_members[-1][0]
