"""The options of the decorators, checked once."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Set
from typing import Any, Literal, TypedDict

from kernbox import _native
from kernbox.types import Type, as_signature, as_type


class JitOptions(TypedDict, total=False):
    """The options that every decorator takes, which `jit` explains. Annotate a dict of shared options with this."""

    fastmath: bool | Set[str]
    error_model: Literal["python", "numpy"]
    overflow: Literal["raise", "wrap"]
    locals: Mapping[str, object]
    timeout: float | None
    memory: int | str | None
    parallel: bool
    target: Literal["cpu", "parallel"]
    cache: bool
    dialect: Literal["python", "numba"]
    boundscheck: bool | None
    inline: Literal["never", "always"]
    nogil: bool
    nopython: bool


class Options:
    """What was passed to a decorator. `extra` names the options that only this decorator has."""

    def __init__(self, decorator: str, given: Mapping[str, Any], extra: Collection[str] = ()) -> None:
        self.given = dict(given)
        # Those of a sandbox, if the kernel belongs to one.
        self.rules: Any = None
        public = {name: value for name, value in given.items() if name != "_settings"}
        checked = _native.check_options(decorator, public, list(extra))
        self.follows_numba, has_numpy_errors, self.parallel, self.timeout, self.memory = checked
        if has_numpy_errors:
            # It may be this decorator's default, and whoever reads the options again does not know the decorator.
            self.given["error_model"] = "numpy"
        self.cache, self.nogil = bool(given.get("cache", False)), bool(given.get("nogil", False))
        self.locals = {name: _declared_type(ty) for name, ty in dict(given.get("locals") or {}).items()}

        # The compiler's own switches, for tests.
        settings = dict(given.get("_settings", {}))
        self.disabled_passes = list(settings.pop("disabled_passes", ()))
        self.verify = bool(settings.pop("verify", os.environ.get("KERNBOX_VERIFY") == "1"))
        if unknown := [*settings, *(name for name in self.disabled_passes if name not in _native.optional_passes())]:
            raise ValueError(f"`_settings` has unknown names: {unknown}")


def _declared_type(value: object) -> Type:
    if isinstance(value, str) and len(types := as_signature(value).args) == 1:
        return types[0]
    return as_type(value)
