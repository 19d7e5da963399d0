"""`kb.connect` gives what a `Sandbox` gives."""

import collections
import copy
import dataclasses
import http.server
import math
import os
import pickle
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import numpy as np
import psutil
import pytest

import kernbox as kb
from kernbox.protocol import values, wire
from support.service import ENDLESS, eventually, has_ended

SOURCE = '''
import numpy as np
from kernbox import guvectorize, njit, prange, vectorize

def same(x):
    """Gives it back."""
    return x

def scaled(x, factor=2, *, type=0):
    return x * factor + type

def item(a, i):
    print("reading", i)
    return a[i]

def fill(a, n):
    for i in range(n):
        a[i] = i + 1

def shift(source, target):
    for i in range(len(target)):
        target[i] = source[i] + 1

def swap(pair):
    pair[0][0], pair[1][0] = pair[1][0], pair[0][0]

def rotate(rows):
    rows[0][0] = 9
    rows.append(rows.pop(0))

def count(counts, words):
    for word in words:
        counts[word] = counts.get(word, 0) + 1

def norm(p):
    return np.hypot(p.x, p.y), p

def solve(a):
    return np.linalg.inv(a)

def varied(n):
    text = f"{n:5d} {np.arange(n) / 3} é"
    print(text, np.random.default_rng(1).normal(), np.fft.fft(np.ones(4)))
    return text.encode().decode().upper(), {n: [1.5]}, {n}

def misspelt(a):
    return np.summ(a)

def narrow(a):
    total = 0
    for x in a:
        total += x
    return total

def endless_recursion(n):
    return 0 if n < 0 else endless_recursion(n + 1) + 1

def leave():
    raise SystemExit(1)

def größe(a):
    return a.size

@njit(parallel=True)
def spread_out(n):
    a = np.zeros(n)
    for i in prange(n):
        a[i] = np.sin(i)
    return a[::1000] @ a[::1000], np.sort(a)[0]

@vectorize
def add(a, b):
    return a + b

@guvectorize("(n)->()")
def total(row, out):
    out[0] = row.sum()
'''
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Place:
    x: float
    y: float


def overlapping(source, target):
    a = np.arange(12.0)
    return a[source], kb.writable(a[target])


def zeros():
    return kb.writable(np.zeros(3))


CALLS = {
    "numbers": lambda: ("same", (1, 2.5, math.nan, 1j, True, None, np.uint8(3), np.float32(-0.0), "é", b"\0")),
    "containers": lambda: ("same", ([1, 2], {"type": 1.0}, {(1, 2): "a"}, {3}, range(4), np.dtype("f4"))),
    "strided": lambda: ("same", np.arange(24, dtype=">i4").reshape(4, 6)[::-1, 1::2]),
    "fortran": lambda: ("scaled", np.ones((2, 3)).T),
    "empty": lambda: ("same", np.zeros((0, 3), np.complex64)),
    "records": lambda: ("same", np.array([(1, "a", "2020-01-01")], "i2, U3, M8[D]")),
    "large": lambda: ("scaled", np.arange(2_000_000)),
    "named tuple": lambda: ("norm", Point(3.0, 4.0)),
    "dataclass": lambda: ("norm", Place(3.0, 4.0)),
    "library": lambda: ("varied", 3),
    "parallel": lambda: ("spread_out", 200_000),
    "name": lambda: ("größe", np.ones(2)),
    "ufunc": lambda: ("add", np.ones((2, 1), np.float32), [1, 2]),
    "ufunc out": lambda: ("add", np.ones(3), 1, zeros()),
    "gufunc": lambda: ("total", np.ones((2, 3))),
    "written": lambda: ("fill", kb.writable(np.zeros(6)[::-2]), 3),
    "written in a tuple": lambda: ("swap", (zeros(), kb.writable(np.ones(3)))),
    "written list": lambda: ("rotate", kb.writable([np.zeros(2), np.ones(3)])),
    "written dict": lambda: ("count", kb.writable({"a": 1}), ["a", "b"]),
    "overlap": lambda: ("shift", *overlapping(np.s_[:-1], np.s_[1:])),
    "reversed overlap": lambda: ("shift", *overlapping(np.s_[::-2], np.s_[1::2])),
    "interleaved": lambda: ("shift", *overlapping(np.s_[::2], np.s_[1::2])),
    "read-only": lambda: ("fill", np.zeros(3), 3),
    "failure after writing": lambda: ("fill", zeros(), 4),
    "output before a failure": lambda: ("item", np.ones(2), 5),
    "key error": lambda: ("item", {"a": 1}, "b"),
    "singular": lambda: ("solve", np.zeros((2, 2))),
    "type error": lambda: ("misspelt", np.ones(2)),
    "warning": lambda: ("narrow", np.ones(3, np.uint8)),
    "arity": lambda: ("same",),
    "recursion": lambda: ("endless_recursion", 0),
    "exit": lambda: ("leave",),
}


