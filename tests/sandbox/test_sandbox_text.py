"""What the top level of untrusted text may hold, and that CPython never sees it."""

import subprocess
import sys

import numpy as np
import pytest

import kernbox as kb
from kernbox.sandbox import read_signature
from support.compare import assert_same


def load(text, **limits):
    return kb.Sandbox(**{"timeout": 30, "compile_timeout": 60, **limits}).compile(text)


def under_python(text):
    names = {}
    exec(text, names)
    return names


def test_a_module_with_constants_helpers_and_a_ufunc():
    module = load('''
"""A docstring."""
from __future__ import annotations
import numpy as np
import numpy.typing as npt
from typing import Final
from kernbox import vectorize
GAIN: Final[float] = 2 * 1.5

def centred(x: Undefined):
    return x - x.mean()

def spread(x: npt.NDArray):
    """Distances from the mean."""
    return GAIN * np.abs(centred(x))

@vectorize
def halve(x):
    return x / 2
''')
    assert module.spread(np.array([1.0, 3.0])).tolist() == [3.0, 3.0]
    assert module["halve"](np.arange(3)).tolist() == [0.0, 0.5, 1.0]
    assert list(module) == ["centred", "spread", "halve"]
    assert (module.spread.__name__, module.spread.__doc__) == ("spread", "Distances from the mean.")
    with pytest.raises(AttributeError, match="centred, spread, halve"):
        module.sprad  # noqa: B018


CONSTANTS = [
    "X = -7",
    "X = -0.0",
    "X = 1 + 2j",
    "X = 2**64 - 1",
    "X = 0xFFFFFFFFFFFFFFFFFF",
    "X = 'é' + 'b'",
    "X = b'ab', None, True",
    "X = 'ab' * 50_000",
    "from math import pi as half_turn\nX = 2 * half_turn",
    "import math\nX = math.sqrt(2)",
    "from numpy import *\nX = sqrt(arange(3))",
    "import numpy.linalg\nX = numpy.linalg.norm(numpy.ones(4))",
    "from numpy import linalg as la\nimport numpy as np\nX = la.det(np.eye(2))",
    "import numpy as np\nX = np.float32(1.5)",
    "import numpy as np\nX = np.float32",
    "import numpy as np\nW = np.array([1, 2, 1]) / 4\nX = W.shape, W[1], W",
    "X = [1.5, 2.5]",
    "X = {'a': 1, 'b': 2}",
    "X = {3, 4}",
    "X = [i * i for i in range(4)]",
    "A, (B, C) = D = 1, (2, 3)\nX = A + B + C, D",
    "import numpy as np\nA, B = np.eye(2)\n(C,), (D, E) = {1: 2}, np.linalg.eigh(np.eye(2))\nX = A, B, C, D, E",
    "A = [1]\nB = A\nX = A is B",
    "X = 1\nX = X + 1",
    "def square(x): return x * x\nX = square(7)",
    "X = 1 if 2 > 3 else 4",
    "import kernbox as kb\nX = kb.float32(3)",
    "X = (1 +\n  2)  # é",
]


@pytest.mark.parametrize("definition", CONSTANTS)
def test_a_constant_has_the_value_that_python_gives_it(definition):
    text = f"{definition}\ndef f():\n    return X"
    assert_same(load(text).f(), under_python(text)["f"]())


def test_defaults_are_evaluated_where_they_stand_and_globals_when_they_are_used():
    text = """
import numpy as np
N = 1
def f(a, /, b=N + 1, *rest, scale=np.ones(2), apply=np.negative):
    return apply((a + b + len(rest) + N) * scale)
N = 10
twice = lambda x, by=2: by * f(x)
alias = twice
"""
    module, plain = load(text), under_python(text)
    for name, arguments, keywords in [("f", (1,), {}), ("f", (1, 2, 3), {"scale": 2}), ("alias", (1,), {"by": 3})]:
        assert_same(module[name](*arguments, **keywords), plain[name](*arguments, **keywords))
    with pytest.raises(TypeError, match=r"f\(\).*'a'"):
        module.f()


