"""`np.polynomial.Polynomial`: a power series in a variable that is mapped from a domain to a window."""

from collections.abc import Iterator

import numpy as np

from ..primitives import Array, Function, Scalar, Value, describe, implements, instance, is_never, is_number, refuse
from ..reductions.lanes import flag
from . import power_series as series

GREATEST_POWER = 100


def interval(ends: Value, name: str) -> Array:
    result = np.array((-1.0, 1.0)) if ends is None else series.as_series(ends)
    if len(result) != 2:
        raise ValueError(f"{name} has wrong number of elements.")
    return result


def mapping(old: Array, new: Array) -> tuple[Scalar, Scalar]:
    """The offset and the scale that take one interval to the other."""
    length = old[1] - old[0]
    return (old[1] * new[0] - old[0] * new[1]) / length, (new[1] - new[0]) / length


def mapped(x: Value, old: Array, new: Array) -> Value:
    offset, scale = mapping(old, new)
    return offset + scale * (x if is_number(x) else np.asarray(x))


def span_of(points: Array) -> Array:
    return np.array((points.min(), points.max())) + 0.0


@implements("numpy.polynomial.Polynomial", "numpy.polynomial.polynomial.Polynomial")
class Polynomial:
    """A polynomial by its coefficients, lowest power first."""

    coef: Array
    domain: Array
    window: Array

    def __new__(cls, coef: Value, domain: Value = None, window: Value = None) -> Value:
        coefficients = series.as_series(coef)
        return instance(cls, coef=coefficients, domain=interval(domain, "Domain"), window=interval(window, "Window"))

    @staticmethod
    def fit(
        x: Value,
        y: Value,
        deg: int,
        domain: Value = None,
        rcond: Value = None,
        full: bool = False,
        w: Value = None,
        window: Value = None,
    ) -> Value:
        """The polynomial of a degree that fits points best by least squares. Its domain is by default their span."""
        if flag(full, "full") or np.iscomplexobj(x):
            refuse("a kernel's `Polynomial.fit` takes real points, and no `full`", "use `np.polyfit`")
        if domain is None:
            ends = span_of(np.asarray(x))
            ends += np.array((-1, 1)) * (ends[0] == ends[1])
        elif isinstance(domain, list) and is_never(domain.item_type):
            ends = interval(None, "Domain")
        else:
            ends = interval(domain, "Domain")
        points = mapped(x, ends, interval(window, "Window"))
        return Polynomial(series.polyfit(points, y, deg, rcond, False, w), ends, window)

    @staticmethod
    def fromroots(roots: Value) -> Value:
        """The polynomial with these roots, whose leading coefficient is 1."""
        return Polynomial(series.polyfromroots(series.as_series(roots)))

    @staticmethod
    def basis(deg: int, domain: Value = None, window: Value = None) -> Value:
        """One power of the variable."""
        if int(deg) != deg or deg < 0:
            raise ValueError("deg must be non-negative integer")
        return Polynomial(np.arange(int(deg) + 1) // max(int(deg), 1) + (deg == 0), domain, window)

    @staticmethod
    def identity(domain: Value = None, window: Value = None) -> Value:
        """The polynomial whose value is its argument."""
        line = np.array(mapping(interval(window, "Window"), interval(domain, "Domain")))
        return Polynomial(series.trimseq(line), domain, window)

    def _with(self, coef: Value) -> Value:
        return Polynomial(coef, self.domain, self.window)

    def _has_intervals_of(self, other: Value) -> bool:
        return bool(np.all(self.domain == other.domain) and np.all(self.window == other.window))

    def _operand(self, other: Value) -> Value:
        if not isinstance(other, Polynomial):
            return other
        if not self._has_intervals_of(other):
            raise TypeError("Domains or windows differ")
        return other.coef

    def _combined(self, function: Function, first: Value, second: Value) -> Value:
        return self._with(function(self._operand(first), self._operand(second)))

    def __call__(self, arg: Value) -> Value:
        if not isinstance(arg, Polynomial):
            return series.polyval(mapped(arg, self.domain, self.window), self.coef)
        offset, scale = self.mapparms()
        inner = offset + scale * arg
        total = self.coef[-1] + inner * 0
        for coefficient in self.coef[-2::-1]:
            total = coefficient + total * inner
        return total

    def __len__(self) -> int:
        return len(self.coef)

    def __iter__(self) -> Iterator[Scalar]:
        yield from self.coef

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, Polynomial):
            return False
        return self._has_intervals_of(other) and np.array_equal(self.coef, other.coef)

    def __neg__(self) -> Value:
        return self._with(-self.coef)

    def __pos__(self) -> Value:
        return self

    def __add__(self, other: Value) -> Value:
        return self._combined(series.polyadd, self, other)

    def __radd__(self, other: Value) -> Value:
        return self._combined(series.polyadd, other, self)

    def __sub__(self, other: Value) -> Value:
        return self._combined(series.polysub, self, other)

    def __rsub__(self, other: Value) -> Value:
        return self._combined(series.polysub, other, self)

    def __mul__(self, other: Value) -> Value:
        return self._combined(series.polymul, self, other)

    def __rmul__(self, other: Value) -> Value:
        return self._combined(series.polymul, other, self)

    def __truediv__(self, other: Value) -> Value:
        if not is_number(other) or isinstance(other, (bool, np.bool_)):
            refuse(f"`/` cannot divide a polynomial by {describe(other)}", "use `//`")
        return self // other

    def __divmod__(self, other: Value) -> Value:
        quotient, rest = series.polydiv(self.coef, self._operand(other))
        return self._with(quotient), self._with(rest)

    def __floordiv__(self, other: Value) -> Value:
        return self.__divmod__(other)[0]

    def __mod__(self, other: Value) -> Value:
        return self.__divmod__(other)[1]

    def __pow__(self, other: Value) -> Value:
        return self._with(series.polypow(self.coef, other, GREATEST_POWER))

    def copy(self) -> Value:
        """A new polynomial with the same coefficients."""
        return self._with(self.coef)

    def degree(self) -> int:
        """One less than the number of coefficients."""
        return len(self) - 1

    def trim(self, tol: Scalar = 0) -> Value:
        """Without the last coefficients that are this small."""
        return self._with(series.polytrim(self.coef, tol))

    def truncate(self, size: int) -> Value:
        """With only so many coefficients."""
        if int(size) != size or size < 1:
            raise ValueError("size must be a positive integer")
        return self._with(self.coef[: int(size)])

    def cutdeg(self, deg: int) -> Value:
        """Without the powers above a degree."""
        return self.truncate(deg + 1)

    def mapparms(self) -> tuple[Scalar, Scalar]:
        """The offset and the scale that take the domain to the window."""
        return mapping(self.domain, self.window)

    def convert(self, domain: Value = None, *, window: Value = None) -> Value:
        """The same function with another domain and window, by default the usual ones."""
        return self(Polynomial.identity(domain, window))

    def deriv(self, m: int = 1) -> Value:
        """The derivative, taken `m` times."""
        return self._with(series.polyder(self.coef, m, self.mapparms()[1]))

    def integ(self, m: int = 1, k: Value = (), lbnd: Value = None) -> Value:
        """The integral, taken `m` times, with the values `k` at the lower bound."""
        offset, scale = self.mapparms()
        return self._with(series.polyint(self.coef, m, k, 0 if lbnd is None else offset + scale * lbnd, 1.0 / scale))

    def roots(self) -> Value:
        """The roots, in order."""
        return mapped(series.polyroots(self.coef), self.window, self.domain)

    def linspace(self, n: int = 100, domain: Value = None) -> tuple[Array, Array]:
        """Evenly spaced points of the domain, and the values there."""
        ends = self.domain if domain is None else domain
        x = np.linspace(ends[0], ends[1], n)
        return x, self(x)
