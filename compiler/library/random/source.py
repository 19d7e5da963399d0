"""What `Generator` and `RandomState` share beneath their distributions.

A subclass has the fields `_state` and `_output`, the class of its bit generator's outputs. It draws with its `_normal`,
`_exponential` and `_up_to`. All else is drawn by NumPy, as are the draws with unusual parameters, so that NumPy decides
what is an error.
"""

import numpy as np

from ..arrays.axes import restrided
from ..arrays.broadcasting import as_operand
from ..core.creation import as_shape
from ..core.float_errors import quietly
from ..linalg.products import unwrapped
from ..primitives import (
    Array,
    DType,
    Function,
    Scalar,
    Value,
    bitcast,
    broadcast_shape,
    cast,
    counted,
    describe,
    dtype_of,
    get,
    host,
    is_array,
    is_number,
    is_portable,
    kind,
    new_array,
    put,
    rarely,
    refuse,
    sqrt,
    type_of,
)
from ..text.arrays import without_padding
from .bits import LOW_HALF, is_held_for, next_half_word, next_unit, state_of
from .portable.forms import sample_in_loops

MESSAGE_LENGTH = 200
# NumPy fills a longer array sooner than the kernel could with a call of the host for each element.
FEW = 256
# Our `exp` and `log` are quicker than the C library's, which NumPy uses, and may differ in the last bit. So a draw
# that comes this near to a threshold is decided again with the C library's, or the stream could go another way.
DOUBT = 1e-11


def logarithm(x: float) -> float:
    """The C library's, if there is a host."""
    return float(quietly(np.log, x) if is_portable() else host("random.log", type_of(x), x))


def exponential(x: float) -> float:
    """The C library's, if there is a host."""
    return float(quietly(np.exp, x) if is_portable() else host("random.exp", type_of(x), x))


def binomial_walk(trials: float, chance: float, of_none: float, unit: float) -> tuple[int, float]:
    """The count at which the distribution reaches `unit`, and by what margin. That is negative for a rejected draw."""
    other, mean = 1.0 - chance, trials * chance
    bound = min(trials, mean + 10.0 * sqrt(mean * other + 1.0))
    count, mass, left = 0, np.float64(of_none), np.float64(unit)
    while left > mass and count <= bound:
        count += 1
        left, mass = left - mass, (trials - count + 1) * chance * mass / (count * other)
    return count, float(min(left, mass - left)) if count <= bound else -1.0


def ask_python(routine: str, like: Value, generator: Value, *arguments: Value) -> Value:
    """A result of the type of `like`. A ValueError comes back as text and is raised here, where `try` can catch it."""
    message = new_array((MESSAGE_LENGTH,), np.uint32, True)
    source = generator._state, generator._class_name()
    result = host(routine, None if like is None else type_of(like), *source, message, like, *arguments)
    if rarely(get(message, 0) != 0):
        raise ValueError(without_padding(message))
    return result


def as_parameter(value: Value) -> Value:
    operand = as_operand(value)
    if kind(operand) not in "biuf":
        refuse(f"a distribution cannot have {describe(value)} as a parameter", "pass real numbers")
    return unwrapped(operand) if is_array(operand) else operand


def is_finite(x: Scalar) -> bool:
    return abs(float(x)) < np.inf


def is_positive(x: Scalar) -> bool:
    """Whether it is positive, and far from every limit that a distribution sets."""
    return (float(x) > 1e-15) & (float(x) < 1e15)


def is_zero_or_positive(x: Scalar) -> bool:
    """NumPy counts -0.0 as negative."""
    return is_positive(x) | bool(bitcast(np.float64(x), np.uint64) == 0)


def all_positive(*parameters: Scalar) -> bool:
    return all(is_positive(each) for each in parameters)


def has_spread(location: Scalar, scale: Scalar) -> bool:
    return is_finite(location) & is_zero_or_positive(scale)


def is_signed_or_narrow(x: Scalar) -> bool:
    return kind(x) == "i" or (kind(x) == "u" and dtype_of(x).itemsize < 8)


