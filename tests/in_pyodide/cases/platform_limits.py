import collections
import re
import time
from pathlib import Path

import numpy as np
from harness import raises

import kernbox as kb


def check_the_manuals_examples():
    examples = re.findall(r"(?s)```python\n(.*?)```", Path("manual.md").read_text())
    assert examples
    exec("\n".join(examples), {})


def check_every_public_name_exists():
    assert [name for name in kb.__all__ if getattr(kb, name) is None] == []
    assert kb.get_num_threads() == 1 and list(kb.typed.List([1, 2])) == [1, 2]


def check_what_is_lacking_says_so():
    point = collections.namedtuple("Point", "x")
    kernel, report = kb.njit(lambda x: x), kb.callback(print)

    def make_instance():
        @kb.experimental.jitclass([("x", kb.float64)])
        class Held:
            def __init__(self):
                self.x = 1.0

        Held()

    for attempt in (
        lambda: kb.cfunc("float64(float64)")(lambda x: x),
        lambda: kb.stencil(lambda a: a[1]),
        make_instance,
        lambda: kb.typed.List.empty_list(kb.float64),
        lambda: kb.connect("http://127.0.0.1:1"),
        lambda: kb.set_num_threads(2),
        lambda: kernel(point(1)),
        lambda: kernel(np.ones(1).view(np.recarray)),
        lambda: kernel("\ud83d\ude00"),
        lambda: kernel.profile(1),
        lambda: kernel.inspect_asm("float64"),
        lambda: kb.njit(lambda: point(1))(),
        lambda: kb.njit(lambda: report(1))(),
        lambda: kb.njit(lambda: time.time())(),
        lambda: kb.njit(lambda: collections.deque([1]))(),
        lambda: kb.vectorize(lambda x: x).ufunc,
    ):
        with raises((kb.KernelError, TypeError, ValueError), "Pyodide"):
            attempt()
