"""Makes a module independent of relaxed SIMD.

Math functions rely on a fused multiply-add, for which Wasm has only `relaxed_madd`. Node 20 and Safari lack it, and
an engine may round it twice. So each one becomes a call, of the same length, to an exact routine. The loader puts the
instruction back where it finds that the engine fuses it.
"""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np

from kernbox.export import binary
from kernbox.sandbox import Sandbox

# Read now, since a worker of the service can open no files later.
_SOURCE = Path(__file__).with_name("software_fma.py").read_text(encoding="utf-8")

_CALL, _LOCAL_GET, _END = b"\x10", b"\x20", b"\x0b"
_WORDS_TYPE, _VECTORS_TYPE = b"\x60\3\x7e\x7e\x7e\1\x7e", b"\x60\3\x7b\x7b\x7b\1\x7b"
# By the number of lanes: from a vector to a lane's bits as an i64, and back. Each is completed with the lane.
_EXTRACT = {2: b"\xfd\x1d%c", 4: b"\xfd\x1b%c\xad"}
_REPLACE = {2: b"\xfd\x1e%c", 4: b"\xa7\xfd\x1c%c"}


@functools.cache
def _routine(lanes: int) -> bytes:
    """The code of the routine for one lane, whose parameters and result are words."""
    name, signature = ("double", "float64, float64, float64") if lanes == 2 else ("single", "float32, float32, float32")
    with np.errstate(all="ignore"):
        parts = dict(binary.sections(Sandbox(compile_timeout=600).compile(_SOURCE)[name].prepare_for(signature).wasm))
    assert parts[binary.CODE][0] == 1 and parts[binary.IMPORTS] == b"\0", "the routine must stand alone"
    return parts[binary.CODE][1:]


def _on_each_lane(lanes: int, routine: int) -> bytes:
    code = b"\0" + _LOCAL_GET + b"\0"
    for lane in range(lanes):
        code += b"".join(_LOCAL_GET + bytes([operand]) + _EXTRACT[lanes] % lane for operand in range(3))
        code += _CALL + binary.number(routine) + _REPLACE[lanes] % lane
    return binary.sized(code + _END)


def without_relaxed_simd(wasm: bytes, places: list[tuple[int, int]]) -> tuple[bytes, list[tuple[int, int]]]:
    """`places` are the offset and the lanes of each `relaxed_madd`. Returns the new module, and their places in it."""
    if not places:
        return wasm, places
    counts = {kind: binary.read_number(contents)[0] for kind, contents in binary.sections(wasm)}
    words_type, patched = counts[binary.TYPES], bytearray(wasm)
    added: dict[int, list[bytes]] = {binary.TYPES: [_WORDS_TYPE, _VECTORS_TYPE], binary.FUNCTIONS: [], binary.CODE: []}
    for lanes in sorted({lanes for _, lanes in places}):
        routine = counts[binary.IMPORTS] + counts[binary.FUNCTIONS] + len(added[binary.CODE])
        added[binary.FUNCTIONS] += [binary.number(words_type), binary.number(words_type + 1)]
        added[binary.CODE] += [_routine(lanes), _on_each_lane(lanes, routine)]
        high, low = divmod(routine + 1, 128)
        if high >= 128:
            raise ValueError("a module with more than 16,000 functions cannot be exported")
        for offset in (offset for offset, its_lanes in places if its_lanes == lanes):
            patched[offset : offset + 3] = _CALL + bytes([low | 128, high])
    parts = [
        (kind, binary.extended(contents, added[kind]) if kind in added else contents)
        for kind, contents in binary.sections(bytes(patched))
    ]
    result = binary.HEADER + binary.joined(parts)
    # All that was added lies before the old code, but for the new code.
    shift = len(result) - len(wasm) - sum(map(len, added[binary.CODE]))
    return result, [(offset + shift, lanes) for offset, lanes in places]
