"""Text cut from files and notebook cells."""

import ast
import functools
import importlib.util
import py_compile
import subprocess
import sys
import warnings
import zipfile
import zipimport

import numpy as np
import pytest

from kernbox.source import capture, remember


def imported(specification):
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(contents):
        path = tmp_path / "module.py"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return imported(importlib.util.spec_from_file_location("module", path))

    return load


def written(function):
    source = capture(function)
    assert not source.rebuilt
    return source.text


def test_a_decorated_function_keeps_its_lines_and_columns(load):
    text = "    @(lambda f: f)\n    def f(x):  # why\n# margin\n        return (x +\n    1\n)\n"
    module = load(f"if True:\n{text}\n    # about g\n    def g(): pass\n")
    source = capture(module.f)
    assert (source.name, source.filename, source.first_line, source.text) == ("f", module.__file__, 2, text)


@pytest.mark.parametrize(
    "text",
    [
        'def f():\n    """Only\nwords.\n"""\n',
        "def f(x):\n    return x\n    print('never')\n",
        "def f(x): return x\n",
        "def f(\n    x,\n):\n    pass\n",
        "def f(x):\n\tif x:\n\t\treturn 1\n",
        "def f(x):\n    class Inner:\n        pass\n    return Inner\n",
        "def f(x):\n    match x:\n        case [y]:\n            return y\n",
    ],
)
def test_where_a_function_ends(load, text):
    assert written(load(f"\n{text}other = 1\n").f) == text
    assert written(load(text.rstrip()).f) == text


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("fs = [lambda x: x + x, lambda x: x * x]", ["lambda x: x + x", "lambda x: x * x"]),
        ("fs = [lambda: 1, lambda: 2.0, lambda: (2)]", ["lambda: 1", "lambda: 2.0", "lambda: (2)"]),
        ("fs = [lambda x: (x + 1) * (x), lambda y: (y)]  # lambda", ["lambda x: (x + 1) * (x)", "lambda y: (y)"]),
        ("f = lambda a: lambda b: a + b; fs = [f, f(1)]", ["lambda a: lambda b: a + b", "lambda b: a + b"]),
        ("f = lambda g=lambda: 3: g(); fs = [f, *f.__defaults__]", ["lambda g=lambda: 3: g()", "lambda: 3"]),
        ("fs = [lambda x, y=(1, 2): x + i for i in [1]]", ["lambda x, y=(1, 2): x + i"]),
        ("größe = 'é𝄞 lambda'; fs = [lambda ü: ü + 1, lambda ü: ü + 2]", ["lambda ü: ü + 1", "lambda ü: ü + 2"]),
        ("fs = [lambda x: (x +  # more\n  1\n), lambda: 0][:1]", ["lambda x: (x +  # more\n  1\n)"]),
        ("fs = [lambda x: x\n  + 1]", ["lambda x: x\n  + 1"]),
    ],
)
def test_lambdas_are_told_apart(load, line, texts):
    assert [written(f) for f in load(line + "\n").fs] == [" " * line.index(text) + text for text in texts]


def test_a_closure_that_calls_a_module():
    scale = 2

    def scaled(x):
        return scale * np.sin(x)

    assert written(scaled) == "    def scaled(x):\n        return scale * np.sin(x)\n"


def test_a_method_call_on_something_imported(load):
    text = "def f(x):\n    return Fraction.from_float(math.sin(x))\n"
    assert written(load(f"import math\nfrom fractions import Fraction\n{text}").f) == text


def test_an_indented_function_that_uses_its_own_name(load):
    text = "    def sum(x):\n        return sum(x)\n"
    assert written(load(f"class C:\n{text}").C.sum) == text
    assert written(load(f"def make():\n{text}    return sum\n").make()) == text


def test_a_wrapper_gives_its_own_text():
    def inner(x):
        return x + 1

    @functools.wraps(inner)
    def outer(x):
        return 10 * inner(x)

    assert "10 * inner(x)" in written(outer)


def test_private_names_are_spelled_out():
    class _Shape:
        def area(self, __side):
            return self.__scale * __side + super().__hash__() + len("__other")

    assert 'self._Shape__scale * _Shape__side + super().__hash__() + len("__other")' in written(_Shape.area)


def test_an_assert_that_pytest_rewrote():
    def checked(x):
        assert 0 < x < 9, "range"
        return np.sqrt(x)

    assert "@pytest_ar" in checked.__code__.co_names
    assert 'assert 0 < x < 9, "range"' in written(checked)


def test_future_annotations(load):
    text = "def f(x: Unknown):\n    def g(y: Unknown) -> Other:\n        return y\n    return g(x)\n"
    assert written(load(f"from __future__ import annotations\n{text}").f) == text


@pytest.mark.parametrize(
    "contents",
    [
        "\r\ndef f(é):\r\n    return é\r\n".encode(),
        "\rdef f(é):\r    return é\r".encode(),
        "def f(é):\n    return é\n".encode("utf-8-sig"),
        "# coding: latin-1\ndef f(é):\n    return é\n".encode("latin-1"),
        "\f\n# \x1c \u2028\n\fdef f(é):\n\f    return é\n".encode(),
    ],
)
def test_encodings_and_line_ends(load, contents):
    assert written(load(contents).f) == "def f(é):\n    return é\n"


