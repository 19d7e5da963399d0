"""How containers compare their items. Python tries identity before equality, which decides where two NaNs meet.

An identity is what `identity_of` gives, or what a container has kept of that. NaT counts as a NaN.
"""

import numpy as np

from ..primitives import (
    Value,
    bitcast,
    buffer_of,
    cast,
    fields,
    give_up,
    identity_of,
    is_array,
    is_constant,
    is_instance,
    is_number,
    kind,
    members,
    offset_of,
    rarely,
    same_buffer,
    select,
    static_range,
)
from ..times.scalars import is_time

# Any negative identity is that of a new object. From 2 to 4 are the named NaNs, which the host knows by number.
NEW, UNKNOWN, NO_NAN = -1, 0, 1
# It was new when it was stored, and so is neither a named NaN nor another that was new.
DISTINCT = 5
# It is unknown, but not any that the container has yet.
APART = 6
INFINITY_WITHOUT_SIGN = 0x7FF << 53


def is_named(identity: int) -> bool:
    return (identity > NO_NAN) & (identity < DISTINCT)


def as_kept(identity: int) -> int:
    return select(identity < 0, DISTINCT, select(identity == APART, UNKNOWN, identity))


def may_hold_nan(value: Value) -> bool:
    """Objects with an `==` of their own, such as lists, see to the NaNs within them."""
    if is_number(value):
        return isinstance(value, (float, complex, np.inexact))
    if type(value) is tuple:
        return any(may_hold_nan(member) for part in value for member in members(part))
    return is_time(value)


def has_nan(value: Value) -> bool:
    if not may_hold_nan(value):
        return False
    if type(value) is not tuple:
        return bool(value != value)
    found = False
    for part in value:
        found |= has_nan(part)
    return found


def identity_within(value: Value) -> int:
    """The identity of the NaNs in a value: that of the first new one, or else the one that they share.

    It must be asked before a loop is entered, since only outside it is an object still new.
    """
    if type(value) is not tuple:
        return identity_of(value) if may_hold_nan(value) else UNKNOWN
    shared = NO_NAN
    for part in value:
        own = identity_within(part)
        joined = select((shared == NO_NAN) | (shared == own) | (own < 0), own, UNKNOWN)
        shared = select(has_nan(part) & (shared >= 0), joined, shared)
    return shared


def require_known(first: int, second: int) -> None:
    """Give up unless these identities tell whether two NaNs are one object."""
    is_new = ((first < 0) | (second < 0)) & (first != second)
    if not (is_new | (second == APART) | ((first > NO_NAN) & (second > NO_NAN))):
        give_up(
            ValueError(
                "two NaNs meet in a container, where Python asks whether they are one object, and a kernel cannot "
                "tell: test for NaN first, or replace each NaN with `np.nan` as it is stored or looked up"
            )
        )


def is_alike(item: Value, wanted: Value, matches_nan: bool) -> bool:
    """Whether they are the same to a container, if any two NaNs are taken for one object or if none are."""
    if isinstance(wanted, (int, str)):
        return bool(item == wanted)
    if type(item) is tuple and type(wanted) is tuple:
        parts = static_range(len(item))
        return len(item) == len(wanted) and all(is_alike(item[part], wanted[part], matches_nan) for part in parts)
    has_identity = is_array(item) or is_instance(item) or isinstance(item, (list, dict, set))
    if has_identity and type(item) is type(wanted) and item is wanted:
        return True
    is_equal = bool(item == wanted)
    if isinstance(item, np.void) and isinstance(wanted, np.void):
        first, second = fields(item)[0], fields(wanted)[0]
        if not is_equal and same_buffer(buffer_of(first), buffer_of(second)) and offset_of(first) == offset_of(second):
            require_known(UNKNOWN, UNKNOWN)
    if matches_nan and ((is_number(item) and is_number(wanted)) or (is_time(item) and type(item) is type(wanted))):
        return is_equal | (has_nan(item) & has_nan(wanted))
    return is_equal


def meet_as_nans(item: Value, wanted: Value) -> bool:
    """Whether identity decides between them."""
    are_floats = all(is_number(each) and kind(each) == "f" for each in (item, wanted))
    if not are_floats or is_constant(item) or is_constant(wanted):
        return has_nan(item) & has_nan(wanted) and is_alike(item, wanted, True)
    # Sorting tuples is a fifth quicker with these than with two comparisons of floats.
    first, second = tuple(bitcast(cast(each, np.float64), np.uint64) << 1 for each in (item, wanted))
    return bool(min(first, second) > INFINITY_WITHOUT_SIGN)


def is_same(item: Value, wanted: Value, kept: Value = None, identity: Value = None) -> bool:
    """`item is wanted or item == wanted`. The identities of the two are needed if they were asked earlier."""
    if isinstance(wanted, (int, str)):
        return bool(item == wanted)
    if not may_hold_nan(item) or not may_hold_nan(wanted):
        return is_alike(item, wanted, False)
    first = identity_within(item) if kept is None else kept
    second = identity_within(wanted) if identity is None else identity
    # In this form, a test for NaN is all that is left unless both may be named.
    if rarely(meet_as_nans(item, wanted)):
        require_known(first, second)
        if is_named(first) & is_named(second) & (first == second):
            return True
    return is_alike(item, wanted, False)
