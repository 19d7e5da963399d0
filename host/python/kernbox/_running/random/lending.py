"""Generators as the arguments and results of kernels."""

from __future__ import annotations

import functools
import itertools
import os
import random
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

_keys = itertools.count()
# Each generator with its bit generator, for as long as a call holds the array of its key.
LENT: dict[int, tuple[Any, object]] = {}


def lend(generator: Any) -> tuple[str, dict[str, Array | None]]:
    """The library's class for a generator, and its fields."""
    return _loan(generator, getattr(generator, "_bit_generator", None))


@functools.lru_cache(maxsize=32)
def _loan(generator: Any, bits: object) -> tuple[str, dict[str, Array | None]]:
    key = np.array([next(_keys)])
    key.flags.writeable = False
    LENT[key.item()] = generator, bits
    weakref.finalize(key, LENT.pop, key.item()).atexit = False
    name, fields = fields_of(generator)
    return name, {"_key": key, **fields}


def lend_state(generator: Any, is_writable: bool) -> tuple[str, dict[str, Array | None]]:
    """Like `lend` for a sandbox, which gets no key to any generator of this process, only a copy of a state."""
    if generator is np.random.mtrand._rand or generator is vars(random)["_inst"]:
        # Each call starts a global stream of its own, with every word used up.
        words = np.frombuffer(os.urandom(4 * TWISTER_WORDS), np.uint32)
        if isinstance(generator, random.Random):
            return "random.Random", {
                "_key": None,
                "_state": np.insert(words, 0, TWISTER_WORDS),
                "_spare": np.full(2, np.nan),
            }
        state = np.append(words, np.uint32(TWISTER_WORDS))
        fields: dict[str, Any] = {"_state": state, "_spare": np.zeros(1), "_has_spare": np.zeros(1, np.int32)}
        return "numpy.random.RandomState", {"_key": None, **fields}
    if not is_writable:
        hint = "pass `kb.writable(...)` of it, or make it inside the kernel"
        raise CompileError("drawing changes a generator, and this one is read-only", hint)
    name, fields = lend(generator)
    if fields["_state"] is None:
        raise CompileError("a sandbox cannot copy the state of this generator", "use `np.random.default_rng`")
    spare = {"_spare": np.full(2, np.nan)} if isinstance(generator, random.Random) else {}
    return name, {**fields, **spare, "_key": None}


def restore(key: Array | None, *fields: Array) -> object:
    """The generator that a kernel returns."""
    if key is not None:
        return LENT[key.item()][0]
    source = fields[:2] if fields[0].dtype == np.uint64 else fields[:1] if len(fields) == 2 else fields
    generator, *views = generator_like(source)
    load(views, source)
    return generator
