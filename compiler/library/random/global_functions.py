"""The functions of `numpy.random`, which are the methods of one global `RandomState`."""

from ..primitives import Value, implements
from .legacy import global_state


@implements("numpy.random.beta")
@property
def beta() -> Value:
    """Draws from the beta distribution."""
    return global_state().beta


@implements("numpy.random.binomial")
@property
def binomial() -> Value:
    """Draws from the binomial distribution."""
    return global_state().binomial


@implements("numpy.random.chisquare")
@property
def chisquare() -> Value:
    """Draws from the chi-square distribution."""
    return global_state().chisquare


@implements("numpy.random.choice")
@property
def choice() -> Value:
    """Draws elements of an array, or integers below a number."""
    return global_state().choice


@implements("numpy.random.dirichlet")
@property
def dirichlet() -> Value:
    """Draws from the Dirichlet distribution."""
    return global_state().dirichlet


@implements("numpy.random.exponential")
@property
def exponential() -> Value:
    """Draws from the exponential distribution."""
    return global_state().exponential


@implements("numpy.random.f")
@property
def f() -> Value:
    """Draws from the F distribution."""
    return global_state().f


@implements("numpy.random.gamma")
@property
def gamma() -> Value:
    """Draws from the gamma distribution."""
    return global_state().gamma


@implements("numpy.random.geometric")
@property
def geometric() -> Value:
    """Draws from the geometric distribution."""
    return global_state().geometric


@implements("numpy.random.gumbel")
@property
def gumbel() -> Value:
    """Draws from the Gumbel distribution."""
    return global_state().gumbel


@implements("numpy.random.hypergeometric")
@property
def hypergeometric() -> Value:
    """Draws from the hypergeometric distribution."""
    return global_state().hypergeometric


@implements("numpy.random.laplace")
@property
def laplace() -> Value:
    """Draws from the Laplace distribution."""
    return global_state().laplace


@implements("numpy.random.logistic")
@property
def logistic() -> Value:
    """Draws from the logistic distribution."""
    return global_state().logistic


@implements("numpy.random.lognormal")
@property
def lognormal() -> Value:
    """Draws from the log-normal distribution."""
    return global_state().lognormal


@implements("numpy.random.logseries")
@property
def logseries() -> Value:
    """Draws from the logarithmic series distribution."""
    return global_state().logseries


@implements("numpy.random.multinomial")
@property
def multinomial() -> Value:
    """Draws from the multinomial distribution."""
    return global_state().multinomial


@implements("numpy.random.multivariate_normal")
@property
def multivariate_normal() -> Value:
    """Draws from the multivariate normal distribution."""
    return global_state().multivariate_normal


@implements("numpy.random.negative_binomial")
@property
def negative_binomial() -> Value:
    """Draws from the negative binomial distribution."""
    return global_state().negative_binomial


@implements("numpy.random.noncentral_chisquare")
@property
def noncentral_chisquare() -> Value:
    """Draws from the noncentral chi-square distribution."""
    return global_state().noncentral_chisquare


@implements("numpy.random.noncentral_f")
@property
def noncentral_f() -> Value:
    """Draws from the noncentral F distribution."""
    return global_state().noncentral_f


@implements("numpy.random.normal")
@property
def normal() -> Value:
    """Draws from the normal distribution."""
    return global_state().normal


@implements("numpy.random.pareto")
@property
def pareto() -> Value:
    """Draws from the Pareto II distribution."""
    return global_state().pareto


@implements("numpy.random.permutation")
@property
def permutation() -> Value:
    """A copy in a random order, or the integers below a number."""
    return global_state().permutation


@implements("numpy.random.poisson")
@property
def poisson() -> Value:
    """Draws from the Poisson distribution."""
    return global_state().poisson


@implements("numpy.random.power")
@property
def power() -> Value:
    """Draws from the power distribution."""
    return global_state().power


@implements("numpy.random.rand")
@property
def rand() -> Value:
    """Draws from 0 up to 1, with the shape as arguments."""
    return global_state().rand


@implements("numpy.random.randint")
@property
def randint() -> Value:
    """Draws integers from `low` up to, but not including, `high`."""
    return global_state().randint


@implements("numpy.random.randn")
@property
def randn() -> Value:
    """Draws from the standard normal distribution, with the shape as arguments."""
    return global_state().randn


@implements("numpy.random.random", "numpy.random.random_sample", "numpy.random.ranf", "numpy.random.sample")
@property
def random() -> Value:
    """Draws from 0 up to 1."""
    return global_state().random


@implements("numpy.random.rayleigh")
@property
def rayleigh() -> Value:
    """Draws from the Rayleigh distribution."""
    return global_state().rayleigh


@implements("numpy.random.seed")
@property
def seed() -> Value:
    """Restarts the global stream."""
    return global_state().seed


@implements("numpy.random.shuffle")
@property
def shuffle() -> Value:
    """Puts the items in a random order, in place."""
    return global_state().shuffle


@implements("numpy.random.standard_cauchy")
@property
def standard_cauchy() -> Value:
    """Draws from the standard Cauchy distribution."""
    return global_state().standard_cauchy


@implements("numpy.random.standard_exponential")
@property
def standard_exponential() -> Value:
    """Draws from the standard exponential distribution."""
    return global_state().standard_exponential


@implements("numpy.random.standard_gamma")
@property
def standard_gamma() -> Value:
    """Draws from the gamma distribution with a scale of one."""
    return global_state().standard_gamma


@implements("numpy.random.standard_normal")
@property
def standard_normal() -> Value:
    """Draws from the standard normal distribution."""
    return global_state().standard_normal


@implements("numpy.random.standard_t")
@property
def standard_t() -> Value:
    """Draws from Student's t distribution."""
    return global_state().standard_t


@implements("numpy.random.triangular")
@property
def triangular() -> Value:
    """Draws from the triangular distribution."""
    return global_state().triangular


@implements("numpy.random.uniform")
@property
def uniform() -> Value:
    """Draws from `low` up to `high`."""
    return global_state().uniform


@implements("numpy.random.vonmises")
@property
def vonmises() -> Value:
    """Draws from the von Mises distribution."""
    return global_state().vonmises


@implements("numpy.random.wald")
@property
def wald() -> Value:
    """Draws from the Wald distribution."""
    return global_state().wald


@implements("numpy.random.weibull")
@property
def weibull() -> Value:
    """Draws from the Weibull distribution."""
    return global_state().weibull


@implements("numpy.random.zipf")
@property
def zipf() -> Value:
    """Draws from the Zipf distribution."""
    return global_state().zipf
