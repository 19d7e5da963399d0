"""Gives values to the expressions at the top level of a text.

Literals, names and types are put together here. Python does no arithmetic for a text, and calls nothing but our
constructors of types: every other expression is compiled and run in the sandbox.
"""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from kernbox import _native
from kernbox._unavailable import Unavailable
from kernbox.errors import CompileError
from kernbox.sandbox import _modules
from kernbox.sandbox._modules import Decorator, Namespace
from kernbox.sandbox._terms import Span, Term
from kernbox.types import Array, Scalar, Signature, Type, as_signature

MAX_DEPTH = 32
MAX_PARTS = 1_000_000
_BYTES_PER_PART = 64
# Keys can be chosen to collide, and Python cannot be stopped while it inserts them.
_MAX_KEYS = 1000
_MAX_TYPE_SIZE = 10_000
_MAX_SIGNATURE_LENGTH = 2000
_TYPE_HINT = "write a type such as `float64[:, ::1]`, or a signature such as `float64(int64)`"


class Evaluator:
    """Evaluates literals and types. A subclass adds functions, decorators and computed values."""

    def __init__(self, outline: _native.Outline, names: dict[str, Any]) -> None:
        self.outline = outline
        self.names = names

    def refuse(self, span: Span, message: str, hint: str, *, is_limit: bool = False) -> NoReturn:
        raise self.outline.refusal(message, hint, span, is_limit) from None

    def value(self, term: Term) -> Any:
        match term.kind, term.parts:
            case "literal", [value]:
                return value
            case "name", [name] if name in self.names:
                return self.names[name]
            case "name", [name] if _modules.has_member(builtins, name):
                return _modules.member(builtins, name)
            case "attribute", [owner, name] if _is_path(owner):
                return self._attribute(term, self.value(owner), name)
            case "tuple" | "list", items:
                return self.weighed(term, (tuple if term.kind == "tuple" else list)(map(self.value, items)))
            case "set" | "dict", items if len(items) <= 2 * _MAX_KEYS:
                return self.weighed(term, self._table(term, list(map(self.value, items))))
            case "subscript", [owner, index] if isinstance(element := self._declaration(owner), Scalar):
                return self._array_type(term, element, index)
            case "call", [function, [fields], keywords] if self._is_record_dtype(function, fields):
                return self._record_dtype(term, self.value(fields), {name: self.value(each) for name, each in keywords})
            case "call", [function, _, _] if (maker := self._declaration(function)) is not None:
                return self.weighed(term, self.call(term, maker))
        return self.compute(term)

    def compute(self, term: Term) -> Any:
        self.refuse(term.span, "this is not a type", _TYPE_HINT)

    def call(self, term: Term, maker: Any) -> Any:
        """Make a type or a signature."""
        arguments = [self.value(each) for each in term.parts[1]]
        keywords = {name: self.value(each) for name, each in term.parts[2]}
        if isinstance(maker, Type) and not all(isinstance(each, Type) for each in arguments):
            return self.compute(term)
        if not all(map(_can_describe_type, [*arguments, *keywords.values()])):
            self.refuse(term.span, "a type cannot be made of these", _TYPE_HINT)
        try:
            return maker(*arguments, **keywords)
        except (TypeError, ValueError) as error:
            self.refuse(term.span, str(error), _TYPE_HINT)

    def weighed(self, term: Term, value: Any) -> Any:
        """The value, unless it is too large. Tuples that share their items can be vast in a few lines."""
        size, pending = 0, [(value, 0)]
        for _ in range(MAX_PARTS):
            part, depth = pending.pop()
            if depth > MAX_DEPTH:
                self.refuse(
                    term.span, f"this value exceeds the limit of {MAX_DEPTH} levels", "flatten it", is_limit=True
                )
            size += _BYTES_PER_PART + (len(part) if isinstance(part, str | bytes | bytearray) else 0)
            size += part.nbytes if isinstance(part, np.ndarray) else 0
            pending += ((inner, depth + 1) for inner in _parts_of(part))
            if not pending:
                self.charge(term, size)
                return value
        self.refuse(term.span, f"this value exceeds the limit of {MAX_PARTS} items", "use an array", is_limit=True)

    def charge(self, term: Term, size: int) -> None:
        """Account for bytes that the text keeps."""

    def _declaration(self, term: Term) -> Any:
        """The type, type constructor or decorator that a term stands for, if it is one. Nothing else is evaluated."""
        if term.kind in ("call", "subscript"):
            found = None if self._root(term) is None else self.value(term)
        else:
            found = self._root(term)
        return found if isinstance(found, Type | Decorator | Unavailable) or _modules.is_type_maker(found) else None

    def _root(self, term: Term) -> Any:
        """Like `_declaration`, for the dotted name with which a chain of calls and subscripts starts."""
        while term.kind in ("call", "subscript"):
            term = term.parts[0]
        if term.kind == "attribute":
            owner = self._root(term.parts[0]) if _is_path(term) else None
            found = owner.members.get(term.parts[1]) if isinstance(owner, Namespace) else None
        else:
            found = self.names.get(term.parts[0]) if term.kind == "name" else None
        is_declaration = isinstance(found, Type | Decorator | Unavailable | Namespace) or _modules.is_type_maker(found)
        return found if is_declaration else None

    def _attribute(self, term: Term, owner: Any, name: str) -> Any:
        if isinstance(owner, Namespace | ModuleType) and _modules.has_member(owner, name):
            return _modules.member(owner, name)
        if isinstance(owner, Namespace):
            self.refuse(term.span, f"`{owner.name}.{name}` is not available in a sandbox", offer(name, owner))
        return self.compute(term)

    def _is_record_dtype(self, function: Term, fields: Term) -> bool:
        """Whether this is `np.dtype([...])`, which a kernel cannot compute."""
        is_list = fields.kind == "list" or (fields.kind == "name" and isinstance(self.names.get(fields.parts[0]), list))
        if function.kind == "attribute" and function.parts[0].kind == "name":
            return is_list and function.parts[1] == "dtype" and self.names.get(function.parts[0].parts[0]) is np
        return is_list and function.kind == "name" and self.names.get(function.parts[0]) is np.dtype

    def _record_dtype(self, term: Term, fields: list[Any], keywords: dict[str, Any]) -> np.dtype[Any]:
        hint = "list the fields as in `np.dtype([('x', 'f8'), ('counts', np.int32, (3,))], align=True)`"
        align = keywords.pop("align", False)
        if keywords or type(align) is not bool or len(fields) > _MAX_KEYS or not all(map(_is_field, fields)):
            self.refuse(term.span, "a record of a sandbox's text has named fields of numbers, times or text", hint)
        self.charge(term, 4 * _BYTES_PER_PART * len(fields))
        try:
            return np.dtype(fields, align=align)
        except (TypeError, ValueError) as error:
            self.refuse(term.span, str(error), hint)

    def _table(self, term: Term, items: list[Any]) -> Any:
        try:
            return set(items) if term.kind == "set" else dict(zip(items[::2], items[1::2], strict=True))
        except TypeError as error:
            self.refuse(term.span, str(error), "use numbers, text or tuples as keys")

    def _array_type(self, term: Term, element: Scalar, index: Term) -> Array:
        axes = index.parts if index.kind == "tuple" else [index]
        bounds = [[self.value(bound) for bound in axis.parts] if axis.kind == "slice" else [0] for axis in axes]
        if not all(each is None or type(each) is int for axis in bounds for each in axis):
            self.refuse(term.span, "this is not a type", _TYPE_HINT)
        try:
            return element[tuple(slice(*axis) for axis in bounds)]
        except TypeError as error:
            self.refuse(term.span, str(error), _TYPE_HINT)


