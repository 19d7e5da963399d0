"""`print`, f-strings and the other ways to format, and their bounds."""

import numpy as np
import pytest

import kernbox as kb
from kernbox._running.output import LimitedOutput
from support.compare import check_kernel
from support.source import doing, returning

NUMBERS = [0, -(2**63), True, 0.1, -1e22, float("nan"), 1 + 2j, np.uint64(2**64 - 1), np.int8(-5), np.float32(0.1)]


@pytest.mark.parametrize(
    "value",
    [*NUMBERS, "é", b"x", None, (1, "a"), [0.5], {"k": [1]}, np.arange(2000.0), np.datetime64("2020")],
    ids=type,
)
def test_any_value_as_text(value):
    check_kernel(returning("str(a), repr(a), f'{a}', f'<{a!r:>9} {a!s}>', '%s' % (a,), '{0}{0}'.format(a)", "a"), value)


def test_format_specifications():
    function = returning("format(a, b), f'{a:{b}}'")
    for value in (1234, -2.5, np.float32(0.1), "ab"):
        for specification in ("", "08.3f", "+,d", "*^9", "#x", ".1%", "e", "nonsense"):
            check_kernel(function, value, specification)
    check_kernel(returning("f'{a:.2f} {{}} {b=} {b:#06x}', '%5.1f|%-4d|' % (a, b), bin(b), oct(b), hex(b)"), 2.0, -77)


def test_a_formatting_error_can_be_caught():
    function = doing("try: ;;     return a.format(b) ;; except (ValueError, IndexError): ;;     return 'bad'")
    for template in ("{:d}", "{} {}", "{", "{:.1f}"):
        check_kernel(function, template, 0.5)


def test_print(capsys):
    def report(x, name):
        print()
        print("total", x.sum(), x, name, None, [1, 2])
        print(f"{x[0]:.1f}", 2, sep=name, end="!\n", flush=True)

    report(np.arange(3.0), "-")
    expected = capsys.readouterr().out
    kb.njit(report)(np.arange(3.0), "-")
    assert capsys.readouterr().out == expected


def test_print_in_a_ufunc_and_before_an_error(capsys):
    def noisy(x):
        print(x)
        return (1, 2)[x]

    with pytest.raises(IndexError):
        kb.vectorize(noisy)(np.arange(1000))
    assert capsys.readouterr().out == "0\n1\n2\n"


def test_printed_output_can_be_limited(capsys):
    with LimitedOutput(100), pytest.raises(kb.MemoryLimitExceeded, match="100 characters"):
        kb.njit(doing("while True: print(a)", "a"))("word")
    assert capsys.readouterr().out == "word\n" * 20


def test_endless_formatting_meets_the_time_limit():
    with pytest.raises(kb.TimeLimitExceeded):
        kb.njit(timeout=0.05)(doing("while True: repr(a)", "a"))(np.arange(900.0))


@pytest.mark.parametrize(
    ("statements", "error", "message"),
    [
        ("return f'{a:{a}}'", ValueError, "at most"),
        ("return f'{0.5:.{a}f}'", ValueError, "at most"),
        ("raise KeyError(f'{a:999999999999}')", ValueError, "at most"),
        ("return '%999999999d' % a", ValueError, "at most"),
        ("return '%*d' % (a, a)", ValueError, "f-string"),
        ("return ('{0:99999}' * 9999).format(a)", ValueError, "at most"),
        ("return '{0.real}'.format(a)", ValueError, "attributes"),
        ("return 'é'.encode('punycode')", LookupError, "UTF-8"),
        ("return str([[[a] * 1000] * 1000] * 1000)", kb.MemoryLimitExceeded, "limit"),
        ("return str(['x' * 100000] * 100000)", kb.MemoryLimitExceeded, "limit"),
        ("print(np.broadcast_to(np.zeros(1), (5,) * 14))", kb.MemoryLimitExceeded, "limit"),
    ],
)
def test_formatting_is_bounded(statements, error, message):
    with pytest.raises(error, match=message):
        kb.njit(memory="64MiB")(doing(statements, "a"))(10**12)


def test_keys_that_collide_in_pythons_hash_are_bounded():
    def colliding(count):
        same = [step * (2**61 - 1) for step in range(-4, 5)][:count]
        return str({(a, b, c): 0 for a in same for b in same for c in same})

    kernel = kb.njit(timeout=60)(colliding)
    assert kernel(3) == colliding(3)
    with pytest.raises(ValueError, match="one hash"):
        kernel(9)
