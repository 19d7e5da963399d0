"""What `explain()` says of a loop agrees with the module, and gives the loop's own reason."""

import random
import re

import pytest

import kernbox as kb
from support.source import doing

# Instructions that work on whole vectors, unlike those that only load them, build them or take them apart.
VECTOR_WORK = re.compile(r"\b[if]\d+x\d+\.(?!splat|extract_lane|replace_lane|shuffle)\w+")
EACH = "for i in range(x.size):"
DRAWS = "it draws random numbers"
CHANGES = "changes a list, dict or set"


def compiled(statements):
    """The remarks by the text of their lines, and the module."""
    function = doing(statements, "x", random=random)
    kernel = kb.njit(function)
    kernel.explain("float64[::1]")
    blocks = re.findall(r"^\S.*?:\d+: (.*)\n((?:    .*\n?)+)", kernel.explain(), re.MULTILINE)
    return {line: " ".join(remarks.split()) for line, remarks in blocks}, kernel.inspect_wat()


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ("pass", "x[i] = np.random.random()", DRAWS),
        ("pass", "x[i] = random.random()", DRAWS),
        ("rng = np.random.default_rng(1)", "x[i] = rng.random()", DRAWS),
        ("items = [0]", "items.append(len(items))", f"`items.append(len(items))` {CHANGES}"),
        ("items = [0.0]", "x[i] = items.pop()", f"`items.pop()` {CHANGES}"),
        ("pass", "print(i)", "it prints"),
        ("pass", "x[i] = x[i // 2] + 1", "may be the same element as `x[i]`"),
        ("t = 0.0", "t = x[i] = t / 2 + x[i]", "needs `t` from the one before"),
        ("t = 0.0", "t = x[i] = t + x[i]", "`t`"),
    ],
)
def test_a_scalar_loop_gives_its_reason_and_does_no_work_on_vectors(before, body, reason):
    remarks, wat = compiled(f"{before} ;; {EACH} ;;     {body}")
    assert reason in remarks[EACH] and "not vectorised: " in remarks[EACH]
    assert not VECTOR_WORK.search(wat)


@pytest.mark.parametrize(
    "statements",
    [
        f"{EACH} ;;     x[i] = x[i] * 3",
        f"n = 0 ;; {EACH} ;;     n += x[i] > 0 ;; return n",
        f"{EACH} ;;     if x[i] < 0: return i ;; return -1",
        f"best = x[0] ;; {EACH} ;;     if x[i] > best: best = x[i] ;; return best",
        "for i in range(x.size // 2): ;;     x[2 * i] = 0.0",
        f"out = [] ;; {EACH} ;;     out.append(x[i] / 3) ;; return out",
        "return np.cumsum(x)",
        "return np.cumsum(np.sqrt(x))",
    ],
)
def test_a_loop_is_called_vectorised_only_if_it_works_on_vectors(statements):
    remarks, wat = compiled(statements)
    [remark] = remarks.values()
    assert bool(re.search(r"(?<!not )vectorised, \d+", remark)) == bool(VECTOR_WORK.search(wat)), remark
    assert "same element" not in remark


def test_the_loops_of_a_call_are_told_from_the_loop_that_it_stands_in():
    heading = "for v in np.sort(x * 2):"
    remarks, _ = compiled(f"t = 0.0 ;; {heading} ;;     t = t / 2 + v ;; return t")
    assert remarks[heading].startswith("not vectorised: each iteration needs `t`")
    assert all(said.endswith("`: ") for said in re.findall(r"(.{3})vectorised, ", remarks[heading]))


def test_a_long_loop_whose_rows_are_joined_is_not_called_short():
    nest = "for i in range(900): ;;     for j in range(700): ;;         t += grid[i, j]"
    remarks, _ = compiled(f"grid = np.full((900, 700), x[0]) ;; grid[1, 2] = t = 0.0 ;; {nest} ;; return t")
    assert "run through all of its rows" in remarks["for i in range(900):"]


def test_a_search_of_the_librarys_is_no_loop_of_the_users():
    remarks, _ = compiled("counts = {0: 1} ;; while counts[0] < x.size: ;;     counts[0] += 1 ;; return counts")
    assert list(remarks) == ["while counts[0] < x.size:"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x[i] = np.random.random() + random.random()", DRAWS),
        ("x[i] = rng.normal()", DRAWS),
        ("x[i] = rng.binomial(90, 0.5) + rng.integers(9)", "not vectorised: "),
        ("print(i, [x[i]], x, 'a')", "not vectorised: "),
        ("table[i] = x[i]", "not vectorised: "),
    ],
)
def test_what_a_portable_module_does_in_place_of_its_host_gets_no_remark(body, reason):
    start = "rng, table = np.random.default_rng(1), {}; np.random.seed(1); random.seed(1)"
    source = f"import random, numpy as np\ndef f(x):\n    {start}\n    {EACH}\n        {body}\n    return table\n"
    [(place, remark)] = kb.Sandbox().compile(source, portable=True).f.prepare_for("float64[::1]").remarks
    assert place[2] == 4 and reason in remark and "same element" not in remark
