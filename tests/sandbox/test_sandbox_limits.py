"""Limits cover all that a sandboxed call does, and no kernel can catch them."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kernbox as kb
from kernbox.sandbox import describe_error

# Each ends at once for 0, and practically never for 1.
ENDLESS = """
import numpy as np
from kernbox import njit, prange, vectorize

def loop(n):
    while n != 0:
        n = n | 1
    return 7
def branch(depth): return branch(depth - 1) + branch(depth - 1) if depth > 1 else 7
def recursion(n): return branch(100 * n)
def stubborn(n):
    while True:
        try:
            return loop(n)
        except BaseException:
            pass
def products(n):
    a = np.eye(300)
    while n:
        a = a @ a
    return 7
def formatting(n):
    while len(f"{n / 3:.{n}f}") > 1:
        pass
    return 7
def drawing(n):
    rng = np.random.default_rng(0)
    while n:
        rng.zipf(2.0, 100_000)
    return 7
def reduction(n): return 7 + int(np.broadcast_to(np.zeros(1), (n * 10**15 + 1,)).sum())
@njit(parallel=True)
def parallel(n):
    total = 0
    for i in prange(n * 10**15):
        total += loop(i)
    return 7 + total
@njit(timeout=1e9)
def greedy(n): return loop(n)
@vectorize
def ufunc(n): return loop(n)
"""
NAMES = [
    "loop",
    "recursion",
    "stubborn",
    "products",
    "formatting",
    "drawing",
    "reduction",
    "parallel",
    "greedy",
    "ufunc",
]


def load(text, timeout=30, memory="16MiB", **limits):
    return kb.Sandbox(timeout, memory, compile_timeout=60, **limits).compile(text)


@pytest.mark.parametrize("name", NAMES)
def test_an_endless_call_stops_and_the_kernel_still_works(name):
    kernel = load(ENDLESS, timeout=0.3)[name]
    with pytest.raises(kb.TimeLimitExceeded):
        kernel(1)
    assert kernel(0) == 7


def test_a_limit_is_reported_at_its_line():
    text = "import numpy as np\ndef f(n):\n    a = np.ones(n)\n    while n: n |= 1\n    return a"
    kernel = load(text, timeout=0.3).f
    for size, line in [(10**9, 3), (1, 4)]:
        [frame] = describe_error(kernel.run(size).error)["frames"]
        assert (frame["function"], frame["line"], frame["line_text"]) == ("f", line, text.split("\n")[line - 1])


ENDLESS_DRAWS = [
    "np.random.zipf(2000.0)",
    "np.random.zipf(np.array([2, 1 + 1e-12]), 2)",
    "np.random.vonmises(0, 1e300)",
    "np.random.hypergeometric(10**5, 10**15, 10**15, 1000)",
    "np.random.default_rng(np.arange(10**6)).random()",
    "random.gammavariate(np.nan, 1)",
    "random.vonmisesvariate(0, np.nan)",
]


@pytest.mark.parametrize("draw", ENDLESS_DRAWS)
def test_a_draw_that_could_not_be_stopped_is_refused(draw):
    with pytest.raises(ValueError, match="could not be stopped|at most"):
        load(f"import random, numpy as np\ndef f(): return {draw}").f()


@pytest.mark.parametrize("beyond", ["np.random.zipf(2000.0)", "np.random.zipf(2000.0, 2)", "format(x, '200000')"])
def test_a_kernel_cannot_catch_a_limit_that_python_does_not_have(beyond):
    with pytest.raises(ValueError, match="could not be stopped|at most"):
        load(f"import numpy as np\ndef f(x):\n try: {beyond}\n except ValueError: pass").f(1)


def test_making_the_result_counts_as_time():
    many = load("import numpy as np\ndef many(): return [np.float32(1)] * 3_000_000", 0.02, "1GiB").many
    with pytest.raises(kb.TimeLimitExceeded):
        many()


def test_deep_recursion_raises_even_on_a_small_stack():
    depth = load("def depth(n): return 1 + depth(n - 1) if n else 0").depth
    previous = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(depth, 5000).result() == 5000
            assert isinstance(pool.submit(depth, -1).exception(), RecursionError)
    finally:
        threading.stack_size(previous)


HUNGRY = {
    "array": "return np.ones(10**8)",
    "beyond the addresses": "return np.ones(10**12)",
    "list": "items = []\n    while True:\n        items.append(1)",
    "small blocks": "items = []\n    while True:\n        items.append(np.empty(0))",
    "dict": "table = {}\n    while True:\n        table[len(table)] = 1",
    "text": "text = 'a'\n    while True:\n        text += text",
    "caught": "try:\n        return np.ones(10**8)\n    except BaseException:\n        return np.ones(1)",
    "routine": "return np.linalg.svd(np.ones((1000, 1000)))",
    "broadcast result": "return np.broadcast_to(np.ones(1), (10**9,))",
    "repeated array": "return [np.ones(10**5)] * 1000",
    "repeated text": "return ['a' * 10**5] * 1000",
    "exception": "raise ValueError(np.broadcast_to(np.ones(1), (10**9,)))",
    "output": "while True:\n        try: print('a' * 1000)\n        except BaseException: pass",
}


@pytest.mark.parametrize("body", HUNGRY.values(), ids=HUNGRY)
def test_memory_is_limited(body):
    report = load(f"import numpy as np, kernbox as kb\n@kb.njit(memory='1TB')\ndef f():\n    {body}").f.run()
    assert isinstance(report.error, kb.MemoryLimitExceeded)
    assert report.peak_memory <= 16 << 20
    assert len(report.output) <= 1 << 20


def test_freed_memory_is_used_again():
    module = load("""
