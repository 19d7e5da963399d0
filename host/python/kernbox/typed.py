"""Numba's typed containers. Kernels take ordinary lists and dicts, so these add only a declared type."""

from __future__ import annotations

from typing import Any

from kernbox.types import DictType, ListType, Type

__all__ = ["Dict", "List"]

_PICKLE_FORMAT = 1


class _Typed:
    _type: Type | None = None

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


class Dict(_Typed, dict[Any, Any]):
    """A dict. If its types are declared, a kernel sees its keys and values as those, even while it has none."""

    @classmethod
    def empty(cls, key_type: Any, value_type: Any, n_keys: int = 0) -> Dict:
        """An empty dict for keys and values of these types."""
        mapping = cls()
        mapping._type = DictType(key_type, value_type)
        return mapping
