"""The draws that a kernel leaves to a generator's own methods. The kernel library calls the entries of `ROUTINES`."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from kernbox import _native
from kernbox._running.limits import BeyondLimit
from kernbox._running.random.lending import Array, new_generator
from kernbox._running.random.limits import check_draw, check_seed


class Source(NamedTuple):
    # None if the state is in the kernel's memory.
    generator: Any
    state: Array
    class_name: str


_STEP_ELEMENTS = 1 << 14
# For drawing from such a state, by the name of their class and the class of their bit generator.
_spare_generators: dict[tuple[str, type], Any] = {}


def address_of(method: str) -> int | None:
    """Of the C function behind a method of `Generator`."""
    return ctypes.cast(_generator_module()[f"random_{method}"], ctypes.c_void_p).value


@functools.cache
def _generator_module() -> ctypes.CDLL:
    return ctypes.CDLL(np.random._generator.__file__)


def _seed(source: Source, seed: Any) -> None:
    """Starts a generator that lives in the kernel's memory."""
    check_seed(seed)
    _native.read_state(np.random.default_rng(seed), source.state)


def _draw(source: Source, method: str, *arguments: object) -> Any:
    if method.startswith("_"):
        raise TypeError(f"`{method}` is not a distribution")
    generator, state, name = source
    if generator is not None:
        return getattr(generator, method)(*arguments)
    bits = _native.bit_generator_class(state)
    # Only NumPy's own can be seeded.
    is_stand_in = bits is np.random.MT19937 and method != "seed"
    kind = name, _native.Twister if is_stand_in else bits
    # Another thread, or a signal handler that runs a kernel meanwhile, finds none and makes its own.
    generator = _spare_generators.pop(kind, None) or new_generator(name, _native.Twister() if is_stand_in else bits(0))
    check_draw(generator, method, arguments)
    _native.write_state(generator, state)
    drawn = getattr(generator, method)(*arguments)
    _native.read_state(generator, state)
    _spare_generators[kind] = generator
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


def _in_one_step(function: Callable[..., object], *given: Any) -> object:
    generator, state, name, message, fallback, *arguments = given
    try:
        return function(Source(generator, state, name), *arguments)
    except BeyondLimit as error:
        raise ValueError(*error.args) from None
    except ValueError as error:
        _report(error, message)
        return fallback


def _in_steps(function: Callable[..., Iterator[int]], *given: Any) -> Iterator[int]:
    generator, state, name, message, _, *arguments = given
    try:
        yield from function(Source(generator, state, name), *arguments)
    except BeyondLimit as error:
        raise ValueError(*error.args) from None
    except ValueError as error:
        _report(error, message)


# Each first takes the fields of a `Source`, an array for the message of a ValueError, and the result for that case.
ROUTINES = {
    "random.seed": functools.partial(_in_one_step, _seed),
    "random.draw": functools.partial(_in_one_step, _draw),
    "random.fill": functools.partial(_in_steps, _fill),
    "random.fill_at_once": functools.partial(_in_steps, _fill_at_once),
}
