"""A caught exception shows as it does in Python."""

import pytest

import kernbox as kb
from support.compare import check_kernel


class Coded(Exception):
    def __str__(self):
        return f"code {self.args[0]}"


def describe(which, n):
    try:
        if which == 0:
            raise ValueError(f"{n} is too large")
        if which == 1:
            raise KeyError("name")
        if which == 2:
            raise IndexError(n, 2.5)
        if which == 3:
            raise Coded(n)
        raise RuntimeError
    except Exception as error:
        print("caught", error)
        return str(error), f"failed: {error}."


@pytest.mark.parametrize("which", range(5))
def test_an_exception_is_printed_and_formatted(which, capsys):
    check_kernel(describe, which, 7)
    expected, actual = capsys.readouterr().out.splitlines()
    assert actual == expected


@pytest.mark.parametrize("cls", [ValueError, Coded])
def test_the_repr_of_an_exception_is_refused(cls):
    def show():
        try:
            raise cls("no")
        except cls as error:
            return f"{error!r}"

    with pytest.raises(kb.CompileError, match=cls.__name__):
        kb.njit(show)()


def test_keywords_of_an_exception_are_refused():
    def fail(n):
        raise Coded(f"{n}", reason=1)

    with pytest.raises(kb.CompileError, match="keyword"):
        kb.njit(fail)(1)
