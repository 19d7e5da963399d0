"""Reads the arguments that a text gives to a decorator, without letting Python evaluate or call any of them."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from kernbox._decorators import GUVECTORIZE_OPTIONS, VECTORIZE_OPTIONS, checked_layout, listed_signatures
from kernbox._kernel import Kernel
from kernbox._options import Options
from kernbox._ufuncs import GufuncKernel, UfuncKernel
from kernbox.sandbox._evaluation import read_signature, read_type
from kernbox.sandbox._kernels import Entry
from kernbox.sandbox._modules import Decorator
from kernbox.types import Signature

_MAX_SIGNATURES = 256
_KINDS: dict[str, tuple[type[Kernel], Collection[str]]] = {
    "jit": (Entry, ()),
    "register_jitable": (Entry, ()),
    "vectorize": (UfuncKernel, VECTORIZE_OPTIONS),
    "guvectorize": (GufuncKernel, GUVECTORIZE_OPTIONS),
}


def interpret(decorator: Decorator) -> tuple[type[Kernel], tuple[Signature, ...], dict[str, Any]]:
    """The kind of kernel that it makes, with its signatures and options."""
    (kind, extra), arguments, given = _KINDS[decorator.name], list(decorator.arguments), dict(decorator.options)
    layout = None
    if kind is GufuncKernel:
        layout = checked_layout(given.pop("signature", None) or (arguments and arguments.pop()))
    if len(arguments) > 1:
        raise TypeError(f"{decorator.name}() takes one signature, or one list of them")
    if not isinstance(given.get("sizes"), Kernel | None):
        raise TypeError("`sizes` must be a function of the text, as in `sizes=lambda n: {'m': n - 1}`")
    given = checked_options(dataclasses.replace(decorator, options=given), extra)
    if len(declared := listed_signatures(arguments[0] if arguments else None)) > _MAX_SIGNATURES:
        raise ValueError(f"this exceeds the limit of {_MAX_SIGNATURES} signatures")
    return kind, tuple(map(read_signature, declared)), {**given, "signature": layout}


def checked_options(decorator: Decorator, extra: Collection[str]) -> dict[str, Any]:
    given = dict(decorator.options)
    if "_settings" in given:
        raise TypeError(f"{decorator.name}() has no option `_settings`")
    if isinstance(declared := given.get("locals"), Mapping):
        given["locals"] = {name: _local_type(ty) for name, ty in declared.items()}
    elif declared:
        raise TypeError("`locals` must be a dict of types")
    Options(decorator.name, given, extra)
    return given


def _local_type(declared: object) -> object:
    ty = read_type(declared) if isinstance(declared, str) else declared
    if isinstance(ty, str):
        raise TypeError(f"{declared!r} is not a type")
    return ty
