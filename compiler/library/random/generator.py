"""`numpy.random.Generator`."""

import numpy as np

from ..primitives import (
    Array,
    DType,
    Scalar,
    Value,
    abi,
    buffer_of,
    cast,
    describe,
    host,
    implements,
    instance,
    is_number,
    is_portable,
    kind,
    layout,
    new_array,
    rarely,
    refuse,
)
from ..reductions.lanes import deliver
from . import sequences
from .bits import layer_entry, next_word, state_of, up_to_by_scaling
from .distributions import Distributions, sizes
from .portable.seeds import seed_generator
from .portable.ziggurats import draw_from_edge
from .source import all_positive, ask_python

# Python refuses a longer one.
LONGEST_SEED = 10_000


@implements("numpy.random.Generator")
class Generator(Distributions):
    """A stream of random numbers, which a kernel advances as NumPy would."""

    def _class_name(self: Value) -> str:
        return "Generator"

    def _up_to(self: Value, greatest: Scalar) -> Scalar:
        return up_to_by_scaling(self._half_word, greatest)

    def _below(self: Value, count: int, size: Value) -> Value:
        return self.integers(count, None, size)

    def _items_shuffled(self: Value, count: int, chosen: int) -> int:
        """At most this many, in a choice without replacement."""
        return min(count, 50 * chosen)

    def _has_function(self: Value, method: str) -> bool:
        return True

    def _binomial_in_doubt(self: Value, trials: float, chance: float, unit: float) -> int:
        return int(self._native(0, "binomial", trials, chance, taken=(cast(unit * 2.0**53, np.uint64) << 11,)))

    def _ziggurat(self: Value, method: str, word: Scalar, row: int, layer: Scalar, bits: Scalar) -> float:
        """Takes a word that falls in its layer's rectangle, as nearly all do, and leaves any other to NumPy."""
        size = float(cast(bits, np.int64))
        if rarely(size >= layer_entry(self, row, layer & 255)):
            if is_portable():
                return float(draw_from_edge(self, method, word))
            return float(self._native(0.0, method, taken=(word,)))
        return float(size * layer_entry(self, row + 1, layer))

    def _normal(self: Value) -> float:
        word = next_word(self)
        # The ninth bit is the sign, and leads to the row of negative widths.
        return float(self._ziggurat("standard_normal", word, 0, word & 511, (word >> 9) & (2**52 - 1)))

    def _exponential(self: Value) -> float:
        word = next_word(self)
        return float(self._ziggurat("standard_exponential", word, 3, (word >> 3) & 255, word >> 11))

    def _floats(
        self: Value, method: str, size: Value, dtype: DType, out: Value, given: Value, draw: Value, *options: Value
    ) -> Value:
        """For the methods that take `dtype` and `out`. `draw` is for float64 with no options."""
        if np.dtype(dtype) not in (np.float32, np.float64):
            refuse(f"{method} cannot draw {np.dtype(dtype)}", "ask for np.float32 or np.float64")
        if out is not None:
            if out.dtype != dtype:
                refuse(f"{method} cannot store {np.dtype(dtype)} in {describe(out)}", "pass the array's `dtype`")
            if layout(out) not in ("C", "F"):
                raise ValueError(
                    "Supplied output array must be contiguous, writable, aligned, and in machine byte-order."
                )
            if size is not None and sizes(size) != out.shape:
                raise ValueError("size must match out.shape when used together")
            in_order = out.T if layout(out) == "F" and len(given) == 0 else out
            deliver(self._floats_sized(method, in_order.shape, dtype, given, draw, options), in_order)
            return out
        return self._floats_sized(method, size, dtype, given, draw, options)

    def _floats_sized(
        self: Value, method: str, size: Value, dtype: DType, given: Value, draw: Value, options: Value
    ) -> Value:
        is_usual = all_positive if np.dtype(dtype) == np.float64 and len(options) == 0 else None
        # A single float32 is returned as a Python float.
        is_single = size is None and all(is_number(each) for each in given)
        return self._sample(
            method, 0.0 if is_single else cast(0, dtype), size, given, is_usual, draw, (dtype, *options)
        )

    def random(self: Value, size: Value = None, dtype: DType = np.float64, out: Value = None) -> Value:
        """Draws from 0 up to 1."""
        return self._floats("random", size, dtype, out, (), self._unit)

    def standard_normal(self: Value, size: Value = None, dtype: DType = np.float64, out: Value = None) -> Value:
        """Draws from the standard normal distribution."""
        return self._floats("standard_normal", size, dtype, out, (), self._normal)

    def standard_exponential(
        self: Value, size: Value = None, dtype: DType = np.float64, method: str = "zig", out: Value = None
    ) -> Value:
        """Draws from the standard exponential distribution."""
        options = () if method == "zig" else (method,)
        return self._floats("standard_exponential", size, dtype, out, (), self._exponential, *options)

    def standard_gamma(
        self: Value, shape: Value, size: Value = None, dtype: DType = np.float64, out: Value = None
    ) -> Value:
        """Draws from the gamma distribution with a scale of one."""
        return self._floats("standard_gamma", size, dtype, out, (shape,), None)

    def integers(
        self: Value, low: Value, high: Value = None, size: Value = None, dtype: DType = np.int64, endpoint: bool = False
    ) -> Value:
        """Draws integers from `low` up to `high`, which `endpoint` includes."""
        return self._integers("integers", low, high, size, dtype, endpoint)

    def choice(
        self: Value,
        a: Value,
        size: Value = None,
        replace: bool = True,
        p: Value = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Value:
        """Draws items of an array, or integers below a number."""
        return sequences.choice(self, a, size, replace, p, axis, 0, shuffle)

    def shuffle(self: Value, x: Value, axis: int = 0) -> None:
        """Puts the items in a random order, in place."""
        sequences.shuffle(self, x, axis)

    def permutation(self: Value, x: Value, axis: int = 0) -> Array:
        """A copy in a random order, or the integers below a number."""
        return sequences.permutation(self, x, axis)


@implements("numpy.random.default_rng")
def default_rng(seed: Value = None) -> Value:
    """A new generator."""
    if isinstance(seed, Generator):
        return seed
    state, layers = new_array(abi("RANDOM_WIDE_LENGTH"), np.uint64, True), new_array(5 * 256, np.float64)
    host("random.layers", None, buffer_of(layers))
    generator = instance(Generator, _state=state, _output=np.uint64, _layers=layers)
    if is_portable():
        seed_generator(state, seed)
        return generator
    items = None if seed is None else np.asarray(seed)
    if items is not None and kind(items) in "iu" and items.ndim <= 1 and items.size <= LONGEST_SEED:
        if (items >= 0).all():
            words = new_array((items.size,), np.uint64)
            words[:] = items.astype(np.uint64)
            host("random.start", None, state_of(generator), buffer_of(words))
            return generator
    ask_python("random.seed", None, generator, seed if is_number(seed) else items)
    return generator
