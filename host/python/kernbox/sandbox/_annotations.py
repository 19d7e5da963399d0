"""The imports and type aliases with which a text is annotated.

Annotations are never evaluated, so these need no values. Each name is bound to a stand-in, which tells a kernel that
uses it why it cannot.
"""

from __future__ import annotations
import __future__

import builtins
import collections.abc
import re
import typing
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from kernbox._unavailable import Unavailable
from kernbox.sandbox import _modules

# With the names that `import *` gives.
_MODULES: dict[str, Sequence[str]] = {
    "collections.abc": vars(collections.abc)["__all__"],
    "numpy.typing": ("ArrayLike", "DTypeLike", "NDArray"),
    "typing": typing.__all__,
    "typing_extensions": typing.__all__,
}
# The first dotted name of `tuple[int, int]`, `None | np.ndarray`, `npt.NDArray` or `typing.TypeVar("T")`.
_START = re.compile(r"[\s(]*+(?:None\s*+\|\s*+)?+([\w.]++)\s*+([|\[]?)")


class ForAnnotations(Unavailable):
    def __init__(self, name: str) -> None:
        reason = "is for annotations, and has no value in a sandbox"
        super().__init__(name, reason, "use it only in annotations and type aliases, and leave it out here")


def imported(path: str, member: str | None, name: str | None) -> dict[str, object] | None:
    """The names that an import binds, if it serves only annotations."""
    if path == "__future__" and member in __future__.all_feature_names:
        return {}
    if member is None:
        top = path.partition(".")[0]
        if path not in _MODULES:
            return None
        return {name: ForAnnotations(path)} if name else {top: np if top == "numpy" else ForAnnotations(top)}
    if path in _MODULES:
        members = {each: each for each in _MODULES[path]} if member == "*" else {name or member: member}
        return {key: each != "TYPE_CHECKING" and ForAnnotations(f"{path}.{each}") for key, each in members.items()}
    if f"{path}.{member}" in _MODULES or _is_class_unknown_to_kernels(_modules.find_module(path), member):
        return {name or member: ForAnnotations(f"{path}.{member}")}
    return None


def alias_in(text: str, names: Mapping[str, Any]) -> ForAnnotations | None:
    """The stand-in for an expression that spells a type."""
    if not (start := _START.match(text)):
        return None
    first, *attributes = start[1].split(".")
    value = names.get(first, vars(builtins).get(first))
    for attribute in attributes:
        if value is np and attribute == "typing":
            value = ForAnnotations("numpy.typing")
        elif not isinstance(value, ForAnnotations):
            value = vars(value).get(attribute) if isinstance(value, ModuleType) else None
    is_alias = isinstance(value, ForAnnotations) or (isinstance(value, type) and start[2])
    return ForAnnotations(" ".join(text[:200].split())) if is_alias else None


def _is_class_unknown_to_kernels(module: object, name: str) -> bool:
    is_class = isinstance(module, ModuleType) and isinstance(vars(module).get(name), type)
    return is_class and not _modules.has_member(typing.cast(ModuleType, module), name)
