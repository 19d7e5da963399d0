"""Generated programs. They are typed trees of text templates, so that shrinking one keeps it well typed."""

import ast
import dataclasses
import functools
import math
import re
import textwrap
from typing import NamedTuple

import numpy as np

GUFUNC_LAYOUT = "(n),(n)->(n)"


class Type(NamedTuple):
    """A Python scalar, a NumPy scalar, or, if it has a rank, an array.

    Where a program mixes types, the value of an expression may have another type that has the same operations.
    """

    dtype: str
    python: bool = False
    rank: int = 0

    @property
    @functools.cache  # noqa: B019
    def kind(self):
        return np.dtype(self.dtype).kind

    @property
    def element(self):
        return Type(self.dtype)

    @property
    @functools.cache  # noqa: B019
    def constructor(self):
        return type(self.example()).__name__ if self.python else f"np.{np.dtype(self.dtype).type.__name__}"

    def example(self):
        value = np.ones((3,) * self.rank, self.dtype)[()]
        return value.item() if self.python else value

    def literal(self, value):
        value = np.dtype(self.dtype).type(value).item()
        text = f"complex({_spell(value.real)}, {_spell(value.imag)})" if self.kind == "c" else _spell(value)
        return Node(text if self.python else f"{self.constructor}({text})", type=self)

    @staticmethod
    def of(value):
        array = np.asarray(value)
        return Type(array.dtype.name, not isinstance(value, np.generic | np.ndarray), array.ndim)


BOOL, INT, FLOAT, COMPLEX = (Type(dtype, python=True) for dtype in ("bool", "int64", "float64", "complex128"))


def _spell(number):
    return repr(number).replace("inf", "math.inf").replace("nan", "math.nan")


@dataclasses.dataclass(frozen=True)
class Node:
    """An expression if it has a type, a block if it has no template, and otherwise a statement.

    `watched` replaces the template in the copy that CPython runs, to call the functions of `reference.py`.
    """

    template: str | None
    children: tuple["Node", ...] = ()
    type: Type | None = None
    watched: str | None = None

    def text(self, watch=False):
        parts = [child.text(watch) for child in self.children]
        if self.template is None:
            return "    " + ("\n".join(parts) or "pass").replace("\n", "\n    ")
        text = ((watch and self.watched) or self.template).format(*parts)
        return f"({text})" if self.type else text


def block(statements):
    return Node(None, tuple(statements))


def statement(template, *children):
    return Node(template, children)


def apply(template, *operands, watched=None):
    """The expression with the type that CPython gives it; or None if CPython rejects such operands."""
    result = result_type(template, *(operand.type for operand in operands))
    return result and Node(template, operands, result, watched)


@functools.cache
def result_type(template, *types):
    names = {f"x{position}": ty.example() for position, ty in enumerate(types)}
    try:
        with np.errstate(all="ignore"):
            return Type.of(eval(template.format(*names), {"np": np, "math": math, **names}))
    except (TypeError, AttributeError, OverflowError):
        return None


@dataclasses.dataclass(frozen=True)
class Program:
    """A function named `kernel` and its helpers. `RESULTS` in its body stands for the tuple of `results`."""

    decorator: str
    parameters: tuple[tuple[str, Type], ...]
    helpers: Node
    body: Node
    results: tuple[str, ...] = ()
    # The option of that name.
    overflow: str | None = None
    # The arguments of an `np.errstate` around the call.
    modes: str = ""
    # Further parameters, each with an expression of the earlier ones that gives its argument.
    objects: tuple[tuple[str, str], ...] = ()
    # Every int is masked or reduced before it is used, so there is no excuse for an OverflowError.
    is_reduced: bool = False
    # It asks what a kernel may refuse to answer.
    may_be_refused: bool = False
    suits_a_sandbox: bool = True
    # The body of a function that CPython runs in place of a plain call. It has `kernel` and the arguments.
    driver: Node | None = None

    @functools.cached_property
    def text(self):
        return self._text(watch=False)

    def watched_text(self):
        return self._text(watch=True)

    def tidy_text(self):
        return ast.unparse(ast.parse(self.text)) + "\n"

    def driver_text(self):
        return f"def drive(kernel, {self._names()}):\n{self.driver.text()}\n"

    def _names(self):
        return ", ".join(name for name, _ in self.parameters + self.objects)

    def _text(self, watch):
        results = f"({', '.join(self.results)})" if self.results else "None"
        body = self.body.text(watch).replace("RESULTS", results)
        helpers = textwrap.dedent(self.helpers.text(watch)) if self.helpers.children else ""
        return f"{helpers}\ndef kernel({self._names()}):\n{body}\n"

    def decorated(self, text):
        options = f"({GUFUNC_LAYOUT!r})" if self.decorator == "guvectorize" else ""
        options += f"(overflow={self.overflow!r})" if self.overflow else ""
        return re.sub(r"^(?=def kernel)", f"@kb.{self.decorator}{options}\n", text, flags=re.MULTILINE)
