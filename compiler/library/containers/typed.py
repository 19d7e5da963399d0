"""Numba's `typed.List` and `typed.Dict`: in a kernel, an ordinary list and dict to which Python gets a handle."""

import numpy as np

from ..primitives import (
    Type,
    Value,
    dtype_of,
    example,
    get,
    implements,
    is_number,
    keep,
    new_array,
    to_python,
    type_of,
)
from .dicts import Dict
from .lists import new_list
from .tables import new_table


def as_item(model: Value) -> Value:
    """Numbers that are as wide as Python's own are Python's."""
    if isinstance(model, tuple):
        return tuple(as_item(part) for part in model)
    return to_python(model) if is_number(model) and dtype_of(to_python(model)) == dtype_of(model) else model


def declared(name: Value) -> Type:
    """The item type that a type object, a scalar class or a dtype stands for."""
    if callable(name) or isinstance(name, np.dtype):
        return type_of(as_item(get(new_array((1,), dtype_of(name), True), 0)))
    return type_of(as_item(example(name))) if isinstance(example(name), tuple) else name


def kept(container: Value) -> Value:
    keep(container.buffer)
    return container


@implements("kernbox.typed.List")
class TypedList:
    """A list whose item type is inferred or declared."""

    def __new__(cls, iterable: Value = (), /) -> Value:
        return kept(list(iterable))

    def __instancecheck__(cls, value: Value) -> bool:
        return isinstance(value, list)

    @staticmethod
    def empty_list(item_type: Value, allocated: int = 0) -> Value:
        """An empty list for items of a type."""
        return kept(new_list(declared(item_type), max(int(allocated), 0)))


@implements("kernbox.typed.Dict")
class TypedDict:
    """A dict whose key and value types are inferred or declared."""

    def __new__(cls, pairs: Value = (), /) -> Value:
        return kept(dict(pairs))

    def __instancecheck__(cls, value: Value) -> bool:
        return isinstance(value, dict)

    @staticmethod
    def empty(key_type: Value, value_type: Value, n_keys: int = 0) -> Value:
        """An empty dict for keys and values of these types."""
        return kept(new_table(Dict, declared(key_type), declared(value_type)))
