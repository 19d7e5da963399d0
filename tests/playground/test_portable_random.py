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


@pytest.mark.parametrize("kind", STARTS)
def test_the_rarer_distributions(tmp_path, kind):
    draws = [
        "negative_binomial([0.5, 30], 0.3, (99, 2))",
        "logseries([0, 0.5, 0.99], (99, 3))",
        "zipf([1.1, 3], (99, 2))",
    ]
    draws += [
        "noncentral_chisquare([[0.5], [3]], [0, 2, 40], (99, 2, 3))",
        "noncentral_f(3, 4, 2, 99)",
        "wald(2, 3, 99)",
    ]
    draws += ["vonmises(3, [0, 1e-6, 2, 1e7], (99, 4))", "integers(2.5, 9.5, 9)"]
    draws += ["hypergeometric([[7], [40], [900]], 35, [1, 9, 10, 11, 30, 41], (99, 3, 6))"]
    draws += ["dirichlet([0.5, 1, 3], (9, 2))", "dirichlet([0.01, 0.05, 0.02], 50)", "multinomial(7, [0.5, 0.5])"]
    draws += ["multinomial(500, [0.1, 0, 0.6, 0.3, 0], 99)"]
    check_portable(tmp_path, drawing(kind, *draws), [(1,)], 1e-12)


@pytest.mark.parametrize("kind", STARTS)
def test_normal_vectors_have_the_signs_of_lapack(tmp_path, kind):
    owner = "rng" if kind == "Generator" else "np.random"
    source = f"""
def f(seed):
    {STARTS[kind]}
    factor = {owner}.random((seed, seed + 1)) - 0.5
    covariances = [factor @ factor.T, np.diag(np.arange(seed) * 7 % 3 + 1.0), np.eye(seed)]
    return [{owner}.multivariate_normal(np.arange(seed), each, 3) for each in covariances]
"""
    check_portable(tmp_path, HEAD + source, [(order,) for order in range(1, 26)], 1e-11)


def test_float32_and_the_inverse_method(tmp_path):
    draws = [f"standard_{name}(200_000, np.float32)" for name in ("normal", "exponential")]
    draws += ["standard_gamma([0, 0.4, 1, 3], (999, 4), np.float32)", "standard_normal(dtype=np.float32)"]
    draws += [f"standard_exponential(9, np.{dtype}, 'inv')" for dtype in ("float32", "float64")]
    check_portable(tmp_path, drawing("Generator", *draws), [(1,)], 2e-7)


def test_pythons_other_distributions_and_seeds(tmp_path):
    source = """
def f(n):
    random.seed(n)
    drawn = [[random.gammavariate(shape, 2), random.betavariate(shape, 2)] for shape in [0.3, 1, 4] * 50]
    drawn += [[random.vonmisesvariate(1, kappa), random.paretovariate(3)] for kappa in range(50)]
    drawn += [[random.weibullvariate(1, 2)]]
    firsts = []
    for seed in ("é" * n, b"\\0\\0a" * n, bytearray(n), -0.1 * n, True):
        random.seed(seed)
        firsts.append(random.random())
    np.random.seed(np.array([[n, 2]])[:, :1])
    return np.array([each for row in drawn for each in row]), firsts, np.random.random()
"""
    check_portable(tmp_path, HEAD + source, [(0,), (3,), (90,)], BOUND)
