"""`iter` and `next`. An iterator over a container keeps its place in a buffer, so it can be advanced anywhere."""

from collections.abc import Iterator

from ..core.iteration import Reversed, backwards
from ..primitives import (
    Buffer,
    Value,
    allocate,
    describe,
    fields,
    implements,
    instance,
    is_number,
    refuse,
    resumable,
    resume,
    take_over,
)
from .arguments import absent
from .dicts import View
from .tables import Table
from .words import WORD, load, store

# Beyond any position, so that an iterator that has ended stays so even if its list grows.
ENDED = 1 << 62


@implements("builtins._iterator")
class Cursor:
    source: Value
    length: int
    state: Buffer

    def _advance(self) -> int:
        """The next position, counted from 1, or 0 at the end."""
        place = load(self.state, 0)
        if place == ENDED:
            return 0
        if isinstance(self.source, View):
            self.source.table._require_length(self.length)
            place = self.source.table._after(place)
        elif isinstance(self.source, Reversed):
            place = place + 1 if place < self.length and not self.source._has_lost(place) else 0
        else:
            place = place + 1 if place < len(self.source) else 0
        store(self.state, 0, ENDED if place == 0 else place)
        return int(place)

    def __iter__(self) -> Iterator[Value]:
        while (place := self._advance()) != 0:
            yield self._at(place)

    def _at(self, place: int) -> Value:
        return self.source._at(place) if isinstance(self.source, View) else self.source.__item__(place - 1)


class Stepped:
    """An iterator of NumPy's. It gets a `_place` only once it is kept, since a plain loop is faster without."""

    _place: Buffer

    def _steps(self, count: int) -> Iterator[int]:
        while (place := load(self._place, 0)) < count:
            store(self._place, 0, place + 1)
            yield place

    def _rewind(self) -> None:
        if has_place(self):
            store(self._place, 0, 0)


def has_place(iterator: Value) -> bool:
    """Whether each loop over it goes on where the last one stopped."""
    return isinstance(iterator, Cursor) or (isinstance(iterator, Stepped) and hasattr(iterator, "_place"))


@implements("hook.keep")
def kept(value: Value) -> Value:
    if is_number(value) or not lacks_place(value):
        return value
    if isinstance(value, tuple):
        return tuple(kept(item) for item in value)
    return iter(value) if isinstance(value, Reversed) else value._with_place(allocate(WORD, True))


def lacks_place(value: Value) -> bool:
    if type(value) is tuple:
        return any(lacks_place(part) for part in fields(value))
    return isinstance(value, (Reversed, Stepped)) and not has_place(value)


def is_generator(value: Value) -> bool:
    return type(value) is type(item for item in ())


@implements("hook.resumed_items")
def resumed_items(generator: Value) -> Iterator[Value]:
    while (found := resume(generator, False)) is not None:
        yield found[0]


@implements("builtins.generator.close")
def close(generator: Value) -> None:
    """End a generator."""
    resume(resumable(generator), True)


def source_of(iterable: Value) -> Value:
    """An iterator that several loops may go on with."""
    return resumable(iter(iterable))


def next_in_tuple(source: Value) -> Value:
    """A tuple of the next item, or None at the end."""
    for item in source:
        return (item,)
    return None


def is_iterator(value: Value) -> bool:
    return isinstance(value, (Cursor, Stepped)) or is_generator(value)


def is_call_of(value: Value, function: Value) -> bool:
    """Whether it is a generator that this function of the library made."""
    return is_generator(value) and fields(value)[0] is function


def arguments_of(generator: Value) -> Value:
    """The generator is used up."""
    return fields(take_over(generator))[1]


@implements("builtins.iter")
def iter_(iterable: Value, /) -> Value:
    """An iterator, for `next` and for loops that go on where others stopped."""
    if is_call_of(iterable, backwards):
        return iter(arguments_of(iterable)[0][::-1])
    if is_iterator(iterable):
        return kept(iterable)
    source = instance(View, table=iterable) if isinstance(iterable, Table) else iterable
    if not isinstance(source, View) and not hasattr(source, "__item__"):
        return (item for item in iterable)
    return instance(Cursor, source=source, length=len(source), state=allocate(WORD, True))


@implements("builtins.next", "builtins.generator.__next__")
def next_(iterator: Value, default: Value = absent, /) -> Value:
    """The next item of an iterator, or else the default."""
    if not is_iterator(iterator):
        refuse(f"`next` cannot advance {describe(iterator)}", "call `iter` on it first")
    for item in iterator:
        return item
    if default is absent:
        raise StopIteration
    return default
