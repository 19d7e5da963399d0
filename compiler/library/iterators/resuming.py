"""Iterators whose state is all in memory, so that any loop or `next` can go on with them."""

from ..containers.zipping import Resumed, as_source, is_stateful
from ..primitives import Function, Value, instance


def resumable(function: Function, *arguments: Value) -> Value:
    """The generator function must take up its work from whatever its arguments hold."""
    return instance(Resumed, function=function, arguments=arguments)


def source_of(iterable: Value) -> Value:
    """An iterator that several loops may go on with, if there is one."""
    return iter(iterable) if is_stateful(iterable) else as_source(iterable)


def next_in_tuple(source: Value) -> Value:
    """A tuple of the next item, or None at the end."""
    for item in source:
        return (item,)
    return None
