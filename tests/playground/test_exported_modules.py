"""`kernbox compile`, and its modules in Node."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from node_support import run_in_node

import kernbox as kb
from kernbox import cli, export

AXPY = "def axpy(a, x, y):\n    for i in range(x.size):\n        y[i] += a * x[i]\n"
VECTORS = "float64, float64[::1], float64[::1]"


@pytest.fixture
def compile_file(tmp_path, capsys):
    def run(source, function, signature, emit, *options):
        (tmp_path / "kernel.py").write_bytes(source if isinstance(source, bytes) else source.encode())
        arguments = [tmp_path / "kernel.py", "--function", function, "--signature", signature, "--emit", emit, *options]
        return cli.main(["compile", *map(str, arguments)]), *capsys.readouterr()

    return run


@pytest.fixture
def in_node(compile_file, tmp_path):
    def run(source, signature, expression, setup="const f = await load(bytes);", function="f"):
        status, _, errors = compile_file(source, function, signature, "wasm", "-o", tmp_path / "kernel.wasm")
        assert status == 0, errors
        return run_in_node(tmp_path, setup, expression)

    return run


@pytest.mark.parametrize(
    "emit, expected",
    [("types", "# i: int"), ("ir", "f64x"), ("wat", "f64x2.mul"), ("clif", "fmul"), ("asm", "axpy:")],
)
def test_each_stage_is_printed(compile_file, emit, expected):
    status, printed, _ = compile_file(AXPY, "axpy", VECTORS, emit)
    assert status == 0 and expected in printed


def test_a_file_as_editors_save_it_gives_the_same_text(compile_file, tmp_path):
    expected = compile_file(AXPY, "axpy", VECTORS, "wat")[1]
    saved = AXPY.replace("\n", "\r\n").replace("    ", "\t").encode("utf-8-sig")
    assert compile_file(saved, "axpy", VECTORS, "wat", "-o", tmp_path / "out.wat")[:2] == (0, "")
    assert (tmp_path / "out.wat").read_text() == expected


@pytest.mark.parametrize(
    "source, function, signature, cause",
    [
        (AXPY, "other", VECTORS, "axpy"),
        (AXPY, "axpy", "float64", "3"),
        (AXPY, "axpy", "float64, flaot64[::1], float64[::1]", "flaot64"),
        (AXPY, "axpy", "float64, float64, float64", "line 3"),
        ("import os\n" + AXPY, "axpy", VECTORS, "os"),
        (AXPY.encode("utf-16"), "axpy", VECTORS, "UTF-8"),
    ],
)
def test_a_mistake_is_named(compile_file, source, function, signature, cause):
    status, printed, errors = compile_file(source, function, signature, "ir")
    assert (status, printed) == (1, "") and cause in errors


def test_arguments_are_changed_in_place_and_may_overlap(in_node):
    setup = "const f = await load(bytes), y = floats(1, 2, 3, 4, 5); f(2, y.subarray(0, 4), y.subarray(1));"
    y = np.arange(1.0, 6.0)
    for i in range(4):
        y[i + 1] += 2 * y[i]
    assert in_node(AXPY, VECTORS, "y", setup, "axpy") == y.tolist()


def test_a_derivative_is_exported(in_node):
    source = """
import kernbox as kb
def simulate(u):
    new = u.copy()
    for _ in range(3):
        new[1:] = u[1:] * u[:-1]
        u, new = new, u
    return u[-1]
def f(u):
    return kb.grad(simulate)(u.copy())
"""
    assert in_node(source, "float64[::1]", "f(floats(2, 1, 1, 3))")["data"] == [3, 18, 18, 2]


def test_results_of_each_kind(in_node):
    source = """
import numpy as np
def f(a, z, name):
    first = a[0, 0] if a.size > 100 else None
    return a.T[::-1], z * 1j, name[1:], [a.size, 2**62], np.uint64(2**64 - 1), first, b"ab"
"""
    call = "f({ data: new Int16Array([1, 2, 3, 4, 5, 6]), shape: [2, 3] }, { re: 1, im: 2 }, 'a😀é')"
    assert in_node(source, "int16[:, ::1], complex128, string", call) == [
        {"dtype": "int16", "shape": [3, 2], "data": [3, 6, 2, 5, 1, 4]},
        {"re": -2, "im": 1},
        "😀é",
        ["6n", f"{2**62}n"],
        f"{2**64 - 1}n",
        None,
        [97, 98],
    ]


MIXED = """
import numpy as np
def f(n):
    items = [0, 0.5, np.float32(2), 1j, None, "a" * n, (n, True), np.arange(n, dtype=np.int8)]
    return items[n], items
