"""Text and containers of untrusted kernels: the same answers, and bounds on what the host makes of them."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import assert_same
from support.source import define

BOX = kb.Sandbox(timeout=30.0, memory="32MiB", output="1KiB")


def sandboxed(statement):
    return BOX.compile(f"import numpy as np\ndef kernel(a):\n    {statement}\n")["kernel"]


@pytest.mark.parametrize(
    ("statement", "argument"),
    [
        ("return {word: [len(word)] for word in a.upper().split()}", "grüß dich du"),
        ("return f'{a[0]:7.2f} {a!r} {a.size:#x}', '%d' % a.size", np.arange(3.0)),
        ("return {i: str(i) for i in range(a)}, {i % 7 for i in range(a)}", 500),
        ("return [part * 2 for part in a['x']], sorted(a)", {"x": [np.arange(2), np.arange(3)]}),
        ("return a[0] + b'!', int(a[1]), a[0].decode(), bytearray(a[1])", np.array([b"ab", b"12"])),
        ("return a.count(b'b'), a[-2:]", b"ab" * 5000),
    ],
    ids=range(6),
)
def test_same_answers(statement, argument):
    assert_same(sandboxed(statement)(argument), define(f"def kernel(a):\n    {statement}\n")(argument))


def test_only_a_writable_container_is_changed():
    grow, items = sandboxed("a.append(len(a))"), [5]
    grow(kb.writable(items))
    assert items == [5, 1]
    grow.run(items)
    assert items == [5, 1]


def test_printing_is_limited():
    report = sandboxed("while True: print(a)").run("word")
    assert isinstance(report.error, kb.MemoryLimitExceeded)
    assert report.output.startswith("word\nword\n") and len(report.output) <= 1024


@pytest.mark.parametrize(
    "statement",
    [
        "return ['x' * a] * a",
        "return 'x' * a * a",
        "return str([[[0] * a] * a] * a)",
        "print(*(('x' * a * 70,) * 50))",
        "raise ValueError(f'{[[[0] * a] * a] * a}')",
        "raise KeyError([[[0] * a] * a] * a)",
        "return repr(np.broadcast_to(np.zeros(1), (5,) * 12))",
    ],
)
def test_a_small_value_cannot_become_a_huge_object(statement):
    with pytest.raises(kb.MemoryLimitExceeded):
        sandboxed(statement)(100_000)


def test_a_template_cannot_read_attributes():
    with pytest.raises(ValueError, match="attributes"):
        sandboxed("return a.format(np.zeros(1))")("{0.__class__}")
