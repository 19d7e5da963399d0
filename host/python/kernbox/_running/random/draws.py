"""The draws that a kernel leaves to a generator's own methods. The kernel library calls the entries of `ROUTINES`."""

from __future__ import annotations

import ctypes
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kernbox import _native
from kernbox._running.limits import BeyondLimit
from kernbox._running.random.lending import LENT, MAKERS, Array, ziggurat_layers
from kernbox._running.random.limits import check_draw, check_seed

# The key of a lent generator, or the class and the state of one that lives in the kernel's memory.
Source = int | tuple[str, Array]

_STEP_ELEMENTS = 1 << 14
_spare_generators = threading.local()


def address_of(method: str) -> int | None:
    """Of the C function behind a method of `Generator`."""
    return ctypes.cast(_generator_module()[f"random_{method}"], ctypes.c_void_p).value


@functools.cache
def _generator_module() -> ctypes.CDLL:
    return ctypes.CDLL(np.random._generator.__file__)


def _seed(seed: Any, state: Array, layers: Array) -> None:
    """Starts a generator that lives in the kernel's memory."""
    check_seed(seed)
    _native.read_state(np.random.default_rng(seed), state)
    layers[:] = ziggurat_layers()


def _draw(source: Source, method: str, *arguments: object) -> Any:
    if method.startswith("_"):
        raise TypeError(f"`{method}` is not a distribution")
    if isinstance(source, int):
        return getattr(LENT[source].generator, method)(*arguments)
    name, state = source
    # Only NumPy's own MT19937 can be seeded.
    kind = "Twister" if name == "RandomState" and method != "seed" else name
    # A signal handler that runs a kernel meanwhile finds none, and makes its own.
    spares = vars(_spare_generators)
    generator = spares.pop(kind, None) or MAKERS[name](_native.Twister() if kind == "Twister" else 0)
    check_draw(generator, method, arguments)
    _native.write_state(generator, state)
    drawn = getattr(generator, method)(*arguments)
    _native.read_state(generator, state)
    spares[kind] = generator
    return drawn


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
    if out.size <= _STEP_ELEMENTS or out.itemsize < 4 or _has_doubtful_bounds(method, out, parameters):
        yield from _fill_at_once(source, method, out, 0, *parameters, out.shape, *options)
        return
    if any(np.ndim(each) for each in parameters):
        # NumPy checks every parameter before it draws, even for an empty result.
        yield out.size
        _draw(source, method, *parameters, (0, *out.shape), *options)
    for start in range(0, out.size, _STEP_ELEMENTS):
        step = slice(start, start + _STEP_ELEMENTS)
        part = out.reshape(-1)[step]
        own = (np.broadcast_to(each, out.shape).flat[step] if np.ndim(each) else each for each in parameters)
        yield from _fill_at_once(source, method, part, 0, *own, part.size, *options)


def _has_doubtful_bounds(method: str, out: Array, parameters: tuple[Any, ...]) -> bool:
    """Whether NumPy may refuse some of these bounds of integers, which it does not check for an empty result."""
    if method not in ("integers", "randint") or not any(np.ndim(each) for each in parameters):
        return False
    (low, high), limits = parameters, np.iinfo(out.dtype)
    return bool(np.any(low >= high) or np.min(low) < limits.min or np.max(high) > limits.max)


def _report(error: ValueError, message: Array) -> None:
    text = (str(error) or "invalid parameters")[: len(message)]
    message[: len(text)] = [ord(character) for character in text]


def _in_one_step(function: Callable[..., object], message: Array, fallback: object, *arguments: object) -> object:
    try:
        return function(*arguments)
    except BeyondLimit as error:
        raise ValueError(*error.args) from None
    except ValueError as error:
        _report(error, message)
        return fallback


def _in_steps(function: Callable[..., Iterator[int]], message: Array, _: None, *arguments: object) -> Iterator[int]:
    try:
        yield from function(*arguments)
    except BeyondLimit as error:
        raise ValueError(*error.args) from None
    except ValueError as error:
        _report(error, message)


# Each first takes an array for the message of a ValueError, and the result to give in that case.
ROUTINES = {
    "seed": functools.partial(_in_one_step, _seed),
    "draw": functools.partial(_in_one_step, _draw),
    "fill": functools.partial(_in_steps, _fill),
    "fill_at_once": functools.partial(_in_steps, _fill_at_once),
}
