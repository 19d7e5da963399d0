"""What reverse mode keeps, and what it computes again."""

import math

import kernbox as kb


def product(x, y):
    return kb.grad(lambda a, b: a * math.sin(b), (0, 1))(x, y)
    # given (float, float)
    # >>> ir: call


def recurrence(x, steps):
    def orbit(v):
        for _ in range(steps):
            v = v * v
        return v

    return kb.grad(orbit)(x)
    # given (float, int) without vectorise
    # >>> ir after differentiate: multiply


def of_text(x):
    return kb.grad(lambda v: float(str(v)))(x)
    # given (float)
    # >>> error