"""


def test_a_union_gives_the_value_that_it_has(in_node):
    array = {"dtype": "int8", "shape": [1], "data": [0]}
    items = ["0n", 0.5, 2, {"re": 0, "im": 1}, None, "a", ["1n", True], array]
    assert in_node(MIXED, "int64", "[f(0)[0], f(1)]") == ["0n", [0.5, items]]


def test_a_union_can_say_which_member_it_has(in_node):
    setup = "const f = await load(bytes, { tagged: true });"
    named = "[f(1)[0], f(2)[0], f(1)[1][0]].map(({ type, value }) => [type.name, value])"
    assert in_node(MIXED, "int64", named, setup) == [["float", 0.5], ["float32", 2], ["int", "0n"]]


def test_a_union_in_an_exception_is_shown(in_node):
    source = "def f(n):\n    raise ValueError(n if n else 0.5)\n"
    shown = in_node(source, "int64", "[await failure(() => f(0)), await failure(() => f(3)), f.manifest.format]")
    assert shown == [["ValueError", "0.5", 2], ["ValueError", "3", 2], 2]


@pytest.mark.parametrize("result, expected", [("n or None", 1), ("[(n or 0.5,)]", 2)])
def test_only_a_union_needs_the_second_format(in_node, result, expected):
    assert in_node(f"def f(n):\n    return {result}\n", "int64", "f.manifest.format") == expected


def test_constants_of_the_module_travel_with_it(in_node):
    source = """
import numpy as np
TABLE = np.array([[1.0, 2.0], [3.0, 4.0]])
def f(i):
    return TABLE[i, 1] + np.exp(i * 1.0)
"""
    assert in_node(source, "int64", "f(1)") == pytest.approx(4 + np.e, rel=1e-15)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_math_functions_give_the_same_bits_without_relaxed_simd(in_node, compile_file, tmp_path, dtype):
    source = f"""
import numpy as np
def f(n):
    x = np.linspace(-30, 30, n).astype(np.{dtype})
    return np.exp(x) + np.sin(x) * np.abs(x) ** x
"""
    assert "relaxed_madd" in compile_file(source, "f", "int64", "wat")[1]
    # Node 20 has no relaxed SIMD, and the loader must not find it in a later Node.
    setup = "WebAssembly.validate = () => false; const f = await load(bytes);"
    expected = kb.Sandbox(timeout=60).compile(source).f(1001)
    assert in_node(source, "int64", "[...new Uint32Array(f(1001).data.buffer)]", setup) == expected.view("u4").tolist()


def test_freed_memory_is_used_again_and_the_limit_holds(in_node):
    source = """
import numpy as np
def f(n, rounds):
    total = 0.0
    for _ in range(rounds):
        rows = []
        for i in range(20):
            rows.append(np.full(n, i))
        total += rows[-1].sum()
    return total
