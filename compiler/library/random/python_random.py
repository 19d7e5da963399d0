"""Python's `random` module, whose functions are the methods of one global `Random`."""

import bisect
import math
import operator

import numpy as np

from ..primitives import (
    Scalar,
    Value,
    cast,
    counted,
    describe,
    embedder_value,
    give_up,
    host,
    implements,
    is_portable,
    leading_zeros,
    new_array,
    refuse,
    sqrt,
    type_of,
)
from .bits import has_spare_normal, keep_spare_normal, next_half_word, next_unit, take_spare_normal
from .portable.seeds import seed_python
from .portable.variates import gamma_variate, require_moderate, von_mises_variate
from .source import ask_python, logarithm

# 4 * exp(-1/2) / sqrt(2), the width of the region in Kinderman and Monahan's ratio of uniforms.
RATIO_WIDTH = 1.7155277699214135


def distance(low: int, high: int) -> Scalar:
    return cast(high, np.uint64) - cast(low, np.uint64)


def largest_pool(wanted: int) -> int:
    """Python samples up to this many items from a copy, and more by rejection. The two use the stream differently."""
    table = 4
    while table < 3 * wanted:
        table *= 4
    return 21 + (table if wanted > 5 else 0)


@implements("random.Random")
class Random:
    """A stream of random numbers, which a kernel advances as Python would."""

    def __new__(cls, x: Value = None) -> Value:
        refuse("a kernel cannot make a `random.Random`", "make it outside and pass it in, or call `random.seed`")

    def _class_name(self: Value) -> str:
        return "Random"

    def _ask(self: Value, example: Scalar, method: str, *arguments: Value) -> Scalar:
        return ask_python("random.draw", example, self, method, *arguments)

    def _bits(self: Value, count: int) -> Scalar:
        """From 1 to 64 bits in a uint64."""
        low = next_half_word(self)
        if count <= 32:
            return low >> cast(32 - count, np.uint64)
        return low | (next_half_word(self) >> cast(64 - count, np.uint64) << 32)

    def _below(self: Value, count: Scalar) -> int:
        """For a positive count. One of 2**63 or more, and so the result, may have wrapped."""
        bound = cast(count, np.uint64)
        width = 64 - int(cast(leading_zeros(bound), np.int64))
        while True:
            drawn = self._bits(width)
            if drawn < bound:
                return int(cast(drawn, np.int64))

    def seed(self: Value, a: Value = None) -> None:
        """Restarts the stream."""
        if is_portable():
            seed_python(self._state, a)
        else:
            ask_python("random.draw", None, self, "seed", a)

    def random(self: Value) -> float:
        """Draws from 0 up to 1."""
        return next_unit(self)

    def uniform(self: Value, a: Scalar, b: Scalar) -> Scalar:
        """Draws from `a` to `b`."""
        return a + (b - a) * self.random()

    def getrandbits(self: Value, k: int) -> int:
        """Draws an integer of up to 63 bits."""
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        if k > 63:
            give_up(OverflowError("a kernel's int holds at most 63 random bits"))
        return int(cast(self._bits(operator.index(k)), np.int64)) if k > 0 else 0

    def randrange(self: Value, start: int, stop: Value = None, step: int = 1) -> int:
        """Draws an item of a range."""
        if stop is None and step != 1:
            raise TypeError("Missing a non-None stop argument")
        first, end = (0, operator.index(start)) if stop is None else (operator.index(start), operator.index(stop))
        stride = operator.index(step)
        if stride == 0:
            raise ValueError("zero step for randrange()")
        if first >= end if stride > 0 else first <= end:
            raise ValueError(f"empty range in randrange({first}, {end}, {stride})")
        span = distance(first, end) if stride > 0 else distance(end, first)
        return first + stride * self._below((span - 1) // cast(abs(stride), np.uint64) + 1)

    def randint(self: Value, a: int, b: int) -> int:
        """Draws an integer from `a` to `b`, which is included."""
        first, last = operator.index(a), operator.index(b)
        if first > last:
            raise ValueError(f"empty range in randint({first}, {last})")
        count = distance(first, last) + 1
        while is_portable() and count == 0:
            # Python draws 65 bits for this range.
            drawn = self._bits(64)
            if self._bits(1) == 0:
                return first + int(cast(drawn, np.int64))
        if is_portable():
            return first + self._below(count)
        return first + self._below(count) if count != 0 else int(self._ask(0, "randint", first, last))

    def choice(self: Value, seq: Value) -> Value:
        """Draws an item of a sequence."""
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def choices(
        self: Value, population: Value, weights: Value = None, *, cum_weights: Value = None, k: int = 1
    ) -> Value:
        """Draws a list of items of a sequence, with replacement."""
        count = len(population)
        if weights is None and cum_weights is None:
            return [population[int(self.random() * count)] for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        bounds = np.cumsum(weights) if cum_weights is None else np.asarray(cum_weights)
        if len(bounds) != count:
            raise ValueError("The number of weights does not match the population")
        total = bounds[-1] + 0.0
        if not 0 < total < np.inf:
            raise ValueError("Total of weights must be finite and greater than zero")
        return [population[bisect.bisect(bounds, self.random() * total, 0, count - 1)] for _ in range(k)]

    def sample(self: Value, population: Value, k: int) -> Value:
        """Draws a list of items of a sequence, without replacement."""
        if not isinstance(population, (list, tuple, range, str, bytes, bytearray)):
            refuse(f"`sample` needs a sequence, not {describe(population)}", "convert it with `list` or `sorted`")
        count, wanted = len(population), operator.index(k)
        if not 0 <= wanted <= count:
            raise ValueError("Sample larger than population or is negative")
        places = new_array((wanted,), np.int64)
        if count <= largest_pool(wanted):
            pool = np.arange(count)
            for step in counted(0, wanted):
                drawn = self._below(count - step)
                places[step], pool[drawn] = pool[drawn], pool[count - step - 1]
        else:
            taken: set[int] = set()
            while len(taken) < wanted:
                # A repeat is overwritten by the next draw.
                places[len(taken)] = drawn = self._below(count)
                taken.add(drawn)
        return [population[int(place)] for place in places]

    def shuffle(self: Value, x: Value) -> None:
        """Puts the items in a random order, in place."""
        for step in counted(1, len(x)):
            last = len(x) - step
            other = self._below(last + 1)
            x[last], x[other] = x[other], x[last]

    def expovariate(self: Value, lambd: Scalar = 1.0) -> Scalar:
        """Draws from the exponential distribution."""
        return -logarithm(1.0 - self.random()) / lambd

    def normalvariate(self: Value, mu: Scalar = 0.0, sigma: Scalar = 1.0) -> Scalar:
        """Draws from the normal distribution."""
        while True:
            across, up = self.random() - 0.5, 1.0 - self.random()
            ratio = RATIO_WIDTH * across / up
            if ratio * ratio / 4.0 <= -logarithm(up):
                return mu + ratio * sigma

    def gauss(self: Value, mu: Scalar = 0.0, sigma: Scalar = 1.0) -> Scalar:
        """Draws from the normal distribution."""
        if has_spare_normal(self):
            return float(mu) + take_spare_normal(self) * float(sigma)
        angle = self.random() * (2.0 * np.pi)
        radius = float(sqrt(np.float64(-2.0 * logarithm(1.0 - self.random()))))
        sine = np.sin(angle) if is_portable() else host("random.sin", type_of(angle), angle)
        cosine = np.cos(angle) if is_portable() else host("random.cos", type_of(angle), angle)
        keep_spare_normal(self, sine * radius)
        return float(mu) + float(cosine) * radius * float(sigma)

    def lognormvariate(self: Value, mu: Scalar, sigma: Scalar) -> Scalar:
        """Draws from the log-normal distribution."""
        if is_portable():
            return math.exp(self.normalvariate(float(mu), float(sigma)))
        return self._ask(0.0, "lognormvariate", float(mu), float(sigma))

    def gammavariate(self: Value, alpha: Scalar, beta: Scalar) -> Scalar:
        """Draws from the gamma distribution."""
        if is_portable():
            require_moderate("gammavariate", float(alpha), float(beta))
            return gamma_variate(self, float(alpha), float(beta))
        return self._ask(0.0, "gammavariate", float(alpha), float(beta))

    def betavariate(self: Value, alpha: Scalar, beta: Scalar) -> Scalar:
        """Draws from the beta distribution."""
        if is_portable():
            require_moderate("betavariate", float(alpha), float(beta))
            share = gamma_variate(self, float(alpha), 1.0)
            return share / (share + gamma_variate(self, float(beta), 1.0)) if share != 0 else 0.0
        return self._ask(0.0, "betavariate", float(alpha), float(beta))

    def paretovariate(self: Value, alpha: Scalar) -> Scalar:
        """Draws from the Pareto distribution."""
        if is_portable():
            return math.pow(1.0 - self.random(), -1.0 / float(alpha))
        return self._ask(0.0, "paretovariate", float(alpha))

    def weibullvariate(self: Value, alpha: Scalar, beta: Scalar) -> Scalar:
        """Draws from the Weibull distribution."""
        if is_portable():
            return float(alpha) * math.pow(-math.log(1.0 - self.random()), 1.0 / float(beta))
        return self._ask(0.0, "weibullvariate", float(alpha), float(beta))

    def vonmisesvariate(self: Value, mu: Scalar, kappa: Scalar) -> Scalar:
        """Draws from the von Mises distribution."""
        if is_portable():
            require_moderate("vonmisesvariate", float(mu), float(kappa))
            return von_mises_variate(self, float(mu), float(kappa))
        return self._ask(0.0, "vonmisesvariate", float(mu), float(kappa))

    def triangular(self: Value, low: Scalar = 0.0, high: Scalar = 1.0, mode: Value = None) -> Scalar:
        """Draws from the triangular distribution."""
        if is_portable():
            unit, start, end = self.random(), float(low), float(high)
            if mode is not None and start == end:
                return start
            peak = 0.5 if mode is None else (float(mode) - start) / (end - start)
            if unit > peak:
                unit, peak, start, end = 1.0 - unit, 1.0 - peak, end, start
            return start + (end - start) * math.sqrt(unit * peak)
        return self._ask(0.0, "triangular", float(low), float(high), None if mode is None else float(mode))


def global_stream() -> Value:
    return embedder_value("random._inst")


@implements("random.betavariate")
@property
def betavariate() -> Value:
    """Draws from the beta distribution."""
    return global_stream().betavariate


@implements("random.choice")
@property
def choice() -> Value:
    """Draws an item of a sequence."""
    return global_stream().choice


@implements("random.choices")
@property
def choices() -> Value:
    """Draws a list of items of a sequence, with replacement."""
    return global_stream().choices


@implements("random.expovariate")
@property
def expovariate() -> Value:
    """Draws from the exponential distribution."""
    return global_stream().expovariate


@implements("random.gammavariate")
@property
def gammavariate() -> Value:
    """Draws from the gamma distribution."""
    return global_stream().gammavariate


@implements("random.gauss")
@property
def gauss() -> Value:
    """Draws from the normal distribution."""
    return global_stream().gauss


@implements("random.getrandbits")
@property
def getrandbits() -> Value:
    """Draws an integer of up to 63 bits."""
    return global_stream().getrandbits


@implements("random.lognormvariate")
@property
def lognormvariate() -> Value:
    """Draws from the log-normal distribution."""
    return global_stream().lognormvariate


@implements("random.normalvariate")
@property
def normalvariate() -> Value:
    """Draws from the normal distribution."""
    return global_stream().normalvariate


@implements("random.paretovariate")
@property
def paretovariate() -> Value:
    """Draws from the Pareto distribution."""
    return global_stream().paretovariate


@implements("random.randint")
@property
def randint() -> Value:
    """Draws an integer from `a` to `b`, which is included."""
    return global_stream().randint


@implements("random.random")
@property
def random() -> Value:
    """Draws from 0 up to 1."""
    return global_stream().random


@implements("random.randrange")
@property
def randrange() -> Value:
    """Draws an item of a range."""
    return global_stream().randrange


@implements("random.sample")
@property
def sample() -> Value:
    """Draws a list of items of a sequence, without replacement."""
    return global_stream().sample


@implements("random.seed")
@property
def seed() -> Value:
    """Restarts the stream."""
    return global_stream().seed


@implements("random.shuffle")
@property
def shuffle() -> Value:
    """Puts the items in a random order, in place."""
    return global_stream().shuffle


@implements("random.triangular")
@property
def triangular() -> Value:
    """Draws from the triangular distribution."""
    return global_stream().triangular


@implements("random.uniform")
@property
def uniform() -> Value:
    """Draws from `a` to `b`."""
    return global_stream().uniform


@implements("random.vonmisesvariate")
@property
def vonmisesvariate() -> Value:
    """Draws from the von Mises distribution."""
    return global_stream().vonmisesvariate


@implements("random.weibullvariate")
@property
def weibullvariate() -> Value:
    """Draws from the Weibull distribution."""
    return global_stream().weibullvariate
