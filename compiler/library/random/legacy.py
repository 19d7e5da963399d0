"""`numpy.random.RandomState`, whose streams NumPy has frozen."""

import numpy as np

from ..primitives import Array, DType, Scalar, Value, embedder_value, implements, is_number, is_portable, refuse, sqrt
from . import sequences
from .bits import has_spare_normal, keep_spare_normal, take_spare_normal, up_to_by_masking
from .distributions import Distributions
from .portable.seeds import seed_legacy
from .source import all_positive, ask_python, binomial_walk, exponential, logarithm


@implements("numpy.random.RandomState")
class RandomState(Distributions):
    """A legacy stream of random numbers, which a kernel advances as NumPy would."""

    def __new__(cls, seed: Value = None) -> Value:
        refuse("a kernel cannot make a RandomState", "make it outside and pass it in, or use `np.random.default_rng`")

    def _class_name(self: Value) -> str:
        return "RandomState"

    def _up_to(self: Value, greatest: Scalar) -> Scalar:
        return up_to_by_masking(self._half_word, greatest)

    def _below(self: Value, count: int, size: Value) -> Value:
        return self.randint(count, None, size)

    def _items_shuffled(self: Value, count: int, chosen: int) -> int:
        return count

    def _has_function(self: Value, method: str) -> bool:
        """NumPy exports only those of `Generator`. These have not changed since it froze the legacy streams."""
        return method in ("gumbel", "laplace", "logistic", "poisson", "triangular")

    def _normal(self: Value) -> float:
        """Marsaglia's polar method, which draws two at a time."""
        while True:
            # Another thread may have a turn between two attempts.
            if has_spare_normal(self):
                return take_spare_normal(self)
            x = 2.0 * self._unit() - 1.0
            y = 2.0 * self._unit() - 1.0
            square = x * x + y * y
            if 0.0 < square < 1.0:
                factor = sqrt(-2.0 * logarithm(square) / square)
                keep_spare_normal(self, factor * x)
                return float(factor * y)

    def _exponential(self: Value) -> float:
        return -logarithm(1.0 - self._unit())

    def _binomial_in_doubt(self: Value, trials: float, chance: float, unit: float) -> int:
        of_none = exponential(trials * logarithm(1.0 - chance))
        while True:
            count, margin = binomial_walk(trials, chance, of_none, unit)
            if margin >= 0.0:
                return count
            unit = self._unit()

    def seed(self: Value, seed: Value = None) -> None:
        """Restarts the stream."""
        if is_portable():
            if self._output is not np.uint32:
                raise TypeError("can only re-seed a MT19937 BitGenerator")
            seed_legacy(self._state, seed)
            return
        ask_python("random.draw", None, self, "seed", seed if seed is None or is_number(seed) else np.asarray(seed))

    def random(self: Value, size: Value = None) -> Value:
        """Draws from 0 up to 1."""
        return self._sample("random", 0.0, size, (), all_positive, self._unit)

    def random_sample(self: Value, size: Value = None) -> Value:
        """Draws from 0 up to 1."""
        return self.random(size)

    def rand(self: Value, *shape: int) -> Value:
        """Draws from 0 up to 1, with the shape as arguments."""
        return self.random(shape if len(shape) > 0 else None)

    def standard_normal(self: Value, size: Value = None) -> Value:
        """Draws from the standard normal distribution."""
        return self._sample("standard_normal", 0.0, size, (), all_positive, self._normal)

    def randn(self: Value, *shape: int) -> Value:
        """Draws from the standard normal distribution, with the shape as arguments."""
        return self.standard_normal(shape if len(shape) > 0 else None)

    def standard_exponential(self: Value, size: Value = None) -> Value:
        """Draws from the standard exponential distribution."""
        return self._sample("standard_exponential", 0.0, size, (), all_positive, self._exponential)

    def standard_gamma(self: Value, shape: Value, size: Value = None) -> Value:
        """Draws from the gamma distribution with a scale of one."""
        shortcut = lambda shape: shape > 1, self._gamma
        return self._sample("standard_gamma", 0.0, size, (shape,), all_positive, shortcut=shortcut)

    def randint(self: Value, low: Value, high: Value = None, size: Value = None, dtype: DType = int) -> Value:
        """Draws integers from `low` up to, but not including, `high`."""
        return self._integers("randint", low, high, size, dtype)

    def choice(self: Value, a: Value, size: Value = None, replace: bool = True, p: Value = None) -> Value:
        """Draws elements of an array, or integers below a number."""
        if np.ndim(a) > 1:
            raise ValueError("a must be 1-dimensional")
        return sequences.choice(self, a, size, replace, p, 0)

    def shuffle(self: Value, x: Value) -> None:
        """Puts the items in a random order, in place."""
        sequences.shuffle(self, x, 0)

    def permutation(self: Value, x: Value) -> Array:
        """A copy in a random order, or the integers below a number."""
        return sequences.permutation(self, x, 0)


def global_state() -> Value:
    return embedder_value("numpy.random.mtrand._rand")
