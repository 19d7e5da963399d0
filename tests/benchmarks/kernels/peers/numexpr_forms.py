"""The kernels that are elementwise expressions, for numexpr, which reads the names from the calling frame."""

import numpy as np
from numexpr import evaluate


def planck(kelvin, metres):
    return evaluate("1.191e-16 / metres**5 / expm1(0.014388 / (metres * kelvin))")


def srgb(v):
    # A literal would make the expression float64.
    constants = dict(zip("abcde", np.float32([0.0031308, 12.92, 1.055, 1 / 2.4, 0.055])))
    return evaluate("where(v <= a, b * v, c * v**d - e)", {"v": v, **constants})


def dew_point(celsius, humidity):
    gamma = evaluate("log(humidity / 100.0) + 17.62 * celsius / (243.12 + celsius)")
    return evaluate("243.12 * gamma / (17.62 - gamma)", out=gamma)


def gelu(x):
    constants = dict(zip("abcd", np.float32([0.5, 1, 0.7978845608, 0.044715])))
    return evaluate("a * x * (b + tanh(c * (x + d * x**3)))", {"x": x, **constants})


def instalment(principal, rate, months):
    return evaluate("where(rate == 0, principal / months, principal * (rate / 12) / (1 - (1 + rate / 12) ** -months))")


def pipe_friction(reynolds, roughness):
    x = np.full_like(reynolds, 7.0)
    for _ in range(6):
        evaluate("-2 * log10(roughness / 3.7 + 2.51 * x / reynolds)", out=x)
    return evaluate("where(reynolds < 2300, 64 / reynolds, 1 / x**2)")


def wind_direction(east, north):
    return evaluate(f"(270.0 - arctan2(north, east) * {180 / np.pi}) % 360.0")


def vegetation(red, infrared):
    index = evaluate("(infrared - red) / (infrared + red + 1e-9)")
    return evaluate("where(index > 0.2, index, 0.0)", out=index)