@pytest.fixture(scope="module")
def remote(server):
    with server.connect("alpha") as connection:
        yield connection


@pytest.fixture(scope="module")
def modules(remote):
    return kb.Sandbox(timeout=60, compile_timeout=60).compile(SOURCE), remote.compile(SOURCE)


def outcome(module, name, *arguments):
    report = module[name].run(*arguments)
    frames = [(one.name, one.lineno) for one in traceback.extract_tb(getattr(report.error, "__traceback__", None))]
    return {
        "value": repr(report.value),
        "error": (type(report.error), str(report.error), getattr(report.error, "line", None)),
        "frames": [frame for frame in frames if frame[0] == name][:3],
        "shown": (report.output, report.warnings),
        "arguments": repr(arguments),
    }


@pytest.mark.parametrize("case", CALLS)
def test_a_call_ends_as_it_does_in_a_sandbox(modules, case):
    local, served = (outcome(module, *CALLS[case]()) for module in modules)
    assert served == local


def test_a_module_lists_its_kernels_and_they_take_keywords(modules):
    local, served = modules
    assert list(served) == list(local) and "add" in served
    assert (served.same.__doc__, served.total.signature, served.scaled.parameters) == (
        "Gives it back.",
        "(n)->()",
        ["x", "factor", "type"],
    )
    assert served.scaled(3, type=1, factor=5) == 16
    with pytest.raises(AttributeError, match="no function 'absent'"):
        _ = served.absent


def test_a_call_prints_warns_and_raises(modules, capsys):
    with pytest.raises(IndexError) as caught:
        modules[1].item(np.ones(2), 2)
    assert capsys.readouterr().out == "reading 2\n" and caught.value.__notes__ == ["line 14: return a[i]"]
    with pytest.warns(kb.KernelWarning, match="uint8"):
        modules[1].narrow(np.ones(3, np.uint8))


def test_a_derivative_runs_on_the_service(server):
    remote, x = server.connect("alpha"), np.array([1.0, 2.0])
    module = remote.compile("import kernbox as kb\ndef f(x): return x @ x\nboth = kb.value_and_grad(f)")
    for kernel in module.both, remote.compile(kb.value_and_grad(lambda x: x @ x)):
        value, gradient = kernel(x)
        assert (value, gradient.tolist()) == (5, [2, 4])


def test_written_objects_keep_their_identity(modules):
    rows = [first := np.zeros(2), second := np.ones(3)]
    modules[1].rotate(kb.writable(rows))
    assert rows[0] is second and rows[1] is first and first[0] == 9
    assert modules[1].add(second, 1, out=kb.writable(second)) is second and second.tolist() == [2, 2, 2]


def test_a_ufuncs_methods_end_as_they_do_in_a_sandbox(modules):
    local, served = (module.add.reduce.run(np.arange(4.0)) for module in modules)
    assert (served.value, str(served.error)) == (local.value, str(local.error))


def test_a_kernel_can_be_inspected_for_a_signature(modules):
    local, served = (module.scaled for module in modules)
    assert served.explain("float64[::1], int64, int64") == local.explain("float64[::1], int64, int64")
    assert served.inspect_wasm((kb.float32, kb.int8, kb.int8)).startswith(b"\0asm")
    assert all(getattr(served, stage)("int8, int8, int8") for stage in wire.INSPECTIONS)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("same", [(1, np.float32(2), None, "é", [1.5], {1: b""}, np.zeros((2, 2), "M8[s]").T)]),
        ("scaled", [np.ones(3)]),
        ("add", [np.ones(3, np.int8), 1]),
        ("total", [np.ones((2, 3))]),
    ],
)
def test_a_kernel_tells_of_itself_what_it_does_in_a_sandbox(remote, name, arguments):
    # The comment makes it a text that no worker has compiled.
    local, served = (runner.compile(f"{SOURCE}# {name}")[name] for runner in (kb.Sandbox(60), remote))
    with pytest.raises(ValueError, match="not been compiled"):
        served.explain()
    local(*arguments), served(*arguments)
    assert len(served.signatures) == 1
    attributes = ["__qualname__", "source", "source_file", "signatures"]
    for attribute in attributes + (["nin", "nout", "nargs", "identity", "signature"] * (local.kind != "function")):
        assert getattr(served, attribute) == getattr(local, attribute), attribute
    for method in ("explain", "inspect_types", "inspect_wasm", "inspect_clif"):
        assert getattr(served, method)() == getattr(local, method)(served.signatures[0]), method