def test_decorators_take_signatures_and_options():
    module = load("""
import numba
import kernbox as kb
from kernbox import njit, types, float32, int64

@njit("float32(float32, int64)")
def spelled(x, n): return x * n

@kb.jit([float32(float32[::1]), int64(types.Array(int64, 1, "C"))], cache=True)
def first(x): return x[0]

lenient = njit(error_model="numpy")

@lenient
def divide(a, b): return a / b

def narrow(x):
    y = x
    return y
narrowed = njit(narrow, locals={"y": "int8"})

@numba.njit(parallel=True)
def total(x):
    result = 0.0
    for i in numba.prange(len(x)):
        result += x[i]
    return result
""")
    assert_same(module.spelled(1.5, 2), np.float32(3))
    assert_same(module.first(np.array([4, 5])), np.int64(4))
    with pytest.raises(kb.CompileError, match="does not safely become"):
        module.first(np.ones(2))
    assert module.divide(1, 0) == np.inf
    assert_same((module.narrow(3), module.narrowed(3)), (3, np.int8(3)))
    assert module.total(np.ones(500_000)) == 500_000


def test_a_signature_names_each_type_as_kernbox_types_does():
    named = {name: value for name, value in vars(kb.types).items() if isinstance(value, kb.types.Type)}
    del named["voidptr"], named["pyobject"]
    assert {name: read_signature(name).args[0] for name in named} == named


@pytest.mark.parametrize(
    "text",
    [
        "f8[::1, :](b1[()], Array(i1, 3, 'R', readonly=True), Optional(UniTuple(f4[:], 2)))",
        "Tuple((CharSeq(3), UnicodeCharSeq(2)))(NPDatetime('D'), NPTimedelta('ms')[:], from_dtype('u2'))",
        "void(ListType(i8), DictType(string, f4[:]), Set(Tuple([f8, bytes_type])))",
    ],
)
def test_a_signature_is_read_as_python_would_read_it(text):
    assert read_signature(text) == kb.types.as_signature(text)


@pytest.mark.parametrize(
    "text",
    [
        "open({path!r}, 'w')\ndef f(): return 1",
        "X = open({path!r}, 'w')\ndef f(): return 1",
        "def f(x=open({path!r}, 'w')): return 1",
        "@open({path!r}, 'w')\ndef f(): return 1",
        "def f():\n    open({path!r}, 'w')",
        "import numpy as np\ndef f():\n    np.zeros(1).tofile({path!r})",
        "from numpy import save\nX = save({path!r}, 1)\ndef f(): return 1",
        "import kernbox as kb\n@kb.njit('open({path!r}, \"w\")')\ndef f(): return 1",
        "import kernbox as kb\n@kb.njit(locals={{'x': \"open({path!r}, 'w')\"}})\ndef f(): return 1",
        "import kernbox as kb\ndef f(): return kb.types.np.save({path!r}, 1)",
        'import kernbox as kb\nX = kb.types.as_signature("np.save({path!r}, 1)")\ndef f(): return 1',
        "def f(): return f.__globals__['__builtins__']['open']({path!r}, 'w')",
    ],
)
def test_the_text_can_reach_no_file(text, tmp_path):
    with pytest.raises(kb.CompileError):
        load(text.format(path=str(tmp_path / "made"))).f()
    assert not list(tmp_path.iterdir())