"""
    setup = "const f = await load(bytes, { memory: 2 ** 20 });"
    result = in_node(source, "int64, int64", "[await failure(() => f(10 ** 5, 1)), f(1000, 500)]", setup)
    assert (result[0][0], result[1]) == ("MemoryError", 19 * 1000 * 500)


def test_ufuncs_broadcast(in_node):
    source = "import kernbox as kb\n@kb.vectorize\ndef f(x, y):\n    return x * y + 1\n"
    result = in_node(source, "float64[:, ::1], float64[::1]", "f({ data: floats(1, 2), shape: [2, 1] }, floats(3, 4))")
    assert result == {"dtype": "float64", "shape": [2, 2], "data": [4, 5, 7, 9]}


def test_a_ufunc_takes_the_numbers_and_orders_that_its_signature_names(in_node):
    source = "import kernbox as kb\n@kb.vectorize\ndef f(x, y):\n    return x * y\n"
    result = in_node(
        source, "float64[::1, :], float64", "f({ data: floats(1, 2, 3, 4), shape: [2, 2], order: 'F' }, 2)"
    )
    assert result == {"dtype": "float64", "shape": [2, 2], "data": [2, 6, 4, 8]}


def test_a_stencil_needs_no_out(in_node):
    source = "import kernbox as kb\n@kb.stencil\ndef f(a):\n    return a[-1] + a[1]\n"
    assert in_node(source, "float64[::1]", "f(floats(1, 2, 3, 4)).data") == [0, 4, 6, 0]


def test_exceptions_and_bad_arguments(in_node):
    calls = ["f(floats(1), 5)", "f([1], 0)", "f(floats(1), 0.5)", "f(floats(1), 2 ** 31)", "f(floats(1))"]
    calls.append("f({ data: floats(1), shape: [2] }, 0)")
    expression = f"[{', '.join(f'await failure(() => {call})' for call in calls)}, f(floats(7), 0)]"
    assert in_node("def f(x, i):\n    return x[i]\n", "float64[::1], int32", expression) == [
        ["IndexError", "index 5 is out of bounds for axis 0 with size 1", 2],
        ["TypeError", "x must hold its float64 elements in a Float64Array", None],
        ["TypeError", "i must be int32", None],
        ["RangeError", "i: 2147483648 does not fit in int32", None],
        ["TypeError", "f takes (x, i), not 1 argument", None],
        ["RangeError", "x has 1 element, but its shape is [2]", None],
        7,
    ]


def test_endless_recursion_is_an_exception(in_node):
    source = "def f(n):\n    return 0 if n == 0 else f(n - 1) + 1\n"
    assert in_node(source, "int64", "[(await failure(() => f(-1)))[0], f(100)]") == ["RecursionError", "100n"]


@pytest.mark.parametrize(
    "result, cause",
    [
        ("{n: n}.keys() if n else 0.5", "f returns a _dict_keys"),
        ("[{n: n}.items()]", "f returns a _dict_items"),
        ("print(np.random.default_rng(n))", "line 3: f needs Python to write a"),
    ],
)
def test_a_module_that_could_not_run_is_not_written(compile_file, tmp_path, result, cause):
    source = f"import numpy as np\ndef f(n):\n    return {result}\n"
    status, _, errors = compile_file(source, "f", "int64", "wasm", "-o", tmp_path / "kernel.wasm")
    assert status == 1 and cause in errors
    assert [path.name for path in tmp_path.iterdir()] == ["kernel.py"]


def test_a_dict_is_a_map_and_the_kernel_keeps_its_options(in_node):
    source = "import kernbox as kb\n@kb.njit(overflow='wrap')\ndef set(x, *, k):\n    x[0] = 7\n"
    source += "    return {len(x) * 2**62 * 4: (b'a', None)}, ({k} if k else None)\n"
    setup = "const f = await load(bytes), x = floats(0), [map, items] = f(x, 3);"
    found = in_node(source, "float64[::1], int64", "[[...map], items.has(3n), f(x, 0)[1], x]", setup, "set")
    assert found == [[["0n", [[97], None]]], True, None, [7]]


def test_no_entry_is_lost_to_a_nan(in_node):
    source = "def f(x):\n    return {v: i for i, v in enumerate(x)}, {v for v in x}\n"
    setup = "const [map, items] = (await load(bytes))(floats(NaN, 1, NaN));"
    found = in_node(source, "float64[::1]", "[[...map.values()], map.get(NaN), items.size]", setup)
    assert found == [["0n", "1n", "2n"], "0n", 3]


def test_containers_are_arguments(in_node):
    source = (
        "def f(items, table, members):\n    items.append(table['b'])\n    members.discard(2)\n    return 3 in members\n"
    )
    setup = "const f = await load(bytes), items = [1], members = new Set([2, 3]);"
    found = "[f(items, new Map([['a', 1], ['b', 2.5]]), members), items, [...members], "
    found += "await failure(() => f(items, {}, members))]"
    assert in_node(source, "ListType(float64), DictType(string, float64), Set(int32)", found, setup) == [
        True,
        [1, 2.5],
        [3],
        ["TypeError", "table must be a Map", None],
    ]


def test_objects_and_other_containers_are_results(in_node):
    source = """
import collections
class Box:
    def __init__(self, n):
        self.n = n
def f(n):
    box, queue = Box(0), collections.deque([1, 2, 3])
    for _ in range(n):
        box.n += queue.popleft()
    return box, queue, range(n), bytearray(b"ab"), tuple(range(n))
"""
    steps = {"class": "builtins.range", "fields": {"start": "0n", "stop": "2n", "step": "1n"}}
    box = {"class": "Box", "fields": {"n": "3n"}}
    assert in_node(source, "int64", "f(2)") == [box, ["3n"], steps, [97, 98], ["0n", "1n"]]


def test_a_gufunc_is_given_its_outputs(in_node):
    source = """
import kernbox as kb
@kb.guvectorize("(n),()->()")
def f(row, scale, out):
    out[0] = row.sum() * scale
"""
    setup = "const f = await load(bytes), out = floats(0, 0); f({ data: floats(1, 2, 3, 4), shape: [2, 2] }, 2, out);"
    assert in_node(source, "float64[:, ::1], float64, float64[::1]", "out", setup) == [6, 14]


def test_another_format_is_refused(in_node):
    setup = """bytes.write('"format":9', bytes.indexOf('"format":1'));"""
    assert "has format 9" in in_node("def f():\n    return 1\n", "()", "await failure(() => load(bytes))", setup)[1]


def test_a_module_that_an_earlier_release_exported_still_runs(tmp_path):
    """Commit 17fae7f made it of the text beside it."""
    shutil.copy(Path(__file__).with_name("stored") / "format_1.wasm", tmp_path / "kernel.wasm")
    (tmp_path / export.LOADER_NAME).write_text(export.loader(), encoding="utf-8")
    setup = "const f = await load(bytes), x = floats(0, 2, 3);"
    result, changed, failed = run_in_node(tmp_path, setup, "[f(x, 'é', 2), x, await failure(() => f(x, '', 3))]")
    weighted = {"dtype": "float64", "shape": [3], "data": [0, 20, 400]}
    assert (result, changed) == ([[["0n", None], ["1n", 2], ["2n", 4]], weighted, "é!"], [0, 2, 4])
    assert (failed[0], failed[2]) == ("IndexError", 6)
