"""Views of the state of a generator, which compiled code reads and advances.

Where a generator keeps its state is private to it. So each view of it lies inside the object that owns it, and
for a specimen of each kind is compared with what the public interface reports. A kind that does not match draws only
through its methods. The user's own generator would not do for that, since another thread may be drawing from it.
"""

from __future__ import annotations

import ctypes
import functools
import random
from typing import Any

import numpy as np
from numpy.random import MT19937, PCG64, RandomState

from kernbox import _native

Array = np.ndarray[Any, Any]

TWISTER_WORDS = 624


def fields_of(generator: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(generator, random.Random):
        return "random.Random", {"_state": _python_state(generator) if _knows_python() else None}
    if isinstance(generator, RandomState):
        is_known = type(generator._bit_generator) is MT19937 and _knows_mt19937()
        state, has_spare, spare = _mt19937_state(generator) if is_known else (None, None, None)
        return "numpy.random.RandomState", {"_state": state, "_spare": spare, "_has_spare": has_spare}
    is_known = type(generator.bit_generator) is PCG64 and _knows_pcg64()
    state, spare = _pcg64_state(generator.bit_generator) if is_known else (None, None)
    return "numpy.random.Generator", {"_state": state, "_spare": spare, "_layers": ziggurat_layers()}


def generator_like(source: tuple[Array, ...]) -> tuple[Any, ...]:
    """A new generator of the kind whose state has so many parts, and views of them."""
    return with_views({1: random.Random, 2: np.random.default_rng, 3: RandomState}[len(source)](0))


def with_views(generator: Any) -> tuple[Any, ...]:
    views = [view for name, view in fields_of(generator)[1].items() if name != "_layers"]
    if views[0] is None:
        raise NotImplementedError("with this build of NumPy, make the generator outside the kernel and pass it in")
    return generator, *views


def load(views: list[Array], source: tuple[Array, ...]) -> None:
    """Compiled code trusts a state: a bad position would read other memory, and a stream of zeros can hang it."""
    if len(source) == 2:
        is_sound = source[0][2] & 1
    else:
        is_sound = source[0][0 if len(source) == 1 else -1] <= TWISTER_WORDS and np.count_nonzero(source[0]) > 100
    if not is_sound or any(view.shape != part.shape or view.dtype != part.dtype for view, part in zip(views, source)):
        raise ValueError("this is not the state of a generator")
    for view, part in zip(views, source, strict=True):
        view[:] = part


@functools.cache
def ziggurat_layers() -> Array:
    layers = np.array(_native.ziggurat_layers())
    layers.flags.writeable = False
    return layers


def _inside(owner: object, address: int, dtype: type, count: int) -> Array:
    """A view of part of an object, which is empty if the part is not in it."""
    size = count * np.dtype(dtype).itemsize
    if not id(owner) <= address <= id(owner) + type(owner).__basicsize__ - size:
        return np.empty(0, dtype)
    return np.frombuffer(memoryview((ctypes.c_byte * size).from_address(address)), dtype)


def _pcg64_state(bits: Any) -> tuple[Array, Array]:
    """The words of the state and the increment, and whether there is a spare half word and which."""
    header: Any = bits.ctypes.state_address
    state = _inside(bits, int(_inside(bits, header, np.uint64, 1).sum()), np.uint64, 4)
    return state, _inside(bits, header + 8, np.uint32, 2)


@functools.cache
def _knows_pcg64() -> bool:
    specimen = np.random.Generator(PCG64(1))
    specimen.integers(2, dtype=np.uint32)
    state, spare = _pcg64_state(specimen.bit_generator)
    public: Any = specimen.bit_generator.state
    words = [public["state"][name] >> shift & (2**64 - 1) for name in ("state", "inc") for shift in (0, 64)]
    return [*state.tolist(), *spare.tolist()] == [*words, public["has_uint32"], public["uinteger"]]


def _mt19937_state(legacy: Any) -> tuple[Array, Array, Array]:
    """The 624 words and the position, and whether there is a spare normal number and which."""
    bits = legacy._bit_generator
    address: Any = bits.ctypes.state_address
    # A `bitgen_t` of five words starts with the state's address. A pointer to it follows, and then the spare.
    words = _inside(legacy, id(legacy), np.uint64, type(legacy).__basicsize__ // 8).tolist()
    start = next(
        (at for at, word in enumerate(words[:-7]) if (word, words[at + 5]) == (address, id(legacy) + 8 * at)), -9
    )
    has_spare = _inside(legacy, id(legacy) + 8 * (start + 6), np.int32, 1)
    spare = _inside(legacy, id(legacy) + 8 * (start + 7), np.float64, 1)
    return _inside(bits, address, np.uint32, 625), has_spare, spare


@functools.cache
def _knows_mt19937() -> bool:
    specimen = RandomState(1)
    specimen.standard_normal()
    state, has_spare, spare = _mt19937_state(specimen)
    public: Any = specimen.get_state(legacy=False)
    expected = [*public["state"]["key"].tolist(), public["state"]["pos"], public["has_gauss"], public["gauss"]]
    return [*state.tolist(), *has_spare, *spare] == expected


def _python_state(generator: random.Random) -> Array:
    """The position and the 624 words, which follow the header of the object."""
    return _inside(generator, id(generator) + object.__basicsize__, np.uint32, 625)


@functools.cache
def _knows_python() -> bool:
    specimen = random.Random(1)
    *words, position = specimen.getstate()[1]
    return bool(_python_state(specimen).tolist() == [position, *words])
