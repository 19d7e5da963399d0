"""Numba's `typed.List` and `typed.Dict`, which in a kernel make an ordinary list and dict."""

from ..primitives import Type, Value, cast, dtype_of, implements, to_python, type_of
from .dicts import Dict
from .lists import new_list
from .tables import new_table


def declared(name: Value) -> Type:
    """The item type that a type object stands for. Numbers that are as wide as Python's own are Python's."""
    if not callable(name):
        return name
    zero = cast(0, name)
    return type_of(to_python(zero) if dtype_of(to_python(zero)) == zero.dtype else zero)


@implements("kernbox.typed.List")
class TypedList:
    """A list whose item type is inferred or declared."""

    def __new__(cls, iterable: Value = (), /) -> Value:
        return list(iterable)

    def __instancecheck__(cls, value: Value) -> bool:
        return isinstance(value, list)

    @staticmethod
    def empty_list(item_type: Value, allocated: int = 0) -> Value:
        """An empty list for items of a type."""
        return new_list(declared(item_type), max(int(allocated), 0))


@implements("kernbox.typed.Dict")
class TypedDict:
    """A dict whose key and value types are inferred or declared."""

    def __new__(cls, pairs: Value = (), /) -> Value:
        return dict(pairs)

    def __instancecheck__(cls, value: Value) -> bool:
        return isinstance(value, dict)

    @staticmethod
    def empty(key_type: Value, value_type: Value, n_keys: int = 0) -> Value:
        """An empty dict for keys and values of these types."""
        return new_table(Dict, declared(key_type), declared(value_type))
