"""A short, seeded run of the differential tester, and proof that it notices and shrinks a fault."""

import collections
import dataclasses
import subprocess
import sys
from pathlib import Path

import pytest

from support.compare import difference

from .generate import FAMILIES, generate
from .integers import IntegerWatch
from .judge import Judge, first_failure
from .report import report
from .sharing import Census
from .shrink import shrink

SEEDS = range(20)


@pytest.mark.parametrize("family", FAMILIES)
def test_cpython_and_every_way_of_running_agree(family):
    tally = collections.Counter()
    for seed in SEEDS:
        program, all_inputs = generate(family, seed)
        if found := first_failure(program, all_inputs, tally):
            command = f"python tests/differential {seed} --family {family}"
            pytest.fail(f"`{command}` shrinks this:\n{report(program, *found)}", pytrace=False)
    assert tally["returned"] > len(SEEDS), "too few runs reach their end to prove much"
    assert tally["refused"] <= len(SEEDS) / 3, "too many programs are refused"


def test_a_seed_always_gives_the_same_program():
    for family in FAMILIES:
        assert generate(family, 7) == generate(family, 7) != generate(family, 8)


@pytest.mark.parametrize(
    ("statements", "is_excused"),
    [
        ("return a + b", False),
        ("return a * a - a * a", True),
        ("a *= a", True),
        ("return a * a % 1000003, (a * a + b << 9) & 0xFFFFFFFF, a * a % 2**32", False),
        ("return b & 0xFFFFFFFFFFFFFFFF", True),
        ("return a ^ b, [a, b]", False),
        ("c = a % 2**64; return c ^ 1, c + b", False),
        ("c = a % 2**64; return c ^ b", True),
        ("c = b\n  if a: c = a % 2**64", False),
        ("c = b\n  while not a: c = a % 2**64", True),
        ("items = [b]; items.append(a % 2**64)", False),
    ],
)
def test_an_overflow_error_needs_a_reason(statements, is_excused):
    watch = IntegerWatch(None)
    watch.define(f"def kernel(a, b):\n  {statements}")(2**40, -1)
    assert watch.has_overflowed == is_excused


def test_a_copy_in_the_place_of_a_shared_object_is_noticed():
    shared = [1]
    assert difference(Census().describe((shared, [1])), Census().describe((shared, shared)), "result")
    assert difference(Census().describe({1}), Census().describe({1.0}), "result")


def test_a_long_run_sums_up_and_says_where_to_go_on():
    command = [sys.executable, Path(__file__).parent, "3", "7", "--family", "hashes", "numbers"]
    last = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1]
    assert last.startswith("8 programs") and " 0 differences" in last and last.endswith("go on from seed 7")


def test_ints_that_wrap_unasked_are_noticed():
    def is_noticed(program, all_inputs):
        judge = Judge(program)
        judge.optimised = Judge(dataclasses.replace(program, overflow="wrap")).optimised
        return any("a value for a value" in getattr(judge.failure(inputs), "kind", "") for inputs in all_inputs)

    assert any(is_noticed(*generate("integers", seed)) for seed in SEEDS)


def test_a_lost_derivative_is_noticed():
    class Forgetting(Judge):
        def kernel_text(self):
            return super().kernel_text().replace("s * x[0]", "kb.stop_gradient(s * x[0])")

    cases = (generate("derivatives", seed) for seed in SEEDS)
    assert any("against" in getattr(Forgetting(program).failure(inputs[0]), "kind", "") for program, inputs in cases)


class Misreading(Judge):
    """Stands for a compiler that takes every `+=` for `-=`."""

    def kernel_text(self):
        return super().kernel_text().replace("+=", "-=")


def test_a_planted_fault_is_noticed_and_shrunk():
    cases = (
        (program, inputs)
        for program, all_inputs in (generate("streams", seed) for seed in SEEDS)
        for inputs in all_inputs[:2]
    )
    program, inputs = next(case for case in cases if Misreading(case[0]).failure(case[1]))
    small, _ = shrink(
        program, inputs, lambda program, inputs: "against" in getattr(Misreading(program).failure(inputs), "kind", "")
    )
    assert "+=" in small.text and len(small.tidy_text()) < min(300, len(program.tidy_text()))
