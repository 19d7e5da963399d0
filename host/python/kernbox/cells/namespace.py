"""What a notebook's names stand for."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kernbox.cells.context import Context, Defined, OnService, Stored, Text
from kernbox.cells.statements import Statement
from kernbox.protocol.wire import WireError, member


@dataclasses.dataclass(frozen=True, eq=False)
class Bundle:
    """Two with the same bytes are still two, and share nothing."""

    data: bytes
    definitions: tuple[int, ...]


class Variable(NamedTuple):
    bundle: Bundle
    slot: int
    class_name: str
    summary: str


class Definition(NamedTuple):
    text: Text
    reads_later: list[str]
    full_names: dict[str, str | None]
    """For each name that it binds: that of the module or the library's function for which it stands."""
    kernels: list[str]


Binding = Defined | Variable | OnService


@dataclasses.dataclass(frozen=True)
class Namespace:
    """It never changes, so an interrupt cannot leave it half updated."""

    names: Mapping[str, Binding] = dataclasses.field(default_factory=dict)
    definitions: Mapping[int, Definition] = dataclasses.field(default_factory=dict)
    number: int = 1

    @property
    def size(self) -> int:
        return sum(
            len(bundle.data) for bundle in {one.bundle for one in self.names.values() if isinstance(one, Variable)}
        )

    def context_for(self, names: Iterable[str], with_sharers: bool) -> Context:
        """Whoever may change a bundle needs all the names that share it, since it answers with a new one."""
        needed, numbers = self._reached_from(names, with_sharers)
        positions: dict[Bundle, int] = {}
        sent: dict[str, Defined | Stored | OnService] = {}
        for name in sorted(needed):
            if isinstance(binding := self.names[name], Variable):
                sent[name] = Stored(positions.setdefault(binding.bundle, len(positions)), binding.slot)
            else:
                sent[name] = binding
        texts = [self.definitions[number].text for number in sorted(numbers)]
        return Context(texts, sent, [bundle.data for bundle in positions], self.number if with_sharers else 0)

    def after(self, statement: Statement, filename: str, context: Context, result: dict[str, Any]) -> Namespace:
        """`result` is what `carry_out` has answered for the statement."""
        names, definitions = dict(self.names), dict(self.definitions)
        if is_definition := "defined" in result:
            captured = {name: names[name] for name in statement.reads if name in names}
            names |= {f"{self.number}.{name}": binding for name, binding in captured.items()}
            full_names = {str(name): full and str(full) for name, full in member(result, "defined", list)}
            text, kernels = Text(self.number, filename, statement.line, statement.text), member(result, "kernels", list)
            definitions[self.number] = Definition(text, statement.reads_later, full_names, kernels)
            names |= {name: Defined(self.number, name) for name in full_names}
        for name in result.get("deleted", ()):
            del names[name]
        for packed in member(result, "variables", list):
            data = context.bundles[packed["data"]] if type(packed["data"]) is int else member(packed, "data", bytes)
            bundle = Bundle(data, tuple(member(packed, "definitions", list)))
            if not definitions.keys() >= set(bundle.definitions):
                raise WireError("a variable needs a definition that the notebook does not have")
            for slot, (name, class_name, summary) in enumerate(member(packed, "names", list)):
                names[str(name)] = Variable(bundle, slot, str(class_name), str(summary))
        return Namespace(names, definitions, self.number + is_definition)._tidied()

    def rebound(self, changes: Mapping[str, Binding | None]) -> Namespace:
        names = {name: binding for name, binding in {**self.names, **changes}.items() if binding is not None}
        return dataclasses.replace(self, names=names)._tidied()

    def _tidied(self) -> Namespace:
        """Without the definitions and hidden names that nothing leads to."""
        needed, numbers = self._reached_from((name for name in self.names if _owner_of(name) is None), False)
        names = {name: binding for name, binding in self.names.items() if name in needed}
        return Namespace(names, {number: self.definitions[number] for number in numbers}, self.number)

    def _reached_from(self, roots: Iterable[str], with_sharers: bool) -> tuple[set[str], set[int]]:
        hidden: dict[int | None, list[str]] = {}
        sharers: dict[Bundle, list[str]] = {}
        for name, binding in self.names.items():
            hidden.setdefault(_owner_of(name), []).append(name)
            if with_sharers and isinstance(binding, Variable):
                sharers.setdefault(binding.bundle, []).append(name)
        pending, names, numbers = list(roots), set[str](), set[int]()
        while pending:
            if (name := pending.pop()) in names or name not in self.names:
                continue
            names.add(name)
            leads_to = [] if (owner := _owner_of(name)) is None else [owner]
            if isinstance(binding := self.names[name], Variable):
                leads_to += binding.bundle.definitions
                pending += sharers.pop(binding.bundle, ())
            elif isinstance(binding, Defined):
                leads_to.append(binding.number)
            for number in set(leads_to) - numbers:
                numbers.add(number)
                pending += [*self.definitions[number].reads_later, *hidden.get(number, ())]
        return names, numbers


def _owner_of(name: str) -> int | None:
    """For a hidden name, the number of its definition."""
    return int(name.replace("#", ".").partition(".")[0]) if name[:1].isdigit() else None
