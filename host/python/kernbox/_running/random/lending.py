"""Generators as the arguments and results of kernels."""

from __future__ import annotations

import functools
import itertools
import os
import random
import sys
import time
import weakref
from typing import Any

import numpy as np

from kernbox import _native
from kernbox.errors import CompileError

Array = np.ndarray[Any, Any]
# The library's class for a generator, its state, whether its outputs have 32 bits, and the layers of its ziggurats if
# it uses any. Then the key of its loan, unless it lives in the kernel's memory.
Lent = tuple[str, Array, bool, Array | None, int | None]

_TWISTER_BYTES = 4 * 624

_keys = itertools.count(1)
# Each loan lasts for as long as a call holds its view of the state.
LENT: dict[int, _native.Loan] = {}


@functools.cache
def ziggurat_layers() -> Array:
    layers = np.array(_native.ziggurat_layers())
    layers.flags.writeable = False
    return layers


def _described(generator: object, state: Array, is_narrow: bool, key: int | None) -> Lent:
    if isinstance(generator, np.random.Generator):
        return "numpy.random.Generator", state, is_narrow, ziggurat_layers(), key
    name = "random.Random" if isinstance(generator, random.Random) else "numpy.random.RandomState"
    return name, state, is_narrow, None, key


def lend(generator: Any, is_copied: bool = False) -> Lent:
    # `set_bit_generator` gives the global stream another.
    return _lend(generator, getattr(generator, "_bit_generator", None), is_copied)


@functools.lru_cache(maxsize=32)
def _lend(generator: Any, _bits: object, is_copied: bool) -> Lent:
    key = next(_keys)
    loan = _native.Loan(generator, 0 if is_copied else key)
    if is_copied and not loan.can_be_copied:
        raise CompileError("a sandbox cannot copy the state of this generator", "use `np.random.default_rng`")
    LENT[key], state = loan, loan.state[:]
    weakref.finalize(state, LENT.pop, key).atexit = False
    return _described(generator, state, loan.is_narrow, key)


def lend_state(generator: Any, is_writable: bool) -> Lent:
    """Like `lend` for a sandbox, which gets no key to any generator of this process, only a copy of a state."""
    if generator is np.random.mtrand._rand or generator is vars(random)["_inst"]:
        # Each call starts a global stream of its own.
        state = np.frombuffer(_native.twister_state(os.urandom(_TWISTER_BYTES)), np.uint64).copy()
        return _described(generator, state, is_narrow=True, key=None)
    if not is_writable:
        hint = "pass `kb.writable(...)` of it, or make it inside the kernel"
        raise CompileError("drawing changes a generator, and this one is read-only", hint)
    return lend(generator, is_copied=True)


def pause_for_other_threads() -> None:
    """Python's locks are not fair: a thread that waits for one must wake before the kernel takes it back."""
    if len(sys._current_frames()) > 1:
        time.sleep(50e-6)


def new_generator(name: str, bit_generator: Any) -> Any:
    """Of the class whose name this ends with."""
    if name.endswith("Random"):
        return random.Random(0)
    return (np.random.Generator if name.endswith("Generator") else np.random.RandomState)(bit_generator)


def restore(name: str, state: Array) -> object:
    """The generator that a kernel returns, if it is not one that was lent."""
    _native.write_state(generator := new_generator(name, _native.bit_generator_class(state)(0)), state)
    return generator
