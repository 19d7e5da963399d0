"""Lends NumPy's and Python's random generators to kernels, and draws what kernels do not draw themselves.

Where a generator keeps its state is private to it. So each view of it lies inside the object that owns it, and
is compared with what the public interface reports; a generator that does not match draws only through its methods.
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import os
import random
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import MT19937, PCG64, RandomState

from kernbox import _native
from kernbox._random_limits import check_draw, check_seed
from kernbox.errors import CompileError

Array = np.ndarray[Any, Any]
# The key of a lent generator, or the state of one that lives in the kernel's memory.
Source = int | tuple[Array, ...]

_STEP_ELEMENTS = 1 << 14
_TWISTER_WORDS = 624
_keys = itertools.count()
# Each generator with its bit generator, for as long as a call holds the array of its key.
_lent: dict[int, tuple[Any, object]] = {}
_spare_generators = threading.local()


def address_of(method: str) -> int | None:
    """Of the C function behind a method of `Generator`."""
    return ctypes.cast(_generator_module()[f"random_{method}"], ctypes.c_void_p).value


@functools.cache
def _generator_module() -> ctypes.CDLL:
    return ctypes.CDLL(np.random._generator.__file__)


@functools.cache
def _layers() -> Array:
    layers = np.array(_native.ziggurat_layers())
    layers.flags.writeable = False
    return layers


def _inside(owner: object, address: int, dtype: type, count: int) -> Array:
    """A view of part of an object, which is empty if the part is not in it."""
    size = count * np.dtype(dtype).itemsize
    if not id(owner) <= address <= id(owner) + type(owner).__basicsize__ - size:
        return np.empty(0, dtype)
    return np.frombuffer(memoryview((ctypes.c_byte * size).from_address(address)), dtype)


def _pcg64_state(bits: Any) -> tuple[Array, Array] | None:
    """The words of the state and the increment, and whether there is a spare half word and which."""
    if type(bits) is not PCG64:
        return None
    header: Any = bits.ctypes.state_address
    state = _inside(bits, int(_inside(bits, header, np.uint64, 1).sum()), np.uint64, 4)
    spare, public = _inside(bits, header + 8, np.uint32, 2), bits.state
    numbers: Any = public["state"]
    words = [numbers[name] >> shift & (2**64 - 1) for name in ("state", "inc") for shift in (0, 64)]
    matches = state.tolist() == words and spare.tolist() == [public["has_uint32"], public["uinteger"]]
    return (state, spare) if matches else None


def _mt19937_state(legacy: Any, bits: Any) -> tuple[Array, Array, Array] | None:
    """The 624 words and the position, and whether there is a spare normal number and which."""
    if type(bits) is not MT19937:
        return None
    address: Any = bits.ctypes.state_address
    state, public = _inside(bits, address, np.uint32, 625), legacy.get_state(legacy=False)
    # A `bitgen_t` of five words starts with the state's address. A pointer to it follows, and then the spare.
    words = _inside(legacy, id(legacy), np.uint64, type(legacy).__basicsize__ // 8).tolist()
    start = next(
        (at for at, word in enumerate(words[:-7]) if (word, words[at + 5]) == (address, id(legacy) + 8 * at)), -9
    )
    has_spare = _inside(legacy, id(legacy) + 8 * (start + 6), np.int32, 1)
    spare = _inside(legacy, id(legacy) + 8 * (start + 7), np.float64, 1)
    expected = [*public["state"]["key"].tolist(), public["state"]["pos"], public["has_gauss"], public["gauss"]]
    return (state, has_spare, spare) if [*state.tolist(), *has_spare, *spare] == expected else None


def _python_state(generator: random.Random) -> Array | None:
    """The position and the 624 words, which follow the header of the object."""
    state = _inside(generator, id(generator) + object.__basicsize__, np.uint32, 625)
    *words, position = generator.getstate()[1]
    return state if state.tolist() == [position, *words] else None


def lend(generator: Any) -> tuple[str, dict[str, Array | None]]:
    """The library's class for a generator, and its fields."""
    return _loan(generator, getattr(generator, "_bit_generator", None))


@functools.lru_cache(maxsize=32)
def _loan(generator: Any, bits: object) -> tuple[str, dict[str, Array | None]]:
    key = np.array([next(_keys)])
    key.flags.writeable = False
    _lent[key.item()] = generator, bits
    weakref.finalize(key, _lent.pop, key.item()).atexit = False
    name, fields = _fields(generator)
    return name, {"_key": key, **fields}


