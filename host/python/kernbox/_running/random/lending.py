"""Generators as the arguments and results of kernels."""

from __future__ import annotations

import functools
import itertools
import os
import random
import sys
import threading
import time
import weakref
from typing import Any

import numpy as np

from kernbox._running.random.states import (
    TWISTER_WORDS,
    Array,
    fields_of,
    generator_like,
    load,
)
from kernbox.errors import CompileError

# The library's class for a generator and its fields. Then, if the call steps the generator's own state, the key of
# its loan and the array that keeps the loan alive.
Lent = tuple[str, dict[str, Array | None], tuple[int, Array] | None]


class Loan:
    """What a call needs in order to have a generator to itself."""

    def __init__(self, generator: Any, bits: Any, state: Array | None) -> None:
        self.generator, self.bits, self.state = generator, bits, state
        self.is_pythons = isinstance(generator, random.Random)
        # The GIL guards Python's generators. Calls in a sandbox let go of it, so they take turns by this.
        self.lock = threading.RLock() if self.is_pythons else bits.lock
        self.next_gauss = np.full(2, np.nan)

    def before_copying_in(self) -> None:
        """Python keeps the second of a pair of `gauss` outside the state."""
        if self.is_pythons:
            self.next_gauss[0] = np.nan if self.generator.gauss_next is None else self.generator.gauss_next

    def after_copying_out(self) -> None:
        if self.is_pythons:
            _keep_next_gauss(self.generator, self.next_gauss)


_keys = itertools.count()
# Each loan lasts for as long as a call holds the array of its key.
LENT: dict[int, Loan] = {}


def lend(generator: Any) -> Lent:
    return _lend(generator, getattr(generator, "_bit_generator", None))


@functools.lru_cache(maxsize=32)
def _lend(generator: Any, bits: object) -> Lent:
    name, fields = fields_of(generator)
    number = next(_keys)
    key = np.array([number])
    key.flags.writeable = False
    LENT[number] = Loan(generator, bits, fields["_state"])
    weakref.finalize(key, LENT.pop, number).atexit = False
    return name, {"_key": key, **fields}, None if fields["_state"] is None else (number, key)


def lend_state(generator: Any, is_writable: bool) -> Lent:
    """Like `lend` for a sandbox, which gets no key to any generator of this process, only a copy of a state."""
    if generator is np.random.mtrand._rand or generator is vars(random)["_inst"]:
        # Each call starts a global stream of its own, with every word used up.
        words = np.frombuffer(os.urandom(4 * TWISTER_WORDS), np.uint32)
        if isinstance(generator, random.Random):
            state = np.insert(words, 0, TWISTER_WORDS)
            return "random.Random", {"_key": None, "_state": state, "_spare": np.full(2, np.nan)}, None
        state = np.append(words, np.uint32(TWISTER_WORDS))
        fields: dict[str, Any] = {"_state": state, "_spare": np.zeros(1), "_has_spare": np.zeros(1, np.int32)}
        return "numpy.random.RandomState", {"_key": None, **fields}, None
    if not is_writable:
        hint = "pass `kb.writable(...)` of it, or make it inside the kernel"
        raise CompileError("drawing changes a generator, and this one is read-only", hint)
    name, fields, claim = lend(generator)
    if claim is None:
        raise CompileError("a sandbox cannot copy the state of this generator", "use `np.random.default_rng`")
    loan = LENT[claim[0]]
    spare = {"_spare": loan.next_gauss} if loan.is_pythons else {}
    return name, {**fields, **spare, "_key": None}, claim


def pause_for_other_threads() -> None:
    """Python's locks are not fair: a thread that waits for one must wake before the kernel takes it back."""
    if len(sys._current_frames()) > 1:
        time.sleep(50e-6)


def _keep_next_gauss(generator: Any, next_gauss: Array) -> None:
    generator.gauss_next = None if np.isnan(next_gauss[0]) else float(next_gauss[0])


def restore(key: Array | None, *fields: Array) -> object:
    """The generator that a kernel returns."""
    if key is not None:
        return LENT[key.item()].generator
    source = fields[:2] if fields[0].dtype == np.uint64 else fields[:1] if len(fields) == 2 else fields
    generator, *views = generator_like(source)
    load(views, source)
    if isinstance(generator, random.Random):
        _keep_next_gauss(generator, fields[1])
    return generator
