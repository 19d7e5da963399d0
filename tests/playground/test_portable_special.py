"""`scipy.special` and warnings in an exported module."""

import numpy as np
import pytest
from node_support import assert_alike, export_of, results_in_node, results_in_sandbox, run_in_node
from scipy import special

from kernbox import export
from kernbox._native import library_entries

HEAD = "import warnings\nimport numpy as np\nfrom scipy import special\n"
NAMES = [name.rpartition(".")[2] for name, _ in library_entries() if name.startswith("scipy.special.")]


def test_every_function_agrees_with_a_sandbox(tmp_path):
    calls = []
    for name in NAMES:
        if isinstance(ufunc := getattr(special, name), np.ufunc):
            orders = ["n", "n + 1"][: ufunc.nin - 1]
            calls.append(f"special.{name}({', '.join([*orders, *['x'] * (ufunc.nin - len(orders))])})")
    calls += ["special.jv(n, x + 1j)", "special.airy(x * 1j)", "special.spherical_jn(n, x, True)", "special.zeta(n, x)"]
    source = f"{HEAD}def f(n):\n    x = np.float64(n) / 7\n    return {', '.join(calls)}\n"
    found, expected = results_in_node(tmp_path, source, [(2,)])[0][0], results_in_sandbox(source, [(2,)])[0][0]
    assert np.mean([np.isfinite(each).all() for each in expected]) > 0.8
    assert_alike(found, expected, 1e-13)


def test_arrays_and_the_limit_on_an_order(tmp_path):
    source = f"{HEAD}def f(n):\n    return special.eval_legendre(n, np.linspace(-1, 1, 999).astype(np.float32))\n"
    assert_alike(results_in_node(tmp_path, source, [(5,)])[0], results_in_sandbox(source, [(5,)])[0])
    failed = run_in_node(tmp_path, "const f = await load(bytes);", "[await failure(() => f(1.5e9)), f(0).shape]")
    message = "scipy.special.eval_legendre would take too long for 1.5e9; a kernel allows 1e6"
    assert failed[0][:2] == ["ValueError", message] and failed[1] == [999]


def test_only_a_module_that_needs_the_functions_has_them(tmp_path):
    results_in_node(tmp_path, f"{HEAD}def f(n):\n    return special.expit(n)\n", [(1,)])
    assert (tmp_path / "kernel.wasm").stat().st_size < 100_000


def test_an_installation_without_the_functions_says_how_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_SPECIAL", tmp_path / "special.wasm")
    with pytest.raises(export.NotPortable, match="rustup target add"):
        export_of(f"{HEAD}def f(x):\n    return special.j0(x)\n", 1.0).wasm()


def test_each_warning_is_given_once_in_a_call(tmp_path):
    source = f"""{HEAD}def check(n):
    warnings.warn("for the caller", RuntimeWarning, 2)
def f(n):
    for i in range(n):
        warnings.warn(f"parity {{i % 2}}")
        check(i)
"""
    results_in_node(tmp_path, source, [(0,)])
    setup = "const said = [];\nconst f = await load(bytes, { warn: (warning) => said.push(warning) });\nf(5); f(1);"
    said = [(each["category"], each["message"], each["line"]) for each in run_in_node(tmp_path, setup, "said")]
    first = [("UserWarning", "parity 0", 8), ("RuntimeWarning", "for the caller", 9)]
    assert said == [*first, ("UserWarning", "parity 1", 8), *first]
