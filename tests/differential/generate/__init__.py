"""Turns a seed into a program and the inputs to try it on."""

import dataclasses
import random

from .families import FAMILIES
from .inputs import Inputs

INPUTS_PER_PROGRAM = 8
# Past what a narrow lane can count, and now and then past the stretch between two polls for signals.
LONG_SIZES = (300,) * 80 + (4500,) * 4 + (70_000,)
# Enough work to be worth sharing among threads.
THREADED_SIZE = 20_000


def generate(family, seed):
    choices = random.Random(f"{family} {seed}")
    program = FAMILIES[family](choices)
    same_sizes = family in ("arrays", "rows", "ufunc", "gufunc", "array_errors")
    layout_seed = choices.randrange(10**6)
    all_inputs = [Inputs.draw(choices, layout_seed, same_sizes) for _ in range(INPUTS_PER_PROGRAM)]
    if family in ("streams", "idioms"):
        all_inputs[-1] = dataclasses.replace(all_inputs[-1], n=choices.choice(LONG_SIZES))
    if family in ("scalar_errors", "array_errors"):
        all_inputs[2:] = [dataclasses.replace(inputs, special=True) for inputs in all_inputs[2:]]
    if family in ("integers", "wrapping", "catching"):
        all_inputs = [dataclasses.replace(inputs, slack=inputs.slack + 2) for inputs in all_inputs]
    if family == "totals":
        all_inputs[4:] = [dataclasses.replace(inputs, n=THREADED_SIZE, slack=24) for inputs in all_inputs[4:6]]
    if family == "parallel":
        all_inputs = [*all_inputs[:2], dataclasses.replace(all_inputs[2], n=THREADED_SIZE, slack=24, stray_index=False)]
    return program, all_inputs