def test_cpython_is_never_asked_to_compile_any_part_of_the_text():
    script = """
import sys, numpy as np, kernbox as kb
seen = []
sys.addaudithook(lambda event, arguments: event == "compile" and seen.append(repr(arguments[0])))
module = kb.Sandbox(timeout=30).compile('''
import kernbox as kb
marker_constant = 1 + 1
@kb.njit("float64(float64, int64)", locals={"marker_local": "uint16"})
def f(marker_x, marker_y=marker_constant): return marker_x
@kb.guvectorize("(marker_n)->(m)", sizes=lambda marker_n: {"m": 1})
def g(marker_x, out): out[0] = marker_x[0]
@kb.vectorize
def h(marker_x): return 1 // marker_x
''')
module.f(marker_x=1.0), module.g(np.ones(2)), module.h(np.ones(2))
assert not [text for text in seen if "marker_" in text or text in ("b'uint16'", "b'float64(float64, int64)'")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("def f(:\n    pass", 1, "never closed"),
        ("def f():\n    pass\ndef g():\n    break", 4, "outside any loop"),
        ("  def f(): pass", 1, "starts no block"),
        ("\nimport os", 2, "cannot import `os`"),
        ("from . import x", 1, "cannot import"),
        ("from numpy import load", 1, "numpy.load"),
        ("from kernbox import Sandbox", 1, "kernbox.Sandbox"),
        ("print(1)", 1, "top level"),
        ("for i in range(3): pass", 1, "top level"),
        ("if __name__ == 'kernels':\n    pass", 1, "top level"),
        ("X = 1\nif __name__ == '__main__' or X:\n    pass", 2, "top level"),
        ("__name__ = '__main__'\nif __name__ == '__main__':\n    pass", 2, "top level"),
        ("if __name__ == '__main__':\n    pass\nelse:\n    print(1)", 4, "top level"),
        ("X = [1]\nX[0] = 2", 2, "anything but names"),
        ("A, B = 1, 2, 3", 1, "2 items"),
        ("X = 1\nY = X / 0", 2, "ZeroDivisionError"),
        ("X = 1\n\nY = 2 * Z", 3, "'Z' is not defined"),
        ("X = {[1]: 2}", 1, "unhashable"),
        ("def wrap(f): return f\n@wrap\ndef f(): pass", 2, "cannot be a decorator"),
        ("from numba.extending import overload\n@overload(len)\ndef f(x): pass", 2, "`overload`"),
        ("import kernbox as kb\n@kb.njit(fastmat=True)\ndef f(): pass", 2, "did you mean `fastmath`"),
        ("import kernbox as kb\n@kb.njit(_settings={})\ndef f(): pass", 2, "no option"),
        ("import kernbox as kb\n@kb.njit('f8(f8, f8)')\ndef f(x): pass", 2, "each parameter"),
        ("import kernbox as kb\n@kb.guvectorize('(n)')\ndef f(x): pass", 2, "not a layout"),
        ("import kernbox as kb\nT = kb.float64[3]", 2, "each axis"),
        ("import kernbox as kb\nT = kb.types.UniTuple(kb.int8, 10**9)", 2, "cannot be made"),
    ],
)
def test_what_else_is_at_the_top_level_is_refused_with_its_line(text, line, words):
    with pytest.raises(kb.CompileError) as caught:
        load(text)
    assert words in str(caught.value)
    assert (caught.value.filename, caught.value.line) == ("<sandbox>", line)
    assert caught.value.hint


def test_type_errors_come_at_the_first_call_with_the_place_that_was_given():
    text = "import kernbox as kb\n@kb.njit('f8(f8)')\ndef f(x):\n    return x[0]\ndef g(): return 1"
    module = kb.Sandbox().compile(text, filename="cell", first_line=10)
    assert module.g() == 1
    with pytest.raises(kb.CompileError) as caught:
        module.f(1.0)
    assert (caught.value.filename, caught.value.line) == ("cell", 13)


def test_a_text_cannot_define_how_its_module_is_shown():
    module = load("def _repr_html_(): return '<script>'\ndef _helper(): return 1")
    assert not hasattr(module, "_repr_html_")
    assert module._helper() == 1


def test_text_as_editors_save_it():
    text = "\ufeff  # é\r\n \r\ndef f():\r\n\treturn 'é'\r\n"
    assert load(text).f() == load(text.encode()).f() == "é"
    for broken in (text.encode("utf-16"), "X = '\ud800'"):
        with pytest.raises(kb.CompileError, match="UTF-8"):
            load(broken)


DOUBLING = "A0 = (1, 1)\n" + "".join(f"A{i + 1} = (A{i}, A{i})\n" for i in range(30))
TOO_MUCH = {
    "bytes": "# comment\n" * 200_000,
    "line": "def f():\n    return 1" + "+1" * 300_000,
    "sum": "def f():\n    return (1" + "\n+1" * 100_000 + ")",
    "signs": "def f():\n    return " + "-" * 15_000 + "1",
    "brackets": "def f():\n    return " + "[" * 5000 + "]" * 5000,
    "functions": "def f(): pass\n" * 5000,
    "parameters": f"def f({', '.join(f'x{i}' for i in range(300))}): pass",
    "shared tuples": DOUBLING,
    "nested tuples": "A = 1\n" + "A = (A,)\n" * 100,
    "nested decorators": "from kernbox import njit\nD = njit\n" + "D = njit(D)\n" * 100,
    "shared types": "from kernbox.types import *\nT = f8\n" + "T = UniTuple(T, 1000)\n" * 3,
    "large constant": "import numpy as np\nX = np.ones(10**9)",
    "many constants": "import numpy as np\n" + "".join(f"X{i} = np.ones(10**6)\n" for i in range(9)),
    "doubled text": "def f():\n    x = 'ab'\n" + "    x = x + x\n" * 40 + "    return x",
    "doubled template": "def f():\n    x = 'ab'\n" + "    x = f'{x}{x}'\n" * 40 + "    return x",
    "long text": "X = 'a' * 10**9",
    "long text in a kernel": "def f(): return 'a' * 10**9",
}


@pytest.mark.parametrize("text", TOO_MUCH.values(), ids=TOO_MUCH)
def test_too_much_is_refused(text):
    with pytest.raises((kb.CompileError, kb.MemoryLimitExceeded), match="limit"):
        load(text, memory="16MiB").f()


def test_a_vast_tuple_is_not_folded():
    with pytest.raises(kb.CompileError):
        load("def f(): return len((1,) * 10**9)").f()


def test_reading_and_compiling_have_a_time_limit():
    with pytest.raises(kb.CompileError, match="limit") as caught:
        load("def spin(n):\n    while n:\n        n |= 1\nX = spin(1)", compile_timeout=0.5)
    assert caught.value.code == "limit"
    box = kb.Sandbox()
    module = box.compile("def f(x):\n" + "    x = x * x % 7 + x // 3\n" * 3000 + "    return x")
    module.f._rules.compile_timeout = 0.001
    with pytest.raises(kb.CompileError, match="limit of 0.001 s"):
        module.f(1)


def test_the_cache_keeps_recent_texts_within_its_size():
    box = kb.Sandbox(cache="100kB")
    texts = [f"def f(x): return x + {i}" for i in range(30)]
    first = box.compile(texts[0])
    assert box.compile(texts[0]) is first
    for i, text in enumerate(texts):
        assert box.compile(text).f(1) == 1 + i
        assert 0 < box.cached_bytes <= 100_000
    assert box.compile(texts[0]) is not first
    assert first.f(2) == 2


def test_a_kernel_keeps_a_bounded_number_of_specialisations():
    count = load("def count(*items): return len(items)").count
    assert [count(*[None] * n) for n in range(70)] == list(range(70))
    assert len(count.signatures) <= 64


@pytest.mark.parametrize("character", ["\0", "\x1b", "\x7f", "\x9b", "\u202e"])
@pytest.mark.parametrize(
    ("text", "error"), [("def f(): return {} 1", kb.CompileError), ("def f(): return ['{}'][1]", IndexError)]
)
def test_a_control_character_in_the_text_is_escaped_in_messages(text, error, character):
    with pytest.raises(error) as caught:
        load(text.format(character)).f()
    shown = "".join([str(caught.value), getattr(caught.value, "message", ""), *getattr(caught.value, "__notes__", ())])
    assert character not in shown and ascii(character)[1:-1] in shown


def test_one_of_something_is_not_plural():
    with pytest.raises(kb.CompileError, match="has 1 parameter, "):
        load("import kernbox as kb\n@kb.guvectorize('(n)->(n)')\ndef f(x): pass")


def test_the_type_of_none_comes_back_as_it_is():
    assert load("def f(): return type(None)").f() is type(None)


@pytest.mark.parametrize(
    "test",
    [
        "__name__ == '__main__'",
        "'__main__' == __name__",
        "__name__ != '__main__'",
        "not __name__ == '__main__'",
        "__name__ in ('__main__', '__mp_main__')",
        "__name__ not in ['__main__']",
        "__name__ == '__main__' and len(sys.argv) > 1",
        "not (__name__ != '__main__' or undefined)",
        "TYPE_CHECKING",
        "not TYPE_CHECKING",
    ],
)
def test_a_guard_takes_the_branch_that_an_import_would(test):
    text = (
        f"from typing import TYPE_CHECKING\nif {test}:\n    X = 1\n    def f(): return X\nelse:\n    def f(): return 2"
    )
    imported = {"__name__": "kernels"}
    exec(text, imported)
    assert kb.Sandbox().compile(text).f() == imported["f"]()


def test_anything_may_stand_under_a_main_guard():
    script = "    import sys\n    def main(**options): pass\n    with open(sys.argv[1]) as file:\n        print(f(2))\n"
    module = kb.Sandbox().compile(f"def f(x):\n    return 2 * x\nif __name__ == '__main__':\n{script}")
    assert list(module) == ["f"] and module.f(2) == 4
