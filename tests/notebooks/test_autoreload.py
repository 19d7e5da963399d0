"""What was imported from a module follows its edits under IPython's autoreload, as plain functions do."""

import ast
import os
import re
import subprocess
import sys

import pytest

HEADING = """\
import numpy as np
import kernbox as kb
from kernbox.experimental import jitclass
from kernbox.extending import overload, register_jitable
kb.compat.install()
import numba
"""
CLASS = "@jitclass\nclass f:\n    {}\n    STEP = @\n    def __init__(self):\n        self.a, self.b = 1, 2\n"
CLASS += "    def get(self):\n        return self.a * @ + self.b\n"
CALLER = "g = kb.njit(lambda x: f(x))"

# The module's text for each of its versions, in which a lone `@` is 10, 20 and 30; what the notebook runs once; and
# an expression with its value under each version.
CASES = {
    "njit": ("@kb.njit\ndef f(x): return x * @", "", "f(1)", [10, 20, 30]),
    "caller": ("@kb.njit\ndef f(x): return x * @", CALLER, "g(1)", [10, 20, 30]),
    "argument": ("@kb.njit\ndef f(x): return x * @", "g = kb.njit(lambda f: f(1))", "g(f)", [10, 20, 30]),
    "callee": ("def h(x): return x * @\n@kb.njit\ndef f(x): return h(x)", "", "f(1)", [10, 20, 30]),
    "default": ("@kb.njit\ndef f(x, y=@): return x * y", CALLER, "f(1) + g(1)", [20, 40, 60]),
    "wrapped": ("def h(x, y=@, *, z=@): return x * y + z\nf = kb.njit(h)", CALLER, "f(1) + g(1)", [40, 80, 120]),
    "parameters": (
        ["@kb.njit\ndef f(x): return x", "@kb.njit\ndef f(x, y=2): return x * y"],
        "",
        "f(3)",
        [3, 6, 3],
    ),
    "decorator comes and goes": (
        ["@kb.njit\ndef f(x): return x * @", "def f(x): return x * @"],
        CALLER,
        "f(1) + g(1)",
        [20, 40, 60],
    ),
    "decorator comes": (["def f(x): return x * @", "@kb.njit\ndef f(x): return x * @"], "", "f(1)", [10, 20, 30]),
    "options": (
        ["@kb.njit\ndef f(x): return x + x", "@kb.njit(dialect='numba')\ndef f(x): return x + x"],
        CALLER,
        "int(f(np.uint8(200))), int(g(np.uint8(200)))",
        [(144, 144), (400, 400), (144, 144)],
    ),
    "signature": (
        ["@kb.njit('i8(i8)')\ndef f(x): return x / 2", "@kb.njit('f8(i8)')\ndef f(x): return x / 2"],
        CALLER,
        "float(f(3) + g(3))",
        [2, 3, 2],
    ),
    "vectorize": (
        ["@kb.vectorize\ndef f(x): return x * @.0", "@kb.vectorize\ndef f(x): return x / 2"],
        f"{CALLER}\nu = f.ufunc",
        "float(f(1) + g(1) + u(1))",
        [30, 1.5, 90],
    ),
    "guvectorize": ("@kb.guvectorize('(n)->()')\ndef f(x, out): out[0] = x[0] * @", "", "int(f([1]))", [10, 20, 30]),
    "stencil": ("@kb.stencil\ndef f(a): return a[40 - @]", "", "int(f(np.ones(40)).sum())", [10, 20, 30]),
    "stencil's offset": (
        "N = 40 - @\n@kb.stencil\ndef f(a): return a[N]",
        CALLER,
        "int(g(np.ones(40)).sum() + f(np.ones(40)).sum())",
        [20, 40, 60],
    ),
    "generator": ("@kb.njit\ndef f(x): yield x * @", "", "sum(f(1))", [10, 20, 30]),
    "methods": (
        "class f:\n    @kb.njit\n    def a(self): return @\n    @staticmethod\n    @kb.njit\n    def b(): return @\n"
        "    @classmethod\n    @kb.njit\n    def c(cls): return @",
        "bound = f().a",
        "bound() + f().a() + f.b() + f.c()",
        [40, 80, 120],
    ),
    "jitclass": (
        CLASS.format("a: int; b: int"),
        "old = f()\ng = kb.njit(lambda: f().get())",
        "int(old.get() + f().get() + g() + f().STEP)",
        [46, 86, 126],
    ),
    "jitclass's fields": (
        [CLASS.format("a: int; b: int"), CLASS.format("c: float; b: int; a: float")],
        "old = f()\ng = kb.njit(lambda: f())",
        "int(old.get() + f().get() + g().get())",
        [36, 66, 96],
    ),
    "overload": ("def f(x): pass\n@overload(f)\ndef choose(x): return lambda x: x * @", CALLER, "g(1)", [10, 20, 30]),
    "register_jitable": (
        ["def f(x): return x + x\nprint(end='')", "@register_jitable(dialect='numba')\ndef f(x): return x + x"],
        CALLER,
        "int(g(np.uint8(200)))",
        [144, 400, 144],
    ),
    "compat": ("@numba.njit('i8(i8)')\ndef f(x): return x * @", CALLER, "f(1) + int(g(1))", [20, 40, 60]),
    "sandbox": (
        "@kb.njit\ndef f(x, y=@): return x * y + @",
        "box = kb.Sandbox(60)\ng = box.compile(f)",
        "g(1) + box.compile(f)(1)",
        [40, 80, 120],
    ),
    "pickle": ("@kb.njit\ndef f(x): return x * @", "import pickle", "pickle.loads(pickle.dumps(f))(1)", [10, 20, 30]),
}

NOTEBOOK = """
import ast, os, pathlib, sys
from IPython.core.interactiveshell import InteractiveShell

cases = ast.literal_eval(sys.stdin.read())
shell = InteractiveShell.instance()
shell.run_cell("%load_ext autoreload\\n%autoreload 2")
scopes, results = {}, {name: [] for name in cases}
for version in range(3):
    for number, (name, (texts, setup, expression)) in enumerate(cases.items()):
        path = pathlib.Path(f"edited{number}.py")
        path.write_text(texts[version])
        os.utime(path, (path.stat().st_mtime + 10 * version,) * 2)
    shell.run_cell("pass")
    for number, (name, (texts, setup, expression)) in enumerate(cases.items()):
        try:
            if version == 0:
                exec(f"from edited{number} import f, kb, np\\n{setup}", scopes.setdefault(name, {}))
            results[name].append(eval(expression, scopes[name]))
        except Exception as error:
            results[name].append(repr(error))
    shell.run_cell("pass")
print(results)
"""


def versions(texts):
    texts = [texts] if isinstance(texts, str) else texts
    chosen = [texts[version % len(texts)] for version in range(3)]
    return [HEADING + re.sub(r"@(?!\w)", f"{version}0", text) + "\n" for version, text in enumerate(chosen, 1)]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("autoreload")
    cases = {name: (versions(texts), setup, expression) for name, (texts, setup, expression, _) in CASES.items()}
    environment = {**os.environ, "IPYTHONDIR": str(folder)}
    command = [sys.executable, "-c", NOTEBOOK]
    done = subprocess.run(command, input=repr(cases), cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return ast.literal_eval(done.stdout)


@pytest.mark.parametrize("name", CASES)
def test_an_imported_name_follows_each_edit(results, name):
    assert results[name] == CASES[name][-1]