def _fields(generator: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(generator, random.Random):
        return "random.Random", {"_state": _python_state(generator)}
    if isinstance(generator, RandomState):
        state, has_spare, spare = _mt19937_state(generator, generator._bit_generator) or (None, None, None)
        return "numpy.random.RandomState", {"_state": state, "_spare": spare, "_has_spare": has_spare}
    state, spare = _pcg64_state(generator.bit_generator) or (None, None)
    return "numpy.random.Generator", {"_state": state, "_spare": spare, "_layers": _layers()}


def lend_state(generator: Any, is_writable: bool) -> tuple[str, dict[str, Array | None]]:
    """Like `lend` for a sandbox, which gets no key to any generator of this process, only a copy of a state."""
    if generator is np.random.mtrand._rand or generator is vars(random)["_inst"]:
        # Each call starts a global stream of its own, with every word used up.
        words = np.frombuffer(os.urandom(4 * _TWISTER_WORDS), np.uint32)
        if isinstance(generator, random.Random):
            return "random.Random", {
                "_key": None,
                "_state": np.insert(words, 0, _TWISTER_WORDS),
                "_spare": np.full(2, np.nan),
            }
        state = np.append(words, np.uint32(_TWISTER_WORDS))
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
        return _lent[key.item()][0]
    source = fields[:2] if fields[0].dtype == np.uint64 else fields[:1] if len(fields) == 2 else fields
    generator, *views = _generator_like(source)
    _load(views, source)
    return generator


def _generator_like(source: tuple[Array, ...]) -> tuple[Any, ...]:
    """A new generator of the kind whose state has so many parts, and views of them."""
    return _with_views({1: random.Random, 2: np.random.default_rng, 3: RandomState}[len(source)](0))


def _with_views(generator: Any) -> tuple[Any, ...]:
    views = [view for name, view in _fields(generator)[1].items() if name != "_layers"]
    if views[0] is None:
        raise NotImplementedError("with this build of NumPy, make the generator outside the kernel and pass it in")
    return generator, *views


def _load(views: list[Array], source: tuple[Array, ...]) -> None:
    """Compiled code trusts a state: a bad position would read other memory, and a stream of zeros can hang it."""
    if len(source) == 2:
        is_sound = source[0][2] & 1
    else:
        is_sound = source[0][0 if len(source) == 1 else -1] <= _TWISTER_WORDS and np.count_nonzero(source[0]) > 100
    if not is_sound or any(view.shape != part.shape or view.dtype != part.dtype for view, part in zip(views, source)):
        raise ValueError("this is not the state of a generator")
    for view, part in zip(views, source, strict=True):
        view[:] = part


def _seed(seed: Any, state: Array, spare: Array, layers: Array) -> None:
    """Starts a generator that lives in the kernel's memory."""
    check_seed(seed)
    _generator, state[:], spare[:] = _with_views(np.random.default_rng(seed))
    layers[:] = _layers()


def _draw(source: Source, method: str, *arguments: object) -> Any:
    if method.startswith("_"):
        raise TypeError(f"`{method}` is not a distribution")
    if isinstance(source, int):
        return getattr(_lent[source][0], method)(*arguments)
    # A signal handler that runs a kernel meanwhile finds none, and makes its own.
    spares, kind = vars(_spare_generators), str(len(source))
    generator, *views = taken = spares.pop(kind, None) or _generator_like(source)
    check_draw(generator, method, arguments)
    _load(views, source)
    drawn = getattr(generator, method)(*arguments)
    if method == "gauss":
        # The generator is used again, perhaps for another caller, so it must not keep the second of the pair.
        drawn = drawn, generator.gauss(*arguments)
    for view, part in zip(views, source, strict=True):
        part[:] = view
    spares[kind] = taken
    return drawn


def _gauss_pair(source: tuple[Array], out: Array) -> None:
    out[:] = _draw(source, "gauss", 0.0, 1.0)


def _fill_at_once(source: Source, method: str, out: Array, scratch: int, *arguments: object) -> Iterator[int]:
    if method in ("dirichlet", "multinomial") and out.ndim > 1 and out.size > _STEP_ELEMENTS:
        # Rows are drawn one after another, so steps give the same stream.
        rows, count = out.reshape(-1, out.shape[-1]), max(_STEP_ELEMENTS // out.shape[-1], 1)
        for part in (rows[start : start + count] for start in range(0, len(rows), count)):
            yield part.nbytes
            part[...] = _draw(source, method, *arguments[:-1], len(part))
        return
    yield out.nbytes + scratch
    out[...] = _draw(source, method, *arguments)


def _fill(source: Source, method: str, out: Array, parameters: tuple[Any, ...], *options: object) -> Iterator[int]:
    """Draws each element from its own parameters."""
    # Narrow integers share a word within one call, so steps would change the stream.
    if out.size <= _STEP_ELEMENTS or out.itemsize < 4:
        yield from _fill_at_once(source, method, out, 0, *parameters, out.shape, *options)
        return
    for start in range(0, out.size, _STEP_ELEMENTS):
        step = slice(start, start + _STEP_ELEMENTS)
        part = out.reshape(-1)[step]
        own = (np.broadcast_to(each, out.shape).flat[step] if np.ndim(each) else each for each in parameters)
        yield from _fill_at_once(source, method, part, 0, *own, part.size, *options)


def _report(error: ValueError, message: Array) -> None:
    text = (str(error) or "invalid parameters")[: len(message)]
    message[: len(text)] = [ord(character) for character in text]


def _in_one_step(function: Callable[..., object], message: Array, fallback: object, *arguments: object) -> object:
    try:
        return function(*arguments)
    except ValueError as error:
        _report(error, message)
        return fallback


def _in_steps(function: Callable[..., Iterator[int]], message: Array, _: None, *arguments: object) -> Iterator[int]:
    try:
        yield from function(*arguments)
    except ValueError as error:
        _report(error, message)


# Each first takes an array for the message of a ValueError, and the result to give in that case.
ROUTINES = {
    "seed": functools.partial(_in_one_step, _seed),
    "draw": functools.partial(_in_one_step, _draw),
    "gauss_pair": functools.partial(_in_one_step, _gauss_pair),
    "fill": functools.partial(_in_steps, _fill),
    "fill_at_once": functools.partial(_in_steps, _fill_at_once),
}
