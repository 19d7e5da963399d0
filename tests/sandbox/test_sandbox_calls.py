"""What goes into a sandboxed call and what comes out."""

import dataclasses
import json
import os
import random
import traceback

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import kernbox as kb
from kernbox.sandbox import Dataset, describe_error, rebuild_error
from support.compare import assert_same, outcome_difference, run

BOX = kb.Sandbox(timeout=30, compile_timeout=60)
ARRAYS = BOX.compile("""
import numpy as np
def same(a): return a
def fill(a, n):
    for i in range(n):
        a[i] = 1
def double(a): a *= 2
def shift(source, target):
    for i in range(len(target)):
        target[i] = source[i] + 1
def append(items, item):
    items.append(item)
    return 1 // item
def total(a): return a.sum()
""")

LANGUAGE = """
import cmath, heapq, math, random
import numpy as np

TABLE = np.arange(5) ** 2
NAMES = {"a": 1, "bc": 2}

def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
def lookup(i, name): return TABLE[i] + NAMES[name]
def elementary(x): return np.floor(1000 * np.exp(np.sin(x))), math.gamma(5.0), cmath.sqrt(-4)
def swap(a):
    a, b = a.copy(), a * 0
    for _ in range(3):
        b[1:] = a[:-1] + 1
        a, b = b, a
    return a
def grow(n):
    first, second, squares = [], [], {}
    for i in range(n):
        first.append(i)
        second.append((i, [i / 2]))
        squares[i % 1000] = i * i
    return first, second, squares
def collect(items, n):
    if n:
        items.append(n)
        collect(items, n - 1)
        items[0] += items[-1]
def grow_in_calls(n):
    items = [0]
    collect(items, n)
    return items
def pieces(rows): return [row[1:] * 2 for row in rows], np.concatenate(rows)
def words(text): return sorted({word.upper() for word in text.split()}), f"{len(text):04d}", text.encode()
def smallest(items):
    heap = list(items)
    heapq.heapify(heap)
    return heapq.heappop(heap)
def evens(n):
    for i in range(n):
        if i % 2 == 0:
            yield i
def generate(n): return sum(i * n for i in evens(n))
def recover(a, i):
    try:
        return a[i]
    except IndexError:
        return a[0]
def algebra(m): return (m @ m).round(6), np.linalg.solve(m, m[0]).round(6) + 0, np.fft.rfft(m[0]).real.round(6) + 0
def singular(): return np.linalg.inv(np.zeros((2, 2)))
def order(a): return np.sort(a), np.argsort(a, kind="stable"), np.unique(a), np.median(a), a[a > 2]
def times(t): return t[1:] - t[:-1], t[0]
def records(r): return r["x"] + r[0]["y"], r[1:]
def draws():
    rng = np.random.default_rng(5)
    return rng.random(), rng.gamma(2.0), rng.zipf(2.0, 3)
def rows_of_draws():
    rng = np.random.default_rng(5)
    return rng.multinomial(9, np.ones(4) / 4, (3, 2000)), rng.dirichlet(np.ones(3), 7000), rng.random()
def global_draws():
    np.random.seed(1)
    random.seed(2)
    return np.random.rand(2), np.random.randn(), np.random.zipf(2.0), np.random.randn(), random.random()
def complain(x): raise ValueError(f"{x} is too large")
"""
CALLS = [
    ("fibonacci", 15),
    ("lookup", 3, "bc"),
    ("lookup", 7, "a"),
    ("lookup", 1, "z"),
    ("elementary", np.linspace(0, 9, 101)),
    ("swap", np.arange(50.0)),
    ("grow", 5000),
    ("grow_in_calls", 300),
    ("pieces", [np.arange(3), np.arange(5)]),
    ("words", "b é a b"),
    ("smallest", [3, 1, 2]),
    ("generate", 9),
    ("recover", np.arange(3), 5),
    ("algebra", np.eye(40) * 3 + 1),
    ("singular",),
    ("order", np.arange(3000) * 7 % 11),
    ("times", np.array(["2020-01-01", "2021-01-01"], "M8[D]")),
    ("records", np.array([(1, 2.5), (3, 4.5)], np.dtype([("x", "i1"), ("y", "f8")], align=True))),
    ("draws",),
    ("rows_of_draws",),
    ("global_draws",),
    ("complain", 2.5),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_the_whole_language_works(call):
    (name, *arguments), plain = call, {}
    exec(LANGUAGE, plain)
    assert not outcome_difference(run(BOX.compile(LANGUAGE)[name], arguments), run(plain[name], arguments))


def test_arguments_are_read_only_unless_marked_and_unchanged_after_a_failure():
    a = np.zeros(3)
    with pytest.raises(ValueError, match="read-only"):
        ARRAYS.fill(a, 3)
    with pytest.raises(IndexError):
        ARRAYS.fill(kb.writable(a), 4)
    assert not a.any()
    ARRAYS.fill(kb.writable(a), n=3)
    assert a.all()
    with pytest.raises(ValueError, match="read-only"):
        kb.writable(np.broadcast_to(a, (2, 3)))


def test_containers_are_read_only_too():
    items = [1]
    with pytest.raises(ValueError, match="read-only"):
        ARRAYS.append(items, 2)
    with pytest.raises(ZeroDivisionError):
        ARRAYS.append(kb.writable(items), 0)
    assert items == [1]
    ARRAYS.append(kb.writable(items), 2)
    assert items == [1, 2]

    clear, rows = BOX.compile("def clear(rows):\n    for row in rows:\n        row[:] = 0").clear, [np.ones(2)]
    with pytest.raises(ValueError, match="read-only"):
        clear(rows)
    clear(kb.writable(rows))
    assert not rows[0].any()


def test_a_call_cannot_change_the_constants_of_its_text():
    module = BOX.compile("""
import numpy as np
TABLE, SEEN = np.zeros(2), [0]
def store(): TABLE[0] = 1
def remember(): SEEN.append(1)
def both(): return TABLE, SEEN
""")
    for kernel in (module.store, module.remember):
        with pytest.raises(ValueError, match="read-only"):
            kernel()
    table, seen = module.both()
    table[0] = seen[0] = 5
    assert_same(module.both(), (np.zeros(2), [0]))


VIEWS = {
    "stepped": lambda a: a[1::3],
    "reversed": lambda a: a[::-2],
    "column": lambda a: a.reshape(12, 10)[:, 3],
    "block": lambda a: a.reshape(12, 10)[2:5, 1:4],
    "transposed": lambda a: a.reshape(12, 10).T,
    "mixed": lambda a: a.reshape(4, 5, 6).transpose(2, 0, 1)[::-2, 1:, ::3],
    "interleaved": lambda a: as_strided(a, (3, 2), (16, 24)),
    "no dimensions": lambda a: a[5, ...],
    "empty": lambda a: a.reshape(12, 10)[:0, ::2],
}
REPEATING = {
    "broadcast": lambda a: np.broadcast_to(a[:20:2], (3, 10)),
    "windows": lambda a: sliding_window_view(a[::-3], 4),
    "uneven windows": lambda a: as_strided(a, (4, 4), (16, 24)),
}


@pytest.mark.parametrize("view", [*VIEWS.values(), *REPEATING.values()], ids=[*VIEWS, *REPEATING])
def test_any_view_arrives_and_comes_back_as_an_array_of_its_own(view):
    given = view(np.arange(120.0))
    result = ARRAYS.same(given)
    assert_same(result, given)
    assert result.flags.owndata
    assert result.flags.writeable


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_only_the_elements_of_a_view_are_written_back(view):
    actual, expected = np.arange(120.0), np.arange(120.0)
    ARRAYS.double(kb.writable(view(actual)))
    view(expected)[...] *= 2
    assert_same(actual, expected)


def test_arguments_that_overlap_still_do():
    a = np.zeros(10)
    ARRAYS.shift(a[:-2:2], kb.writable(a[2::2]))
    assert a.tolist() == [0, 0, 1, 0, 2, 0, 3, 0, 4, 0]


def test_only_the_elements_of_a_view_count_as_memory():
    large = np.ones((1000, 1000))
    total = kb.Sandbox(30, "100kB").compile("def total(a, b): return a.sum() + b.sum()").total
    assert total(large[:, 0], large[:, 1]) == 2000
    with pytest.raises(kb.MemoryLimitExceeded):
        total(large, large)


def test_the_fields_that_a_view_hides_stay_outside():
    table = np.array([(1, 77, 2), (3, 77, 4)], [("a", "u1"), ("secret", "u1"), ("b", "u1")])
    module = BOX.compile(
        "import numpy as np\ndef look(r): return r.view(np.uint8)\ndef wipe(r): r.view(np.uint8)[:] = 9"
    )
    assert module.look(table[["a", "b"]]).tolist() == [1, 0, 2, 3, 0, 4]
    module.wipe(kb.writable(table[["a", "b"]]))
    assert table.tolist() == [(9, 77, 9), (9, 77, 9)]


@pytest.mark.parametrize("size", [100, 30_000, 600_000])
def test_one_call_leaves_nothing_for_the_next(size):
    module = BOX.compile("import numpy as np\ndef handle(a): return np.sort(a)[0]\ndef peek(n): return np.empty(n)")
    module.peek(1)
    module.handle(np.full(size, 1234.5))
    assert not module.peek(2 * size).any()


def test_a_generator_advances_only_if_it_is_marked():
    draw = BOX.compile("def draw(rng): return rng.random(), rng.random()").draw
    for make in (np.random.default_rng, np.random.RandomState, random.Random):
        actual, expected = make(3), make(3)
        with pytest.raises(kb.CompileError, match="writable"):
            draw(actual)
        assert (*draw(kb.writable(actual)), actual.random()) == tuple(expected.random() for _ in range(3))


def test_a_kernel_has_no_part_in_the_state_of_the_process():
    module = BOX.compile("""
import random, numpy as np, kernbox as kb
def meddle():
    drawn = np.random.rand(), random.random()
    np.random.seed(0), random.seed(0), kb.set_num_threads(1)
    return drawn
""")

    def state():
        return np.random.get_state()[1].tolist(), random.getstate(), kb.get_num_threads()

    before = state()
    first, second = module.meddle(), module.meddle()
    assert first[0] != second[0]
    assert first[1] != second[1]
    assert state() == before


@pytest.mark.parametrize("body", ["return np", "return getattr", "return f", "print(np)", "raise ValueError(np.sum)"])
def test_only_data_leaves(body):
    with pytest.raises(kb.CompileError):
        BOX.compile(f"import numpy as np\ndef f():\n    {body}").f()


def test_a_kernel_of_the_same_text_can_be_an_argument():
    module = BOX.compile("def square(x): return x * x\ndef twice(f, x): return f(f(x))")
    assert module.twice(module.square, 3) == 81
    with pytest.raises(kb.CompileError, match="only the functions that it defines"):
        module.twice(ARRAYS.same, 3)


def test_an_argument_shows_its_fields_and_nothing_of_its_class():
    @dataclasses.dataclass
    class Point:
        x: float
        secret = 5

    module = BOX.compile("def x(p): return p.x\ndef secret(p): return p.secret\ndef call(f): return f()")
    assert module.x(Point(2.0)) == 2
    for kernel, argument in [(module.secret, Point(2.0)), (module.x, np), (module.call, lambda: 1)]:
        with pytest.raises(kb.CompileError):
            kernel(argument)


@pytest.mark.parametrize("name", ["SystemExit", "KeyboardInterrupt", "BaseException"])
def test_a_kernel_cannot_end_its_caller(name):
    with pytest.raises(kb.KernelError, match=name):
        BOX.compile(f"def f(): raise {name}(3)").f()


def test_a_function_of_this_process_runs_under_the_same_rules():
    table, scale = np.arange(3.0), 2

    @BOX.compile
    def scaled(out, extra=1):
        """Doc."""
        out[:] = table * scale + extra

    out = np.zeros(3)
    scaled(kb.writable(out))
    scale, table[0] = 3, 1
    scaled(kb.writable(out), extra=0)
    assert (out.tolist(), scaled.__name__, scaled.__doc__) == ([3, 3, 6], "scaled", "Doc.")
    with pytest.raises(ValueError, match="read-only"):
        scaled(out)
    with pytest.raises(ValueError, match="read-only"):
        BOX.compile(lambda: table.fill(0))()
    assert BOX.compile(kb.njit(error_model="numpy")(lambda a: 1 / a))(0) == np.inf
    assert BOX.compile(kb.vectorize(lambda a: a * scale))([1, 2]).tolist() == [3, 6]


def test_a_report_has_the_output_the_usage_and_the_error(capsys):
    module = BOX.compile("import numpy as np\ndef f(n, i):\n    print('size', n)\n    return np.cumsum(np.ones(n))[i]")
    report = module.f.run(100_000, 1)
    assert (report.value, report.error, report.output) == (2, None, "size 100000\n")
    assert 800_000 <= report.peak_memory < 2_000_000
    assert min(report.seconds, report.compile_seconds) > 0
    report = module.f.run(1, 1)
    assert (type(report.error), report.output) == (IndexError, "size 1\n")
    module.f(2, 1)
    assert capsys.readouterr().out == "size 2\n"


def test_a_warning_is_reported_or_issued():
    text = "def f(a):\n    total = 0\n    for x in a:\n        total += x\n    return total"
    assert len(kb.Sandbox().compile(text).f.run(np.ones(2, np.uint8)).warnings) == 1
    with pytest.warns(kb.KernelWarning):
        kb.Sandbox().compile(text).f(np.ones(2, np.uint8))


@pytest.mark.parametrize("body", ["return {1: 2}[x]", "return [1][x]", "return b'\\xff'.decode()", "return x[0]"])
def test_an_error_survives_as_json(body):
    error = BOX.compile(f"def inner(x):\n    {body}\ndef f(x):\n    return inner(x)").f.run(5).error
    described = json.loads(json.dumps(describe_error(error), allow_nan=False))
    assert [(frame["function"], frame["line"]) for frame in described["frames"]] == [("f", 4), ("inner", 2)]
    assert described["frames"][1]["line_text"].strip() == body
    rebuilt = rebuild_error(described)
    assert isinstance(error, type(rebuilt))
    assert (str(rebuilt), describe_error(rebuilt)["frames"]) == (str(error), described["frames"])


def test_a_traceback_shows_the_line():
    with pytest.raises(IndexError) as caught:
        ARRAYS.fill(kb.writable(np.zeros(1)), 2)
    shown = "".join(traceback.format_exception(caught.value))
    assert '"<sandbox>", line 6, in fill' in shown
    assert "a[i] = 1" in shown


def test_a_kernel_can_be_inspected_without_running():
    text = "def f(a):\n    for i in range(len(a)):\n        a[i] *= 2"
    kernel = BOX.compile(text).f
    compiled = kernel.prepare_for("float64[::1]")
    assert compiled is kernel.prepare(kb.writable(np.ones(3)))
    assert '(export "heap"' in compiled.wat()
    assert "f64x2" in compiled.clif()
    assert "vectorised, " in kernel.explain()
    assert "f64x2" not in BOX.compile(text, disabled_passes=["vectorise"]).f.inspect_wat("float64[::1]")


@pytest.mark.parametrize("order", "CF")
def test_a_dataset_is_read_only_and_takes_no_memory(tmp_path, order):
    values = np.arange(600_000.0).reshape(1000, 600).copy(order)
    np.save(tmp_path / "values.npy", values)
    dataset = Dataset(tmp_path / "values.npy")
    module = kb.Sandbox(30, "100kB").compile("""
def rows(a, b, scale): return a[-1] * scale + b[1]
def whole(a): return a
def store(a): a[0, 0] = 1
""")
    for _ in range(2):
        assert_same(module.rows(dataset, dataset, np.ones(600)), values[-1] + values[1])
    with pytest.raises(kb.MemoryLimitExceeded):
        module.whole(dataset)
    with pytest.raises(ValueError, match="read-only"):
        module.store(dataset)
    with pytest.raises(ValueError, match="read-only"):
        kb.writable(dataset)


def test_a_dataset_that_is_written_over_gives_no_result(tmp_path, monkeypatch):
    np.save(path := tmp_path / "values.npy", np.arange(1000, dtype=np.int32))
    module = BOX.compile("""
from kernbox import vectorize
def last(a, out):
    print()
    out[0] = a[-1]
@vectorize(["float64(float64)"])
def half(x): return x / 2
""")
    dataset, out = Dataset(path), np.zeros(1)
    assert_same(module.half(dataset), np.arange(1000) / 2)
    np.save(path, np.arange(1000, dtype=np.float32))
    for call in (lambda: module.last(dataset, kb.writable(out)), lambda: module.half(dataset)):
        with pytest.raises(OSError, match="written over"):
            call()
    os.utime(path, (0, 0))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="written over"):
        patch.setattr("sys.stdout.write", lambda text: np.save(path, np.ones(1000, np.float32)))
        module.last(Dataset(path), kb.writable(out))
    assert out[0] == 0


def test_a_bad_dataset_is_refused_with_the_cause(tmp_path):
    path = tmp_path / "values.npy"
    np.save(path, np.array([None]))
    with pytest.raises(ValueError, match="Python objects"):
        Dataset(path)
    np.save(path, np.zeros((0, 2)))
    assert ARRAYS.total(Dataset(path)) == 0
    np.save(path, np.ones(10_000))
    dataset = Dataset(path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(OSError, match="shorter"):
        ARRAYS.total(dataset)
    with pytest.raises(ValueError, match="shorter"):
        Dataset(path)
    path.write_bytes(path.read_bytes().replace(b"}", b"("))
    with pytest.raises(ValueError, match="header .* is damaged"):
        Dataset(path)
    path.write_text("1,2,3,4,5,6")
    with pytest.raises(ValueError, match="values.npy cannot be a dataset"):
        Dataset(path)