def test_a_function_keeps_its_own_source(remote):
    assert remote.compile(zeros_like_of).source == kb.njit(zeros_like_of).source


def zeros_like_of(a):
    return np.zeros_like(a)


@pytest.mark.parametrize(
    "value",
    [object(), np.array([None]), np.ma.ones(2), np.random.default_rng(), http.HTTPStatus.OK, [kb.writable([]), print]],
    ids=lambda value: type(value).__name__,
)
def test_an_argument_that_cannot_travel_is_refused_with_a_way_out(modules, value):
    with pytest.raises(kb.CompileError) as caught:
        modules[1].same(value)
    assert caught.value.hint


def test_bad_text_is_refused_when_it_is_compiled(remote, tmp_path):
    with pytest.raises(kb.CompileError) as caught:
        remote.compile(
            f"\ufeffx = 1\r\nopen({str(tmp_path / 'made')!r}, 'w')".encode(), filename="mine.py", first_line=10
        )
    assert (caught.value.filename, caught.value.line) == ("mine.py", 11) and not (tmp_path / "made").exists()
    with pytest.raises(kb.CompileError, match="limit"):
        remote.compile("def f():\n    return " + "[" * 5000 + "]" * 5000)


def test_limits_are_the_tenants_and_a_worker_that_ran_out_of_time_is_replaced(server):
    hasty, pid = server.connect("hasty"), server.worker_of("hasty")
    assert (hasty.tenant, hasty.timeout, hasty.memory) == ("hasty", 0.3, 32 << 20)
    module = hasty.compile(f"import numpy as np\n{ENDLESS}def hold(n): return np.ones(n)\ndef say(n): print('x' * n)")
    for kernel, argument, error in (
        (module.hold, 10**7, kb.MemoryLimitExceeded),
        (module.say, 2000, kb.MemoryLimitExceeded),
    ):
        with pytest.raises(error):
            kernel(argument)
    assert server.worker_of("hasty") == pid
    with pytest.raises(kb.TimeLimitExceeded):
        module.spin(1)
    eventually(lambda: has_ended(pid))
    assert module.spin(0) == 7


def test_a_small_request_cannot_make_a_vast_reply(server):
    stretched = np.lib.stride_tricks.as_strided(np.zeros(1), (1 << 28,), (0,))
    with pytest.raises(kb.ServiceError, match="the reply is too large"):
        server.connect("hasty").compile("def first(a, b): return a[0]").first(kb.writable(stretched), stretched[:1])


def test_refusals_are_service_errors_with_their_status(server):
    with pytest.raises(kb.ServiceError) as unknown:
        server.connect("nobody").compile(ENDLESS)
    with pytest.raises(kb.ServiceError) as large:
        server.connect("small").compile(SOURCE).same(np.zeros(4_000_000))
    assert (unknown.value.status, large.value.status) == (401, 413)


@pytest.mark.parametrize(
    "call",
    ["linalg.eigh(m)", "linalg.svd(m)", "linalg.qr(m)", "linalg.slogdet(m)", "unique_counts(m)", "unique_all(m)"],
)
def test_numpys_named_tuples_come_back_as_they_are(remote, call):
    matrix = np.diag([2.0, 1.0])
    expected = eval(f"np.{call}", {"np": np, "m": matrix})
    module = remote.compile(f"import numpy as np\ndef f(m): return [np.{call}]\ndef first(r): return r[0]")
    [result] = module.f(matrix)
    assert type(result) is type(expected) and all(map(np.allclose, result, expected))
    assert np.allclose(module.first(result), expected[0])


