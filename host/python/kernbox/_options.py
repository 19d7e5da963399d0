"""The options of the decorators, checked once."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

from kernbox import _native
from kernbox.types import Type, as_signature, as_type

_SWITCHES = ("boundscheck", "cache", "fastmath", "nogil", "nopython", "parallel")
# The first choice is the default.
_CHOICES = {
    "dialect": ("python", "numba"),
    "error_model": ("python", "numpy"),
    "inline": ("never", "always"),
    "overflow": ("raise", "wrap"),
    "target": ("cpu", "parallel"),
}
_COMMON = (*_SWITCHES, *_CHOICES, "locals", "memory", "timeout")
_UNITS = {"": 1, "b": 1} | {
    f"{prefix}{binary}b": base**power
    for power, prefix in enumerate("kmgt", 1)
    for binary, base in (("", 1000), ("i", 1024))
}


class Options:
    """What was passed to a decorator. `extra` names the options that only this decorator has."""

    def __init__(self, decorator: str, given: Mapping[str, Any], extra: Collection[str] = ()) -> None:
        self.given = dict(given)
        # Those of a sandbox, if the kernel belongs to one.
        self.rules: Any = None
        for name in given.keys() - {*_COMMON, *extra, "forceobj", "_settings"}:
            raise TypeError(f"{decorator}() has no option `{name}`; {suggestion(name, [*_COMMON, *extra])}")
        if given.get("forceobj") or not given.get("nopython", True):
            option = "forceobj=True" if given.get("forceobj") else "nopython=False"
            raise ValueError(f"kernbox has no object mode: remove `{option}`, and call Python outside the kernel")
        self._choice("inline")

        # A set of LLVM's flags, as Numba takes, counts if it allows regrouping.
        fastmath = given.get("fastmath", False)
        self.fastmath = bool({"fast", "reassoc"} & fastmath if isinstance(fastmath, set) else fastmath)
        self.parallel = self._choice("target") == "parallel" or bool(given.get("parallel", False))
        self.cache = bool(given.get("cache", False))
        self.dialect = self._choice("dialect")
        if self.dialect == "numba" and decorator.endswith("vectorize"):
            # Numba's ufuncs do not raise on division by zero.
            self.given.setdefault("error_model", "numpy")
        self.error_model = self._choice("error_model")
        # None raises too, but where no handler of the kernel sees it: its author has not reckoned with the error.
        self.overflow = "wrap" if self.dialect == "numba" else None
        if "overflow" in given:
            self.overflow = self._choice("overflow")
        self.locals = {name: _declared_type(ty) for name, ty in dict(given.get("locals") or {}).items()}
        timeout, memory = given.get("timeout"), given.get("memory")
        self.timeout = None if timeout is None or seconds(timeout) == math.inf else seconds(timeout)
        self.memory = None if memory is None else byte_count(memory)

        # The compiler's own switches, for tests.
        settings = dict(given.get("_settings", {}))
        self.disabled_passes = list(settings.pop("disabled_passes", ()))
        self.verify = bool(settings.pop("verify", os.environ.get("KERNBOX_VERIFY") == "1"))
        if unknown := [*settings, *(name for name in self.disabled_passes if name not in _native.optional_passes())]:
            raise ValueError(f"`_settings` has unknown names: {unknown}")

    def _choice(self, name: str) -> str:
        choices = _CHOICES[name]
        value: str = self.given.get(name, choices[0])
        if value not in choices:
            raise ValueError(f"`{name}` must be {' or '.join(map(repr, choices))}, not {value!r}")
        return value


def suggestion(name: str, known: Collection[str]) -> str:
    import difflib

    nearest = difflib.get_close_matches(name, known, n=1)
    return f"did you mean `{nearest[0]}`?" if nearest else f"the options are {', '.join(sorted(known))}"


def seconds(timeout: object, name: str = "timeout") -> float:
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not float(timeout) > 0:
        raise ValueError(f"`{name}` must be a positive number of seconds, not {timeout!r}")
    return float(timeout)


def byte_count(memory: object, name: str = "memory") -> int:
    """The bytes in a limit such as `1 << 20`, "500MB" or "1.5 GiB"."""
    count = -1
    if isinstance(memory, Integral) and not isinstance(memory, bool):
        count = int(memory)
    elif isinstance(memory, str) and (parts := re.fullmatch(r"(\d{1,20}(?:\.\d+)?) *([a-z]*)", memory.strip().lower())):
        count = int(float(parts[1]) * _UNITS[parts[2]]) if parts[2] in _UNITS else -1
    if not 0 <= count < 2**64:
        raise ValueError(f"`{name}` must be a number of bytes or a size such as '256MiB', not {memory!r}")
    return count


def _declared_type(value: object) -> Type:
    if isinstance(value, str) and len(types := as_signature(value).args) == 1:
        return types[0]
    return as_type(value)
