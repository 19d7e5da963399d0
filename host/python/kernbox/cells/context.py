"""The part of a notebook's state that one statement or one kernel needs, as it travels.

Beside the notebook's own names it has hidden ones, which no text can spell. They give a definition that is read again
the meaning that it first had: `3.n` is what `n` was when definition 3 was made, and `3#0` the first value it computed.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from kernbox.protocol.values import Tagged
from kernbox.protocol.wire import WireError, member
from kernbox.sandbox import Dataset


class Text(NamedTuple):
    """That of an import, a function or a class, or of an assignment of such a thing."""

    number: int
    filename: str
    line: int
    text: str


class Defined(NamedTuple):
    number: int
    name: str


class Stored(NamedTuple):
    bundle: int
    slot: int


class OnService(NamedTuple):
    name: str
    column: str | None
    summary: str


@dataclasses.dataclass(frozen=True)
class Context:
    definitions: Sequence[Text] = ()
    """Oldest first."""
    names: Mapping[str, Defined | Stored | OnService | Dataset] = dataclasses.field(default_factory=dict)
    """A worker has been lent the `Dataset` of each that is `OnService`."""
    bundles: Sequence[bytes] = ()
    number: int = 0
    """That which the statement gets if it is a definition."""

    def members(self) -> dict[str, Any]:
        def described(binding: object) -> object:
            if isinstance(binding, OnService):
                column = {} if binding.column is None else {"column": binding.column}
                return Tagged("dataset", {"name": binding.name} | column)
            assert isinstance(binding, Defined | Stored)
            return list(binding)

        return {
            "definitions": list(map(list, self.definitions)),
            "names": [[name, described(binding)] for name, binding in self.names.items()],
            "bundles": list(self.bundles),
            "number": self.number,
        }

    @classmethod
    def of(cls, members: Mapping[str, Any]) -> Self:
        """It trusts nothing."""
        bundles, definitions = member(members, "bundles", list), []
        names: dict[str, Defined | Stored | OnService | Dataset] = {}
        for described in member(members, "definitions", list):
            match described:
                case [int(number), str(filename), int(line), str(text)] if 0 < line < 1 << 23 and len(filename) <= 1024:
                    definitions.append(Text(number, filename, line, text))
                case _:
                    raise WireError("a definition is its number, its file, its first line and its text")
        for described in member(members, "names", list):
            match described:
                case [str(name), [int(number), str(defined)]]:
                    names[name] = Defined(number, defined)
                case [str(name), [int(at), int(slot)]] if 0 <= at < len(bundles) and type(bundles[at]) is bytes:
                    names[name] = Stored(at, slot)
                case [str(name), Dataset() as dataset]:
                    names[name] = dataset
                case _:
                    raise WireError("a name is bound to a part of a definition or of a bundle, or to a dataset")
        if not all(type(bundle) is bytes for bundle in bundles):
            raise WireError("a bundle is bytes")
        return cls(definitions, names, bundles, member(members, "number", int))
