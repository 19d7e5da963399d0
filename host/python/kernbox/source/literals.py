"""Spells constants so that CPython folds them back to the same bits."""

from __future__ import annotations

import ast
import math

from .code_objects import constant_key
from .model import UnreadableError

# Decimal conversion of a longer integer may exceed `sys.get_int_max_str_digits()`.
_MOST_DECIMAL_BITS = 2000


def literal(value: object) -> ast.expr:
    """An expression for `value`. A sign is an operator of its own, so that `(-1) ** x` keeps its parentheses."""
    if value is None or value is ... or isinstance(value, bool | str | bytes):
        return ast.Constant(value)
    if isinstance(value, int):
        digits = ast.Name(hex(abs(value))) if value.bit_length() > _MOST_DECIMAL_BITS else ast.Constant(abs(value))
        return _negative(digits) if value < 0 else digits
    if isinstance(value, float):
        return _real(value)
    if isinstance(value, complex):
        return _complex(value)
    if isinstance(value, tuple):
        return ast.Tuple([literal(element) for element in value])
    if isinstance(value, frozenset):
        return ast.Set([literal(element) for element in value])
    if isinstance(value, slice):
        return ast.Slice(*(None if part is None else literal(part) for part in (value.start, value.stop, value.step)))
    raise UnreadableError(f"it has a constant of type `{type(value).__name__}`, which has no literal")


def _negative(value: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.USub(), value)


def _real(value: float) -> ast.expr:
    if math.isnan(value):
        # The sign of this NaN depends on the processor.
        nan = ast.BinOp(ast.Constant(math.inf), ast.Sub(), ast.Constant(math.inf))
        return nan if math.copysign(1, math.inf - math.inf) == math.copysign(1, value) else _negative(nan)
    return _negative(ast.Constant(-value)) if math.copysign(1, value) < 0 else ast.Constant(value)


def _complex(value: complex) -> ast.expr:
    """The signs of zero parts depend on how the number is written, so each way is tried."""
    imaginary = complex(0, abs(value.imag))
    unit = ast.Constant(imaginary)
    forms: list[tuple[complex, ast.expr]] = [(imaginary, unit)]
    for real in (value.real, -value.real):
        forms.append((real + imaginary, ast.BinOp(_real(real), ast.Add(), unit)))
        forms.append((real - imaginary, ast.BinOp(_real(real), ast.Sub(), unit)))
    forms[1:1] = [(-imaginary, _negative(unit))]
    for number, form in [*forms, *((-number, _negative(form)) for number, form in forms)]:
        if constant_key(number) == constant_key(value):
            return form
    raise UnreadableError(f"it has the constant {value}, which has no literal")
