"""Writes the first inputs of the fuzzers in `fuzz/`, whose `heading.rs` explains the comment that starts each."""

import random
import sys
from pathlib import Path

from differential.generate import FAMILIES, generate

from . import texts

EXAMPLES = Path(__file__).parents[2] / "playground/src/examples"
PROGRAMS_PER_FAMILY = 4
LIBRARY_CALLS = 300
TYPES = {"a": "float64/1C", "m": "int32/2C", "n": "int", "x": "float"}


def spelled(ty):
    return f"{ty.dtype}/{ty.rank}C" if ty.rank else ty.constructor if ty.python else ty.dtype


def seeds(choices):
    """Each is the words of a heading, and a text."""
    for text in [*texts.KERNELS, *(texts.calls(choices)[0] for _ in range(LIBRARY_CALLS))]:
        yield TYPES.values(), text
    for text, names in texts.kernels_of_tests():
        yield [TYPES[texts.guess_argument(choices, name, text)] for name in names], text
    for path in sorted(EXAMPLES.glob("*.py")):
        for first in TYPES.values():
            yield [first, "int"], path.read_text("utf-8")
    for family in FAMILIES:
        for seed in range(PROGRAMS_PER_FAMILY):
            program, _ = generate(family, seed)
            yield [program.decorator, family, *(spelled(ty) for _, ty in program.parameters)], program.text


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    choices = random.Random(0)
    for number, (words, text) in enumerate(seeds(choices)):
        heading = " ".join(["#", *words, *choices.choice(([], [], ["resident"], ["resident", "stages"]))])
        (folder / f"seed-{number}").write_text(f"{heading}\n{text}", "utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
