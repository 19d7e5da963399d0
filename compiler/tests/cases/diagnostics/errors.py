"""A refusal has a code, a cause, the calls that led to it and a way out."""

import numpy as np


def middle(a):
    return a[len(a) / 2]
    # given (float64[::1])
    # >>> error
    # index-type: an array's index must be an integer, not float
    # at `a[len(a) / 2]`
    # hint: if `/` made it a float, divide with `//`; or convert it with `int(x)`


def through_a_call(a):
    return 1 + middle(a)
    # given (float64[::1])
    # >>> error
    # index-type: an array's index must be an integer, not float
    # at `middle(a)`
    # at `a[len(a) / 2]`
    # hint: if `/` made it a float, divide with `//`; or convert it with `int(x)`


def misspelt(a):
    return np.cumsun(a)
    # given (float64[::1])
    # >>> error
    # unsupported: `np.cumsun` is not supported in a kernel
    # at `np.cumsun`
    # hint: the nearest supported name is `np.cumsum`; otherwise compute it outside the kernel


def too_many_indices(a):
    return a[0, 1]
    # given (float64[::1])
    # >>> error
    # index-count: too many indices: the array is 1-dimensional, but 2 were given
    # at `a[0, 1]`
    # hint: give at most one index for each dimension, and one `...`