def test_a_dataset_is_granted_by_tenant_and_read_only(server, remote, modules):
    prices = remote.dataset("prices")
    assert modules[1].total(prices).tolist() == [6, 22, 38]
    with pytest.raises(ValueError, match="read-only"):
        modules[1].fill(prices, 1)
    with pytest.raises(ValueError, match="read-only"):
        modules[1].fill(kb.writable(prices), 1)
    request = {"source": SOURCE, "arguments": [{"type": "writable", "value": {"type": "dataset", "name": "prices"}}, 1]}
    assert server.request("POST", "/v1/call/fill", request, "alpha")[0] == 422
    for name in ("prices", "absent", "../prices.npy"):
        with pytest.raises(kb.ServiceError, match="404.*has no dataset"):
            server.connect("beta").compile(SOURCE).same(remote.dataset(name))
    assert np.load(server.folder / "prices.npy")[0, 0] == 0


def test_a_dataset_larger_than_the_memory_limit_is_mapped_and_not_copied(server):
    hasty = server.connect("hasty")
    assert hasty.compile("def last(a): return a[-1]").last(hasty.dataset("large")) == 5
    [line] = eventually(lambda: server.calls(function="last"))
    assert line["request_bytes"] < 1000 and psutil.Process(line["worker"]).memory_info().rss < 512 << 20


GAIN = 2.0
TABLE = np.array([[1, 2], [3, 4]], np.int16)


def offset_by(amount):
    return lambda x: x + amount


def test_a_function_takes_along_what_it_reads_as_it_is_at_each_call(remote, monkeypatch):
    one, ten, limits = offset_by(1), offset_by(np.float32(10)), {"low": -math.inf}

    @kb.vectorize(["float32(float32)"])
    def halve(x):
        return x / 2

    @remote.compile
    def factorial(n: int) -> int:
        return 1 if n < 2 else n * factorial(n - 1)

    def plain(x, start=(1, 2), *, bias=0.5):
        """Its text."""
        inner = one(ten(halve(x))) * GAIN + TABLE[start[0]].sum()
        return np.maximum(inner, limits["low"]) + math.sqrt(factorial(4)) + bias

    kernel, x = remote.compile(plain), np.arange(3, dtype=np.float32)
    assert (kernel.__name__, kernel.__doc__) == ("plain", "Its text.")
    assert repr(kernel(x)) == repr(plain(x))
    monkeypatch.setitem(globals(), "GAIN", -3)
    assert repr(kernel(x, bias=1)) == repr(plain(x, bias=1))
    assert remote.compile(halve)(x).dtype == np.float32 and remote.compile(one)(1) == 2


def test_a_function_keeps_its_meaning_or_is_refused(remote):
    @kb.stencil(cval=9.0)
    def around(a):
        return a[-1] + a[1]

    assert remote.compile(around)(np.arange(4.0)).tolist() == [9, 2, 4, 9]
    columns = np.arange(6).reshape(2, 3).T
    assert remote.compile(lambda: columns.ravel("K"))().tolist() == columns.ravel("K").tolist()

    def replaced(x):
        return 1

    kb.extending.overload(replaced)(lambda x: lambda x: 2)
    with pytest.raises(kb.CompileError, match="`replaced` has an `overload`"):
        remote.compile(lambda x: replaced(x))


def test_a_functions_errors_are_at_its_own_lines(remote):
    def fails(a, is_misspelt):
        # The text that is sent has no comments.
        if is_misspelt is None:
            return np.summ(a)
        return a[5]

    first, kernel = fails.__code__.co_firstlineno, remote.compile(fails)
    with pytest.raises(IndexError) as caught:
        kernel(np.ones(2), 1)
    frame = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (frame.filename, frame.lineno, frame.line) == (__file__, first + 4, "return a[5]")
    with pytest.raises(kb.CompileError, match=f"line {first + 3}") as caught:
        kernel(np.ones(2), None)
    assert (caught.value.filename, caught.value.line) == (__file__, first + 3)
    with pytest.raises(kb.CompileError, match="`os` is a module"):
        remote.compile(lambda: os.getpid())


def test_the_client_needs_only_numpy_and_is_imported_only_when_used(server):
    script = f"""
import sys
import kernbox as kb
assert "http.client" not in sys.modules
sys.modules.update(dict.fromkeys(["fastapi", "pydantic", "starlette", "uvicorn", "prometheus_client", "IPython"]))
print(kb.connect().compile({ENDLESS!r}).spin(0))
"""
    environment = os.environ | {"KERNBOX_URL": server.url, "KERNBOX_TOKEN": "token-of-alpha\n"}
    assert subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True).stdout == b"7\n"


