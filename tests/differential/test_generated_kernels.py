"""A short, seeded run of the differential tester, and proof that it notices and shrinks a fault."""

import collections

import pytest

from .generate import FAMILIES, generate
from .judge import Judge, first_failure
from .report import report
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


def test_a_seed_always_gives_the_same_program():
    for family in FAMILIES:
        assert generate(family, 7) == generate(family, 7) != generate(family, 8)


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
    assert "+=" in small.text() and len(small.text()) < min(300, len(program.text()))
