"""What reverse mode keeps, and what it computes again."""

import math

import kernbox as kb


def product(x, y):
    return kb.grad(lambda a, b: a * math.sin(b), (0, 1))(x, y)
    # given (float, float)
    # >>> ir: call
    # call sin
    # call cos
    # function sin
    #   if
    #     call _huge
    # function cos
    #   if
    #     call _huge


def recurrence(x, steps):
    def orbit(v):
        for _ in range(steps):
            v = v * v
        return v

    return kb.grad(orbit)(x)
    # given (float, int) without vectorise
    # >>> ir after differentiate: multiply
    # multiply (2 times)
    # loop
    #   multiply (2 times)
    # loop
    #   multiply (2 times)


def of_text(x):
    return kb.grad(lambda v: float(str(v)))(x)
    # given (float)
    # >>> error
    # derivative: the result depends on `str(v)`, for which there is no derivative
    # at `kb.grad(lambda v: float(str(v)))(x)`
    # at `str(v)`
    # hint: write it in another way, or pass its arguments through `kb.stop_gradient` to take them as constants
