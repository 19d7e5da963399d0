"""The engine's build for wasm32, through its JavaScript, against a `Sandbox`."""

import json
import subprocess

import numpy as np
import pytest
from node_support import SPELLING, assert_alike, check_portable

import kernbox as kb
from support.web_engine import ROOT, web_engine

HEAD = "import numpy as np\nimport kernbox as kb\n"
SPELLED = SPELLING[SPELLING.index("const all") :]


def in_node(script, *options, **texts):
    """The script calls `answer` once."""
    imports = {"Engine, Text": "engine/js/engine.mjs", "Tagged": "host/python/kernbox/export/values.mjs"}
    program = "".join(f'import {{ {names} }} from "{(ROOT / path).as_uri()}";\n' for names, path in imports.items())
    program += f"""
import {{ readFile }} from "node:fs/promises";
const engine = await Engine.load(readFile({json.dumps(str(web_engine()))}));
const {{ {", ".join(texts)} }} = {json.dumps(texts)};
const isIterable = (it) => typeof it === "object" && it?.[Symbol.iterator];
const plain = (_, it) => (typeof it === "bigint" ? `${{it}}n` : isIterable(it) ? [...it] : it);
const answer = (value) => console.log(JSON.stringify(value, plain));
const described = (name, {{ message, line = null }}) => [name, message, line];
const failure = (action) => {{ try {{ action(); }} catch (e) {{ return described(e.name, e.problem ?? e); }} }};
{SPELLED}{script}"""
    command = ["node", *options, "--input-type=module"]
    done = subprocess.run(command, input=program, text=True, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


CALLING = """
answer(calls.map(([source, expressions]) => {
  const text = new Text(engine, source, { timeout: 60 });
  const given = expressions.map((expression) => text.evaluate(expression));
  const kernel = text.compile({ function: "f", arguments: given.map(({ type }) => ({ type })) });
  return spelled(kernel(...given.map(({ value }) => value)));
}));
"""


def check_against_sandbox(*calls):
    calls = [(HEAD + source, expressions) for source, *expressions in calls]
    for (source, expressions), found in zip(calls, in_node(CALLING, calls=calls), strict=True):
        given = f"def given():\n    return ({', '.join(expressions)},)\n"
        module = kb.Sandbox(timeout=60, compile_timeout=60).compile(f"{source}\n{given}", portable=True)
        expected = module.f(*module.given())
        try:
            assert_alike(eval(found, {"np": np}), expected)
        except AssertionError as error:
            raise AssertionError(f"{source} of {expressions}") from error


def test_ufuncs_choose_the_loops_that_numpy_would():
    free = "@kb.vectorize\ndef f(a, b):\n    return a * b + 1"
    declared = "@kb.vectorize(['i4(i4, i4)', 'f4(f4, f4)', 'f8(f8, f8)'])\ndef f(a, b):\n    return a * b"
    counting = "@kb.vectorize\ndef f(a, n):\n    for _ in range(n):\n        a *= 2\n    return a, n"
    operands = [
        ("np.arange(6, dtype=np.float32).reshape(2, 3)", "0.1"),
        ("np.arange(3, dtype=np.int8)", "100"),
        ("np.arange(3, dtype=np.int16)", "np.ones((2, 1), np.float32)"),
        ("np.arange(3)", "0.5"),
        ("[1, 2]", "np.int32(3)"),
    ]
    check_against_sandbox(
        *((source, *pair) for source in (free, declared) for pair in operands),
        (free, "3", "2.5"),
        (counting, "np.ones(2, np.float32)", "3"),
    )


def test_a_loop_may_be_longer_than_the_compilers_own_addresses():
    search = "def f(n):\n    for i in range(10**10):\n        if i * i > n:\n            return i\n    return -1"
    check_against_sandbox((search, "50"))


def test_gufuncs_get_their_outputs():
    mean = "@kb.guvectorize('(n),()->()')\ndef f(row, scale, out):\n    out[0] = row.sum() / scale"
    steps = "@kb.guvectorize('(n)->(m),(2)', sizes=lambda n: {'m': n - 1})\ndef f(x, out, ends):\n"
    steps += "    out[:] = x[1:] - x[:-1]\n    ends[:] = x[0] > 0"
    declared = "@kb.guvectorize(['void(f4[:], f4[:], f4[:])'], '(n),()->(n)')\ndef f(x, k, out):\n    out[:] = x * k[0]"
    check_against_sandbox(
        (mean, "np.arange(6).reshape(2, 3)", "np.arange(1, 5).reshape(2, 2).T"),
        (mean, "np.arange(3, dtype=np.float32)", "2"),
        (steps, "np.arange(8, dtype=np.int16).reshape(2, 4) ** 2"),
        (declared, "np.arange(3, dtype=np.int8)", "3"),
    )


CONSTANTS = """
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple
class Point(NamedTuple):
    x: float
    y: int
@dataclass
class Model:
    rate: float
    weights: list
class Colour(Enum):
    RED = "red"
    BLUE = "blue"
N = 2**3 + 1
TABLE = (np.arange(N * 2.0).reshape(N, 2) / 3).T
ROWS = [[1], [2.5, None], [], [TABLE[0, 1]]]
NAMES = {name: (at, TABLE[:, at]) for at, name in enumerate(["a", "é😀"])}
SEEN = {(1, "x"), (2.5, "y")}
LOW, HIGH = TABLE[:, 3]
ORIGIN, MODEL, USED = Point(0.5, N), Model(0.25, [1, N]), [Colour.BLUE, Colour.RED]
FIRST = USED[0]
def f(key, scale=N / 2):
    found = NAMES[key][1] * scale, (2.5, "y") in SEEN, (1, "y") in SEEN, [len(row) for row in ROWS], ROWS[1][0]
    return found, TABLE, LOW + HIGH, ORIGIN, MODEL.rate * MODEL.weights[1], USED[0] is FIRST, FIRST.name
"""


def test_constants_are_computed_by_the_loader():
    check_against_sandbox((CONSTANTS, "'é😀'"))


def test_the_installed_compiler_exports_the_same_constants(tmp_path):
    check_portable(
        tmp_path, HEAD + CONSTANTS.replace("f(key, scale=N / 2)", "f(scale)").replace("[key]", "['a']"), [(3,)]
    )


KEYS = [
    "list(range(-40, 40, 3))",
    "[0.5, -2.0, 1e300, -1e300, np.inf, 2.0**63]",
    "[np.float32(0.1), np.float32(3)]",
    "[1j, 2 + 0j, 0.5 - 1j]",
    "['', 'a', 'é😀' * 9]",
    "[b'', b'\\xff\\x00']",
    "[(1, 'a'), (2, 'b')]",
    "[1, 2.5, None, 'x']",
    "[True, False]",
    "[frozenset({1, 2}), frozenset({3})]",
    "[np.uint64(2**64 - 1), np.uint64(1)]",
]


def test_a_kernel_finds_the_keys_of_the_tables_that_the_loader_makes():
    source = "def f(table, members, keys):\n    return [table[key] for key in keys], [key in members for key in keys]"
    tables = [(f"{{key: at for at, key in enumerate({keys})}}", f"set({keys}[1:])", keys) for keys in KEYS]
    check_against_sandbox(*((source, *each) for each in tables))


def test_objects_pass_from_one_kernel_to_another():
    counter = "class Counter:\n    def __init__(self, n):\n        self.n, self.step = n, 2\n"
    check_against_sandbox(
        (f"{counter}def f(c):\n    return c.n * c.step", "Counter(4)"),
        ("def f(r, kind):\n    return np.zeros(len(r), kind)", "range(1, 9, 3)", "np.dtype(np.int8)"),
        ("def f(day):\n    return (day + 3).astype(np.int64)", "np.datetime64(5, 'D')"),
    )


def test_values_choose_the_types_and_arguments_are_changed_in_place():
    source = """
def change(x, items, table, members, same):
    x[0] = len(same)
    items.append(0.5)
    table["rows"].append(x)
    del table["gone"]
    members.update(range(20))
    print(len(same), end="!")
    return items
def twice(x):
    return x * 2
"""
    script = """
let printed = "";
const text = new Text(engine, source), x = Float64Array.of(0, 0), items = [1n], members = new Set([3n]);
const table = new Map([["gone", []], ["rows", []]]);
const result = text.function("change", { print: (more) => { printed += more; } })(x, items, table, members, items);
const twice = text.function("twice"), single = { kind: "scalar", dtype: "float32", python: false };
const values = [1n, 0.25, "ab", [1n], Object.freeze([true]), Int8Array.of(100), new Tagged(single, 0.1)];
const doubled = values.map((it) => twice(it)), isKept = table.get("rows")[0] === x;
const strided = twice({ data: Int16Array.of(1, 2, 3, 4), shape: [2], strides: [-4], offset: 6 }).data;
answer([x, items, result === items, [...table.keys()], isKept, members.size, printed, doubled, strided]);
"""
    array = {"dtype": "int8", "shape": [1], "data": [-56]}
    doubled = ["2n", 0.5, "abab", ["1n", "1n"], [True, True], array, float(np.float32(0.1) * 2)]
    assert in_node(script, source=source) == [[1, 0], ["1n", 0.5], True, ["rows"], True, 20, "2!", doubled, [8, 4]]


def test_failures_have_their_lines():
    sources = {
        "def f(n):\n    return [1][n]": ["IndexError", "list index out of range", 2],
        "def f(n):\n    return n.size2": ["CompileError", "size2", 2],
        "A = 1\nB = A // 0\ndef f(n):\n    return n": ["CompileError", "computing this raised ZeroDivisionError", 2],
        "def g():\n    while True:\n        pass\nB = g()": ["CompileError", "raised TimeLimitExceeded", 4],
        "A = [1]\ndef f(n):\n    A.append(n)": ["ValueError", "read-only", None],
        "def f(n):\n    n += 1\n    while n:\n        n |= 1": ["TimeLimitExceeded", "of 0.1 s", 3],
        "def f(n):\n    return n if n < 2 else f(n - 1) + f(n - 2)": ["TimeLimitExceeded", "of 0.1 s", 2],
        "def f(n):\n    n += 1\n    return [0] * 10**7 * n": ["MemoryLimitExceeded", "1048576 bytes", 3],
    }
    script = "const limits = { timeout: 0.1, memory: 2 ** 20 };"
    script += 'answer(sources.map((it) => failure(() => new Text(engine, it, limits).function("f")(90n))))'
    for (name, words, line), found in zip(sources.values(), in_node(script, sources=list(sources)), strict=True):
        assert found and (found[0], found[2]) == (name, line) and words in found[1], (name, found)


def test_a_constant_is_computed_again_only_if_the_text_before_it_changes():
    script = """
let earlier;
const values = sources.map((source) => (earlier = new Text(engine, source, {}, earlier)).function("f")());
answer([values[0] === values[1], values[1] === values[2], values[2] > 5]);
"""
    source = HEAD + "K = 0\nA = np.random.rand() + K\ndef f():\n    return A\n"
    assert in_node(script, sources=[source, source + "# more\n", source.replace("K = 0", "K = 5")]) == [
        True,
        False,
        True,
    ]


def test_the_engine_starts_again_after_it_was_stopped():
    script = """
const call = (source) => new Text(engine, source).function("f")(2n);
const found = [failure(() => call(deep))];
engine.timeout = 0;
found.push(failure(() => call(long)));
engine.timeout = Infinity;
answer([...found, call("def f(n):\\n    return n + 1")]);
"""
    deep = "".join(f"def g{at}(x):\n    return g{at + 1}(x) + 1\n" for at in range(300)) + "f = g0\ng300 = abs\n"
    long = HEAD + "def f(n):\n    return np.sort(np.ones(n))"
    too_deep, too_long, result = in_node(script, "--stack-size=150", deep=deep, long=long)
    assert "too deeply" in too_deep[1] and "exceeds the limit of 0 s" in too_long[1]
    assert result == "3n"


@pytest.mark.parametrize(
    "request_", [b"", b"[" * 9, b'{"source": "def f(x): pass", "function": "f", "arguments": [{}]}']
)
def test_a_malformed_request_gets_a_reply(request_):
    reply = json.loads(kb._native.ask_engine(request_, 60, False)[4:])
    assert "cannot read this request" in reply["problem"]["message"]


def test_the_special_functions_are_fetched_only_for_a_module_that_needs_them():
    source = "from scipy import special\nZ = special.ndtri(0.975)\ndef f(x):\n    return special.gammaincc(1, x * Z)\n"
    script = f"""
const bytes = await readFile({json.dumps(str(ROOT / "host/python/kernbox/export/special.wasm"))});
const unneeded = new Text(engine, "def f(x): return x", {{ special: () => JSON.parse("") }}).function("f")(1);
const called = (special) => new Text(engine, source, {{ special }}).function("f")(1);
const given = [() => bytes, async () => bytes].map(called);
answer([unneeded, ...(await Promise.all(given)), failure(() => new Text(engine, source).function("f")(1))[0]]);"""
    tail = pytest.approx(np.exp(-1.959963984540054), rel=1e-14)
    assert in_node(script, source=source) == [1, tail, tail, "NotPortable"]


def test_a_list_of_very_many_types_is_refused():
    script = """
const members = Array.from({ length: 20000 }, (_, at) => ({ kind: "array", dtype: `S${at + 1}`, rank: 1, order: "C" }));
const type = { kind: "list", item: { kind: "union", members } };
answer(failure(() => new Text(engine, source).compile({ function: "f", arguments: [{ type }] })));
"""
    assert "too many types" in in_node(script, source="def f(items):\n    return len(items)")[1]
