"""Code that compiles but probably does not do what its author meant."""

import kernbox as kb


def narrow_total(a):
    total = 0
    for value in a:
        total += value
    return total
    # given (uint8[::1])
    # >>> warnings
    # narrow-accumulator: this total is uint8, as in NumPy, so it wraps around when it passes that type's limit
    # at `total += value`
    # hint: start it as `np.int64(0)`, or add `int(value)`
    # given (int64[::1])
    # >>> warnings
    # nothing


@kb.njit(parallel=True)
def running(x):
    for i in kb.prange(1, len(x)):
        x[i] += x[i - 1]
    # given (float64[::1])
    # >>> warnings
    # serial-prange: this loop runs on one thread, since `x[i - 1]` in one iteration may be the same element as `x[i]` in another
    # at `kb.prange(1, len(x))`
    # hint: write `range`; or, if iterations never touch each other's elements, `prange(n, independent=True)`
