"""Turns a seed into a program and the inputs to try it on."""

import random

from .families import FAMILIES
from .inputs import Inputs

INPUTS_PER_PROGRAM = 8


def generate(family, seed):
    choices = random.Random(f"{family} {seed}")
    program = FAMILIES[family](choices)
    same_sizes = family in ("arrays", "ufunc", "gufunc")
    return program, [Inputs.draw(choices, same_sizes) for _ in range(INPUTS_PER_PROGRAM)]
