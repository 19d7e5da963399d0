"""Gives a kernel the state of a random generator, laid out as in `wasm-runtime/src/random`, and takes it back."""

from __future__ import annotations

import functools
import random
from typing import Any

import numpy as np

from kernbox import _native
from kernbox._pyodide.bridge import lacking

Array = np.ndarray[Any, Any]

_POSITION, _ALGORITHM, _HAS_HALF, _HALF, _HAS_NORMAL, _NORMAL, _BLOCK = 0, 1, 2, 3, 4, 5, 9
_PCG64, _WIDE_BLOCK, _WIDE_LENGTH = 1, 128, 159
_TWISTER, _TWISTER_WORDS = 5, 624
# The cores of PCG64 from before its block of outputs, and from after it.
_BEFORE = _BLOCK + _WIDE_BLOCK
_AFTER = (_BEFORE + _WIDE_LENGTH) // 2


@functools.cache
def ziggurat_layers() -> Array:
    layers = np.array(_native.ziggurat_layers())
    layers.flags.writeable = False
    return layers


def class_name(value: object) -> str | None:
    """The library's, if the value is a generator."""
    cls = type(value)
    if cls is random.Random:
        return "random.Random"
    is_numpys = cls.__module__.startswith("numpy.random") and cls.__name__ in ("Generator", "RandomState")
    return f"numpy.random.{cls.__name__}" if is_numpys else None


def _state_of(generator: Any) -> dict[str, Any]:
    """As `RandomState.get_state` gives it."""
    if isinstance(generator, random.Random):
        _, (*key, position), normal = generator.getstate()
        core = {"key": key, "pos": position}
        return {"bit_generator": "MT19937", "state": core, "has_gauss": normal is not None, "gauss": normal or 0.0}
    return dict(generator.get_state(legacy=False) if hasattr(generator, "get_state") else generator.bit_generator.state)


def words_of(generator: Any) -> Array:
    state = _state_of(generator)
    core = state["state"]
    if state["bit_generator"] == "MT19937":
        words = np.zeros(_BLOCK + _TWISTER_WORDS, np.uint64)
        words[_POSITION], words[_ALGORITHM] = core["pos"], _TWISTER
        block, own = words[_BLOCK:].view(np.uint32).reshape(2, -1)
        own[:] = core["key"]
        block[:] = own ^ own >> 11
        block ^= block << 7 & 0x9D2C5680
        block ^= block << 15 & 0xEFC60000
        block ^= block >> 18
    elif state["bit_generator"] == "PCG64":
        words = np.zeros(_WIDE_LENGTH, np.uint64)
        words[: _HALF + 1] = _WIDE_BLOCK, _PCG64, state["has_uint32"], state["uinteger"]
        halves = [whole >> shift & 2**64 - 1 for whole in (core["state"], core["inc"]) for shift in (0, 64)]
        words[_AFTER : _AFTER + 4] = np.array(halves, np.uint64)
    else:
        raise lacking(f"the bit generator {state['bit_generator']}", "use PCG64 or MT19937")
    words[_HAS_NORMAL], words.view(np.float64)[_NORMAL] = state.get("has_gauss", 0), state.get("gauss", 0.0)
    return words


def is_narrow(words: Array) -> bool:
    return len(words) != _WIDE_LENGTH


def restore(generator: Any, words: Array) -> None:
    position, has_normal, normal = int(words[_POSITION]), int(words[_HAS_NORMAL]), words.view(np.float64)[_NORMAL]
    if is_narrow(words):
        key, position = words[_BLOCK:].view(np.uint32)[_TWISTER_WORDS:], min(position, _TWISTER_WORDS)
        if isinstance(generator, random.Random):
            generator.setstate((3, (*key.tolist(), position), float(normal) if has_normal else None))
            return
        state: Any = {"bit_generator": "MT19937", "state": {"key": key, "pos": position}}
    else:
        start = _BEFORE if position < _WIDE_BLOCK else _AFTER
        low, high, step_low, step_high = words[start : start + 4].tolist()
        bits, core = np.random.PCG64(0), {"state": high << 64 | low, "inc": step_high << 64 | step_low}
        state = {"bit_generator": "PCG64", "state": core, "has_uint32": 0, "uinteger": 0}
        bits.state = state
        bits.advance(position if start == _BEFORE else 0)
        state = {**bits.state, "has_uint32": int(words[_HAS_HALF]), "uinteger": int(words[_HALF])}
    if isinstance(generator, np.random.RandomState):
        generator.set_state(state | {"has_gauss": has_normal, "gauss": normal})
    else:
        generator.bit_generator.state = state
