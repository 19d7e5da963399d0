"""A few seeds of each target, and inputs that Hypothesis makes from nothing."""

import collections

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kernbox as kb

from . import texts
from .mutations import EXPRESSIONS, ODD_CHARACTERS, ODD_LITERALS, WORDS, WRAPPERS
from .outcomes import Finding, check_refusal
from .supervisor import results

# The seeds to run, and words for outcomes that must each occur: damage that is always refused at once tests little.
RUNS = {
    "mutated": (300, ("refused", "returned", "raised")),
    "nested": (130, ("refused", "returned")),
    "generated": (30, ("refused", "returned")),
    "bytecode": (400, ("refused", "rebuilt")),
    "signatures": (200, ("refused", "compiled")),
    "pickles": (100, ("not loaded", "returned")),
    "cache": (20, ("compiled again",)),
}

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")
seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)


@pytest.mark.parametrize("target", RUNS)
def test_seeds(target):
    count, expected = RUNS[target]
    outcomes = collections.Counter()
    for seed, outcome, finding in results(target, 0, count):
        assert not finding, f"python tests/fuzzing {seed} --target {target}\n{finding}"
        outcomes[outcome] += 1
    assert outcomes.total() == count
    assert all(any(word in outcome for outcome in outcomes) for word in expected), outcomes


@pytest.mark.parametrize("message", ["internal error: a pass", "the compiler failed: it panicked", "line\n" * 12])
def test_a_bad_refusal_is_a_finding(message):
    with pytest.raises(Finding):
        check_refusal(kb.CompileError(message, "a hint"))


@seeded
@given(st.binary() | st.text(st.characters(exclude_categories=())) | st.text(ODD_CHARACTERS + "x=1 \n'#\\"))
def test_any_bytes_or_characters(text):
    assert texts.in_sandbox(text) in ("refused", "absent")


@seeded
@given(st.lists(st.sampled_from([*WORDS, *ODD_LITERALS, *EXPRESSIONS]), max_size=6))
def test_any_tokens(tokens):
    texts.run((f"def kernel(a, m, n, x):\n    {' '.join(tokens)}\n", texts.ARGUMENTS))


def wrapped(inner):
    return st.builds(lambda wrapper, text: wrapper.replace("Q", f"({text})"), st.sampled_from(WRAPPERS), inner)


@seeded
@given(st.sampled_from(EXPRESSIONS).flatmap(lambda text: wrapped(st.just(text) | wrapped(st.just(text)))))
def test_any_expression(expression):
    texts.run((f"def kernel(a, m, n, x):\n    return {expression}\n", texts.ARGUMENTS))