def offer(name: str, module: Namespace | ModuleType) -> str:
    import difflib

    nearest = difflib.get_close_matches(name[:100], _modules.member_names(module), n=1)
    return f"the nearest name is `{nearest[0]}`" if nearest else "compute it outside, and pass the result in"


def read_type(text: str) -> Any:
    """The type, signature or tuple of types that a text spells, without `eval`."""
    try:
        if len(text) > _MAX_SIGNATURE_LENGTH:
            raise CompileError(f"it has more than {_MAX_SIGNATURE_LENGTH} characters")
        outline, statements = _native.Outline.read(f"_ = ({text.strip()}\n)", "<signature>", 1, 10.0)
        return Evaluator(outline, _modules.type_names()).value(statements[0].parts[1])
    except CompileError as error:
        raise TypeError(f"{text[:100]!r} is not a signature ({error.message}); {_TYPE_HINT}") from None


def read_signature(value: object) -> Signature:
    """Like `as_signature`, for text that is not trusted."""
    if isinstance(value, str):
        text, value = value, read_type(value)
        if not isinstance(value, Type | Signature | tuple):
            raise TypeError(f"{text[:100]!r} is not a signature; {_TYPE_HINT}")
        value = (value,) if isinstance(value, Type) else value
    return as_signature(value)


def _is_path(term: Term) -> bool:
    return term.kind == "name" or (term.kind == "attribute" and _is_path(term.parts[0]))


def _can_describe_type(value: object) -> bool:
    if isinstance(value, tuple | list):
        return all(isinstance(item, Type) for item in value)
    if isinstance(value, str):
        return bool(re.fullmatch(r"\w{0,16}", value, re.ASCII))
    if isinstance(value, int):
        return 0 <= value <= _MAX_TYPE_SIZE
    return isinstance(value, Type | np.dtype) or (isinstance(value, type) and issubclass(value, np.generic))


def _is_field(field: object) -> bool:
    """Records do not nest, since a few lines could then make a vast one. NumPy evaluates a code that has a comma."""
    if not isinstance(field, tuple) or len(field) not in (2, 3) or not isinstance(field[0], str):
        return False
    element, shape = field[1], field[2] if len(field) == 3 else ()
    lengths = shape if isinstance(shape, tuple) else (shape,)
    if not all(type(length) is int and 0 <= length <= _MAX_TYPE_SIZE for length in lengths):
        return False
    if isinstance(element, str):
        return bool(re.fullmatch(r"[<>=|]?[A-Za-z?]\w{0,15}(\[\w{1,8}\])?", element, re.ASCII))
    if isinstance(element, np.dtype):
        return element.kind != "V"
    return isinstance(element, type) and issubclass(element, np.generic | int | float | complex)


def _parts_of(value: object) -> Iterator[object]:
    if isinstance(value, dict):
        yield from value.keys()
        yield from value.values()
    elif isinstance(value, tuple | list | set | frozenset):
        yield from value
    elif isinstance(value, Type | Signature):
        yield from vars(value).values()
