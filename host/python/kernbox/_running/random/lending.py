"""Generators as the arguments and results of kernels."""

from __future__ import annotations

import functools
import itertools
import os
import random
import sys
import time
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from kernbox import _native
from kernbox.errors import CompileError

Array = np.ndarray[Any, Any]
# The library's class for a generator and its fields. Then, unless the generator lives in the kernel's memory, the key
# of its loan and the array that keeps the loan alive.
Lent = tuple[str, dict[str, Any], tuple[int, Array] | None]

# By the name of the class, each taking a seed.
MAKERS: dict[str, Callable[[Any], Any]] = {
    "Generator": np.random.default_rng,
    "RandomState": np.random.RandomState,
    "Random": random.Random,
}
_TWISTER_BYTES = 4 * 624

_keys = itertools.count()
# Each loan lasts for as long as a call holds its view of the state.
LENT: dict[int, _native.Loan] = {}


@functools.cache
def ziggurat_layers() -> Array:
    layers = np.array(_native.ziggurat_layers())
    layers.flags.writeable = False
    return layers


def _described(generator: object, key: int | None, state: Array) -> tuple[str, dict[str, Any]]:
    if isinstance(generator, np.random.Generator):
        return "numpy.random.Generator", {"_key": key, "_state": state, "_layers": ziggurat_layers()}
    name = "random.Random" if isinstance(generator, random.Random) else "numpy.random.RandomState"
    return name, {"_key": key, "_state": state}


def lend(generator: Any, is_copied: bool = False) -> Lent:
    # `set_bit_generator` gives the global stream another.
    return _lend(generator, getattr(generator, "_bit_generator", None), is_copied)


@functools.lru_cache(maxsize=32)
def _lend(generator: Any, _bits: object, is_copied: bool) -> Lent:
    key = next(_keys)
    loan = _native.Loan(generator)
    if is_copied and not loan.can_be_copied:
        raise CompileError("a sandbox cannot copy the state of this generator", "use `np.random.default_rng`")
    LENT[key], state = loan, loan.state[:]
    weakref.finalize(state, LENT.pop, key).atexit = False
    return *_described(generator, None if is_copied else key, state), (key, state)


def lend_state(generator: Any, is_writable: bool) -> Lent:
    """Like `lend` for a sandbox, which gets no key to any generator of this process, only a copy of a state."""
    if generator is np.random.mtrand._rand or generator is vars(random)["_inst"]:
        # Each call starts a global stream of its own.
        state = np.frombuffer(_native.twister_state(os.urandom(_TWISTER_BYTES)), np.uint64).copy()
        return *_described(generator, None, state), None
    if not is_writable:
        hint = "pass `kb.writable(...)` of it, or make it inside the kernel"
        raise CompileError("drawing changes a generator, and this one is read-only", hint)
    return lend(generator, is_copied=True)


def pause_for_other_threads() -> None:
    """Python's locks are not fair: a thread that waits for one must wake before the kernel takes it back."""
    if len(sys._current_frames()) > 1:
        time.sleep(50e-6)


def restore(name: str, key: int | None, state: Array) -> object:
    """The generator that a kernel returns."""
    if key is not None:
        return LENT[key].generator
    _native.write_state(generator := MAKERS[name](0), state)
    return generator
