"""A compiled kernel as a `.wasm` file that `kernbox.mjs`, beside this file, can call without Python.

The file is the sandbox's own module, freed of relaxed SIMD, with three custom sections added. `kernbox` is the
manifest, in JSON; `kernbox.constants` is the compiler's constant data; `kernbox.inputs` holds the values of
module-level constants.
"""

from __future__ import annotations

import functools
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kernbox import _native
from kernbox.sandbox import FORWARDER_LINE, Sandbox, SandboxKernel

__all__ = ["LOADER", "Export"]

LOADER = Path(__file__).with_name("kernbox.mjs")
# Read now, since a worker of the service can open no files later.
_SOFTWARE_FMA = Path(__file__).with_name("software_fma.py").read_text(encoding="utf-8")

Json = dict[str, Any]


class Export:
    """The kernel must have been compiled with `keep_stages` and `portable`."""

    def __init__(self, kernel: SandboxKernel, specialization: _native.Specialization) -> None:
        self._name, self._wasm = kernel.__name__, specialization.wasm
        self._facts = _native.Views(specialization).manifest()
        types = self._facts["arguments"]
        # A ufunc's entry takes constants, which have no words, and a tuple of operands, whose words are its items'.
        self._types: list[Json] = types if kernel.kind == "function" else types[-1]["items"]
        self._parameters = [{"name": name, "type": ty} for name, ty in zip(kernel.parameters, self._types, strict=True)]
        self.type_names: list[str] = [ty["name"] for ty in self._types]

    def obstacles(self) -> list[Json]:
        """Why the loader will refuse the module, if it will."""
        facts, name = self._facts, self._name
        found = [
            (f"{name} needs the host routine `{routine}`, which only the kernbox runtime has", line)
            for routine, line in facts["routines"]
        ]
        inputs = list(_parts([ty for ty, _ in facts["inputs"]]))
        if any(value is np.random.mtrand._rand or isinstance(value, random.Random) for _, value in facts["inputs"]):
            found.append((f"{name} draws from a global random stream, which only the kernbox runtime has", None))
            inputs = []
        for ty in [*_parts(self._types), *inputs]:
            if ty["kind"] in ("opaque", "list", "union"):
                found.append((f"{name} is given a {ty['name']}, which the loader cannot pass", None))
        for ty in _parts([facts["result"]]):
            if ty["kind"] == "opaque":
                found.append((f"{name} returns a {ty['name']}, which the loader cannot read", None))
        return [{"message": message, "line": line} for message, line in dict.fromkeys(found)]

    def _format(self) -> int:
        """The earliest that can describe the module, so that a loader refuses only what it would misread."""
        details = [ty for site in self._facts["errors"] for ty in site["details"]]
        return 2 if any(ty["kind"] == "union" for ty in _parts([self._facts["result"], *details])) else 1

    def wasm(self) -> bytes:
        facts, stored = self._facts, bytearray()
        wasm, fused = _native.without_relaxed_simd(self._wasm, _software_fma)
        obstacles = self.obstacles()
        inputs = [] if obstacles else facts["inputs"]
        manifest = {
            "format": self._format(),
            "name": self._name,
            "parameters": self._parameters,
            "inputs": [{"type": ty, "value": _store(ty, value, stored)} for ty, value in inputs],
            "fused": fused,
            "obstacles": obstacles,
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
