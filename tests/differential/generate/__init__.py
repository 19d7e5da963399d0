"""Turns a seed into a program and the inputs to try it on."""

import random
from dataclasses import replace

from .families import FAMILIES
from .inputs import Inputs
from .routines import LENGTHS

INPUTS_PER_PROGRAM = 5
# Past what a narrow lane can count, and now and then past the stretch between two polls for signals.
LONG_SIZES = (300,) * 160 + (4500,) * 6 + (70_000,)
# Enough work to be worth sharing among threads.
THREADED_SIZE = 20_000
# CPython takes longer over a large input than the compiler over the program, so only this share of programs get one.
LARGE_SHARE = 0.25
QUADRATIC = ("grids", "gufunc", "nests", "rows", "loops", "scratch", "functions", "containers")


def generate(family, seed):
    choices = random.Random(f"{family} {seed}")
    program = FAMILIES[family](choices)
    same_sizes = family in ("arrays", "rows", "ufunc", "gufunc", "array_errors", "forms", "routines")
    layout_seed = choices.randrange(10**6)
    all_inputs = [Inputs.draw(choices, layout_seed, same_sizes) for _ in range(INPUTS_PER_PROGRAM)]
    has_large = choices.random() < LARGE_SHARE
    if family in QUADRATIC:
        small = [replace(inputs, n=inputs.n % 20, m=min(inputs.m, inputs.n % 20)) for inputs in all_inputs]
        all_inputs = [*small[:-1], all_inputs[-1] if has_large else small[-1]]
    if family in ("streams", "idioms", "reductions"):
        all_inputs[-1] = replace(all_inputs[-1], n=choices.choice(LONG_SIZES))
    if family == "strips":
        all_inputs = [replace(inputs, n=choices.choice((31, 32, 40, 70, 257, 600))) for inputs in all_inputs]
    if family == "short_axes":
        all_inputs = [replace(inputs, n=inputs.n % 4 + 2, slack=inputs.slack % 2) for inputs in all_inputs[:2]]
    if family in ("scalar_errors", "array_errors"):
        all_inputs[1:] = [replace(inputs, special=True) for inputs in all_inputs[1:]]
    if family in ("integers", "wrapping", "catching"):
        all_inputs = [replace(inputs, slack=inputs.slack + 2) for inputs in all_inputs]
    if family in ("numbers", "aliases", "generators", "resuming"):
        all_inputs = [replace(inputs, n=inputs.n % 12, slack=8) for inputs in all_inputs]
    if family == "forms":
        all_inputs = [replace(inputs, n=inputs.n % 7 + 4) for inputs in all_inputs]
    if family == "routines":
        all_inputs = [replace(inputs, n=choices.choice(LENGTHS), m=choices.choice((1, 3, 7))) for inputs in all_inputs]
    if (has_large or family == "histograms") and "prange" in program.text:
        all_inputs[-1] = replace(all_inputs[-1], n=THREADED_SIZE, slack=24, stray_index=False)
    return program, all_inputs