import numpy as np
def churn(n):
    total = 0.0
    for i in range(200):
        total += np.cumsum(np.full(n + 997 * i, i))[n - 1]
    return total
""")
    assert module.churn(10**5) == 10**5 * sum(range(200))


def test_a_result_that_is_too_large_leaves_the_arguments_unchanged():
    f = load("import numpy as np\ndef f(a, b):\n    a[0] = b[0] = 1\n    return np.broadcast_to(a, (10**9,))").f
    a, b = np.zeros(1), [0]
    with pytest.raises(kb.MemoryLimitExceeded):
        f(kb.writable(a), kb.writable(b))
    assert a[0] == b[0] == 0


@pytest.mark.parametrize(
    "limits", [{"timeout": None}, {"timeout": 0}, {"memory": None}, {"memory": "5GiB"}, {"output": "much"}]
)
def test_a_bad_limit_is_named(limits):
    with pytest.raises(ValueError, match=f"`{next(iter(limits))}`"):
        kb.Sandbox(**limits)


def test_ctrl_c_ends_a_call_and_a_handler_may_call_the_same_kernel():
    loop, seen = load(ENDLESS).loop, []
    loop(0)

    def interrupt(*_):
        seen.append(loop(0))
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            loop.run(1)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert seen == [7]


def test_threads_run_beside_an_endless_call_and_keep_their_own_limits_and_output():
    endless = load(ENDLESS, timeout=1).loop
    echo = load("def echo(a):\n    print(a[0])\n    return a * 2").echo
    with ThreadPoolExecutor(5) as pool:
        stuck = pool.submit(endless, 1)
        reports = list(pool.map(lambda i: echo.run(np.full(1000 * i, i)), range(1, 200)))
    assert isinstance(stuck.exception(), kb.TimeLimitExceeded)
    for i, report in enumerate(reports, 1):
        assert report.output == f"{i}\n"
        assert (report.value == 2 * i).all()


def test_the_limit_holds_after_the_ticker_has_rested():
    loop = load(ENDLESS, timeout=0.3).loop
    loop(0)
    time.sleep(1.5)
    with pytest.raises(kb.TimeLimitExceeded):
        loop(1)


def test_the_limit_holds_in_a_forked_child():
    script = f"""
import os, signal, kernbox as kb
module = kb.Sandbox(timeout=0.3, compile_timeout=60).compile({ENDLESS!r})
module.loop(0)
if not os.fork():
    signal.alarm(60)
    os._exit(sum(type(kernel.run(1).error) is not kb.TimeLimitExceeded for kernel in (module.loop, module.recursion)))
raise SystemExit(os.wait()[1] != 0)
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)
