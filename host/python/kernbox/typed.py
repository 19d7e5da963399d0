"""Typed containers, spelled as in Numba. They live in kernbox's own memory, so a call copies nothing of them."""

from __future__ import annotations

import copyreg
import gc
import operator
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence, MutableSet
from typing import Any, ClassVar, Self, TypeVar

from kernbox import _native, types
from kernbox.errors import CompileError
from kernbox.types import Type

__all__ = ["Dict", "List", "Set", "Unpickler"]

_PICKLE_FORMAT = 1
_ABSENT: Any = object()
_Result = TypeVar("_Result")


class _Typed:
    """Until its type is declared, or a kernel first gets it, the items wait in a plain container. They stay there if
    they are of several types, or are plain objects that could change."""

    _plain_class: ClassVar[type]
    _kernbox_kept: _native.Kept | None = None
    _waiting: Any = None
    _is_declared = True

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        self = super().__new__(cls)
        self._waiting, self._is_declared = cls._plain_class(), False
        return self

    @classmethod
    def _declared(cls, contents: Any, ty: Type | None, follows_numba: bool = False) -> Self:
        self = cls.__new__(cls)
        self._waiting = contents
        if ty is not None:
            self._move_in(ty, follows_numba)
        return self

    def _move_in(self, ty: Type | None, follows_numba: bool = False) -> None:
        # A program that has kernbox stand in for Numba expects Python's numbers from its containers.
        follows_numba = follows_numba or hasattr(sys.modules.get("numba"), "__kernbox_version__")
        try:
            if _native.Kept.move_in(self, self._waiting, ty, follows_numba):
                self._waiting, self._is_declared = None, ty is not None
        except CompileError as error:
            raise TypeError(error.message) from None

    def _store(self, kept: Callable[[_native.Kept], _Result], waiting: Callable[[Any], _Result]) -> _Result:
        """Change the items, wherever they are. A type that was only inferred gives way to one that it cannot hold."""
        return _native.in_turn(self._store_in_turn, kept, waiting)  # type: ignore[no-any-return]

    def _store_in_turn(self, kept: Callable[[_native.Kept], _Result], waiting: Callable[[Any], _Result]) -> _Result:
        if (place := self._kernbox_kept) is not None:
            try:
                return kept(place)
            except (CompileError, OverflowError) as error:
                if self._is_declared or not place.is_alone():
                    raise TypeError(error.message) if isinstance(error, CompileError) else error from None
            self._waiting, self._kernbox_kept = place.copied(), None
        return waiting(self._waiting)

    def _plain(self) -> Any:
        """A plain container of the items, which must not be changed."""
        # In this order, since another thread may move them in meanwhile.
        waiting, kept = self._waiting, self._kernbox_kept
        return waiting if kept is None else kept.copied()

    @property
    def _type(self) -> Type | None:
        kept = self._kernbox_kept
        return kept.type if kept is not None and self._is_declared else None

    def __len__(self) -> int:
        kept = self._kernbox_kept
        return len(self._plain() if kept is None else kept)

    def __eq__(self, other: object) -> bool:
        return self._plain().__eq__(other._plain() if isinstance(other, _Typed) else other)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return repr(self._plain())

    def copy(self) -> Self:
        return self._declared(self._plain().copy(), self._type)

    __copy__ = copy

    def __setstate__(self, state: tuple[int, Type | None]) -> None:
        if state[0] != _PICKLE_FORMAT:
            raise ValueError(f"this container was pickled in format {state[0]}, and kernbox reads {_PICKLE_FORMAT}")
        if state[1] is not None:
            self._move_in(state[1])

    def _reduced(self, *items: Iterator[Any] | None) -> tuple[Any, ...]:
        return vars(copyreg)["__newobj__"], (type(self),), (_PICKLE_FORMAT, self._type), *items


def _in_place_of(old: object, new: object) -> object:
    """An int that replaces a float becomes one, or a container of floats could turn into one of ints."""
    return float(new) if type(old) is float and type(new) is int else new