class Source:
    def _half_word(self: Value) -> Scalar:
        return next_half_word(self)

    def _unit(self: Value) -> float:
        return next_unit(self)

    def _native(self: Value, example: Scalar, method: str, *parameters: Scalar, taken: Value = ()) -> Scalar:
        """By NumPy's C function. `taken` may hold the first word of the draw."""
        numbers = tuple(float(each) for each in parameters)
        return host("random.native", type_of(example), state_of(self), method, *numbers, *taken)

    def _ask(self: Value, example: Scalar, method: str, *arguments: Value) -> Scalar:
        return ask_python("random.draw", example, self, method, *arguments)

    def _ask_for_array(self: Value, shape: Value, dtype: DType, scratch: int, method: str, *arguments: Value) -> Array:
        """One call that cannot be split, and needs `scratch` bytes beside its result."""
        out = new_array(shape, dtype)
        ask_python("random.fill_at_once", None, self, method, out, scratch, *arguments)
        return out

    def _sample(
        self: Value,
        method: str,
        example: Scalar,
        size: Value,
        given: Value,
        is_usual: Function = None,
        draw: Function = None,
        options: Value = (),
        shortcut: Value = None,
    ) -> Value:
        """`method(*given, size, *options)`, whose single draws are like `example`.

        For numbers of which `is_usual` holds, `draw` gives one. Without `draw`, NumPy's C function does.
        `shortcut` is a narrower test, and a function that gives a single draw sooner for numbers that pass it.
        """
        parameters = tuple(as_parameter(each) for each in given)
        are_numbers = all(is_number(each) for each in parameters)
        if is_portable():
            return quietly(sample_in_loops, self, method, example, size, parameters, options)
        is_quick = are_numbers and is_usual is not None
        is_single = is_quick and (draw is not None or self._has_function(method))
        one = lambda: self._native(example, method, *parameters) if draw is None else draw(*parameters)
        if size is None and are_numbers:
            if is_quick and shortcut is not None and is_usual(*parameters) and shortcut[0](*parameters):
                return shortcut[1](*(float(each) for each in parameters))
            if is_single and is_usual(*parameters):
                return one()
            return self._ask(example, method, *parameters, None, *options)
        out = new_array(broadcast_shape(*parameters) if size is None else as_shape(size), dtype_of(example))
        pays = lambda: out.size <= FEW or (draw is not None and is_held_for(self, out.size))
        if is_single and is_usual(*parameters) and pays():
            flat = restrided(out, (out.size,), "C")
            for place in counted(0, len(flat)):
                put(flat, place, one())
        else:
            ask_python("random.fill", None, self, method, out, parameters, *options)
        return out

    def _gamma(self: Value, shape: float) -> float:
        """Marsaglia and Tsang's method, for a shape above one."""
        centre = shape - 1.0 / 3.0
        spread = 1.0 / sqrt(9.0 * centre)
        while True:
            normal = self._normal()
            root = 1.0 + spread * normal
            if root > 0.0:
                cube, unit, square = root * root * root, self._unit(), normal * normal
                if unit < 1.0 - 0.0331 * square * square:
                    return float(centre * cube)
                of_unit, of_cube = float(np.log(unit)), float(np.log(cube))
                bound = 0.5 * normal * normal + centre * (1.0 - cube + of_cube)
                if rarely(abs(bound - of_unit) <= DOUBT * (square - of_unit + centre * abs(of_cube))):
                    of_unit, bound = logarithm(unit), 0.5 * normal * normal + centre * (1.0 - cube + logarithm(cube))
                if of_unit < bound:
                    return float(centre * cube)

    def _beta(self: Value, a: float, b: float) -> float:
        first = self._gamma(a)
        return float(first / (first + self._gamma(b)))

    def _poisson(self: Value, mean: float) -> int:
        """Counts the uniform draws whose product stays above a limit. NumPy does so for a mean below ten."""
        limit, product, count = np.exp(-mean), 1.0, -1
        while product > limit * (1.0 + DOUBT) or count < 0:
            product, count = product * self._unit(), count + 1
        if rarely(product > limit * (1.0 - DOUBT)):
            while product > exponential(-mean):
                product, count = product * self._unit(), count + 1
        return count

    def _binomial(self: Value, trials: float, chance: float) -> int:
        """Walks along the distribution of the rarer outcome. NumPy does so if it expects at most 30 of those."""
        rarer, unit = min(chance, 1.0 - chance), self._unit()
        count, margin = binomial_walk(trials, rarer, np.exp(trials * np.log(1.0 - rarer)), unit)
        if rarely(margin < DOUBT):
            count = self._binomial_in_doubt(trials, rarer, unit)
        return count if chance <= 0.5 else int(trials) - count

    def _integers(
        self: Value, method: str, low: Value, high: Value, size: Value, dtype: DType, *endpoint: bool
    ) -> Value:
        if kind(dtype) not in "biu":
            refuse(f"{method} cannot draw {np.dtype(dtype)}", "ask for an integer dtype")
        example = 0 if dtype is int else False if dtype is bool else cast(0, dtype)
        excess = 0 if len(endpoint) > 0 and endpoint[0] else 1

        def is_usual(least: Scalar, bound: Scalar) -> bool:
            if np.dtype(dtype) != np.int64 or not (is_signed_or_narrow(least) and is_signed_or_narrow(bound)):
                return False
            span = cast(bound, np.uint64) - cast(least, np.uint64) - cast(excess, np.uint64)
            return bool((bound >= least) & (span <= LOW_HALF))

        def draw(least: Scalar, bound: Scalar) -> Scalar:
            span = cast(bound, np.uint64) - cast(least, np.uint64) - cast(excess, np.uint64)
            drawn = cast(least, np.int64) + (cast(self._up_to(span), np.int64) if span != 0 else 0)
            return int(drawn) if dtype is int else drawn

        bounds = (0, low) if high is None else (low, high)
        return self._sample(method, example, size, bounds, is_usual, draw, (dtype, *endpoint))
