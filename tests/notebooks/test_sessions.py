"""Cells that build on each other give what CPython gives for them, or are refused and lose nothing."""

import ast
import contextlib
import io

import pytest

import kernbox as kb
from kernbox.cells import LocalRunner, Session
from kernbox.cells.bundles import unpack
from kernbox.protocol import values, wire

# Within each, `---` parts the cells.
NOTEBOOKS = {
    "late binding": """
scale = 2
def scaled(x, offset=scale * 10, again=scale): return x * scale + offset + again
first = scaled
scale = 3
---
def scaled(x): return -first(x)
twice = lambda x: scaled(scaled(x))
max = max(1, scale)
scaled(1), twice(max)
""",
    "derivatives": """
import kernbox as kb
def cubed(x): return x ** 3
slope = kb.grad(cubed)
---
slope(2.0), kb.grad(slope)(2.0), kb.jvp(cubed, (1.0,), (2.0,))
""",
    "views": """
import numpy as np
a = np.zeros((2, 3)); same = a; row = a[1]; rows = [a.T[::-1]]
---
row[0] = 1
rows[0][0] = 2
other = np.zeros((2, 3)); twin = np.zeros((2, 3))
twin[0] = 7
del a
same += 1
print(same, row, other)
""",
    "containers": """
log = []
def note(x, seen=log): seen.append(x); return len(log)
book = {"log": log}
---
for i in range(2):
    note(i / 2)
    if i > 5:
        never = '''two
  lines'''
    else: text = '''three
  lines'''
book, i, text, (n := note(2.0))
---
n
""",
    "classes": """
from dataclasses import dataclass
import enum
class Mood(enum.Enum):
    CALM = 1
@dataclass
class Counter:
    count: int = 0
    def add(self): self.count += STEP
STEP = 2
old = Counter(); both = (old, Mood.CALM)
---
class Counter: pass
old.add()
both[0].count, both[1].name
""",
    "attributes and records": """
import collections, numpy as np
class Box:
    def __init__(self): self.data, self.items = np.zeros(2), []
    def put(self, x): self.data[0] = x; self.items.append(x)
box = Box(); data = box.data; items = box.items
box.put(3.0)
print(data, items)
items.append(4.0)
box.items
---
kind = np.dtype([("a", "f8")]); table = np.zeros(2, kind); record = table[1]
record["a"] = 5
groups = collections.defaultdict(list); found = np.linalg.slogdet(np.eye(2))
if __name__ == "__main__": groups["a"].append(1)
table, groups, found.sign
""",
    "random numbers": """
import numpy as np
rng = np.random.default_rng(1); alias = rng
np.random.seed(2)
---
x = rng.random() + np.random.random()
x, alias.random(), np.random.random()
""",
    "updates in place": """
import numpy as np
w = np.ones(2)
def slope(): return 2 * w
for _ in range(3): w -= 0.25 * slope()
w
""",
}


def in_python(cell, variables):
    *statements, last = ast.parse(cell).body
    with contextlib.redirect_stdout(io.StringIO()) as output:
        is_shown = isinstance(last, ast.Expr)
        exec(compile(ast.Module(statements if is_shown else [*statements, last], []), "cell", "exec"), variables)
        value = eval(compile(ast.Expression(last.value), "cell", "eval"), variables) if is_shown else None
    return output.getvalue() + ("" if value is None else repr(value))


@pytest.fixture
def run():
    session, count = (
        Session(LocalRunner(kb.Sandbox(timeout=0.5, memory="1MiB", compile_timeout=120))),
        iter(range(1, 99)),
    )

    def run(cell):
        printed = []
        shown = [one.text for one in session.run(cell, f"In[{next(count)}]", printed.append)]
        return "".join(printed + shown)

    run.session = session
    return run


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_cells_give_pythons_answers(run, name):
    variables = {"__name__": "__main__"}
    for cell in NOTEBOOKS[name].split("---"):
        assert run(cell) == in_python(cell, variables)


def test_a_statement_that_fails_changes_nothing_and_those_before_it_stand(run):
    run("items = [1]\ndef ratio(a, b):\n    return a // b")
    with pytest.raises(ZeroDivisionError) as caught:
        run("n = 5\nfor i in (1, 0):\n    items.append(ratio(n, i))\nn = 6")
    frames = kb.sandbox.describe_error(caught.value)["frames"]
    assert [(one["filename"], one["line"]) for one in frames] == [("In[2]", 3), ("In[1]", 3)]
    with pytest.raises(kb.TimeLimitExceeded):
        run("while n:\n    n |= 1")
    assert run("n, items") == "(5, [1])"


@pytest.mark.parametrize(
    ("cell", "cause", "line"),
    [
        ("x = 1\nreturn x", "outside any function", 2),
        ("x = 1\ny = (", "never closed", 2),
        ("\nimport os", "cannot import `os`", 2),
        ("v = 0\ndef f(): return v\nfor v in (1, 2): f()", "assigns `v` as it goes, and `f` reads", 3),
        ("x = 1\ndel x\nx", "'x' is not defined", 3),
        ("def make():\n    return lambda: 1\n\ng = make()", "function", 4),
    ],
)
def test_what_cannot_be_done_is_refused_at_its_line(run, cell, cause, line):
    with pytest.raises(kb.CompileError, match=cause) as caught:
        run(cell)
    assert caught.value.line == line and "_kernbox" not in str(caught.value)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("1;", ""),
        ("(1) ;  # quiet\r\n# still\r\n", ""),
        ("1  # loud;", "1"),
        ("# 1;\n1\n# 2;", "1"),
        ("é = ('a',\n'1;'); 1", "1"),
        ("1; 1", "1"),
        ("'#';", ""),
    ],
)
def test_only_a_semicolon_in_the_code_hides_the_last_expression(run, cell, shown):
    assert run(cell) == shown


def test_variables_are_bounded_and_what_nothing_uses_is_dropped(run):
    run("import numpy as np\n" + "def f(n=1 + 1): return f\n" * 3)
    assert len(run.session.namespace.definitions) == 2
    with pytest.raises(kb.MemoryLimitExceeded, match="`del`"):
        run("\n".join(f"{name} = np.empty(110_000)" for name in "abcde"))
    run("del a, b, c, d, f, np")
    assert (run.session.namespace.names, run.session.namespace.definitions) == ({}, {})


@pytest.mark.parametrize(
    "nodes",
    [
        [["list", [[0]]]],
        [["type", "open"]],
        [["view", True, {"buffer": 0}]],
        [["instance", [1, 0], [], []]],
        [["generator", "Random", None]],
    ],
    ids=lambda nodes: nodes[0][0],
)
def test_a_bundle_that_we_did_not_make_is_refused(nodes):
    with pytest.raises(wire.WireError):
        unpack(values.encode({"nodes": nodes, "blocks": [], "roots": [[0]]}, wire.BINARY), {}.__getitem__)
