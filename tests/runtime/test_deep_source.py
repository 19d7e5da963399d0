"""Source as deep as the limits allow compiles within the compiler's stack, and deeper source is refused."""

import numpy as np
import pytest

import kernbox as kb

DEPTH = 1980
CHAIN = ["t = t * x + 1"] * 30_000
DEEP = {
    "operators": (["return " + " + ".join(["a[0]"] * DEPTH)], DEPTH),
    "elif": (["if a[0] == 0: return 0", *(f"elif a[0] == {-j}: return {j}" for j in range(DEPTH)), "return 7"], 7),
    "conditional": (["return (", *(f"{j} if a[0] == {-j} else" for j in range(DEPTH)), "7)"], 7),
    "comparisons": (["x = a[0]", "return " + " <= ".join(["x", "a[1]"] * (DEPTH // 2))], True),
    "chain": (["t = x = a[0]", *CHAIN, "return t"], len(CHAIN) + 1),
    "chain in a loop": (["t = 0.0", "for x in a:", *(f" {line}" for line in CHAIN), "return t"], 2 * len(CHAIN)),
}


def compiled(text):
    return kb.Sandbox(compile_timeout=300).compile(text).kernel


@pytest.mark.parametrize("shape", DEEP)
def test_deep_source_compiles(shape):
    lines, expected = DEEP[shape]
    assert compiled("def kernel(a):\n " + "\n ".join(lines))(np.ones(2)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"def f{j}(a): return f{j + 1}(a){' + 1' * DEPTH}\n" for j in range(40))
        + "def kernel(a): return f0(a)",
        "def kernel(a):\n" + " a = (a,)\n" * 1100,
        "def kernel(a):\n try: pass\n" + " except KeyError: pass\n" * 40_000,
        "def kernel(a): return (" + ("-" * 9000 + "\n") * 5 + "a)",
        "def kernel(a): return (" + ("a if a else " * 1500 + "\n") * 8 + "a)",
        "def kernel(a):\n if a: pass\n" + " elif a: pass\n" * 70_000,
    ],
    ids=["calls", "tuples", "handlers", "signs", "conditionals", "elif"],
)
def test_deeper_source_is_refused(text):
    with pytest.raises(kb.CompileError, match="limit"):
        compiled(text + "\ndef f40(a): return a")(1)