def _as_plain(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method that only reads, as the plain class has it."""
    return lambda self, *others: method(
        self._plain(), *(it._plain() if isinstance(it, _Typed) else it for it in others)
    )


class List(_Typed, MutableSequence[Any]):
    """A list whose items have one type, which is declared or is that of the first items that a kernel sees."""

    _plain_class = list

    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        self._waiting = list(iterable)

    @classmethod
    def empty_list(cls, item_type: Any, allocated: int = 0) -> List:
        """An empty list for items of a type."""
        return cls._declared([], types.ListType(item_type))

    @property
    def _dtype(self) -> Type:
        declared = types.typeof(self)
        assert isinstance(declared, types.ListType)
        return declared.types[0]

    def __getitem__(self, index: Any) -> Any:
        kept = self._kernbox_kept
        if isinstance(index, slice):
            return self._declared([self[place] for place in range(len(self))[index]], self._type)
        return self._plain()[index] if kept is None else kept.item(index)

    def __setitem__(self, index: Any, value: Any) -> None:
        if not isinstance(index, slice):
            self._store(
                lambda kept: kept.splice(index, 1, [value], True),
                lambda it: it.__setitem__(index, _in_place_of(it[index], value)),
            )
            return
        items, places = list(value), range(len(self))[index]
        if places.step == 1:
            self._store(
                lambda kept: kept.splice(places.start, len(places), items), lambda it: it.__setitem__(index, items)
            )
        else:
            self._rearrange(lambda plain: plain.__setitem__(index, items))

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            self.pop(index)
        elif index.step in (None, 1):
            self[index] = ()
        else:
            self._rearrange(lambda plain: plain.__delitem__(index))

    def _rearrange(self, change: Callable[[list[Any]], object]) -> None:
        items = list(self._plain())
        change(items)
        self[:] = items

    def insert(self, index: int, value: Any) -> None:
        self._store(lambda kept: kept.splice(index, 0, [value]), lambda it: it.insert(index, value))

    def append(self, value: Any) -> None:
        self.insert(sys.maxsize, value)

    def extend(self, values: Iterable[Any]) -> None:
        items = list(values)
        self._store(lambda kept: kept.splice(sys.maxsize, 0, items), lambda it: it.extend(items))

    def pop(self, index: int = -1) -> Any:
        return self._store(lambda kept: kept.splice(index, 1, [], True), lambda it: it.pop(index))

    def clear(self) -> None:
        self[:] = ()

    def reverse(self) -> None:
        self._rearrange(list.reverse)

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        self._rearrange(lambda plain: plain.sort(key=key, reverse=reverse))

    def __imul__(self, times: int) -> Self:  # type: ignore[misc]
        self._rearrange(lambda plain: plain.__imul__(times))
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self._reduced(iter(self._plain()))

    __add__, __radd__ = _as_plain(operator.add), _as_plain(lambda own, other: other + own)
    __mul__ = __rmul__ = _as_plain(operator.mul)
    __lt__, __le__, __gt__, __ge__ = map(_as_plain, (operator.lt, operator.le, operator.gt, operator.ge))


class _Table(_Typed):
    def _row(self, kept: _native.Kept, key: Any, is_removed: bool = False) -> list[Any] | None:
        """The key as it is stored, with any value."""
        try:
            return kept.find(key, is_removed)
        except (CompileError, OverflowError):
            hash(key)
        # It is of another type than the keys, and may equal one all the same.
        if isinstance(key, float) and key.is_integer():
            return self._row(kept, int(key), is_removed)
        return None

    def __contains__(self, key: object) -> bool:
        kept = self._kernbox_kept
        return key in self._plain() if kept is None else self._row(kept, key) is not None

    def __iter__(self) -> Iterator[Any]:
        length = len(self)
        for key in list(self._plain()):
            yield key
            if len(self) != length:
                raise RuntimeError(f"{type(self).__name__} changed size during iteration")


class Dict(_Table, MutableMapping[Any, Any]):
    """A dict whose keys have one type and whose values have one, declared or as a kernel first sees them."""

    _plain_class = dict

    def __init__(self, pairs: Any = (), /, **named: Any) -> None:
        self._waiting = dict(pairs, **named)

    @classmethod
    def empty(cls, key_type: Any, value_type: Any, n_keys: int = 0) -> Dict:
        """An empty dict for keys and values of these types."""
        return cls._declared({}, types.DictType(key_type, value_type))

    @classmethod
    def fromkeys(cls, keys: Iterable[Any], value: Any = None, /) -> Dict:
        return cls(dict.fromkeys(keys, value))

    def __getitem__(self, key: Any) -> Any:
        if (kept := self._kernbox_kept) is None:
            return self._plain()[key]
        if (row := self._row(kept, key)) is None:
            raise KeyError(key)
        return row[1]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._store(
            lambda kept: kept.store([key, value], True),
            lambda it: it.__setitem__(key, _in_place_of(it.get(key), value)),
        )

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self._store(lambda kept: kept.store([key, default], False), lambda it: it.setdefault(key, default))
        return self[key]

    def pop(self, key: Any, default: Any = _ABSENT, /) -> Any:
        row = self._store(lambda kept: self._row(kept, key, True), lambda items: [key, items.pop(key, default)])
        if (value := default if row is None else row[1]) is _ABSENT:
            raise KeyError(key)
        return value

    def popitem(self) -> tuple[Any, Any]:
        if (row := self._store(_native.Kept.pop_last, dict.popitem)) is None:
            raise KeyError("popitem(): dictionary is empty")
        return row[0], row[1]

    def __reversed__(self) -> Iterator[Any]:
        return iter(list(self)[::-1])

    def __ior__(self, pairs: Mapping[Any, Any]) -> Self:  # type: ignore[misc]
        self.update(pairs)
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self._reduced(None, iter(self._plain().items()))

    __or__, __ror__ = _as_plain(operator.or_), _as_plain(lambda own, other: other | own)


class Set(_Table, MutableSet[Any]):
    """A set whose items have one type, as a field of a `jitclass` that is declared as a set gives."""

    _plain_class = set

    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        self._waiting = set(iterable)

    @classmethod
    def empty(cls, item_type: Any) -> Set:
        """An empty set for items of a type."""
        return cls._declared(set(), types.Set(item_type))

    def add(self, value: Any) -> None:
        self._store(lambda kept: kept.store([value], False), lambda it: it.add(value))

    def discard(self, value: Any) -> None:
        self._store(lambda kept: self._row(kept, value, True), lambda it: it.discard(value))

    def update(self, *iterables: Iterable[Any]) -> None:
        for item in [item for iterable in iterables for item in iterable]:
            self.add(item)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self), (list(self),), (_PICKLE_FORMAT, self._type)


class Unpickler(pickle.Unpickler):
    """Also reads typed containers that were stored as subclasses of list and dict, with pickle's protocol 0 or 1."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is not vars(copyreg)["_reconstructor"]:
            return found
        return lambda cls, base, items: (
            cls._declared(items, None) if issubclass(cls, _Typed) else found(cls, base, items)
        )


def has_declared_type(value: object) -> bool:
    return isinstance(value, _Typed) and value._type is not None


def _free_cycles(phase: str, details: Mapping[str, int], free: Callable[[], None] = _native.free_cycles) -> None:
    if phase == "stop" and details["generation"] == 2:
        free()


gc.callbacks.append(_free_cycles)
