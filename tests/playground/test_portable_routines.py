"""Every host routine that a sandbox may call has a form that an exported module can run."""

import re
from pathlib import Path

import pytest
from node_support import check_portable

import kernbox as kb

TABLE = (Path(__file__).parents[2] / "compiler/src/interface/routines.rs").read_text()
HEAD = """
import datetime, random, warnings
import numpy as np
from scipy import special
import kernbox as kb
def f(n):
    a = np.sin(np.arange(n * n) ** 2.0).reshape(n, n)
    rng, text = np.random.default_rng(n), str(n) + "é"
    random.seed(n)
    np.random.seed(n)
    return """
# For each routine, an expression for which a sandbox calls it.
USES = {
    "fft.transform": "np.fft.fft(a[0])",
    "linalg.decompose": "np.sort(np.abs(np.linalg.eigvals(a))), np.linalg.svdvals(a)",
    "linalg.dot": "a[0] @ a[1]",
    "linalg.multiply": "a @ a",
    "reductions.count": "a[a > 0], (a > 0).sum()",
    "reductions.find_extreme": "a.argmax()",
    "reductions.find_extremes": "a.argmax(axis=1)",
    "scipy.special": "special.ndtri(1 / n)",
    "sorting.order": "np.argsort(a[0])",
    "sorting.sort": "np.sort(a[0])",
    "table.make_room": "{i: i for i in range(n)}",
    "threads.count": "kb.get_num_threads()",
    "threads.number": "kb.get_thread_id()",
    "threads.set_count": "kb.set_num_threads(1)",
    "times.parse_iso": "datetime.date.fromisoformat('2024-01-' + str(n // 2)).day",
    "times.scale_span": "(datetime.timedelta(n) * 0.3).days",
    "warnings.warn": "warnings.warn(text)",
    "random.cos": "random.gauss(9, 1)",
    "random.draw": "rng.zipf(n)",
    "random.exp": "rng.lognormal()",
    "random.fetch_normal": "np.random.normal()",
    "random.fill": "rng.wald(1, 2, n)",
    "random.fill_at_once": "rng.dirichlet([1, n])",
    "random.hold": "rng.random(n)",
    "random.layers": "rng.normal()",
    "random.log": "np.random.exponential()",
    "random.native": "rng.gumbel()",
    "random.next": "rng.random()",
    "random.seed": "np.random.default_rng().random() < 1",
    "random.sin": "random.gauss(9, 1)",
    "random.start": "np.random.default_rng([n, n]).random()",
    "text.ascii": "ascii(text)",
    "text.call_method": "text.title()",
    "text.format": "format(n / 7, '.3f')",
    "text.format_template": "f'{n / 7:.2f}{text}'",
    "text.hash": "hash(n / 7)",
    "text.interpolate": "'%s' % text",
    "text.parse_float": "float(text[:-1] + 'e-320')",
    "text.parse_hex": "len(bytes.fromhex(str(n)[:2]))",
    "text.parse_int": "int(text[:-1], 16)",
    "text.print": "print(text)",
    "text.repr": "repr(text)",
    "text.str": "str(a[0])",
    "text.transcode": "len(text.encode('utf-16'))",
}


def test_each_has_a_use_here():
    declared = dict(re.findall(r'(?m)^    (\w+) = "([\w.]+)" \(', TABLE))
    trusted = re.findall(r"Self::(\w+)", TABLE.partition("fn is_for_trusted_code")[2].partition("}")[0])
    assert set(USES) == {name for routine, name in declared.items() if routine not in trusted}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("family", sorted({name.partition(".")[0] for name in USES}))
def test_each_use_gives_the_same_in_node(tmp_path, family):
    uses = {name: use for name, use in USES.items() if name.startswith(f"{family}.")}
    source = HEAD + "".join(f"({use}), " for use in uses.values()) + "\n"
    assert set(uses) <= set(kb.Sandbox(compile_timeout=600).compile(source).f.prepare(40).routines)
    check_portable(tmp_path, source, [(40,)], 1e-12)
