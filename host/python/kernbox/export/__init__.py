"""A compiled kernel as a `.wasm` file that `kernbox.mjs`, beside this file, can call without Python.

The file is the sandbox's own module, freed of relaxed SIMD, with custom sections added. `kernbox` is the
manifest, in JSON; `kernbox.constants` is the compiler's constant data; `kernbox.inputs` holds the values of
module-level constants; `kernbox.layers` has NumPy's ziggurats, if the module makes a generator.
"""

from __future__ import annotations

import functools
import json
import random
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kernbox import _native
from kernbox.errors import CompileError
from kernbox.sandbox import FORWARDER_LINE, WRAPPED_KINDS, Sandbox, SandboxKernel, prepare_with_plain_result

__all__ = ["LOADER_NAME", "Export", "NotPortable", "loader"]

LOADER_NAME = "kernbox.mjs"
# The routines that `routines.mjs` has.
SERVED = ("random.layers", "random.seed", "text.format", "text.print")
# By the start of a routine's name, what is left to it in a portable module.
_USES = {
    "linalg.": "for the eigenvalues of a general matrix",
    "random.": "for this distribution or seed",
    "text.call_method": "for this method of text",
    "text.parse_hex": "for `fromhex`",
    "text.parse": "to read a number from bytes",
    "text.transcode": "to encode or decode text",
    "text.hash": "for the hash of text",
    "text.": "to write a value of this type as text",
}
_ROUTINE_CALL = re.compile(r"i64\.const (\d+)\s+call \$(?:short_)?routine\b")
_TWISTER_BYTES = 624 * 4
# Read now, since a worker of the service can open no files later.
_SOFTWARE_FMA = Path(__file__).with_name("software_fma.py").read_text(encoding="utf-8")

Json = dict[str, Any]


class NotPortable(ValueError):  # noqa: N818
    """The loader could not run the module. Each obstacle has a `message`, and a `line` or None."""

    def __init__(self, obstacles: list[Json]) -> None:
        super().__init__("\n".join(f"line {one['line']}: " * bool(one["line"]) + one["message"] for one in obstacles))
        self.obstacles = obstacles


def loader() -> str:
    """Its parts as one file, so none may use another as it loads. playground/src/loaderText.ts joins them alike."""
    folder = Path(__file__).parent
    parts = [folder / LOADER_NAME, *sorted(path for path in folder.glob("*.mjs") if path.name != LOADER_NAME)]
    return "\n".join(re.sub(r"(?m)^import [^;]*;\n", "", path.read_text(encoding="utf-8")) for path in parts)


class Export:
    """The kernel must have been compiled with `keep_stages` and `portable`. Its text knows it by this name."""

    def __init__(self, kernel: SandboxKernel, name: str, specialization: _native.Specialization) -> None:
        self._name, self._compiled = kernel.__name__, specialization
        self._facts = _native.Views(specialization).manifest()
        types = self._facts["arguments"]
        # A ufunc's entry takes constants, which have no words, and a tuple of operands, whose words are its items'.
        self._types: list[Json] = types if kernel.kind == "function" else types[-1]["items"]
        self._parameters = [{"name": name, "type": ty} for name, ty in zip(kernel.parameters, self._types, strict=True)]
        self.type_names: list[str] = [ty["name"] for ty in self._types]
        if kernel.kind == "function" and _has_kind([self._facts["result"]], "opaque"):
            self._make_result_plain(kernel, name)

    def _make_result_plain(self, kernel: SandboxKernel, name: str) -> None:
        try:
            compiled = prepare_with_plain_result(kernel, name, self._compiled)
        except CompileError:
            # The result stays an obstacle.
            return
        facts = _native.Views(compiled).manifest()
        self._compiled, self._facts = compiled, facts | {"result": _unwrapped(facts["result"])}
        self._parameters = [one | {"type": ty} for one, ty in zip(self._parameters, facts["arguments"], strict=True)]

    def obstacles(self) -> list[Json]:
        """Why there can be no module, if there cannot."""
        facts, name = self._facts, self._name
        found = [
            (f"{name} needs the host routine `{routine}`, which only the kernbox runtime has{_use_of(routine)}", line)
            for routine, line in facts["routines"]
            if routine not in SERVED
        ]
        for ty in _parts([*self._types, *(ty for ty, value in facts["inputs"] if not _is_global_stream(value))]):
            if ty["kind"] in ("opaque", "list", "union"):
                found.append((f"{name} is given a {ty['name']}, which the loader cannot pass", None))
        for ty in _parts([facts["result"]]):
            if ty["kind"] == "opaque":
                found.append((f"{name} returns a {ty['name']}, which the loader cannot read", None))
        return [
            {"message": message, "line": line if (line or 0) < FORWARDER_LINE else None}
            for message, line in dict.fromkeys(found)
        ]

    def _format(self) -> int:
        """The earliest that can describe the module, so that a loader refuses only what it would misread."""
        facts = self._facts
        types = [facts["result"], *(ty for site in facts["errors"] for ty in site["details"])]
        has_streams = any(_is_global_stream(value) for _, value in facts["inputs"])
        return 2 if facts["routines"] or has_streams or _has_kind(types, "union", "dict", "set") else 1

    def _routines(self) -> dict[int, str]:
        """The names of those that the module calls, by the numbers that it passes."""
        if not self._facts["routines"]:
            return {}
        numbers = sorted(set(map(int, _ROUTINE_CALL.findall(self._compiled.wat()))))
        return {number: name for number, (name, _) in zip(numbers, self._facts["routines"], strict=True)}

    def wasm(self) -> bytes:
        """Raises `NotPortable` if there are obstacles."""
        if obstacles := self.obstacles():
            raise NotPortable(obstacles)
        facts, stored, routines = self._facts, bytearray(), self._routines()
        wasm, fused = _native.without_relaxed_simd(self._compiled.wasm, _software_fma)
        manifest = {
            "format": self._format(),
            "python": sys.version_info.minor,
            "name": self._name,
            "parameters": self._parameters,
            "inputs": [_input(ty, value, stored) for ty, value in facts["inputs"]],
            "fused": fused,
            "obstacles": [],
            "routines": routines,
            "result": facts["result"],
            "slots": facts["slots"],
            "errors": [
                site | {"line": None} if (site["line"] or 0) >= FORWARDER_LINE else site for site in facts["errors"]
            ],
        }
        sections = {
            "kernbox": json.dumps(manifest, separators=(",", ":")).encode(),
            "kernbox.constants": facts["constants"],
            "kernbox.inputs": bytes(stored),
        }
        if "random.layers" in routines.values():
            sections["kernbox.layers"] = np.array(_native.ziggurat_layers(), "<f8").tobytes()
        return wasm + b"".join(_native.custom_section(name, data) for name, data in sections.items())