def test_a_tab_after_a_space_is_respelled(load):
    assert capture(load("def f(x):\n  \tassert x\n  \treturn x\n").f).text == "def f(x):\n    assert x\n    return x\n"


def test_names_that_python_normalises_stay_as_written(load):
    text = "def f(\u00b5):\n    return \u03bc + 1\n"
    assert written(load(text).f) == text


def test_a_warning_about_the_text_is_not_repeated(load):
    text = "def f(x):\n    return x is 1\n"
    with pytest.warns(SyntaxWarning):
        function = load(text).f
    with warnings.catch_warnings(action="error"):
        assert written(function) == text


def test_an_edit_after_remember_changes_nothing(load):
    function = load("def f(x):\n    return x + 1  # first\n").f
    remember(function)
    newer = load("def f(x):\n    return x + 1000\n").f
    assert written(newer) == "def f(x):\n    return x + 1000\n"
    assert written(function) == "def f(x):\n    return x + 1  # first\n"


@pytest.mark.parametrize(
    "edited",
    [
        "def f(x):\n    return x + 2\n",
        "def f(x):\n    return x + 1.0\n",
        "def f(y):\n    return y + 1\n",
        "",
        "def f(x:",
    ],
)
def test_an_edit_before_remember_is_noticed(load, tmp_path, edited):
    function = load("def f(x):\n    return x + 1\n").f
    (tmp_path / "module.py").write_text(edited)
    remember(function)
    source = capture(function)
    assert (source.text, source.rebuilt) == ("def f(x):\n    return x + 1\n", True)


def test_a_function_that_an_edit_moved_down_is_not_mixed_with_the_one_above(load, tmp_path):
    text = "def f(x):\n    y = x + 1\n    return y\n"
    function = load(text).f
    (tmp_path / "module.py").write_text("def g(x): return 0\n" + text)
    assert capture(function).text == text


def test_new_code_in_an_old_function(load):
    module = load("def f(): return 1\ndef g(): return 2\n")
    assert written(module.f) == "def f(): return 1\n"
    module.f.__code__ = module.g.__code__
    assert written(module.f) == "def g(): return 2\n"


def test_a_zip_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("zipped.py", "x = 1\r\ndef f(x):\r\n    return x  # zipped\r\n")
    module = imported(zipimport.zipimporter(str(tmp_path / "code.zip")).find_spec("zipped"))
    assert written(module.f) == "def f(x):\n    return x  # zipped\n"


def test_bytecode_without_its_file(tmp_path):
    path = tmp_path / "gone.py"
    path.write_text("\n\ndef f(x):\n    return -x\n")
    cached = py_compile.compile(str(path), str(tmp_path / "gone.pyc"))
    path.unlink()
    source = capture(imported(importlib.util.spec_from_file_location("gone", cached)).f)
    assert (source.first_line, source.text, source.rebuilt) == (3, "def f(x):\n    return -x\n", True)


def test_a_cell_and_a_timed_cell(tmp_path):
    program = """
from IPython.core.interactiveshell import InteractiveShell
from kernbox.source import capture
shell = InteractiveShell.instance()
cell = "import math\\ndef f(x):\\n    return math.sin(x)  # cell\\n"
texts = []
for prefix in ("", "%%time\\n"):
    shell.run_cell(prefix + cell)
    texts.append(capture(shell.user_ns["f"]).text)
print(texts)
"""
    cell, timed = ast.literal_eval(run(tmp_path, program).splitlines()[-1])
    assert cell == "def f(x):\n    return math.sin(x)  # cell\n"
    assert timed.startswith("def f(x):\n    return math.sin(x)")


def test_asserts_that_optimisation_removed_stay_removed(tmp_path):
    program = "from kernbox.source import capture\ndef f(x):\n    assert x\n    return x\nprint(capture(f).text)"
    assert run(tmp_path, program, "-O") == "def f(x):\n\n    return x\n\n"


def test_code_without_columns(tmp_path):
    program = "from kernbox.source import capture\nfor f in lambda x: g(x, 1), lambda x: x * 2: print(capture(f).text)"
    assert run(tmp_path, program, "-Xno_debug_ranges") == f"{'':9}lambda x: g(x, 1)\n{'':28}lambda x: x * 2\n"


def test_the_usual_case_needs_no_reader_of_bytecode(tmp_path):
    program = """
import math, sys
from kernbox.source import capture
def f(x):
    return math.sin(x)
capture(f), capture(lambda x: f(x))
print([name for name in sys.modules if name.startswith(("kernbox.source.bytecode", "kernbox.source.rebuild"))])
"""
    assert run(tmp_path, program) == "[]\n"


def run(directory, program, *options):
    path = directory / "program.py"
    path.write_text(f"import os; os.environ['IPYTHONDIR'] = {str(directory)!r}\n{program}")
    done = subprocess.run([sys.executable, *options, path], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout
