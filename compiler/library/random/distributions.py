"""The distributions that `Generator` and `RandomState` spell alike."""

import numpy as np

from ..arrays.axes import as_integers
from ..containers.arguments import lone
from ..core.float_errors import quietly
from ..primitives import Array, DType, Value, is_number, is_portable, kind, new_array, refuse
from .portable.vectors import fill_with_vectors
from .source import Source, all_positive, exponential, has_spread, is_finite, is_positive, is_zero_or_positive


def sizes(size: Value) -> Value:
    return () if size is None else as_integers(size)


def as_vector(value: Value) -> Array:
    vector = np.asarray(value)
    if vector.ndim != 1:
        refuse("this parameter of the distribution must have one dimension", "draw for one row at a time")
    return vector


class Distributions(Source):
    def _vectors(self: Value, shape: Value, dtype: DType, scratch: int, method: str, *arguments: Value) -> Array:
        if not is_portable():
            return self._ask_for_array(shape, dtype, scratch, method, *arguments)
        out = new_array(shape, dtype, True)
        quietly(fill_with_vectors, self, method, out, *arguments)
        return out

    def uniform(self: Value, low: Value = 0.0, high: Value = 1.0, size: Value = None) -> Value:
        """Draws from `low` up to `high`."""
        is_usual = lambda low, high: is_positive(float(high) - float(low))
        draw = lambda low, high: float(low) + (float(high) - float(low)) * self._unit()
        return self._sample("uniform", 0.0, size, (low, high), is_usual, draw)

    def normal(self: Value, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the normal distribution."""
        draw = lambda loc, scale: float(loc) + float(scale) * self._normal()
        return self._sample("normal", 0.0, size, (loc, scale), has_spread, draw)

    def exponential(self: Value, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the exponential distribution."""
        draw = lambda scale: float(scale) * self._exponential()
        return self._sample("exponential", 0.0, size, (scale,), is_zero_or_positive, draw)

    def beta(self: Value, a: Value, b: Value, size: Value = None) -> Value:
        """Draws from the beta distribution."""
        shortcut = lambda a, b: a > 1 and b > 1, self._beta
        return self._sample("beta", 0.0, size, (a, b), all_positive, shortcut=shortcut)

    def binomial(self: Value, n: Value, p: Value, size: Value = None) -> Value:
        """Draws from the binomial distribution."""
        is_usual = lambda n, p: kind(n) != "f" and is_zero_or_positive(n) and 0 <= p <= 1
        # With more trials, rounding in the first term of the distribution would begin to show.
        is_short = lambda n, p: n <= 1000 and min(float(p), 1.0 - float(p)) * float(n) <= 30
        shortcut = lambda n, p: all_positive(n, p) and is_short(n, p), self._binomial
        return self._sample("binomial", 0, size, (n, p), is_usual, shortcut=shortcut)

    def chisquare(self: Value, df: Value, size: Value = None) -> Value:
        """Draws from the chi-square distribution."""
        shortcut = lambda df: df > 2, lambda df: 2.0 * self._gamma(df / 2.0)
        return self._sample("chisquare", 0.0, size, (df,), all_positive, shortcut=shortcut)

    def f(self: Value, dfnum: Value, dfden: Value, size: Value = None) -> Value:
        """Draws from the F distribution."""
        return self._sample("f", 0.0, size, (dfnum, dfden), all_positive)

    def gamma(self: Value, shape: Value, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the gamma distribution."""
        shortcut = lambda shape, _: shape > 1, lambda shape, scale: scale * self._gamma(shape)
        return self._sample("gamma", 0.0, size, (shape, scale), all_positive, shortcut=shortcut)

    def geometric(self: Value, p: Value, size: Value = None) -> Value:
        """Draws from the geometric distribution."""
        return self._sample("geometric", 0, size, (p,), lambda p: is_positive(p) and p <= 1)

    def gumbel(self: Value, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the Gumbel distribution."""
        return self._sample("gumbel", 0.0, size, (loc, scale), has_spread)

    def hypergeometric(self: Value, ngood: Value, nbad: Value, nsample: Value, size: Value = None) -> Value:
        """Draws from the hypergeometric distribution."""
        are_counts = lambda *counts: all(kind(each) != "f" and 0 <= each < 10**9 for each in counts)
        is_usual = lambda good, bad, sample: are_counts(good, bad, sample) and int(sample) <= int(good) + int(bad)
        return self._sample("hypergeometric", 0, size, (ngood, nbad, nsample), is_usual)

    def laplace(self: Value, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the Laplace distribution."""
        return self._sample("laplace", 0.0, size, (loc, scale), has_spread)

    def logistic(self: Value, loc: Value = 0.0, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the logistic distribution."""
        return self._sample("logistic", 0.0, size, (loc, scale), has_spread)

    def lognormal(self: Value, mean: Value = 0.0, sigma: Value = 1.0, size: Value = None) -> Value:
        """Draws from the log-normal distribution."""
        draw = lambda mean, sigma: exponential(float(mean) + float(sigma) * self._normal())
        return self._sample("lognormal", 0.0, size, (mean, sigma), has_spread, draw)

    def logseries(self: Value, p: Value, size: Value = None) -> Value:
        """Draws from the logarithmic series distribution."""
        return self._sample("logseries", 0, size, (p,), lambda p: is_positive(p) and p < 1)

    def negative_binomial(self: Value, n: Value, p: Value, size: Value = None) -> Value:
        """Draws from the negative binomial distribution."""
        return self._sample("negative_binomial", 0, size, (n, p), lambda n, p: 0 < n < 1e6 and 1e-6 < p < 1)

    def noncentral_chisquare(self: Value, df: Value, nonc: Value, size: Value = None) -> Value:
        """Draws from the noncentral chi-square distribution."""
        return self._sample("noncentral_chisquare", 0.0, size, (df, nonc), all_positive)

    def noncentral_f(self: Value, dfnum: Value, dfden: Value, nonc: Value, size: Value = None) -> Value:
        """Draws from the noncentral F distribution."""
        return self._sample("noncentral_f", 0.0, size, (dfnum, dfden, nonc), all_positive)

    def pareto(self: Value, a: Value, size: Value = None) -> Value:
        """Draws from the Pareto II distribution."""
        return self._sample("pareto", 0.0, size, (a,), all_positive)

    def poisson(self: Value, lam: Value = 1.0, size: Value = None) -> Value:
        """Draws from the Poisson distribution."""
        shortcut = lambda lam: 0 < lam < 10, self._poisson
        return self._sample("poisson", 0, size, (lam,), is_zero_or_positive, shortcut=shortcut)

    def power(self: Value, a: Value, size: Value = None) -> Value:
        """Draws from the power distribution."""
        return self._sample("power", 0.0, size, (a,), all_positive)

    def rayleigh(self: Value, scale: Value = 1.0, size: Value = None) -> Value:
        """Draws from the Rayleigh distribution."""
        return self._sample("rayleigh", 0.0, size, (scale,), all_positive)

    def standard_cauchy(self: Value, size: Value = None) -> Value:
        """Draws from the standard Cauchy distribution."""
        return self._sample("standard_cauchy", 0.0, size, (), all_positive)

    def standard_t(self: Value, df: Value, size: Value = None) -> Value:
        """Draws from Student's t distribution."""
        return self._sample("standard_t", 0.0, size, (df,), all_positive)

    def triangular(self: Value, left: Value, mode: Value, right: Value, size: Value = None) -> Value:
        """Draws from the triangular distribution."""
        is_usual = lambda left, mode, right: (
            float(left) <= float(mode) <= float(right) and is_positive(float(right) - float(left))
        )
        return self._sample("triangular", 0.0, size, (left, mode, right), is_usual)

    def vonmises(self: Value, mu: Value, kappa: Value, size: Value = None) -> Value:
        """Draws from the von Mises distribution."""
        return self._sample("vonmises", 0.0, size, (mu, kappa), lambda mu, kappa: is_finite(mu) & is_positive(kappa))

    def wald(self: Value, mean: Value, scale: Value, size: Value = None) -> Value:
        """Draws from the Wald distribution."""
        return self._sample("wald", 0.0, size, (mean, scale), all_positive)

    def weibull(self: Value, a: Value, size: Value = None) -> Value:
        """Draws from the Weibull distribution."""
        return self._sample("weibull", 0.0, size, (a,), all_positive)

    def zipf(self: Value, a: Value, size: Value = None) -> Value:
        """Draws from the Zipf distribution."""
        return self._sample("zipf", 0, size, (a,), lambda a: 1.01 < a < 1000)

    def dirichlet(self: Value, alpha: Value, size: Value = None) -> Array:
        """Draws from the Dirichlet distribution."""
        vector = as_vector(alpha)
        return self._vectors(sizes(size) + vector.shape, np.float64, 0, "dirichlet", vector, size)

    def multinomial(self: Value, n: int, pvals: Value, size: Value = None) -> Array:
        """Draws from the multinomial distribution."""
        n = lone(n)
        if not is_number(n):
            refuse("the number of trials must be a single integer", "draw for one number at a time")
        vector = as_vector(pvals)
        return self._vectors(sizes(size) + vector.shape, np.int64, 0, "multinomial", n, vector, size)

    def multivariate_normal(self: Value, mean: Value, cov: Value, size: Value = None) -> Array:
        """Draws from the multivariate normal distribution."""
        vector, matrix = as_vector(mean), np.asarray(cov)
        shape, scratch = sizes(size) + vector.shape, 64 * matrix.size
        return self._vectors(shape, np.float64, scratch, "multivariate_normal", vector, matrix, size)
