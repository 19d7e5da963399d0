"""`warnings.warn` and the clocks of `time`."""

import time
import warnings

import numpy as np
import pytest

import kernbox as kb


class Drift(RuntimeWarning):
    pass


def complain(x, level):
    warnings.warn(f"{x} is low", Drift, stacklevel=level)


def check(x, level):
    complain(x, level)
    warnings.warn("plain", stacklevel=1)
    warnings.warn(DeprecationWarning("old"), stacklevel=1)


def recorded(function, action, *arguments):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter(action)
        for _ in range(2):
            function(*arguments)
    return [(each.category, str(each.message), each.filename, each.lineno) for each in seen]


@pytest.mark.parametrize("action", ["always", "default", "ignore"])
def test_a_warning_has_pythons_category_place_and_repeats(action):
    kernel = kb.njit(check)
    for level in (1, 2, 3):
        assert recorded(kernel, action, 0.5, level) == recorded(check, action, 0.5, level)


def test_a_filter_makes_an_exception_that_the_kernel_can_catch():
    @kb.njit
    def guarded(x):
        try:
            check(x, 1)
        except RuntimeWarning as error:
            return str(error)
        return "quiet"

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert guarded(1) == "quiet"
        warnings.filterwarnings("error", "plain", module=__name__)
        with pytest.raises(UserWarning, match="plain"):
            guarded(1)
        warnings.simplefilter("error", Drift)
        assert guarded(1) == "1 is low"


TEXT = """import warnings
def f(n):
    try:
        for i in range(n):
            warnings.warn(f"row {i}", RuntimeWarning, 5)
    except RuntimeWarning:
        return -1
    return n
"""


def test_a_sandbox_warns_within_its_limit_on_output():
    kernel = kb.Sandbox(output=1000).compile(TEXT).f
    with pytest.warns(RuntimeWarning, match="row 0") as seen:
        assert kernel(1) == 1
    assert seen[0].lineno == 5
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert kernel(1) == -1
    assert kernel.run(2).warnings[1].endswith(":5: RuntimeWarning: row 1")
    assert isinstance(kernel.run(100).error, kb.MemoryLimitExceeded)


def test_each_clock_is_pythons():
    def read():
        seconds = time.time(), time.monotonic(), time.perf_counter(), time.process_time()
        return *seconds, time.time_ns(), time.monotonic_ns(), time.perf_counter_ns(), time.process_time_ns()

    for before, during, after in zip(read(), kb.njit(read)(), read(), strict=True):
        assert before <= during <= after and type(during) is type(before)


def test_no_reading_is_moved_or_merged(monkeypatch):
    @kb.njit
    def stamps(progress):
        found = np.empty(len(progress), np.int64)
        for i in range(len(progress)):
            progress[i] = 1
            time.monotonic_ns()
            found[i] = time.monotonic_ns() - time.monotonic_ns()
        return found

    progress, seen = np.zeros(9, np.int64), []
    with monkeypatch.context() as patch:
        stamps(progress.copy())
        patch.setattr(time, "monotonic_ns", lambda: seen.append(int(progress.sum())) or len(seen))
        found = stamps(progress)
    assert found.tolist() == [-1] * 9 and seen == np.repeat(np.arange(1, 10), 3).tolist()


def test_a_sandbox_has_no_clock():
    with pytest.raises(kb.CompileError, match="no clock"):
        kb.Sandbox().compile("import time\ndef f():\n    return time.time()").f()