@functools.cache
def _software_fma(lanes: int) -> bytes:
    """The module of the routine for one of so many lanes."""
    name, signature = ("double", "float64, float64, float64") if lanes == 2 else ("single", "float32, float32, float32")
    with np.errstate(all="ignore"):
        return Sandbox(compile_timeout=600).compile(_SOFTWARE_FMA)[name].prepare_for(signature).wasm


def _parts(types: Sequence[Json]) -> Iterator[Json]:
    for ty in types:
        yield ty
        yield from _parts([*ty.get("items", ()), *ty.get("members", ())])
        yield from _parts([ty[key] for key in ("item", "inner") if key in ty])


def _has_kind(types: Sequence[Json], *kinds: str) -> bool:
    return any(ty["kind"] in kinds for ty in _parts(types))


def _use_of(routine: str) -> str:
    return next((f", {use}" for start, use in _USES.items() if routine.startswith(start)), "")


def _unwrapped(ty: Json) -> Json:
    """What `prepare_with_plain_result` has made this type of. A dict or a set has the layout of its list."""
    if ty["kind"] == "tuple":
        kind, ty = WRAPPED_KINDS[len(ty["items"])], ty["items"][0]
        ty = ty if ty["kind"] == "opaque" else ty | {"kind": kind}
    several = {key: list(map(_unwrapped, ty[key])) for key in ("items", "members") if key in ty}
    return ty | several | {key: _unwrapped(ty[key]) for key in ("item", "inner") if key in ty}


def _is_global_stream(value: object) -> bool:
    return value is np.random.mtrand._rand or value is vars(random)["_inst"]


def _input(ty: Json, value: Any, stored: bytearray) -> Json:
    if not _is_global_stream(value):
        return {"type": ty, "value": _store(ty, value, stored)}
    # The state of MT19937 ends with its own words, which the loader draws anew for each call.
    state = np.frombuffer(_native.twister_state(bytes(_TWISTER_BYTES)), np.uint64)
    ty = {"kind": "array", "dtype": "uint64", "itemsize": 8, "rank": 1, "order": "C", "writable": True}
    return {"type": ty, "value": _store(ty, state, stored), "entropy": _TWISTER_BYTES}


def _store(ty: Json, value: Any, stored: bytearray) -> object:
    """The JSON for a constant, whose bytes are appended to `stored`."""
    described: Json = {"start": len(stored)}
    match ty["kind"]:
        case "tuple":
            return [_store(item, part, stored) for item, part in zip(ty["items"], value, strict=True)]
        case "array":
            described |= {"shape": value.shape, "order": ty["order"] or "C"}
            stored += value.tobytes(described["order"])
        case "scalar":
            stored += _words(np.array([value], ty["dtype"]))
        case "bytes":
            stored += value
        case "str":
            return value
        case _:
            return ty.get("value")
    return described | {"end": len(stored)}


def _words(number: np.ndarray[Any, Any]) -> bytes:
    """A number as the module's entry point takes it."""
    parts = number.view(number.real.dtype)
    if parts.dtype.kind == "f":
        parts = parts.view(np.uint64) if parts.itemsize == 8 else parts.astype(np.float32).view(np.uint32)
    return parts.astype(np.int64).tobytes()
