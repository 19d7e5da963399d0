"""What `extending` has registered, and the choice of an implementation for a call. The native resolver asks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from kernbox import types
from kernbox.errors import CompileError
from kernbox.types import Type

# A call's argument: its keyword, its type, and its value if it is a known bool or integer.
Argument = tuple[str | None, Type, int | None]
# Calls a chooser with the positional and the named types, and gives its answer the options of the overload.
Ask = Callable[[Any, list[Type], dict[str, Type]], object]


class Chooser:
    """A user's function that takes types and returns an implementation, or None."""

    def __init__(self, function: Callable[..., Any], ask: Ask, prefer_literal: bool) -> None:
        self.function, self.ask, self.prefer_literal = function, ask, prefer_literal
        self.code, self.name = getattr(function, "__code__", None), getattr(function, "__qualname__", None)
        # One implementation for one set of types, or the compiler could not recognise recursion.
        self._answers: dict[object, Any] = {}

    def choose(self, keywords: Sequence[str | None], given: Sequence[Type]) -> Any:
        key = tuple(keywords), tuple(given)
        if key not in self._answers:
            positional = [ty for keyword, ty in zip(keywords, given) if keyword is None]
            named = {keyword: ty for keyword, ty in zip(keywords, given) if keyword is not None}
            self._answers[key] = self.ask(self.function, positional, named)
        return self._answers[key]


class Overloads:
    """The choosers of one function, method or attribute. If none answers, `fallback` does or the call is refused."""

    def __init__(self, target: object, name: str, fallback: Callable[[], object] | None = None) -> None:
        # Keeping the target keeps its id.
        self.target, self.name, self.fallback = target, name, fallback
        # Replaced and never changed, so that compiled code notices.
        self.choosers: tuple[Chooser, ...] = ()

    def add(self, chooser: Chooser) -> None:
        # A reloader may have given an earlier one the new code, and then run the definition again for its decorator.
        for each in self.choosers:
            if each.code is not getattr(each.function, "__code__", None) and each.name == chooser.name:
                each.ask, each.prefer_literal = chooser.ask, chooser.prefer_literal
                return self.renew(each.function)
        self.choosers += (chooser,)

    def renew(self, function: object) -> None:
        if any(chooser.function is function for chooser in self.choosers):
            self.choosers = tuple(Chooser(each.function, each.ask, each.prefer_literal) for each in self.choosers)

    def choose(self, arguments: Sequence[Argument]) -> object:
        keywords = [keyword for keyword, _, _ in arguments]
        plain = [_as_seen(ty) for _, ty, _ in arguments]
        literal = [_as_literal(ty, integer) for _, ty, integer in arguments]
        reasons: list[str] = []
        for chooser in self.choosers:
            for given in (
                [plain] if plain == literal else [literal, plain] if chooser.prefer_literal else [plain, literal]
            ):
                try:
                    if (implementation := chooser.choose(keywords, given)) is not None:
                        return implementation
                except Exception as error:
                    # A chooser that is written for literals may fail in any way without them.
                    said = error.message if isinstance(error, CompileError) else f"{type(error).__name__}: {error}"
                    reasons.append(f"`{chooser.function.__name__}` said: {said}")
        if self.fallback:
            return self.fallback()
        message = f"no overload of `{self.name}` takes ({', '.join(map(repr, plain))})"
        raise CompileError("; ".join([message, *dict.fromkeys(reasons)]), "convert the arguments, or add an overload")


class Member:
    """A method or attribute of the values of some types. The compiler calls it as it would an overloaded function."""

    def __init__(self, owners: object, name: str, is_attribute: bool) -> None:
        self.owners, self.is_attribute = owners, is_attribute
        self.overloads = FUNCTIONS[id(self)] = Overloads(self, name)

    def belongs_to(self, ty: Type) -> bool:
        if self.owners is types.Instance and hasattr(getattr(ty, "instance_class", None), self.overloads.name):
            # An overloaded operator never hides what a class defines for itself.
            return False
        return isinstance(ty, self.owners) if isinstance(self.owners, type) else ty == self.owners


# By the qualified name of an entry of the library, and otherwise by id.
FUNCTIONS: dict[str | int, Overloads] = {}
MEMBERS: dict[str, list[Member]] = {}


def renew_choosers(function: object) -> None:
    """Forget what a chooser has answered, since a reloader has changed its code."""
    for overloads in list(FUNCTIONS.values()):
        overloads.renew(function)


def find_member(owner: Type, name: str) -> tuple[bool, Member] | None:
    owner = _as_seen(owner)
    return next(((member.is_attribute, member) for member in MEMBERS[name] if member.belongs_to(owner)), None)


def _as_seen(ty: Type) -> Type:
    """The type without the distinctions that Numba lacks."""
    match ty:
        case types.Array(layout="R"):
            return ty.copy(layout="A")
        case types.Tuple():
            return types.Tuple(map(_as_seen, ty.types))
        case types.Instance():
            return types.Instance(ty.instance_class, zip(ty.fields, map(_as_seen, ty.types)))
    return types.as_declared(types.unliteral(ty))


def _as_literal(ty: Type, integer: int | None) -> Type:
    if integer is not None and isinstance(ty, types.Scalar) and ty.python:
        return types.Literal(bool(integer) if ty.dtype.kind == "b" else integer)
    return ty if isinstance(ty, types.Literal) else _as_seen(ty)