def test_a_token_is_neither_shown_nor_pickled(remote, modules):
    assert "token-of" not in repr(remote) + repr(modules[1].same)
    for duplicate in (pickle.dumps, copy.deepcopy):
        with pytest.raises(TypeError, match="holds a token"):
            duplicate(remote)


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("localhost:80", "a"),
        ("file:///x", "a"),
        ("http://h:port", "a"),
        ("http://u:p@h", "a"),
        ("http://h", "a\r\nb: c"),
    ],
)
def test_a_bad_address_or_token_is_refused_before_anything_is_sent(url, token):
    with pytest.raises(ValueError, match="URL|token"):
        kb.connect(url, token=token)


@pytest.fixture
def scripted():
    """A kernel `f` on a server that gives the listed answers, each a status and a reply."""
    answers = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, reply = answers.pop(0)
            usual = {"output": "", "warnings": [], "usage": {}, "written": []}
            body = reply if isinstance(reply, bytes) else values.encode(usual | reply, wire.BINARY)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    def kernel(*script):
        answers[:] = (200, {"kernels": [{"name": "f", "kind": "function", "parameters": []}]}), *script
        return kb.connect(f"http://127.0.0.1:{listener.server_port}", retries=2).compile("").f

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        yield kernel
        listener.shutdown()


def test_overload_is_retried_and_redirects_are_not_followed(scripted):
    assert scripted((429, b""), (503, b"<html>"), (200, {"result": 1}))() == 1
    assert scripted(*[(429, b"")] * 3).run().error.status == 429
    assert scripted((307, b""), (200, {"result": 1})).run().error.status == 307


@pytest.mark.parametrize(
    "reply",
    [
        pickle.dumps(1),
        {"written": [np.ones(3)]},
        {"written": [np.ones(3), np.ones(4)]},
        {"result": values.Tagged("written", {"index": 2})},
        {"error": {"class": "builtins.KeyError"}},
        {"usage": 3},
    ],
    ids=range(6),
)
def test_a_malformed_reply_changes_nothing(scripted, reply):
    first, second = zeros(), zeros()
    with pytest.raises(kb.ServiceError, match="malformed"):
        scripted((200, reply))(first, second)
    assert not first.value.any()


def test_a_reply_cannot_exit_the_program_or_show_one_of_its_files(scripted):
    frame = {"filename": __file__, "function": "f", "line": 1, "column": 1, "width": 1, "line_text": "x"}
    error = {"class": "builtins.SystemExit", "message": "", "arguments": [], "frames": [frame]}
    with pytest.raises(kb.KernelError) as caught:
        scripted((200, {"error": error}))()
    assert traceback.extract_tb(caught.value.__traceback__)[-1].filename == "<sandbox>"


def test_the_example_runs():
    script = Path(__file__).parents[2] / "examples/service/analyse_prices.py"
    lines = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout.splitlines()
    prices = np.exp(np.random.default_rng(1).normal(0, 1e-4, 1_000_000).cumsum())
    assert lines[0] == f"worst fall: {np.max(1 - prices / np.maximum.accumulate(prices)):.2%}"
    assert "time limit of 2 s" in lines[1]


def test_a_function_takes_along_what_its_helpers_mean(remote):
    def shadowing():
        max = np.minimum
        return kb.extending.register_jitable(dialect="numba")(lambda x: max(x, x) + x)

    double = shadowing()
    assert remote.compile(lambda x: (double(x), max(1, 2)))(np.uint8(200)) == (400, 2)


def test_what_a_class_overrides_is_not_answered_by_a_plain_container(remote):
    @dataclasses.dataclass
    class Ring:
        size: int

        def __len__(self):
            return self.size

    module = remote.compile("def size(ring): return ring.size, ring\ndef length(ring): return len(ring)")
    assert module.size(Ring(5)) == (5, Ring(5))
    for argument in Ring(5), collections.Counter("ab"):
        with pytest.raises(kb.CompileError):
            module.length(argument)


def test_a_null_is_sent_as_nan(remote):
    column = pytest.importorskip("pandas").Series([True, None], dtype="boolean")
    np.testing.assert_array_equal(remote.compile(kb.vectorize(lambda x: x + 1))(column), [2, np.nan])


def test_errstate_around_a_call_reaches_the_service(remote):
    reciprocal = remote.compile("def reciprocal(a): return 1 / a").reciprocal
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        reciprocal(np.zeros(2))
    assert reciprocal(np.zeros(2)).tolist() == [np.inf, np.inf]
