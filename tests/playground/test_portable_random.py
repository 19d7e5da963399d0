"""Random numbers in an exported module, against the streams of NumPy and Python in a sandbox."""

import numpy as np
import pytest
from node_support import check_portable, results_in_node

import kernbox as kb

HEAD = "import random\nimport numpy as np\n"
STARTS = {"Generator": "rng = np.random.default_rng(seed)", "legacy": "np.random.seed(seed)"}
# The last bit of a logarithm or a power may differ from the C library's.
BOUND = 1e-14


def drawing(kind, *draws):
    owner, integers = ("rng", "integers") if kind == "Generator" else ("np.random", "randint")
    listed = ", ".join(f"{owner}.{draw.replace('integers', integers)}" for draw in draws)
    return f"{HEAD}def f(seed):\n    {STARTS[kind]}\n    return {listed}, {owner}.random()\n"


@pytest.mark.parametrize("kind", STARTS)
def test_uniform_draws_have_the_same_bits(tmp_path, kind):
    draws = ["random(700)", "uniform(-1, np.arange(3))", "integers(10)", "integers(-5, 2**40, (2, 9))"]
    draws += ["integers(np.arange(5), 5)", "integers(3, 200, 9, np.uint8)", "integers(0, 2, 40, np.bool_)"]
    draws += ["permutation(9)", "choice(30, 9, False)", "choice(20_000, 500, False)", "choice(3, 9, p=[0.5, 0.2, 0.3])"]
    if kind == "Generator":
        draws += ["random(3, np.float32)", "integers(-(2**63), 2**63 - 1, 3, endpoint=True)"]
    check_portable(tmp_path, drawing(kind, *draws), [(0,), (2**32 - 1,)])


@pytest.mark.parametrize("kind", STARTS)
def test_distributions_follow_the_same_stream(tmp_path, kind):
    draws = ["standard_normal(30_000)", "exponential(2, 30_000)", "normal(1, 2)", "standard_cauchy(9)"]
    draws += [f"{name}(1, 2, 50)" for name in ("lognormal", "laplace", "logistic", "gumbel", "f")]
    draws += [f"{name}(3, 50)" for name in ("rayleigh", "pareto", "power", "weibull", "chisquare", "standard_t")]
    draws += ["gamma([0, 0.3, 1, 4], 2, (50, 4))", "beta([0.5, 2], 0.7, (50, 2))", "triangular(0, 1, 4, 50)"]
    draws += ["poisson([0, 3, 10, 900], (500, 4))", "geometric([0.1, 0.5], (50, 2))"]
    draws += ["binomial([0, 9, 100, 5000, 10**6], [[0], [0.4], [0.9]], (500, 3, 5))"]
    check_portable(tmp_path, drawing(kind, *draws), [(1,)], BOUND)


def test_pythons_stream_and_longer_seeds(tmp_path):
    source = """
def f(seed):
    random.seed(seed)
    items = list(range(30))
    random.shuffle(items)
    whole = items, random.sample(range(999), 20), random.randint(-(2**63), 2**63 - 1), random.randrange(9)
    real = [random.gauss(9, 1) for _ in range(400)], random.triangular(1, 5, 2), random.lognormvariate(0, 1)
    np.random.seed([1, 2, 3])
    return whole, real, np.random.rand(2), np.random.default_rng([abs(seed), 1, 2**40, 3, 4]).random(2)
"""
    check_portable(tmp_path, HEAD + source, [(0,), (-5,), (2**50,)], BOUND)


def test_bad_parameters_raise_as_in_numpy(tmp_path):
    calls = ["rng.normal(0, -1)", "rng.integers(0)", "rng.integers(5, 2)", "rng.integers(300, dtype=np.uint8)"]
    calls += ["rng.uniform(1, 0)", "rng.poisson(-1)", "rng.binomial(3, 2)", "np.random.seed(-1)", "rng.beta(1, 0)"]
    calls += ["rng.choice(3, 4, False)", "rng.choice(2, p=[2, -1])", "np.random.default_rng(-1)"]
    tries = "".join(
        f"    try:\n        {call}\n    except ValueError as error:\n        print(error)\n" for call in calls
    )
    check_portable(tmp_path, f"{HEAD}def f():\n    rng = np.random.default_rng(0)\n{tries}", [()])


def test_unseeded_streams_are_new_in_each_call(tmp_path):
    source = "def f():\n    return np.random.random(), random.random(), np.random.default_rng().random()\n"
    drawn = np.ravel(results_in_node(tmp_path, HEAD + source, [(), ()])[0])
    assert len(set(drawn)) == 6 and ((drawn > 0) & (drawn < 1)).all()


def test_a_portable_kernel_leaves_a_generator_where_numpy_would():
    kernel = kb.Sandbox(timeout=60).compile("def f(rng):\n    return rng.random(300)\n", portable=True).f
    ours, theirs = np.random.default_rng(3), np.random.default_rng(3)
    assert kernel(kb.writable(ours)).tolist() == theirs.random(300).tolist() and ours.random() == theirs.random()
    with pytest.raises(TypeError, match="only from PCG64"):
        kernel(kb.writable(np.random.Generator(np.random.Philox(3))))
