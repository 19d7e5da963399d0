"""Numba's typed containers. Kernels take ordinary lists and dicts, so these add only a declared type."""

from __future__ import annotations

from typing import Any, Self

from kernbox.types import Container, DictType, ListType, Opaque, Optional, Tuple, Type, typeof

__all__ = ["Dict", "List"]

_PICKLE_FORMAT = 1


class _Typed:
    _type: Type | None = None

    def _alike(self, contents: Any) -> Self:
        other = type(self)(contents)  # type: ignore[call-arg]
        other._type = self._type
        return other

    def __getstate__(self) -> tuple[int, Type | None]:
        return _PICKLE_FORMAT, self._type

    def __setstate__(self, state: tuple[int, Type | None]) -> None:
        if state[0] != _PICKLE_FORMAT:
            raise ValueError(f"this container was pickled in format {state[0]}, and kernbox reads {_PICKLE_FORMAT}")
        self._type = state[1]


class List(_Typed, list[Any]):
    """A list. If its item type is declared, a kernel sees its items as that type, even while it has none."""

    @classmethod
    def empty_list(cls, item_type: Any, allocated: int = 0) -> List:
        """An empty list for items of a type."""
        items = cls()
        items._type = ListType(item_type)
        return items

    @property
    def _dtype(self) -> Type:
        declared = self._type or typeof(self)
        assert isinstance(declared, ListType)
        return declared.types[0]

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return self._alike(found) if isinstance(index, slice) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value if isinstance(index, slice) else _in_place_of(self[index], value))

    def copy(self) -> List:
        return self._alike(self)


class Dict(_Typed, dict[Any, Any]):
    """A dict. If its types are declared, a kernel sees its keys and values as those, even while it has none."""

    @classmethod
    def empty(cls, key_type: Any, value_type: Any, n_keys: int = 0) -> Dict:
        """An empty dict for keys and values of these types."""
        mapping = cls()
        mapping._type = DictType(key_type, value_type)
        return mapping

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, _in_place_of(self.get(key), value))

    def copy(self) -> Dict:
        return self._alike(self)


def has_declared_type(value: object) -> bool:
    return isinstance(value, _Typed) and value._type is not None


def _in_place_of(old: object, new: object) -> object:
    """An int that replaces a float becomes one, or a container of floats could turn into one of ints."""
    return float(new) if type(old) is float and type(new) is int else new


def _is_declarable(ty: Type) -> bool:
    if isinstance(ty, Container | Tuple):
        return all(map(_is_declarable, ty.types))
    return _is_declarable(ty.type) if isinstance(ty, Optional) else not isinstance(ty, Opaque)


def _declaring(contents: Any, ty: Type) -> object:
    """Declares the type of a list or dict that a kernel has made, so that the next kernel sees the same."""
    if not _is_declarable(ty):
        return contents
    declared = (Dict if isinstance(ty, DictType) else List)(contents)
    declared._type = ty
    return declared
