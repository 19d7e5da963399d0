"""Builds the top level that a `Context` describes."""

from __future__ import annotations

import hashlib
import itertools
import random
from collections.abc import Callable, Generator, Hashable
from typing import Any

import numpy as np

from kernbox.cells import bundles
from kernbox.cells.context import Context, Defined, Stored, Text
from kernbox.cells.sharing import Array
from kernbox.protocol.wire import WireError
from kernbox.sandbox import STREAMS, Bound, Dataset, Step


def may_draw(statement: str, context: Context) -> bool:
    """Whether it may use the global streams of random numbers, which nothing reaches without that word."""
    return "random" in statement or any("random" in each.text for each in context.definitions)


class Replay:
    """A `kernbox.sandbox.Earlier`, for one use. Variables are read-only, as the constants of a module are."""

    _binds_as = "constant"

    def __init__(self, context: Context) -> None:
        self._context = context
        self.size = sum(map(len, context.bundles))
        self.variables: dict[str, Any] = {}
        self.datasets: list[Dataset] = []
        self.blocks: list[Array] = []
        self.classes: dict[bundles.ClassId, type] = {}
        self._unpacked: dict[int, list[Any]] = {}
        # The definition that is being read, and how many values it has computed.
        self._number, self._computing = 0, itertools.count()

    @property
    def key(self) -> Hashable:
        """Datasets are lent for one call, so a module that is to be kept cannot have any."""
        context = self._context
        if not all(isinstance(binding, Defined | Stored) for binding in context.names.values()):
            raise WireError("only a statement can have a dataset as a variable")
        digests = tuple(hashlib.sha256(bundle).digest() for bundle in context.bundles)
        return tuple(context.definitions), tuple(context.names.items()), digests

    def steps(self, classes: list[type]) -> Generator[Step, Bound, None]:
        names = self._context.names
        wanted = {binding for binding in names.values() if isinstance(binding, Defined)}
        for text in self._context.definitions:
            captured = {name.partition(".")[2]: name for name in names if name.startswith(f"{text.number}.")}
            computed = {name: name for name in names if name.startswith(f"{text.number}#")}
            for name, hidden in (captured | computed).items():
                yield self._binding(name, hidden)
            bound = [name for name, _ in (yield from self._read("read", text, classes))]
            for name in bound:
                if Defined(text.number, name) in wanted:
                    yield "alias", f"{text.number}={name}", name
            for name in [*captured, *bound]:
                yield "alias", name, ""
        for name in names:
            if name.isidentifier() or name in STREAMS:
                yield self._binding(name, name)

    def computed(self, compute: Callable[[], Any]) -> Any:
        if (name := f"{self._number}#{next(self._computing)}") not in self.variables:
            self.variables[name] = compute()
        return self.variables[name]

    def _read(self, how: str, text: Text, classes: list[type]) -> Generator[Step, Bound, Bound]:
        self._number, self._computing, earlier = text.number, itertools.count(), len(classes)
        bound = yield how, text.filename, text.line, text.text
        self.classes |= {(text.number, position): cls for position, cls in enumerate(classes[earlier:])}
        return bound

    def _binding(self, name: str, known_as: str) -> Step:
        binding = self._context.names[known_as]
        if isinstance(binding, Defined):
            return "alias", name, f"{binding.number}={binding.name}"
        if isinstance(binding, Dataset):
            self.datasets.append(binding)
            return "constant", name, binding.array
        if not isinstance(binding, Stored):
            raise WireError("only a service has datasets")
        if binding.bundle not in self._unpacked:
            roots, blocks = bundles.unpack(self._context.bundles[binding.bundle], self.classes.__getitem__)
            self._unpacked[binding.bundle] = roots
            self.blocks += blocks
        self.variables[known_as] = self._unpacked[binding.bundle][binding.slot]
        return self._binds_as, name, self.variables[known_as]


class ReplayForStatement(Replay):
    """Variables can change. It ends by reading the `last` text, and `bound` has what that defined."""

    _binds_as = "variable"

    def __init__(self, context: Context, last: Text, how: str | None) -> None:
        super().__init__(context)
        self._last, self._how = last, how
        self.bound: Bound = []

    def steps(self, classes: list[type]) -> Generator[Step, Bound, None]:
        yield "constant", "__name__", "__main__"
        yield from super().steps(classes)
        if may_draw(self._last.text, self._context):
            for name, make in zip(STREAMS, (np.random.RandomState, random.Random)):
                if name not in self.variables:
                    self.variables[name] = make()
                    yield "variable", name, self.variables[name]
        if self._how:
            self.bound = yield from self._read(self._how, self._last, classes)
