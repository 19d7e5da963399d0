"""Source that is too large or too deep is refused, and source within the limits is compiled."""

import numpy as np
import pytest
from refusals import refusal

import kernbox as kb
from support.compare import check_kernel
from support.source import define, returning


def doubling_calls(depth):
    """A few lines that make 2**depth calls."""
    text = "def step0(x):\n    return x * x % 7 + 1\n"
    text += "".join(f"def step{n}(x):\n    return step{n - 1}(step{n - 1}(x) + 1)\n" for n in range(1, depth + 1))
    return define(text, f"step{depth}")


def nested_loops(depth):
    loops = "".join(f"{'    ' * level}for i{level} in range(x):\n" for level in range(1, depth + 1))
    return define(f"def kernel(x):\n    total = 0\n{loops}{'    ' * (depth + 1)}total += 0.5\n    return total\n")


TOO_MUCH = {
    "bytes of source": lambda: define(f"def kernel(x):\n    # {'-' * 2**20}\n    return x\n"),
    "tokens in one statement": lambda: returning(f"({'1, ' * 26_000})[x]", "x"),
    "levels": lambda: returning("x" + " + x" * 2100, "x"),
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_a_limit_is_named(limit):
    error = refusal(TOO_MUCH[limit](), 1)
    assert error.code == "limit" and limit in error.message, str(error)


def test_recursion_that_makes_ever_new_types_is_refused():
    def nest(value, n):
        return 0 if n == 0 else nest((value,), n - 1)

    assert refusal(nest, 1, 5).code == "limit"


def test_large_kernels_within_the_limits_are_compiled():
    check_kernel(returning("x" + " + x" * 900, "x"), 0.1)
    check_kernel(returning("(1 + " * 90 + "x" + ")" * 90, "x"), 0.1)
    check_kernel(returning(f"{tuple(range(0, 6000, 3))}[x]", "x"), 1234)
    check_kernel(nested_loops(18), 1)
    check_kernel(doubling_calls(14), 3)
    branches = "".join(f"    elif x == {n}:\n        a[{n % 5}] += {n}\n" for n in range(300))
    check_kernel(define(f"def kernel(a, x):\n    if x < 0:\n        pass\n{branches}"), np.zeros(5), 299)


def test_a_tuple_that_doubles_on_every_line_is_refused():
    assert refusal(define("def kernel(t):\n" + "    t = (t, t)\n" * 60 + "    return t\n"), 1).code == "limit"


@pytest.mark.parametrize("line", ["x = x + x", "x = f'{x}{x}'"])
def test_text_that_doubles_on_every_line_is_left_to_the_memory_limit(line):
    function = define("def kernel():\n    x = 'ab'\n" + f"    {line}\n" * 40 + "    return len(x)\n")
    with pytest.raises(kb.MemoryLimitExceeded, match="memory limit of 1048576 bytes"):
        kb.njit(memory="1MiB")(function)()
